"""liblsb: LibSciBench programs, and the files that they leave."""
import os
import random
import re
import shlex
import statistics
import sys
from collections import Counter

from harness import AS_NOBODY, ROOT, WORK, TestCase, build, execute, for_plain_papi, needs, needs_papi, needs_root, on_an_unknown_cpu, papi_problem, with_presets
from mpi_harness import for_each_mpi

LINK = (f"-L{WORK}/lib", f"-Wl,-rpath,{WORK}/lib", "-llsb")
NO_COUNTERS = {"LSB_PAPI1": "none", "LSB_PAPI2": "none"}
CLOCK, FAULTS = "perf::TASK-CLOCK", "perf::PAGE-FAULTS"
COUNTERS = {"LSB_PAPI1": CLOCK, "LSB_PAPI2": FAULTS}


def program(name, *flags, **more):
    return build(f"programs/lsb/{name}.c", *LINK, *flags, **more)


class Output:
    def __init__(self, path):
        self.lines = path.read_text().splitlines()
        self.comments = [line[2:] for line in self.lines if line.startswith("#")]
        self.names, *cells = [shlex.split(line) if '"' in line else line.split() for line in self.lines if not line.startswith("#")]
        self.rows = [dict(zip(self.names, row, strict=True)) for row in cells]

    def column(self, name, kind=str):
        return [kind(row[name]) for row in self.rows]


class LsbCase(TestCase):
    def run_program(self, *command, env=None, status=0, quiet=True):
        result = self.execute(*command, env={**NO_COUNTERS, "TMPDIR": self.folder / "spare", **(env or {})}, timeout=60)
        self.assertEqual(result.returncode, status, result.stderr)
        if quiet:
            self.assertNotIn("liblsb", result.stderr)
        return result

    def serial(self, *words, prefix=(), **more):
        return self.run_program(*prefix, program("serial"), *words, **more)

    def output(self, name="lsb.test.r0"):
        return Output(self.folder / name)

    def files(self):
        return sorted(path.name for path in self.folder.glob("*lsb.*"))

    def in_r(self, script, *files):
        """Runs the script on each file, as the data frame d."""
        result = self.execute("Rscript", "--vanilla", "--default-packages=utils", "-e",
                              f"options(warn=2); for (f in commandArgs(TRUE)) {{ d <- read.table(f, header=TRUE); {script} }}", *files)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout


