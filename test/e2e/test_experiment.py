"""`hotbin experiment`: its figures, its failures, and going on after an interruption or an edit."""
import contextlib
import csv
import io
import os
import pty
import shutil
import signal
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from harness import ENVIRONMENT, HOTBIN, ROOT, TEST, TestCase, build, needs
from mpi_harness import for_each_mpi

ONCE = "repetitions = 1\nwarmups = 0\n"

# Notes its process, and that of a child in a session of its own; then both wait.
LINGER = """setsid sh -c 'echo $$ >>pids; exec sleep 600' &
echo $$ >>pids
echo last words
exec sleep 600
"""


def is_alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Experimenting:
    def write(self, name, text):
        (self.folder / name).write_text(text)

    def lines(self, name):
        return (self.folder / name).read_text().splitlines() if (self.folder / name).exists() else []

    def experiment(self, text=None, *options, status=0, **more):
        if text:
            self.write("e.ini", text)
        result = self.execute(HOTBIN, "experiment", "e.ini", *options, **more)
        self.assertIn(result.returncode, (0, 2) if status is None else (status,), result.stdout + result.stderr)
        result.words = " ".join((result.stdout + result.stderr).split())
        return result

    def rows(self, view, results="e.sqlite"):
        result = self.execute(HOTBIN, "experiment", results, "--view", view, "--format", "csv")
        self.assertEqual(result.returncode, 0, result.stderr)
        return list(csv.DictReader(io.StringIO(result.stdout)))

    def column(self, view, name):
        return [row[name] for row in self.rows(view)]

    def sql(self, query):
        with contextlib.closing(sqlite3.connect(self.folder / "e.sqlite")) as database:
            return database.execute(query).fetchall()

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def start(self, text, **more):
        self.write("e.ini", text)
        process = subprocess.Popen([HOTBIN, "experiment", "e.ini"], cwd=self.folder, env=ENVIRONMENT,
                                   stdout=subprocess.DEVNULL, start_new_session=True,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                                   **{"stderr": subprocess.DEVNULL, **more})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_all_ended(self, at_least):
        self.assertGreaterEqual(len(self.lines("pids")), at_least)
        self.assertEqual([pid for pid in self.lines("pids") if is_alive(pid)], [])


