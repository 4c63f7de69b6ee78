#!/usr/bin/env python3
"""Measures hotbin's costs beside its peers. Candidates take turns, and each figure is the median of the
rounds, with their range. Arguments pick benchmarks by name."""
import itertools
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import LIBRARY, WORK, build, execute  # noqa: E402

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


def show(title, unit, figures):
    """Prints a table, and returns the medians in its order."""
    print(f"\n{title}")
    for name, values in figures.items():
        print(f"  {name:34}{statistics.median(values):9.2f} {unit}   ({min(values):.2f} to {max(values):.2f})")
    return [statistics.median(values) for values in figures.values()]


def compare(title, unit, candidates, rounds=5):
    runs = [[measure() for measure in candidates.values()] for _ in range(rounds)]
    return show(title, unit, dict(zip(candidates, zip(*runs))))


def sample():
    gap, period_ns = build("bench/gap.c", "-lpapi"), 250000
    ours, papi, perf = compare("One PAPI sample, 32 frames deep: the median gap in a spinning thread at 4 kHz", "us", {
        "hotbin": printed(gap, "plain", period_ns, 0.1, env=hotbin(source="papi", period=period_ns)),
        "PAPI_overflow, empty handler": printed(gap, "papi", period_ns, 0.1),
        "perf descriptor, empty handler": printed(gap, "perf", period_ns, 0.1)}, rounds=31)
    print(f"  hotbin costs {ours / papi:.2f}x the empty PAPI handler and {ours / perf:.2f}x the bare descriptor")
    handler = build("bench/handler.c")
    ours, theirs = compare("The handler's own work on 32 frames, with warm caches, beyond an empty handler", "us", {
        "hotbin": printed(handler, 33, env=hotbin(source="timer")),
        "gperftools": printed(handler, int(signal.SIGPROF), env=gperftools(250))}, rounds=11)
    print(f"  hotbin costs {ours / theirs:.2f}x gperftools")


def start():
    def milliseconds(env):
        def measure():
            variables, began = {name: str(value) for name, value in env.items()}, time.perf_counter()
            for _ in range(30):
                subprocess.run("/bin/true", env=variables, stderr=subprocess.DEVNULL, check=True)
            return (time.perf_counter() - began) / 30 * 1000
        return measure

    papi, timer, theirs, plain = compare("A process's start and exit", "ms", {
        "hotbin with PAPI": milliseconds(hotbin(source="papi")), "hotbin with timers": milliseconds(hotbin(source="timer")),
        "gperftools": milliseconds(gperftools(250)), "plain": milliseconds({})})
    print(f"  hotbin adds {(papi - plain) / (theirs - plain):.2f}x what gperftools adds with PAPI, and {(timer - plain) / (theirs - plain):.2f}x with timers")
    threads = build("bench/threads.c", "-lpapi")
    ours, timer, papi, plain = compare("A thread's start and exit", "us", {
        "hotbin with PAPI": printed(threads, env=hotbin(source="papi")), "hotbin with timers": printed(threads, env=hotbin(source="timer")),
        "PAPI's own eventset": printed(threads, "papi"), "plain": printed(threads)})
    print(f"  hotbin with PAPI adds {(ours - plain) / (papi - plain):.2f}x what PAPI's own eventset adds")


def mpi():
    names = ["two reads of the cycle counter"] + [f"{what}, {how}" for what in ("send to nobody", "Irecv, Send or Wait", "8-byte latency") for how in ("plain", "hotbin")]
    for library in ("openmpi", "mpich"):
        command = [f"mpirun.{library}", "-n", 2, build("bench/mpi_calls.c", compiler=f"mpicc.{library}")]
        runs = [map(float, execute(command, env=hotbin()).stdout.split()) for _ in range(5)]
        clock, null_plain, null, own_plain, own, plain, ours = show(f"MPI calls under {library}", "ns", dict(zip(names, zip(*runs))))
        print(f"  a call costs two clock reads plus {null - null_plain - clock:.0f} ns, or {own - own_plain - clock:.0f} ns with bytes and requests; latency is {ours / plain:.2f}x")


def openmp():
    for compiler in ("gcc", "clang"):
        regions, binding = build("bench/regions.c", "-fopenmp", compiler=compiler), {"OMP_PROC_BIND": "true"}
        ours, plain = compare(f"An empty parallel region of two threads, built by {compiler}", "ns", {
            "hotbin": printed(regions, env={**hotbin(), **binding}), "plain": printed(regions, env=binding)}, rounds=7)
        print(f"  hotbin adds {(ours - plain) / 2000:.2f} us per region and thread; {ours / plain:.2f}x")


if __name__ == "__main__":
    for benchmark in (sample, start, mpi, openmp):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
