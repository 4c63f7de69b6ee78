#!/usr/bin/env python3
"""Repeats the cases marked `// racy:` at the highest rate, on PAPI and on timers, and prints a count."""
import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from harness import HOTBIN, WORK, Profile, execute, papi_problem
from test_cases import CASES, header, install, status_of

RATE_HZ = 10000
TIMEOUT_S = 60


def find_fault(case, command, folder, source, plain):
    """Runs the case once under hotbin, and returns what went wrong, or None."""
    output = folder / "profile"
    shutil.rmtree(output, ignore_errors=True)
    try:
        result = execute([HOTBIN, "run", "--quiet", "--output", output, "--source", source, "--rate", RATE_HZ, command],
                         cwd=folder, timeout=TIMEOUT_S)
        if (result.returncode, result.stdout, result.stderr) != (status_of(case), plain.stdout, plain.stderr):
            return f"status {result.returncode}, output {result.stdout!r}, errors {result.stderr!r}"
        totals = Profile(output).functions("total")
    except AssertionError as error:
        return str(error)
    missing = [name for name in header(case, "hot") if not totals.get(name)]
    return f"no time in {', '.join(missing)}" if missing else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=200, help="runs per case and source (default: 200)")
    parser.add_argument("words", nargs="*", help="only the cases whose name holds one of these")
    parser.add_argument("--source", action="append", help="in place of papi and timer; may be repeated")
    arguments = parser.parse_args()
    sources = arguments.source or (["timer"] if papi_problem() else ["papi", "timer"])
    if papi_problem():
        print(papi_problem())
    passed = failed = 0
    for case in CASES:
        if header(case, "racy") is None or not any(word in case.stem for word in arguments.words or [""]):
            continue
        folder = Path(tempfile.mkdtemp(dir=WORK))
        command = install(case, folder)
        plain = execute([command], cwd=folder, timeout=TIMEOUT_S)
        for source in sources:
            faults = list(filter(None, (find_fault(case, command, folder, source, plain) for _ in range(arguments.count))))
            passed, failed = passed + arguments.count - len(faults), failed + len(faults)
            print(f"{case.stem} on {source}:", f"{len(faults)} failed, first with {faults[0]}" if faults else "ok", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
