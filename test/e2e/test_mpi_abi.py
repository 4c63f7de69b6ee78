"""A library's own word on its ABI comes before its symbols. `make portability` runs the real standard ABI."""
from mpi_harness import calls, for_each_mpi


@for_each_mpi
class ClaimedAbi:
    def profile_claim(self, major):
        claim = self.build("future_abi.c", "-shared", "-fPIC", "-Wl,--no-as-needed", f"-DMAJOR={major}")
        return self.profile_job(2, *self.scenario("hello"), env={"LD_PRELOAD": claim})

    def test_a_native_build_is_counted(self):
        self.assertEqual(calls(self.profile_claim(-1))["MPI_Sendrecv"], (2, 201, 201))

    def test_a_later_standard_abi_is_passed_on(self):
        profile = self.profile_claim(2)
        self.assertEqual(calls(profile), {})
        self.assertIn("passed on untouched", profile.notes())
