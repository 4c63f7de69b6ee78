"""diff finds the planted change, whatever happened to the binary in between."""
import csv
import functools
import io
import json
import shutil

from harness import HOTBIN, Profile, TestCase, build, needs, needs_papi

WORK_C = "programs/compare/work.c"
FAST = ["--rate", 997]


def without_dwarf(test):
    """For tests to which inlining is nothing: reading libc's debug file takes most of their time."""
    @functools.wraps(test)
    def quicker(self):
        self.always = ["--no-inline"]
        test(self)
    return quicker


class Diff(TestCase):
    always = []

    def run_build(self, program, *arguments, name="app", options=FAST):
        shutil.copy(program, self.folder / name)
        return self.profile(self.folder / name, *arguments, options=options)

    def diff(self, before, after, *options, status=0):
        result = self.execute(HOTBIN, "diff", before.folder, after.folder, *self.always, *options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def text(self, *arguments, **more):
        result = self.diff(*arguments, **more)
        return " ".join((result.stdout + result.stderr).split())

    def rows(self, before, after, *options):
        rows = list(csv.DictReader(io.StringIO(self.diff(before, after, "--format", "csv", *options).stdout)))
        by_name = {}
        for row in rows:
            name = next(iter(row.values()))
            # libc and the vDSO both have a clock_gettime.
            by_name[f"{name} in {row['module']}" if name in by_name else name] = row
        self.assertEqual(len(by_name), len(rows))
        return by_name

    def assert_guilty(self, rows, name, change_s):
        self.assertEqual((next(iter(rows)), rows[name]["verdict"]), (name, "slower" if change_s > 0 else "faster"))
        self.statistical.assertAlmostEqual(float(rows[name]["change"]), change_s, delta=abs(change_s) / 2)

    def test_the_guilty_function_of_a_run_31_percent_slower_comes_first_at_any_rate(self):
        before = self.run_build(build(WORK_C), 0.03, 0.47)
        after = self.run_build(build(WORK_C), 0.03, 0.625, options=["--rate", 499])
        rows = self.rows(before, after)
        self.assert_guilty(rows, "guilty", 0.155)
        self.statistical.assertEqual(rows["steady"]["verdict"], "noise")
        self.assert_guilty(self.rows(after, before), "guilty", -0.155)
        for column, profile in (("before", before), ("after", after)):
            self.assertAlmostEqual(sum(float(row[column]) for row in rows.values()), float(profile.summary()["cpu_s"]), places=5)
        self.assertEqual([row["function"] for row in json.loads(self.diff(before, after, "--format", "json").stdout)],
                         [row["function"] for row in rows.values()])
        self.assertEqual(list(self.rows(before, after, "--top", 1)), ["guilty"])
        self.statistical.assertAlmostEqual(float(self.rows(before, after, "--total")["steady_caller"]["change"]), 0.155, delta=0.08)
        self.assertRegex(self.text(before, after), r"\+0\.\d+ .* slower app guilty .* between runs comes on top.* next: hotbin annotate \S+ guilty$")
        self.assertEqual({(row["change"], row["verdict"]) for row in self.rows(after, after).values()}, {("0", "noise")})

    @without_dwarf
    def test_the_next_command_keeps_the_filters(self):
        before, after = (self.run_build(build(WORK_C), 0.03, guilty_s) for guilty_s in (0.02, 0.2))
        symbols = ["--symbols", self.folder]
        self.assertRegex(self.text(before, after, *symbols), r"next: hotbin annotate \S+ guilty --symbols \S+$")
        self.assertRegex(self.execute(HOTBIN, "annotate", after.folder, "_start", *symbols).stdout,
                         r"next: hotbin report \S+ --view tree --function _start --symbols \S+$")

    @without_dwarf
    def test_fail_above_has_a_status_of_its_own(self):
        before, after = self.run_build(build(WORK_C), 0.1, 0.1), self.run_build(build(WORK_C), 0.1, 0.2)
        self.assertIn("failed: the total", self.text(before, after, "--fail-above", 20, status=2))
        self.assertIn("passed: the total", self.text(before, after, "--fail-above", "80%"))
        self.diff(after, before, "--fail-above", 0)
        self.diff(after, after, "--fail-above", 0)
        self.diff(before, after, "--fail-above", 10, "--function", "steady")
        self.diff(before, after, "--fail-above", 10, "--function", "guilty", "--total", status=2)
        json.loads(self.diff(before, after, "--fail-above", 20, "--format", "json", status=2).stdout)
        for options in (["--fail-above", "-1"], ["--fail-above", "nan"], ["--fail-above", ""], ["--view", "tree"],
                        ["--fail-above", 5, "--function", "absent"], ["--fail-above", 5, "--view", "mpi"], ["third"]):
            self.diff(before, after, *options, status=1)

    def test_a_program_that_is_rebuilt_in_place_keeps_its_names(self):
        shutil.copy(build(WORK_C), self.folder / "app")
        self.execute(HOTBIN, "run", *FAST, "--output", "loud", "./app", 0.05, 0.05)
        loud, quiet = Profile(self.folder / "loud"), self.run_build(build(WORK_C), 0.05, 0.05)
        lines = quiet.rows("lines")
        after = self.run_build(build(WORK_C, "-DSHIFTED", "-DINLINE_GUILTY"), 0.05, 0.2)
        self.assertEqual(quiet.rows("lines"), lines)
        self.assertIn("kept with the profile", quiet.notes())
        self.execute(HOTBIN, "merge", quiet.folder, "--output", "merged")
        for before in (loud, quiet, Profile(self.folder / "merged"), Profile(next(quiet.folder.glob("*.hotbin")))):
            self.assert_guilty(self.rows(before, after), "guilty", 0.15)
        shutil.copy(after.folder / "hotbin-run.names", quiet.folder)
        self.assertNotIn("guilty", quiet.functions(), "names of another build")
        self.assert_guilty(self.rows(quiet, after), "[all of app]", 0.15)
        names = loud.folder / "hotbin-run.names"
        names.write_bytes(names.read_bytes()[:-20])
        self.assertIn("are not named", loud.notes())

    def test_collect_keeps_the_names_of_a_run_without_the_wrapper(self):
        profile = self.run_build(build(WORK_C), 0, 0.05)
        (profile.folder / "hotbin-run.names").unlink()
        for _ in range(2):
            self.execute(HOTBIN, "collect", profile.folder)
            shutil.copy(build(WORK_C, "-s"), self.folder / "app")
            self.assertIn("guilty", profile.functions())

    @without_dwarf
    def test_a_renamed_program_and_the_compilers_copies_match(self):
        before = self.run_build(build(WORK_C), 0.05, 0.05, name="old")
        self.execute("objcopy", "--redefine-sym", "guilty=guilty.constprop.0.isra.0", "--redefine-sym", "steady=steady.part.1.cold",
                     build(WORK_C, "-DSHIFTED"), "copies")
        after = self.run_build(self.folder / "copies", 0.05, 0.2, "thread", name="new")
        rows = self.rows(before, after)
        self.assert_guilty(rows, "guilty", 0.15)
        self.assertEqual(rows["steady"]["module"], "new")
        self.statistical.assertEqual(rows["steady"]["verdict"], "noise")
        self.assertIn("threads differs: 1 before and 2 after", self.text(before, after))

    def test_inlining_without_debug_information_is_no_change(self):
        before = self.run_build(build(WORK_C, "-g0"), 0.05, 0.2)
        after = self.run_build(build(WORK_C, "-g0", "-DINLINE_GUILTY"), 0.15, 0.2)
        for pair, change_s in (((before, after), 0.1), ((after, before), -0.1)):
            rows = self.rows(*pair)
            self.assert_guilty(rows, "steady", change_s)
            self.assertNotIn("guilty", rows)
        self.assertIn("guilty seems to be inlined into steady_caller after", self.text(before, after))
        # A function that is merely gone is not taken for inlined.
        self.assert_guilty(self.rows(before, self.run_build(build(WORK_C, "-g0", "-DINLINE_GUILTY"), 0.05, 0)), "guilty", -0.2)

    def test_cxx_functions_match_when_inlined_or_given_other_arguments(self):
        source = "programs/compare/overloads.cpp"
        rows = self.rows(self.run_build(build(source)), self.run_build(build(source, "-DINLINE_HELPER", "-DCOUNT_TYPE=long")))
        for name in ("physics::helper(double)", "physics::Grid<float>::relax(long) const", "physics::push(int)", "physics::push(double)"):
            self.assertGreater(min(float(rows[name]["before"]), float(rows[name]["after"])), 0, name)
        self.assertEqual([name for name in rows if "both_ways" in name], ["physics::both_ways(double)"])

    @without_dwarf
    def test_unnamed_functions_match_only_within_one_build(self):
        before = self.run_build(build(WORK_C, "-s"), 0.05, 0.05, name="old")
        self.assertRegex(next(iter(self.rows(before, self.run_build(build(WORK_C, "-s"), 0.05, 0.15)))), r"^app\+0x")
        rows = self.rows(before, self.run_build(build(WORK_C, "-s", "-DSHIFTED"), 0.05, 0.15))
        self.assert_guilty(rows, "[unnamed in app]", 0.1)
        self.assertFalse([name for name in rows if name.startswith(("app+", "old+"))])

    @without_dwarf
    def test_wall_time_is_not_compared_with_cpu_time(self):
        cpu, wall = (self.run_build(build(WORK_C), 0, 0.01, options=["--source", source]) for source in ("timer", "wall"))
        self.assertRegex(self.text(cpu, wall, "--fail-above", 1, status=1), "measured CPU time and .* measured wall time")

    @needs_papi
    @without_dwarf
    def test_events_are_compared_as_events_and_only_with_their_own_kind(self):
        def faults(mebibytes, period):
            return self.profile("python3", "-SIc", f"import mmap; m = mmap.mmap(-1, {mebibytes} << 20)\nfor i in range(0, len(m), 4096): m[i] = 1",
                                options=["--event", "perf::PAGE-FAULTS", "--period", period])
        before, after = faults(4, 11), faults(20, 23)
        first = next(iter(self.rows(before, after).values()))
        self.assertEqual(first["verdict"], "more")
        self.assertAlmostEqual(float(first["change"]), 4096, delta=400)
        self.assertIn("cannot be compared", self.text(before, self.profile("true"), status=1))

    @needs("mpirun.mpich", "mpicc.mpich")
    @without_dwarf
    def test_mpi_calls(self):
        program = build("programs/compare/calls.c", compiler="mpicc.mpich")
        before, after = (self.profile("mpirun.mpich", "-n", ranks, program, barriers) for ranks, barriers in ((1, 0), (2, 5)))
        rows = self.rows(before, after, "--view", "mpi")
        self.assertEqual([(rows[call]["count_before"], rows[call]["count_after"]) for call in ("MPI_Barrier", "MPI_Bcast")], [("0", "10"), ("1", "2")])
        self.assertEqual({call: row["after"] for call, row in rows.items()}, {row["call"]: row["time_s"] for row in after.rows("mpi")})
        self.assertEqual(self.rows(before, after, "--view", "mpi", "--rank", 0)["MPI_Barrier"]["count_after"], "5")
        self.assertRegex(self.text(before, after), "MPI_Barrier .*ranks differs: 1 before and 2 after")

    @without_dwarf
    def test_regions(self):
        before, after = (self.profile(build("programs/compare/steps.c"), milliseconds) for milliseconds in (0, 40))
        rows = self.rows(before, after, "--view", "regions")
        self.assertEqual([(name, row["count_after"], row["median_verdict"]) for name, row in rows.items()], [("step", "9", "slower"), ("setup", "1", "")])
        self.statistical.assertGreater(float(rows["step"]["change"]), 0.25)
        self.assertIn("median of region 'step'", self.text(before, after, "--view", "regions", "--fail-above", 50, status=2))
        self.diff(after, before, "--view", "regions", "--fail-above", 0)
        self.assertIn("slower step", self.text(before, after))
        self.assertNotIn("step", self.rows(before, after))
