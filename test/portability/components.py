"""hotbin in $BUILD, whose PAPI has many components: each part of hotbin that opens PAPI still works."""
import re
import unittest
from pathlib import Path

from harness import HOTBIN, build
from test_energy import P0, READ, EnergyCase, joules
from test_lsb import COUNTERS, FAULTS, LsbCase
from test_mpi_applications import MELT, MPIRUN, thermodynamics


class Components(LsbCase, EnergyCase):
    def assert_sampled_by_papi(self, profile, function, *options):
        self.assertEqual(profile.summary()["source"], "papi", profile.notes())
        self.assertNotIn("CPU timers", profile.notes())
        self.assertTrue(any(function in name and share for name, share in profile.functions("self_pct", *options).items()))

    def test_the_papi_has_them(self):
        library = Path(re.search(rb"\0(/[^\0]*/libpapi\.so[.\d]*)\0", HOTBIN.read_bytes())[1].decode()).read_bytes()
        for sign in b"libsensors.so", b"Myri", b"__select":
            self.assertTrue(sign in library, sign)

    def test_echo_with_and_without_an_environment(self):
        for prefix in (), ("env", "-i"):
            profile = self.profile("/bin/echo", "hello", prefix=prefix)
            self.assertEqual((profile.result.stdout, profile.result.stderr, profile.summary()["source"]), ("hello\n", "", "papi"))

    def test_stacks_counts_and_buckets(self):
        for options in (), ("--count", "faults"), ("--mode", "profil"), ("--mode", "profil", "--profil-flags", "force-sw"):
            with self.subTest(options):
                profile = self.profile(build("programs/papi/witness.c"), options=["--rate", 1000, *options])
                self.assertEqual(profile.result.stderr, "")
                self.assert_sampled_by_papi(profile, "hot_work")

    def test_doctor_and_calibrate(self):
        doctor = self.execute(HOTBIN, "doctor")
        self.assertEqual((doctor.returncode, doctor.stderr), (0, ""))
        self.assertRegex(doctor.stdout, r"(?s)ok  PAPI +\d.*ok  --source papi.*ok  --count faults")
        self.assertRegex(self.execute(HOTBIN, "calibrate").stdout, r"PAPI_read\b.*\d")

    def test_another_components_event_is_refused_with_the_cause(self):
        refused = self.execute(HOTBIN, "run", "--count", "net:::lo:rx:bytes", "true")
        self.assertIn("only PAPI's perf_event component", " ".join(refused.stderr.split()))

    def test_energy(self):
        # Without a folder, PAPI's rapl is tried.
        self.assert_sampled_by_papi(self.profile(build("programs/papi/witness.c"), options=["--energy", "--rate", 1000]), "hot_work")
        self.plant()
        profile = self.profile(*self.consume(READ, f"add:{P0}:5", READ), options=["--energy", "--powercap-dir", self.tree])
        self.assertEqual((profile.summary()["source"], round(joules(profile)["total"], 2)), ("papi", 5))

    def test_liblsb_counts_the_cpus_events(self):
        self.serial("faults", env=COUNTERS)
        self.assertAlmostEqual(self.output().column(FAULTS, int)[-1], 600, delta=10)

    def test_liblsb_counts_another_components_event(self):
        self.serial("faults", env={"LSB_PAPI1": "net:::lo:rx:errors"})
        self.assertEqual(self.output().column("net:::lo:rx:errors", int), [0, 0, 0])

    def test_liblsb_says_why_a_component_cannot_count(self):
        # lmsensors opens a library with RTLD_GLOBAL, and mx reads PATH unchecked.
        for component in "lmsensors", "mx":
            with self.subTest(component):
                result = self.serial("faults", prefix=("env", "-u", "PATH"), quiet=False, env={"LSB_PAPI1": f"{component}:::any"})
                self.assertRegex(result.stderr, rf"\Aliblsb.*cannot count {component}:::any \(.+\).*\n\Z")

    def test_lammps_on_two_ranks(self):
        (self.folder / "in.melt").write_text(MELT.format(steps=300))
        command = [*MPIRUN, "lmp", "-log", "none", "-in", "in.melt"]
        profile = self.profile(*command, timeout=300)
        self.assertEqual(len(thermodynamics(profile.result.stdout)), 4)
        self.assertEqual(thermodynamics(profile.result.stdout), thermodynamics(self.execute(*command).stdout))
        for rank in 0, 1:
            self.assert_sampled_by_papi(profile, "PairLJCut::compute", "--rank", rank)


if __name__ == "__main__":
    unittest.main(defaultTest="Components")
