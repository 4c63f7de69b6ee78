#!/usr/bin/env python3
"""Runs the end-to-end tests, or those whose name holds one of the arguments, and prints a count."""
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import MissedTolerance

SLOW_S = 5
MOST_MEASURED_AGAIN = 5


def name_of(test):
    return getattr(test, "test_case", test).id()


class Result(unittest.TextTestResult):
    """Sorts the names of the tests that did not pass by the kind of their failures."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.passed, self.missed, self.wrong = set(), set(), set()

    def startTest(self, test):
        self.started = time.monotonic()
        super().startTest(test)

    def stopTest(self, test):
        super().stopTest(test)
        if time.monotonic() - self.started > SLOW_S:
            self.stream.writeln(f"\n{time.monotonic() - self.started:.0f} s: {test.id()}")

    def sort(self, test, error):
        (self.missed if error[0] is MissedTolerance else self.wrong).add(name_of(test))

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed.add(name_of(test))

    def addError(self, test, error):
        super().addError(test, error)
        self.sort(test, error)

    def addFailure(self, test, error):
        super().addFailure(test, error)
        self.sort(test, error)

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        if error:
            self.sort(test, error)

    def addSkip(self, test, reason):
        """CI has all that a test can need, except some hardware."""
        if os.environ.get("CI") and "hardware" not in reason:
            self.addFailure(test, (AssertionError, AssertionError(f"CI may not skip this test: {reason}"), None))
        else:
            super().addSkip(test, reason)


def run(tests):
    return unittest.TextTestRunner(resultclass=Result).run(tests)


def measure_again(result):
    """A sampled figure can miss its tolerance by chance, or because the machine stalled. A test in which nothing else
    failed gets one more run, in a process of its own so that it measures anew. Returns those that then pass whole."""
    missed = sorted(result.missed - result.wrong)
    if os.environ.get("ONCE") or len(missed) > MOST_MEASURED_AGAIN:
        return set()
    passed = [name for name in missed if subprocess.run([sys.executable, __file__, "--again", name]).returncode == 0]
    for name in passed:
        print(f"missed a tolerance once, and passed when measured again: {name}")
    return set(passed)


def main(words):
    loader = unittest.TestLoader()
    if words[:1] == ["--again"]:
        result = run(loader.loadTestsFromName(words[1]))
        return 0 if result.passed and result.wasSuccessful() else 1
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    result = run(loader.discover(Path(__file__).parent))
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    passed = result.passed | measure_again(result)
    failed = (result.missed | result.wrong) - passed
    for name in sorted(failed):
        print(f"failed: {name}")
    print(f"{len(passed)} passed, {len(failed)} failed, {len(result.skipped)} skipped")
    return 1 if failed or not result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