class ExperimentFigures(Experimenting, TestCase):
    def test_planted_durations_give_their_counts_medians_and_coverage(self):
        self.experiment(f"repetitions = 6\noptions = --rate 999\ncommand = {build('programs/experiment.c')} {{ms}}\n"
                        "sweep.ms = 30, 60\n")
        runs, functions = self.rows("runs"), self.rows("functions")
        for times, region, planted_s in zip(self.rows("times"), self.rows("regions"), (0.03, 0.06), strict=True):
            walls = [float(run["wall_s"]) for run in runs if run["case"] == times["case"] and run["warmup"] == "0"]
            self.assertEqual((times["status"], times["runs"], len(walls)), ("done", "6", 6))
            # Of six values, only the outer two enclose the median 95% of the time.
            for name, truth in ("wall_s", statistics.median(walls)), ("wall_low_s", min(walls)), ("wall_high_s", max(walls)):
                self.assertAlmostEqual(float(times[name]), truth, places=6)
            self.assertGreater(float(times["cpu_s"]), 2 * planted_s)
            self.assertEqual((region["name"], region["count"], times["region_coverage_of"]), ("step", "4", "regions"))
            self.assertGreaterEqual(float(region["time_s"]), 0.99 * planted_s)
            self.statistical.assertTrue(0.95 * planted_s / 4 < float(region["median_s"]) < float(region["time_s"]) / 2)
            self.statistical.assertAlmostEqual(float(times["region_coverage_pct"]), 45, delta=20)
            top = [row for row in functions if row["case"] == times["case"] and row["function"] in ("inside", "outside")]
            self.statistical.assertAlmostEqual(sum(float(row["self"]) for row in top), 2 * planted_s, delta=0.6 * planted_s)
        less, more = map(float, self.column("times", "cpu_s"))
        self.statistical.assertAlmostEqual(more - less, 0.06, delta=0.025)
        self.assertEqual(dict(self.sql("SELECT key, value FROM machine"))["kernel"], os.uname().release)
        self.assertGreater(dict(self.sql("SELECT key, value FROM calibration"))["timer_signal_ns"], 0)
        self.assertIn("inside", self.execute(HOTBIN, "report", self.column("cases", "profile")[0]).stdout)

    def test_speed_up_is_against_the_fewest_threads_and_few_runs_have_no_interval(self):
        result = self.experiment(ONCE + "threads = 8, 2\ncommand = sh -c 'sleep 0.$((8 / OMP_NUM_THREADS))'\n")
        eight, two = self.rows("scaling")
        self.assertEqual((eight["base"], two["speedup"], two["efficiency"], eight["speedup_low"]), ("threads=2", "1", "1", ""))
        self.assertGreater(float(two["wall_s"]), 0.4)
        self.assertAlmostEqual(float(eight["speedup"]), float(two["wall_s"]) / float(eight["wall_s"]), places=5)
        self.assertAlmostEqual(float(eight["efficiency"]), float(eight["speedup"]) / 4, places=5)
        self.assertEqual(self.column("times", "wall_low_s"), ["", ""])
        self.assertIn("only from 6 runs on", result.words)

    def test_rounds_interleave_in_an_order_that_the_seed_fixes(self):
        def order(seed, results):
            self.write("log", "")
            self.experiment(f"seed = {seed}\nrepetitions = 2\nsweep.n = a b c d\ncommand = sh -c 'echo {{n}} >>log'\n",
                            "--output", results)
            return "".join(self.lines("log"))

        first = order(1, "1.sqlite")
        self.assertEqual([sorted(first[at:at + 4]) for at in range(0, len(first), 4)], [list("abcd")] * 3)
        self.assertEqual(order(1, "2.sqlite"), first)
        self.assertNotEqual(order(2, "3.sqlite"), first)

    def test_values_stay_text_and_reach_arguments_variables_and_input(self):
        value = "$(touch x); \"%s\" {v} \x1b[2J DROP TABLE runs;--"
        (self.folder / "sub").mkdir()
        self.write("sub/in", "fed")
        result = self.experiment(ONCE + f"sweep.v = '{value}'\nenv.Mixed = <{{v}}>\nfolder = sub\ninput = in\n"
                                 "command = sh -c 'printf \"%s\\n\" \"$1\" \"$Mixed\" \"$(cat)\" >out' sh {v}\n")
        self.assertEqual(self.lines("sub/out"), [value, f"<{value}>", "fed"])
        self.assertEqual(self.sql("SELECT value FROM parameters"), [(value,)])
        self.assertNotIn("\x1b", result.words)

    def test_a_terminal_gets_a_bar(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start("repetitions = 1\ncommand = true\n", stderr=theirs)
        os.close(theirs)
        seen = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
        self.assertEqual(process.wait(), 0)
        self.assertRegex(seen.decode(), r"█+░+.* 1/2 0:\d\d left +true, repetition 1")

    @needs("mpirun", "lmp")
    def test_the_documented_example_measures_lammps_on_1_and_2_ranks(self):
        example = ROOT / "examples/lammps"
        text = (example / "melt.ini").read_text()
        self.assertIn(text, (ROOT / "docs/experiments.md").read_text())
        shutil.copy(example / "in.melt", self.folder)
        self.experiment(text.replace("repetitions = 6\nwarmups = 1\n", ONCE).replace("8, 12", "6"), timeout=300,
                        env={"OMPI_MCA_mpi_yield_when_idle": 1})
        self.assertEqual([(row["ranks"], row["base"]) for row in self.rows("scaling")], [("1", "ranks=1"), ("2", "ranks=1")])
        self.assertEqual(self.sql("SELECT value FROM summaries WHERE key = 'ranks' ORDER BY value"), [(1,), (2,)])
        self.assertEqual(self.column("times", "region_coverage_of"), ["functions"] * 2)
        self.statistical.assertGreater(float(self.column("times", "region_coverage_pct")[0]), 10)
        self.assertIn("PairLJCut::compute", "".join(self.column("functions", "function")[:3]))


class ExperimentFailures(Experimenting, TestCase):
    def test_failures_are_recorded_their_processes_ended_and_the_rest_go_on(self):
        self.write("linger", LINGER)
        result = self.experiment("repetitions = 2\nwarmups = 0\n[slow]\ncommand = sh linger\ntime_limit = 1 s\n"
                                 "[bad]\ncommand = sh -c 'seq 100000; echo why >&2; exit 3'\n"
                                 "[crash]\ncommand = sh -c 'kill -KILL 0'\n[good]\ncommand = true\n", status=2)
        self.assertEqual([(row["status"], row["runs"], bool(row["wall_s"])) for row in self.rows("times")],
                         [("timeout", "0", False), ("failed", "0", False), ("failed", "0", False), ("done", "2", True)])
        for says in ("slow: passed the time limit of 1 s. | last words", "| 100000 | why", "crash: killed by SIGKILL"):
            self.assertIn(says, result.words)
        self.assert_all_ended(at_least=2)
        self.experiment(status=2)
        self.assertEqual(len(self.rows("runs")), 5)

    def test_what_a_good_run_leaves_behind_is_ended_even_if_it_ignores_sigterm(self):
        self.write("leave", "trap '' TERM\nsetsid sleep 600 &\necho $! >pids\n")
        self.assertIn("outlived the command", self.experiment(ONCE + "command = sh leave\n").words)
        self.assert_all_ended(at_least=1)

    def test_a_failed_case_runs_again_on_request_or_with_more_time(self):
        self.experiment(ONCE + "command = sh -c 'test -e ready'\n", status=2)
        self.write("ready", "")
        self.assertIn("failed before", self.experiment(None, "--retry").words)
        self.experiment(ONCE + "command = sleep 0.2\ntime_limit = 50 ms\n", status=2)
        self.experiment(ONCE + "command = sleep 0.2\ntime_limit = 1 min\n")
        self.assertEqual(self.column("runs", "status"), ["timeout", "ok"])


class ExperimentResume(Experimenting, TestCase):
    def check_interruption(self, number):
        self.write("linger", LINGER)
        self.write("job", 'echo >>log\n[ "$(wc -l <log)" != 4 ] || exec sh linger\n')
        process = self.start("repetitions = 4\ncommand = sh job\n")
        self.wait_until(lambda: len(self.lines("pids")) == 2)
        self.assertIn("another experiment is running", self.experiment(status=1).stderr)
        self.assertIn("missing runs, 2 in all", self.experiment(None, "--show").words)
        before = self.rows("runs")
        os.killpg(process.pid, number)
        self.assertEqual(process.wait(), -number)
        if number == signal.SIGKILL:
            self.wait_until(lambda: not any(map(is_alive, self.lines("pids"))))
        self.assert_all_ended(at_least=2)
        self.assertIn("from 2 invocations", self.experiment().words)
        self.assertEqual(self.rows("runs")[:3], before)
        self.assertEqual(self.column("runs", "repetition"), ["", "1", "2", "", "3", "4"])

    def test_after_sigint(self):
        self.check_interruption(signal.SIGINT)

    def test_after_sigkill(self):
        self.check_interruption(signal.SIGKILL)

    def test_more_repetitions_and_values_add_to_it(self):
        text = "warmups = 0\ncommand = sh -c 'echo {n} >>log'\n"
        self.experiment(text + "repetitions = 1\nsweep.n = a b\n")
        self.assertIn("kept but not shown: 1.", self.experiment(text + "repetitions = 2\nsweep.n = A a\n").words)
        self.experiment()
        self.assertEqual(sorted(self.lines("log")), list("AAaab"))
        self.assertEqual([(row["sweep.n"], row["runs"]) for row in self.rows("times")], [("A", "2"), ("a", "2")])

    def test_a_change_is_refused_redone_or_mixed_openly(self):
        self.experiment(ONCE + "command = echo a\n")
        self.assertIn("command was 'echo a', and is now 'echo b'", self.experiment(ONCE + "command = echo b\n", status=1).stderr)
        self.experiment(None, "--redo")
        self.assertEqual(self.column("runs", "output"), ["b\n"])
        self.experiment(ONCE + "command = echo a\n")
        self.assertEqual((self.column("runs", "output"), self.sql("SELECT count(*) FROM runs")), (["a\n"], [(2,)]))
        self.experiment("repetitions = 2\nwarmups = 0\ncommand = echo c\n", "--mix")
        self.assertEqual(self.column("runs", "output"), ["a\n", "c\n"])
        self.assertIn("other conditions are mixed in", self.experiment().words)

    def test_a_changed_program_script_variable_or_machine_is_noticed_but_not_an_output(self):
        shutil.copy("/bin/sh", self.folder / "program")
        self.write("job", 'date +%N >"$1"\n')
        self.experiment("repetitions = 2\ncommand = ./program job out\n")
        self.assertIn("$OMP_PLACES was not set", self.experiment(status=1, env={"OMP_PLACES": "cores"}).stderr)
        for name in ("program", "job"):
            original = (self.folder / name).read_bytes()
            (self.folder / name).write_bytes(original + b"\n")
            self.assertIn(f"/{name} has changed", self.experiment(status=1).stderr)
            (self.folder / name).write_bytes(original)
        self.write("out", "edited")
        self.experiment()
        with contextlib.closing(sqlite3.connect(self.folder / "e.sqlite")) as database, database:
            database.execute("UPDATE conditions SET value = 'elsewhere' WHERE key = 'host'")
        self.assertIn("host was 'elsewhere'", self.experiment(status=1).stderr)

    def test_a_script_that_changes_during_the_experiment_stops_it(self):
        self.write("job", 'echo >>log\n[ "$(wc -l <log)" != 2 ] || echo : >>job\n')
        self.assertIn("job has changed", self.experiment("repetitions = 5\ncommand = sh job\n", status=1).stderr)
        self.assertEqual(len(self.lines("log")), 2)

    def test_a_newer_or_foreign_file_is_refused_and_left_alone(self):
        def check(says):
            before = (self.folder / "e.sqlite").read_bytes()
            for options in ([], ["--show"], ["--dry-run"]):
                self.assertIn(says, self.experiment("command = true\n", *options, status=1).stderr)
            self.assertEqual((self.folder / "e.sqlite").read_bytes(), before)

        self.sql("CREATE TABLE mine (x)")
        check("not an experiment's results")
        self.write("e.sqlite", "notes\n" * 200)
        check("not an experiment's results")
        shutil.copy(TEST / "fixtures/experiment-1/results.sqlite", self.folder / "e.sqlite")
        self.sql("PRAGMA user_version = 2")
        check("schema version 2, and this hotbin knows only 1. Use the newer hotbin")

    def test_schema_version_1_keeps_its_figures(self):
        fixture = TEST / "fixtures/experiment-1"
        shutil.copy(fixture / "results.sqlite", self.folder / "e.sqlite")
        for view in ("times", "scaling", "regions", "functions"):
            expected = list(csv.DictReader(io.StringIO((fixture / f"{view}.csv").read_text())))
            self.assertEqual([{name: row[name] for name in expected[0]} for row in self.rows(view)], expected)


@for_each_mpi
class ExperimentRanks(Experimenting):
    def test_ranks_get_their_variables_and_end_with_hotbin(self):
        self.write("linger", 'echo "$OMP_NUM_THREADS $COLOUR" >>seen\ncat /proc/$PPID/cmdline >parent\n' + LINGER)
        process = self.start(ONCE + f"launcher = {self.launcher} --bind-to none\nranks = 2\nthreads = 3\n"
                             "env.COLOUR = sea green\ncommand = sh linger\n")
        self.wait_until(lambda: len(self.lines("pids")) == 4)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual((self.lines("seen"), self.rows("runs")), (["3 sea green"] * 2, []))
        self.assert_all_ended(at_least=4)
        if self.mpi == "openmpi":
            # It passes no other variables to other hosts.
            self.assertIn("-x\0COLOUR\0", (self.folder / "parent").read_text())

    def test_a_run_that_is_two_jobs_is_pointed_out(self):
        self.write("twice", f'#!/bin/sh\n{self.launcher} "$@"\n{self.launcher} "$@"\n')
        (self.folder / "twice").chmod(0o755)
        text = ONCE + f"ranks = 1\ncommand = {self.scenario()[0]} hello\nlauncher = "
        self.assertNotIn("as one job", self.experiment(text + self.launcher).words)
        self.assertIn("did not run as one job", self.experiment(text + "./twice", "--redo").words)

    def test_profiling_only_some_ranks_keeps_the_speed_up(self):
        self.experiment(ONCE + f"ranks = 1, 2\ncommand = {self.scenario()[0]} hello\nlauncher = {self.launcher}", env={"HOTBIN_RANKS": 0})
        self.assertEqual([row["ranks"] for row in self.rows("scaling")], ["1", "2"])

    @needs("mpirun.openmpi", "mpirun.mpich")
    def test_the_launcher_of_another_mpi_is_pointed_out(self):
        other = {"openmpi": "mpich", "mpich": "openmpi"}[self.mpi]
        result = self.experiment(ONCE + f"ranks = 2\nlauncher = mpirun.{other}\ncommand = {self.scenario()[0]} hello\n",
                                 status=None)
        self.assertRegex(result.words, "the program's own MPI|failed: scenarios")
