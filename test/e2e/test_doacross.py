"""Waiting for an earlier iteration of an OpenMP loop is not work."""
from harness import TestCase, build, needs


@needs("clang")
class Doacross(TestCase):
    def test_the_wait_counts_as_one_for_a_lock(self):
        for compiler, index in ("gcc", "int"), ("gcc", "unsigned long long"), ("clang", "int"):
            with self.subTest(compiler=compiler, index=index):
                profile = self.profile_unharmed(build("programs/openmp/doacross.c", "-fopenmp", f"-DINDEX={index}", compiler=compiler), timeout=30)
                self.assertEqual(profile.result.stdout, "2036\n")
                (row,) = [row for row in profile.rows("openmp") if row["kind"] == "parallel"]
                self.statistical.assertGreater(float(row["lock_s"]), 0.12)
