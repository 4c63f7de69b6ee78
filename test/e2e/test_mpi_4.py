"""The calls that MPI 4 added have exact bytes. Open MPI 4 has none of them."""
import re

from harness import ROOT, TEST, execute, needs
from mpi_harness import MpiCase, calls, figures, pairs
from test_mpi_traffic import ROLES


class NewCalls:
    maxDiff = None

    def check_new_calls(self, *flags):
        profile = self.profile_job(2, self.build("new_in_4.c", "-O0", *flags))
        lines = enumerate((TEST / "programs/mpi/new_in_4.c").read_text().splitlines(), 1)
        expected = {number: (2 * int(found[1]), 2 * int(found[2])) for number, line in lines if (found := re.search(r"TWICE\((\d+), (\d+)", line))}
        self.assertEqual({int(row["line"]): figures(row)[1:] for row in profile.rows("mpi-sites") if row["call"] == "MPI_Start"}, expected)
        self.assertEqual(pairs(profile), {(0, 1): (5, 200), (1, 0): (4, 76)})
        found = {call.removesuffix("_c"): numbers for call, numbers in calls(profile).items()}
        self.assertEqual(found["MPI_Allreduce_init"], (2, 0, 0))
        tells_what_arrived = self.mpi.startswith("openmpi")
        self.assertEqual((found["MPI_Isendrecv"], found["MPI_Isendrecv_replace"]), ((6, 92, 36 + 56 * tells_what_arrived), (2, 24, 24 * tells_what_arrived)))
        self.assertEqual("The bytes of 4 transfers are missing" in profile.notes(), not tells_what_arrived)

    def test_persistent_partitioned_and_exchanging_calls(self):
        self.check_new_calls()

    def check_sessions(self, way, starts):
        profile = self.profile_job(2, self.build("sessions.c"), way)
        found = calls(profile)
        self.assertEqual((found["MPI_Session_init"], found["MPI_Send"], found["MPI_Recv"]), ((starts, 0, 0), (1, 40, 0), (1, 0, 40)))
        self.assertEqual(pairs(profile), {(0, 1): (1, 40)})
        self.assertNotIn("did not finish", profile.notes())
        late, waiting = profile.rows("ranks")
        self.assertGreaterEqual(float(late["compute_s"]), 0.3)
        self.statistical.assertLess(float(late["compute_s"]), 0.35)
        self.statistical.assertLess(float(waiting["compute_s"]), 0.05)
        self.statistical.assertAlmostEqual(float(profile.summary()["load_balance"]), 0.5, delta=0.05)
        self.statistical.assertIn("Rank 0 arrives", profile.report())

    def test_sessions_alone_give_ranks_a_phase_a_matrix_and_findings(self):
        self.check_sessions("alone", 2)

    def test_the_phase_lasts_until_the_last_session_or_world_ends(self):
        for way, starts in ("relay", 4), ("inside", 2), ("outlive", 2):
            with self.subTest(way):
                self.check_sessions(way, starts)

    def check_rows(self, suffix):
        roles_4 = {**ROLES, "q": ROLES["r"], "x": "int partitions", "e": r"MPI_Session \*session", "P": "int (source|dest)"}
        (self.folder / "header.c").write_text("#include <mpi.h>\n")
        header = " ".join(execute([f"mpicc.{self.mpi}", "-E", "-P", "header.c"], cwd=self.folder).stdout.split())
        prototypes = dict(re.findall(r"\bint MPI_(\w+) ?\(([^()]*)\)", header))
        for kind, name, roles in re.findall(rf'^(CALL|LARGE){suffix}\((\w+),.*"(.*)"', (ROOT / "preload/subjects/mpi/calls.def").read_text(), re.M):
            self.assertEqual(kind == "LARGE", name + "_c" in prototypes, name)
            for role, parameter in zip(roles, [word for word in prototypes[name].split(",") if word != "void"], strict=True):
                self.assertRegex(re.sub(r"(\w+)\[\]", r"*\1", parameter.strip()), f"^(?:{roles_4[role]})$", name)


@needs("mpirun.mpich", "mpicc.mpich")
class NewCallsMpich(NewCalls, MpiCase):
    mpi = "mpich"

    def test_their_large_count_forms(self):
        self.check_new_calls("-DLARGE_COUNTS")

    def test_their_rows_agree_with_mpi_h(self):
        self.check_rows("_4")
