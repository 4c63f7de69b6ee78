"""What the benchmarks share: candidates that take turns, and tables of their medians. Importing it also makes
the end-to-end tests' modules importable."""
import itertools
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import LIBRARY, WORK, execute  # noqa: E402

GPERFTOOLS = subprocess.check_output(["gcc", "-print-file-name=libprofiler.so"], text=True).strip()
folders = itertools.count()


def hotbin(**settings):
    """As under `hotbin run`, without the command's own start."""
    return {"LD_PRELOAD": LIBRARY, "HOTBIN_OUTPUT": WORK / f"profile{next(folders)}", "HOTBIN_REPORTER": 1, **{f"HOTBIN_{name.upper()}": value for name, value in settings.items()}}


def gperftools(rate):
    return {"LD_PRELOAD": GPERFTOOLS, "CPUPROFILE": WORK / "gperftools.out", "CPUPROFILE_FREQUENCY": rate}


def printed(*command, env=None):
    """A candidate that prints its own figure."""
    def measure():
        result = execute(command, env=env)
        assert result.returncode == 0, result.stderr
        return float(result.stdout)
    return measure


def seconds(*command):
    def measure():
        began = time.perf_counter()
        assert execute(command, timeout=600).returncode == 0
        return time.perf_counter() - began
    return measure


def show(title, unit, figures):
    """Prints a table, and returns the medians in its order."""
    print(f"\n{title}")
    for name, values in figures.items():
        print(f"  {name:34}{statistics.median(values):9.2f} {unit}   ({min(values):.2f} to {max(values):.2f})")
    return [statistics.median(values) for values in figures.values()]


def compare(title, unit, candidates, rounds=5):
    runs = [[measure() for measure in candidates.values()] for _ in range(rounds)]
    return show(title, unit, dict(zip(candidates, zip(*runs))))
