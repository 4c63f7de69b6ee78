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
        self.assertEqual(pairs(profile), {(0, 1): (4, 200), (1, 0): (2, 40)})
        found = {call.removesuffix("_c"): numbers for call, numbers in calls(profile).items()}
        self.assertEqual(found["MPI_Allreduce_init"], (2, 0, 0))
        tells_what_arrived = self.mpi.startswith("openmpi")
        self.assertEqual((found["MPI_Isendrecv"], found["MPI_Isendrecv_replace"]), ((2, 56, 56 * tells_what_arrived), (2, 24, 24 * tells_what_arrived)))
        self.assertEqual("The bytes of 4 transfers are missing" in profile.notes(), not tells_what_arrived)

    def test_persistent_partitioned_and_exchanging_calls(self):
        self.check_new_calls()


@needs("mpirun.mpich", "mpicc.mpich")
class NewCallsMpich(NewCalls, MpiCase):
    mpi = "mpich"

    def test_their_large_count_forms(self):
        self.check_new_calls("-DLARGE_COUNTS")

    def test_their_rows_agree_with_mpi_h(self):
        roles_4 = {**ROLES, "q": ROLES["r"], "x": "int partitions", "e": r"MPI_Session \*session", "P": "int (source|dest)"}
        (self.folder / "header.c").write_text("#include <mpi.h>\n")
        header = " ".join(execute(["mpicc.mpich", "-E", "-P", "header.c"], cwd=self.folder).stdout.split())
        prototypes = dict(re.findall(r"\bint MPI_(\w+) ?\(([^()]*)\)", header))
        for kind, name, roles in re.findall(r'^(CALL|LARGE)_4\((\w+),.*"(.*)"', (ROOT / "preload/subjects/mpi/calls.def").read_text(), re.M):
            self.assertEqual(kind == "LARGE", name + "_c" in prototypes, name)
            for role, parameter in zip(roles, prototypes[name].split(","), strict=True):
                self.assertRegex(re.sub(r"(\w+)\[\]", r"*\1", parameter.strip()), f"^(?:{roles_4[role]})$", name)
