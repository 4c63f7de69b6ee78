"""What polling energy costs: the poller's CPU time on a tree of two sockets, whose counters keep moving."""
import subprocess
import tempfile
import time
from pathlib import Path

from measure import compare, folders

from harness import HOTBIN, WORK, build
from test_energy import poller_of, wait_until, write_tree

ZONES = {f"intel-rapl:{socket}{part}": name or f"package-{socket}"
         for socket in (0, 1) for part, name in (("", None), (":0", "core"), (":1", "dram"))}
SECONDS = 4

# The least that any poller does: wake, and read each counter.
PEER = """import os, sys, time
counters = [os.open(path, os.O_RDONLY) for path in sys.argv[1:]]
while True:
    time.sleep(0.1)
    [int(os.pread(counter, 32, 0)) for counter in counters]
"""


def cpu_ns(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def share_of_a_core(pid, counters):
    """In percent, once its start is over."""
    time.sleep(0.3)
    used, began = cpu_ns(pid), time.monotonic_ns()
    while time.monotonic_ns() - began < SECONDS * 1e9:
        for path in counters:
            with open(path, "r+") as counter:
                counter.write(f"{(time.monotonic_ns() - began) // 10:019}\n")
        time.sleep(0.04)
    return 100 * (cpu_ns(pid) - used) / (time.monotonic_ns() - began)


def energy():
    # In memory like sysfs: on a disk, each read would also write the file's access time to the journal.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        compare_pollers(write_tree(Path(folder), ZONES))


def compare_pollers(tree):
    counters = [tree / zone / "energy_uj" for zone in ZONES]

    def with_hotbin():
        output = WORK / f"profile{next(folders)}"
        with subprocess.Popen([HOTBIN, "run", "--quiet", "--energy", "--powercap-dir", tree, "-o", output, "cat"],
                              stdin=subprocess.PIPE):
            wait_until(lambda: len(list(output.glob("*.hotbin"))) == 2)
            return 1000 * share_of_a_core(poller_of(output), counters)

    def with_peer(*command):
        with subprocess.Popen(command) as peer:
            try:
                return 1000 * share_of_a_core(peer.pid, counters)
            finally:
                peer.kill()

    ours, python, waking = compare("Polling six energy counters every 100 ms: CPU time per reading", "us", {
        "hotbin": with_hotbin, "a bare loop in Python": lambda: with_peer("python3", "-c", PEER, *counters),
        "waking alone": lambda: with_peer(build("bench/sleeper.c"))}, rounds=3)
    print(f"  hotbin takes {ours / 1000:.3f}% of a core, which is {ours / python:.2f}x the bare loop and {ours / waking:.2f}x waking alone")
