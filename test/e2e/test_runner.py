"""The runner and the harness forgive only what a test has declared, which planted tests show."""
import shutil
import sys
import textwrap

from harness import TEST, TestCase

PLANTED = '''
from harness import TestCase, execute, needs

with open("runs", "a+") as runs:
    is_first = runs.tell() == 0
    runs.write(".")

class Planted(TestCase):
    def miss(self):
        self.statistical.assertLess(is_first, 1)

    def test_it(self):
'''
PASSED, FAILED, SKIPPED = "1 passed, 0 failed, 0 skipped", "0 passed, 1 failed, 0 skipped", "0 passed, 0 failed, 1 skipped"


class Runner(TestCase):
    def check(self, body, count, runs, **env):
        """Runs one planted test, and checks the runner's last line, its status, and how often it ran the test."""
        with self.subTest(body, **env):
            shutil.copy(TEST / "e2e/run.py", self.folder)
            for name in ("harness.py", "runs"):
                (self.folder / name).unlink(missing_ok=True)
            (self.folder / "harness.py").symlink_to(TEST / "e2e/harness.py")
            (self.folder / "test_planted.py").write_text(PLANTED + textwrap.indent(body, " " * 8))
            result = self.execute(sys.executable, "-B", "run.py", env={"CI": "", "ONCE": "", **env})
            self.assertEqual((result.stdout.splitlines()[-1:], result.returncode, len((self.folder / "runs").read_text())),
                             ([count], int(count == FAILED), runs), result.stderr)

    def test_a_declared_miss_is_measured_once_more(self):
        self.check("self.miss()", PASSED, 2)
        self.check("with self.subTest(): self.miss()", PASSED, 2)
        self.check("self.miss()", FAILED, 1, ONCE=1)

    def test_the_second_run_must_pass_whole(self):
        self.check("self.statistical.assertLess(2, 1)", FAILED, 2)
        self.check("self.miss(); self.assertTrue(is_first)", FAILED, 2)
        self.check("self.miss(); is_first or self.skipTest('gone')", FAILED, 2)

    def test_nothing_else_is_run_again(self):
        self.check("self.assertLess(is_first, 1)", FAILED, 1)
        self.check("self.statistical.assertTrue(self.profile('sh', '-c', f'exit {int(is_first)}'))", FAILED, 1)
        self.check("self.statistical.assertTrue(execute(['sleep', 9 * is_first], timeout=0.1))", FAILED, 1)

    def test_a_miss_hides_no_later_failure(self):
        self.check("self.miss(); self.assertFalse(is_first)", FAILED, 1)
        self.check("self.miss(); 1 / (not is_first)", FAILED, 1)
        self.check("with self.subTest(1): self.miss()\nwith self.subTest(2): self.assertFalse(is_first)", FAILED, 1)

    def test_ci_skips_only_for_hardware(self):
        self.check("needs('no-such-program')(print)()", SKIPPED, 1)
        self.check("needs('no-such-program')(print)()", FAILED, 1, CI="true")
        self.check("self.skipTest('this machine has no hardware counters')", SKIPPED, 1, CI="true")


class Unharmed(TestCase):
    def test_any_difference_is_harm(self):
        for script in ("echo $$", "echo $$ >&2", 'test ! -e ran && touch ran'):
            with self.subTest(script), self.assertRaises(AssertionError):
                self.profile_unharmed("sh", "-c", script)

    def test_a_program_that_fails_both_ways_must_be_meant_to(self):
        self.assertRaises(AssertionError, self.profile_unharmed, "false")
        self.profile_unharmed("false", status=1)