class LsbRecords(LsbCase):
    def test_each_call_records_and_restarts_as_it_should(self):
        check, stop, rec, reset, disabled, last, whole = map(float, self.serial("epochs").stdout.split())
        output = self.output()
        self.assertEqual(output.names, ["id", "time", "overhead"])
        self.assertEqual(output.column("id", int), [1, 2, 3, 4, 2**32 - 1])
        self.assertEqual(output.column("time", float), [check, stop, rec, reset, last])
        for measured, planted in (check, 1000), (stop - check, 1000), (rec - stop, 1000), (reset, 500), (disabled, 700):
            self.assertGreaterEqual(measured, planted)
        overheads = output.column("overhead", float)
        self.assertGreater(min(overheads), 0)
        self.assertLess(rec + reset + disabled + last + sum(overheads[2:]), whole)

    def test_the_header_and_the_last_line(self):
        self.serial("parameters")
        output, system = self.output(), os.uname()
        for line in (f"Sysname: {system.sysname}", f"Nodename: {system.nodename}", f"Release: {system.release}", f"Version: {system.version}",
                     f"Machine: {system.machine}", "Rank: 0", "Size: 1", "Param: size=7", "Id: 6 is it's late"):
            self.assertIn(line, output.comments)
        self.assertRegex(output.lines[5], r"^# Date: 20\d\d-\d\d-\d\d ")
        seconds, percent = re.fullmatch(r"# Runtime: (\S+) s \(overhead: (\S+) %\) 7 records", output.lines[-1]).groups()
        self.assertGreater(float(seconds) * 1e6 + 1, sum(output.column("time", float)[:3]))
        self.assertTrue(0 < float(percent) <= 100)
        self.assertEqual(len({len(line) for line in output.lines if not line.startswith("#")}), 1)

    def test_parameters_reach_back_to_the_mark_with_or_without_flushes(self):
        low, third = str(-2**63), "0.33333333333333331"
        expected = [["NA"] * 4, ["-1", "NA", "NA", "NA"], ["2", "NA", "NA", "NA"], ["2", "NA", "NA", "NA"], ["2", low, "NA", "NA"],
                    ["2", low, "0.1", "word"], ["2", low, third, "NA"]]
        for layout, names in ("pretty", ["n", "big", "x", "s"]), ("efficient", ["P0", "P1", "P2", "P3"]):
            for flushes in 0, 1:
                self.serial("parameters", flushes, env={"LSB_OUTPUT_FORMAT": layout, "LSB_OUTFILE": f"{layout}{flushes}"})
                output = self.output(f"lsb.{layout}{flushes}.r0")
                self.assertEqual(output.names, [*names, "id", "time", "overhead"])
                self.assertEqual([[row[name] for name in names] for row in output.rows], expected)
        self.assertIn("P1: big", output.comments)
        self.assertFalse(any("  " in line for line in output.lines if not line.startswith("#")))
        self.assertEqual(len(self.files()), 4)

    def test_random_calls_from_python_match_a_model_of_the_mark(self):
        choose, calls, rows, values, mark = random.Random(7), [], [], {}, 0
        for _ in range(600):
            call = choose.choice(["Set_Rparam_int", "Set_Rparam_int", "Stop", "Stop", "Rec", "Check", "Next", "Flush"])
            if call == "Set_Rparam_int":
                name, value = f"p{choose.randrange(1 + len(calls) // 100)}", choose.randrange(10 ** choose.randint(0, 9))
                for row in values, *rows[mark:]:
                    row[name] = str(value)
            arguments = (name.encode(), value) if call == "Set_Rparam_int" else (len(rows), 0)
            calls.append(f"lsb.LSB_{call}{arguments}")
            if call in ("Stop", "Rec", "Check"):
                rows.append({**values, "id": str(len(rows))})
            if call in ("Rec", "Check", "Next"):
                mark = len(rows)
        script = "\n".join(["import ctypes, sys", "lsb = ctypes.CDLL(sys.argv[1])", "lsb.LSB_Init(b'test', 0)", *calls])
        for layout, name in ("pretty", "lsb.test.r0"), ("efficient", "lsb.test.r0-1"):
            self.run_program(sys.executable, "-c", script, WORK / "lib/liblsb.so", env={"LSB_OUTPUT_FORMAT": layout})
            self.assertEqual([list(row.values())[:-2] for row in self.output(name).rows], [[row.get(key, "NA") for key in [*values, "id"]] for row in rows])

    @needs("Rscript", "localedef")
    def test_r_reads_awkward_strings_in_every_format_despite_a_decimal_comma(self):
        source = self.folder / "comma.def"
        source.write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
        self.execute("localedef", "-c", "-i", source, self.folder / "comma")
        for layout in "pretty", "efficient", "accumulated":
            result = self.serial("awkward", quiet=False, env={"LSB_OUTPUT_FORMAT": layout, "LSB_CALL_STACKS": 1, "LOCPATH": self.folder, "LC_NUMERIC": "comma"})
            self.assertEqual(result.stdout, "1,5\n")
            self.assertIn("a parameter without a name", result.stderr)
        self.assertEqual(self.files(), ["lsb.test.r0", "lsb.test.r0-1", "lsb.test.r0-2"])
        self.assertEqual(self.output().names[:5], ["param_time", "my #text", "real", "id", "time"])
        expected = ["two words", "it's", 'say "hi"', "#1", r"a\nb", "", r"end\\", r"\xff\x1b", "größe", "3", "NaN", "-Inf", "2e-300", "TRUE"]
        self.assertEqual(self.in_r("writeLines(c(d[[2]], 2 * d[1:4, 3], is.double(d[[5]])))", *self.files()).splitlines(), expected * 3)

    def test_fold_gives_the_true_values(self):
        lines = self.serial("fold").stdout.splitlines()
        for id, line in enumerate(lines[:2]):
            times = [float(row["time"]) for row in self.output().rows if row["id"] == str(id)]
            self.assertEqual(len(times), 6 - id)
            for given, true in zip(line.split(), (sum(times), len(times), statistics.median(times), max(times), min(times)), strict=True):
                self.assertAlmostEqual(float(given), true, places=3)
        self.assertEqual(lines[2], "0.0000 0.0000 nan nan nan")

    def test_calls_out_of_order_and_no_finalize(self):
        result = self.serial("lifecycle", status=3, quiet=False)
        self.assertEqual(result.stdout, "inf\n")
        self.assertIn("before LSB_Init or after LSB_Finalize", result.stderr)
        self.assertEqual({name: self.output(name).column("id") for name in self.files()},
                         {"lsb.test.r0": ["1"], "lsb.test.r0-1": ["2"], "lsb.a_b.r0": ["4"]})
        self.assertEqual(self.output("lsb.a_b.r0").column("early"), ["5"])

    def test_flushed_records_survive_a_kill(self):
        self.serial("killed", status=-9)
        self.assertEqual(self.output().column("id"), ["1", "2"])

    def test_threads_have_their_own_epochs_parameters_and_counts(self):
        self.serial("threads", env={} if papi_problem() else COUNTERS)
        *rows, last = self.output().rows
        self.assertEqual((last["thread"], last["turn"]), ("NA", "NA"))
        for thread in 1, 2, 3, 4:
            own = [row for row in rows if row["id"] == str(thread)]
            self.assertEqual([(row["shared"], row["thread"], row["turn"]) for row in own], [("9", str(thread), str(turn)) for turn in range(50)])
            if not papi_problem():
                self.assertEqual(statistics.median(int(row[FAULTS]) for row in own), 10 * thread)

    def test_a_thread_with_the_smallest_stack_may_flush_and_exit(self):
        self.serial("tiny stack", env={} if papi_problem() else COUNTERS)
        self.assertEqual(self.output().column("id"), ["1", "2"])

    def test_a_forked_child_has_a_file_only_for_its_own_records(self):
        self.serial("forks", env={} if papi_problem() else COUNTERS)
        self.assertEqual([self.output(name).column("id") for name in self.files()], [["1", "2", "3"], ["10"]])
        if not papi_problem():
            for name, planted in zip(self.files(), (500, 300)):
                self.assertAlmostEqual(self.output(name).column(FAULTS, int)[-1], planted, delta=20)

    def test_the_profiler_shows_each_id_as_a_region(self):
        profile = self.profile(program("serial"), "fold", env=NO_COUNTERS)
        regions = {row["name"]: row for row in profile.rows("regions")}
        self.assertEqual(set(regions), {"test:0", "test:1"})
        for id in "01":
            times = [float(row["time"]) / 1e6 for row in self.output().rows if row["id"] == id]
            self.assertEqual(int(regions[f"test:{id}"]["count"]), len(times))
            for column, true in ("time_s", sum(times)), ("max_s", max(times)):
                self.assertAlmostEqual(float(regions[f"test:{id}"][column]), true, delta=2e-6)

    def test_call_stacks_name_static_functions(self):
        self.serial("stacks", env={"LSB_CALL_STACKS": 1})
        first, second = self.output().column("stack")
        self.assertRegex(first, "^_start;.*;main;outer;inner$")
        self.assertRegex(second, ";main;outer$")

    def test_only_the_interface_is_exported_and_only_libc_is_needed(self):
        library = WORK / "lib/liblsb.so"
        exported = set(self.execute("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split())
        self.assertEqual(exported, set(re.findall(r"^\w+ (LSB_\w+)\(", (ROOT / "include/liblsb.h").read_text(), re.M)))
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.execute("readelf", "-d", library).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-")], ["libc.so.6"])
        for compiler, language, standard in ("gcc", "c", "c89"), ("g++", "c++", "c++98"):
            self.run_program(compiler, "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", ROOT / "include/liblsb.h")


class LsbTrouble(LsbCase):
    def test_bad_variables_are_named_and_lose_nothing(self):
        bad = {"LSB_OUTPUT_FORMAT": "fancy", "LSB_ENABLE_PROCMASK": "0;1", "LSB_CALL_STACKS": "yes\033", "LSB_PAPI1": "NO_SUCH_EVENT"}
        result = self.serial("epochs", quiet=False, env={**bad, "LSB_OUTDIR": "new/folder/"})
        for variable in bad:
            self.assertIn(f"liblsb: {variable}", result.stderr)
        self.assertNotIn("\033", result.stderr)
        output = self.output("new/folder/lsb.test.r0")
        self.assertEqual((output.names, len(output.rows)), (["id", "time", "overhead"], 5))

    def test_a_mask_without_any_rank_is_reported(self):
        self.assertIn("names no rank", self.serial("epochs", quiet=False, env={"LSB_ENABLE_PROCMASK": "3, 4"}).stderr)
        self.assertEqual(self.files(), [])

    def test_an_unwritable_folder_sends_the_file_to_the_temporary_one(self):
        (self.folder / "closed").mkdir(0o555)
        result = self.serial("many", 20, prefix=AS_NOBODY if os.geteuid() == 0 else (), quiet=False, env={"LSB_OUTDIR": "closed"})
        self.assertEqual(result.stdout, "1\n")
        self.assertRegex(result.stderr, r"^liblsb: cannot write in \S+/closed \(Permission denied\).* \S+/spare/lsb.test.r0\b.*\n$")
        self.assertEqual(self.output("spare/lsb.test.r0").column("id", int), list(range(20)))

    @needs_root
    def test_a_disk_that_fills_up_loses_nothing(self):
        (self.folder / "small").mkdir()
        mounted = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=16k none small && exec "$@"', "sh"]
        if self.execute(*mounted, "true").returncode:
            self.skipTest("this container allows no mounts")
        result = self.serial("many", 3000, prefix=mounted, quiet=False, env={"LSB_OUTDIR": "small"})
        self.assertIn("No space left", result.stderr)
        self.assertEqual(self.output("spare/lsb.test.r0").column("id", int), list(range(3000)))

    def test_a_limit_on_file_size_does_not_kill_and_keeps_what_was_flushed(self):
        result = self.serial("many", 3000, prefix=["prlimit", "--fsize=4096"], quiet=False)
        self.assertIn("File too large", result.stderr)
        self.assertEqual(self.output().column("id", int), list(range(11)))
        self.assertEqual(list((self.folder / "spare").iterdir()), [])

    def test_records_beyond_memory_are_counted(self):
        result = self.serial("many", 400000, prefix=["prlimit", f"--data={4 << 20}"], quiet=False, env={"LSB_OUTPUT_FORMAT": "efficient"})
        self.assertIn("memory has run out", result.stderr)
        output = self.output()
        self.assertEqual(output.column("id", int), list(range(len(output.rows))))
        self.assertRegex(output.lines[-2], f"^# Lost: {400000 - len(output.rows)} ")


class LsbCounters(LsbCase):
    @needs_papi
    def test_the_default_presets_count_planted_faults(self):
        presets = with_presets(self.folder, PAPI_TOT_INS=f"NOT_DERIVED,{FAULTS}", PAPI_TOT_CYC=f"NOT_DERIVED,{CLOCK}")
        self.serial("faults", env={"LSB_PAPI1": "", "LSB_PAPI2": "", **presets})
        output = self.output()
        self.assertEqual(output.names, ["id", "time", "overhead", "PAPI_TOT_INS", "PAPI_TOT_CYC"])
        for counted, planted in zip(output.column("PAPI_TOT_INS", int), (200, 400, 600), strict=True):
            self.assertAlmostEqual(counted, planted, delta=10)

    @needs_papi
    def test_a_cpu_that_libpfm_does_not_know_has_the_generic_events(self):
        self.serial("faults", env={"LSB_PAPI1": FAULTS, "LSB_PAPI2": "", **on_an_unknown_cpu()})
        self.assertAlmostEqual(self.output().column(FAULTS, int)[-1], 600, delta=10)

    def test_without_papi_only_the_columns_go(self):
        name = re.search(rb"libpapi\.so[.\d]*", (WORK / "lib/liblsb.so").read_bytes()).group().decode()
        (self.folder / name).write_text("not a library")
        self.serial("faults", env={"LSB_PAPI1": "", "LSB_PAPI2": "", "LD_LIBRARY_PATH": self.folder})
        self.assertEqual(self.output().names, ["id", "time", "overhead"])
        self.assertIn(f"Not counted: PAPI_TOT_INS ({name} could not be loaded: {self.folder / name}: file too short)", self.output().comments)

    @needs_papi
    def test_a_program_keeps_its_own_papi_also_under_the_profiler(self):
        profile = self.profile_unharmed(program("own_papi", "-lpapi"), env={**COUNTERS, **for_plain_papi()})
        self.assertEqual(profile.result.stdout, "0 0 0 0 0 0 0\n")
        for name in "lsb.papi.r0", "lsb.papi.r0-1":
            self.assertGreater(min(self.output(name).column(CLOCK, int)), 15e6)

    @needs_papi
    def test_descriptors_that_the_program_reuses_are_left_alone(self):
        self.assertEqual(self.serial("closes", quiet=False, env=COUNTERS).stdout, "256 0\n")
        self.assertEqual([count == "NA" for count in self.output().column(FAULTS)], [False, True])


class LsbAutomatic(LsbCase):
    NOTICED = "cancelled 1\nchild 0, signals 0, interruptions 0\n"

    def check_records(self):
        self.assertEqual(self.files(), ["lsb.auto.r0"])
        output = self.output("lsb.auto.r0")
        automatic = [row for row in output.rows if row["id"] == "0"]
        covered_us, runtime_us = sum(float(row["time"]) for row in automatic), float(output.lines[-1].split()[2]) * 1e6
        self.statistical.assertTrue(runtime_us / 2 < covered_us < runtime_us, (covered_us, runtime_us))
        self.statistical.assertTrue(4999 < covered_us / len(automatic) < 25000, len(automatic))
        (own,) = [row for row in output.rows if row["id"] == "1"]
        self.assertGreater(float(own["time"]), 350000)
        sampled = {words[2]: int(words[1]) for words in map(shlex.split, [line for line in output.comments if line.startswith("Sampled:")])}
        self.assertEqual(sum(sampled.values()), len(automatic))
        for function in "compute", "rest":
            self.assertGreater(sum(count for stack, count in sampled.items() if re.match(f"_start;.*;main;{function}", stack)), 0, sampled)
        return automatic, sampled

    def test_stacks_of_work_and_sleep_without_a_signal_or_interruption_that_the_program_sees(self):
        self.assertEqual(self.run_program(program("automatic"), env={"LSB_CALL_STACKS": 1}).stdout, self.NOTICED)
        automatic, sampled = self.check_records()
        self.assertEqual(Counter(row["stack"] for row in automatic if row["stack"] != "NA"), {stack: count for stack, count in sampled.items() if stack != "NA"})
        self.assertEqual(statistics.mode(row["phase"] for row in automatic if ";compute" in row["stack"]), "compute")

    def test_the_profiler_samples_as_before(self):
        profile = self.profile(program("automatic"), options=["--source", "timer"], env=NO_COUNTERS)
        self.assertEqual(profile.result.stdout, self.NOTICED)
        automatic, _ = self.check_records()
        self.assertNotIn("stack", automatic[0])
        shares = profile.functions()
        self.statistical.assertGreater(shares["compute"], 5 * shares.get("handle_signal", 0))


@for_each_mpi
class LsbJobs:
    run_program, output, files, in_r = LsbCase.run_program, LsbCase.output, LsbCase.files, LsbCase.in_r

    def ranks(self, *flags, wrapper="mpicc"):
        return program("ranks", "-Wall", "-Werror", *flags, compiler=f"{wrapper}.{self.mpi}")

    def job(self, count, *words, **more):
        return self.run_program(*self.mpirun(count, self.ranks(), *words), **more)

    def check_accumulated(self, result, ranks):
        self.assertEqual(self.files(), ["lsb.job.r0"])
        output = self.output("lsb.job.r0")
        printed = [line.split()[1:] for line in result.stdout.splitlines()]
        rows = [row for row in output.rows if row["id"] == "1"]
        self.assertEqual(len(rows), max(ranks) + 1)
        for turn, row in enumerate(rows):
            times = [float(time) for rank, nth, time in printed if int(nth) == turn and int(rank) in ranks]
            self.assertEqual((int(row["ranks"]), float(row["time_min"]), float(row["time_max"])), (len(times), min(times), max(times)))
            self.assertAlmostEqual(float(row["time_mean"]), statistics.mean(times), delta=0.001)
            self.assertEqual((row["same"], row["rank"]), ("for all", "NA" if len(times) > 1 else str(max(ranks))))
        self.assertEqual([(row["turn"], row["ranks"]) for row in output.rows if row["id"] == "2"], [(str(turn), str(len(ranks))) for turn in range(2000)])

    def test_the_mask_picks_ranks_before_mpi_has_started(self):
        self.job(2, "early", env={"LSB_ENABLE_PROCMASK": "1,7"})
        self.assertEqual(self.files(), ["lsb.job.r1"])
        output = self.output("lsb.job.r1")
        self.assertEqual((set(output.column("rank")), len(output.rows)), ({"1"}, 2002))
        self.assertLessEqual({"Rank: 1", "Size: 2"}, set(output.comments))

    @needs("Rscript")
    def test_unequal_records_accumulate(self):
        self.check_accumulated(self.job(2, env={"LSB_OUTPUT_FORMAT": "accumulated", **({} if papi_problem() else COUNTERS)}), [0, 1])
        self.assertEqual(self.in_r("cat(nrow(d), all(d$time_min <= d$time_max))", "lsb.job.r0"), "2002 TRUE")

    def test_too_late_to_accumulate_each_rank_keeps_its_records(self):
        self.assertIn("Call LSB_Finalize before MPI_Finalize", self.job(2, "early", quiet=False, env={"LSB_OUTPUT_FORMAT": "accumulated"}).stderr)
        self.assertEqual([len(self.output(name).rows) for name in self.files()], [2001, 2002])

    def test_the_profiler_counts_the_regions_and_none_of_our_messages(self):
        profile = self.profile_job(2, self.ranks(), env={**NO_COUNTERS, "LSB_OUTPUT_FORMAT": "accumulated"})
        self.check_accumulated(profile.result, [0, 1])
        self.assertEqual({row["name"]: int(row["count"]) for row in profile.rows("regions")}, {"job:1": 3, "job:2": 4000})
        self.assertLessEqual({row["call"] for row in profile.rows("mpi")}, {"MPI_Init", "MPI_Finalize"})

    def test_automatic_records_end_where_mpi_finalize_gathers_them(self):
        self.job(2, "automatic", env={"LSB_OUTPUT_FORMAT": "accumulated"})
        self.assertEqual(self.files(), ["lsb.job.r0"])
        self.assertIn("0", self.output("lsb.job.r0").column("id"))

    def test_masked_ranks_accumulate_in_mpi_finalize(self):
        self.check_accumulated(self.job(3, "never", env={"LSB_OUTPUT_FORMAT": "accumulated", "LSB_ENABLE_PROCMASK": "1,2"}), [1, 2])

    def test_ranks_start_together_though_their_clocks_differ(self):
        shifted = ["unshare", "--time", "--monotonic", 1000]
        if execute([*shifted, "true"]).returncode:
            shifted = []
        cpp = self.ranks("-DMPI_FIRST", "-DOMPI_SKIP_MPICXX", wrapper="mpicxx")
        result = self.run_program(*self.mpirun(1, self.ranks(), "sync"), ":", "-n", 1, *shifted, cpp, "sync")
        turns = {(int(rank), int(turn)): (float(missed), float(seconds)) for rank, turn, missed, seconds in map(str.split, result.stdout.splitlines())}
        self.assertGreaterEqual(turns[1, 3][0], 60000)
        # However late a busy machine makes a rank, it knows by how much.
        starts = {key: seconds - missed / 1e6 for key, (missed, seconds) in turns.items()}
        self.statistical.assertLess(statistics.median(abs(starts[0, turn] - starts[1, turn]) for turn in range(7)), 0.01)
        self.statistical.assertAlmostEqual(statistics.median(starts[0, turn + 1] - starts[0, turn] for turn in (0, 1, 2, 4, 5)), 0.03, delta=0.004)
        self.assertIn(0, [missed for missed, _ in turns.values()])
        self.assertEqual(self.files(), ["lsb.job.r0", "lsb.job.r1"])
        if not shifted:
            self.skipTest("the ranks had one clock, since there is no time namespace")
