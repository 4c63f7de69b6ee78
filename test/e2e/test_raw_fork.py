"""The child of a raw fork call still maps its parent's profile, and must leave it alone."""
from harness import TestCase, build, needs
from mpi_harness import calls


@needs("mpicc.mpich", "clang")
class RawFork(TestCase):
    def test_the_childs_mpi_calls_and_openmp_regions_are_not_its_parents(self):
        for compiler in "gcc", "clang":
            profile = self.profile_unharmed(build("programs/mpi/raw_fork.c", "-fopenmp", f"-cc={compiler}", compiler="mpicc.mpich"))
            self.assertEqual(calls(profile)["MPI_Barrier"], (2, 0, 0))
            self.assertEqual([(row["function"], row["count"]) for row in profile.rows("openmp")], [("step", "2")])
