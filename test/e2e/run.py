#!/usr/bin/env python3
"""Runs the end-to-end tests, or those whose name holds one of the arguments, and prints a count."""
import os
import re
import subprocess
import sys
import time
import unittest
from pathlib import Path

SLOW_S = 5
MOST_MEASURED_AGAIN = 5


class Result(unittest.TextTestResult):
    def startTest(self, test):
        self.started = time.monotonic()
        super().startTest(test)

    def stopTest(self, test):
        super().stopTest(test)
        if time.monotonic() - self.started > SLOW_S:
            self.stream.writeln(f"\n{time.monotonic() - self.started:.0f} s: {test.id()}")


def name_of(test):
    return getattr(test, "test_case", test).id()


def missed_a_tolerance(traceback):
    calls = re.findall(r"self\.(assert[A-Z]\w*)\(", traceback)
    return bool(calls) and calls[-1].startswith(("assertAlmostEqual", "assertGreater", "assertLess"))


def measure_again(result):
    """A sampled figure can miss its tolerance by chance, or because the machine stalled. Such a test gets one more
    run, in a process of its own; a crash, a hang or any other wrong answer gets none. Returns those that pass."""
    wrong = {name_of(test) for test, _ in result.errors} | {name_of(test) for test, text in result.failures if not missed_a_tolerance(text)}
    missed = {name_of(test) for test, _ in result.failures} - wrong
    if os.environ.get("ONCE") or len(missed) > MOST_MEASURED_AGAIN:
        return set()
    passed = {name for name in missed if subprocess.run([sys.executable, "-m", "unittest", "-q", name], cwd=Path(__file__).parent).returncode == 0}
    for name in sorted(passed):
        print(f"missed a tolerance once, and passed when measured again: {name}")
    return passed


def main():
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    result = unittest.TextTestRunner(resultclass=Result).run(loader.discover(Path(__file__).parent))
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    failed = len({name_of(test) for test, _ in result.failures + result.errors} - measure_again(result))
    print(f"{result.testsRun - failed - len(result.skipped)} passed, {failed} failed, {len(result.skipped)} skipped")
    return 1 if failed or not result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
