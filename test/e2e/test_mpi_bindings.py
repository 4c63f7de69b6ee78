"""Each call counts once, at the user's own line, in every language and beside other tools."""
import unittest

from harness import TEST, TestCase, build, execute
from mpi_harness import MpiCase, calls, figures, for_each_mpi, line_of, pairs

# Count, sent and received bytes of both ranks together.
BINDING_CALLS = {
    "MPI_Irecv": (6, 0, 240), "MPI_Isend": (6, 240, 0), "MPI_Waitall": (6, 0, 0),
    "MPI_Send": (1, 20, 0), "MPI_Recv": (1, 0, 20), "MPI_Allgather": (2, 32, 64), "MPI_Allreduce": (2, 16, 16),
    "MPI_File_open": (2, 0, 0), "MPI_File_write_all": (2, 48, 0), "MPI_File_close": (2, 0, 0),
    "MPI_Finalize": (2, 0, 0),
}
MISPLACED = {"MPI_Init", "MPI_File_close", "MPI_Finalize"}
PYTHON = "/usr/bin/python3"


def check_binding(case, source, *command, init="MPI_Init"):
    profile = case.profile_job(2, *command)
    # MPICH's mpi_f08 uses the large-count forms.
    found = [(row["call"].removesuffix("_c"), row["file"].rpartition("/")[2], int(row["line"] or 0), figures(row))
             for row in profile.rows("mpi-sites")]
    expected = [(call, source, line_of(source, call + "("), numbers)
                for call, numbers in {**BINDING_CALLS, init: (2, 0, 0)}.items()]
    if source.endswith("F90"):
        # gfortran 12's line table puts these calls at the program's first line when they have an interface.
        first = line_of(source, "program binding")
        found = [(call, file, line_of(source, call + "(") if line == first and call in MISPLACED else line, numbers)
                 for call, file, line, numbers in found]
    case.assertEqual(sorted(found), sorted(expected))
    case.assertEqual(pairs(profile), {(0, 1): (4, 140), (1, 0): (3, 120)})
    return profile


@for_each_mpi
class Bindings:
    maxDiff = None

    def test_cxx(self):
        check_binding(self, "binding.cpp", self.build("binding.cpp"))

    def test_mpif_h(self):
        check_binding(self, "binding.F90", self.build("binding.F90", "-fallow-argument-mismatch"))

    def test_use_mpi(self):
        check_binding(self, "binding.F90", self.build("binding.F90", "-DUSE_MPI"))

    def test_use_mpi_f08(self):
        check_binding(self, "binding.F90", self.build("binding.F90", "-DUSE_F08"))

    def test_another_pmpi_tool_still_sees_every_call(self):
        tool = self.build("other_tool.c", "-shared", "-fPIC")
        profile = self.profile_job(2, *self.scenario("hello"), env={"LD_PRELOAD": tool})
        self.assertIn("the other tool saw 2", profile.result.stdout)
        self.assertEqual(calls(profile),
                         {"MPI_Init_thread": (2, 0, 0), "MPI_Sendrecv": (2, 201, 201), "MPI_Finalize": (2, 0, 0)})


class Python(MpiCase):
    maxDiff = None

    def test_mpi4py_sites_are_lines_of_the_script(self):
        try:
            found = execute([PYTHON, "-c", "import mpi4py; mpi4py.rc.initialize = False\n"
                                           "from mpi4py import MPI; print(MPI.get_vendor()[0])"])
        except FileNotFoundError:
            found = None
        if not found or found.returncode:
            raise unittest.SkipTest("needs python3-mpi4py")
        self.mpi = "openmpi" if "Open MPI" in found.stdout else "mpich"
        profile = check_binding(self, "binding.py", PYTHON, TEST / "programs/mpi/binding.py", init="MPI_Init_thread")
        functions = {row["call"]: row["function"] for row in profile.rows("mpi-sites")}
        self.assertEqual((functions["MPI_Isend"], functions["MPI_Send"]), ("exchange", "main"))


class UnknownMpi(TestCase):
    def test_its_calls_pass_untouched_and_the_report_says_so(self):
        library = build("programs/mpi/unknown_mpi.c", "-DLIBRARY", "-shared", "-fPIC", name="libmpi.so.1")
        profile = self.profile_unharmed(build("programs/mpi/unknown_mpi.c", library))
        self.assertEqual(profile.result.stdout, f"0\n1 2 3 4 5 6 7 8 9 10 {1 << 40} 0\n42\n")
        self.assertIn("passed on untouched", profile.notes())
        self.assertEqual(calls(profile), {})
        self.statistical.assertGreater(profile.functions()["work"], 50)
