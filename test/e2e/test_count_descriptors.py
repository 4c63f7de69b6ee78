"""The descriptors of --count lie beyond the host's own limit."""
from harness import TestCase, build, needs_papi


class CountDescriptors(TestCase):
    @needs_papi
    def test_a_host_keeps_its_whole_limit(self):
        profile = self.profile_unharmed(build("programs/papi/fills_limit.c"), prefix=["prlimit", "--nofile=16:64"],
                                        options=["--count", "faults"])
        self.assertEqual(profile.result.stdout, "13 of 16 and 64\n")
        self.assertGreaterEqual(int(profile.summary()["perf::PAGE-FAULTS"]), 8 * 100)
