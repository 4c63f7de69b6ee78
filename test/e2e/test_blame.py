"""Time in a system library is laid at the program's own door, and common slips get their remedy."""
import csv
import io
import shlex

from harness import HOTBIN, HOTBIN_MPIRUN, TestCase, build, needs, needs_papi
from test_findings import ONE_CPU

SOURCE, DENSE = "programs/findings/calls.c", ["--rate", 1000]


def findings(profile, *options):
    return {row["rule"]: row for row in profile.rows("findings", *options)}


def job():
    return build(SOURCE, "-DWITH_MPI", "-lm", compiler="mpicc.mpich")


class Blame(TestCase):
    @needs_papi
    def test_a_library_call_is_named_with_the_line_that_makes_it(self):
        profile = self.profile(build(SOURCE, "-lm"), options=DENSE)
        hot = findings(profile)["hot-spot"]
        self.assertRegex(f"{hot['finding']} {hot['evidence']}", r"^\S*(cos|libm)\S* takes .* comes from write_output")
        self.assertEqual(shlex.split(hot["command"])[1::2], ["annotate", "write_output"])
        listing = self.execute(HOTBIN, "annotate", profile.folder, "write_output", "--format", "csv").stdout
        self.assertEqual(self.execute(HOTBIN, "annotate", profile.folder, "--format", "csv").stdout, listing)
        rows = list(csv.DictReader(io.StringIO(listing)))
        (call,) = [row for row in rows if "THE CALL" in row["text"]]
        self.statistical.assertAlmostEqual(float(call["called"]), 0.37, delta=0.07)
        self.assertAlmostEqual(sum(float(row["self"]) + float(row["called"]) for row in rows), profile.functions("total")["write_output"], delta=1e-6)
        self.assertRegex(self.execute(HOTBIN, "annotate", profile.folder, "main").stdout, r"in calls(?s:.*) 0\.\d+ +\d+ +write_output\(0.4\)")

    @needs("mpirun.mpich")
    def test_a_late_rank_is_blamed_on_the_programs_function(self):
        # Three ranks that spin on one CPU make the delay three times the function's CPU time.
        for ranks, prefix in ((2, ()), (3, ONE_CPU)):
            late = findings(self.profile("mpirun.mpich", "-n", ranks, job(), prefix=prefix))
            self.assertIn("because of write_output", late["late-rank"]["finding"])
            self.assertNotIn("standstill", late)

    @needs("mpirun.mpich")
    def test_a_deadlock_comes_first(self):
        found = findings(self.profile("mpirun.mpich", "-n", 2, job(), "deadlock", status=None))
        self.assertEqual((next(iter(found)), "mpi-time" in found), ("standstill", False))
        self.assertIn("MPI_Recv in main", found["standstill"]["evidence"])

    def test_a_sleeper_is_told_of_its_waits_and_not_of_a_higher_rate(self):
        self.assertIn("--view blocked", findings(self.profile("sleep", 0.5))["few-samples"]["command"])


class Slips(TestCase):
    @needs("mpirun.mpich", "mpirun.openmpi")
    def test_the_wrong_launcher_and_a_failed_one(self):
        self.assertIn("Is it the launcher of the program's own MPI?", self.profile("mpirun.openmpi", "-n", 2, job()).notes())
        result = self.execute(HOTBIN_MPIRUN, "--trace", "-n", 2, job(), env={"HOTBIN_LAUNCHER": "mpirun.mpich"})
        self.assertRegex(result.stderr, "the launcher failed .*HOTBIN_TRACE=1")

    def test_each_gets_its_remedy(self):
        folder = self.profile("true").folder
        for words, remedy in {("record", "true"): "hotbin run", ("run", "-n", "2", "true"): "hotbin-mpirun", ("run", "A=1", "true"): "goes before",
                              ("report", "-o", "x"): "hotbin export", ("report", "--format", "html"): "hotbin export", ("report", "tree"): "--view tree",
                              ("report", "e.sqlite"): "hotbin experiment", ("experiment", "e.ini", "--redo=no"): "takes no value",
                              ("report", folder, "--function", "zzz"): "No function", ("report", "--watch"): "has ended"}.items():
            result = self.execute(HOTBIN, *words)
            self.assertIn(remedy, result.stdout + result.stderr, words)

    def test_only_views_of_samples_doubt_their_number(self):
        folder = self.profile("true").folder
        self.assertEqual({view: "too few" in self.execute(HOTBIN, "report", folder, "--view", view).stderr for view in ("tree", "processes")},
                         {"tree": True, "processes": False})
