#!/usr/bin/env python3
"""Runs the end-to-end tests, or those whose name holds one of the arguments, and prints a count."""
import sys
import time
import unittest
from pathlib import Path

SLOW_S = 5


class Result(unittest.TextTestResult):
    def startTest(self, test):
        self.started = time.monotonic()
        super().startTest(test)

    def stopTest(self, test):
        super().stopTest(test)
        if time.monotonic() - self.started > SLOW_S:
            self.stream.writeln(f"\n{time.monotonic() - self.started:.0f} s: {test.id()}")


def main():
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    result = unittest.TextTestRunner(resultclass=Result).run(loader.discover(Path(__file__).parent))
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    print(f"{result.testsRun - failed - len(result.skipped)} passed, {failed} failed, {len(result.skipped)} skipped")
    return 1 if failed or not result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
