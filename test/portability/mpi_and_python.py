#!/usr/bin/env python3
"""usage: test/portability/mpi_and_python.py FOLDER [WORD...]
Installs conda-forge's Pythons and MPI libraries in FOLDER, and runs the end-to-end tests of MPI calls on them."""
import os
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

FOLDER = Path(sys.argv[1]).resolve()
os.environ["PATH"] = f"{FOLDER}/compilers:{os.environ['PATH']}"
# Open MPI 5 also tries TCP between the ranks of one host, and fails on a machine without a network.
os.environ.update(OMPI_MCA_btl="self,sm", PRTE_ALLOW_RUN_AS_ROOT="1", PRTE_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                  PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe")
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from mpi_harness import MpiCase  # noqa: E402
from test_lsb import LsbJobs  # noqa: E402
from test_mpi_4 import NewCalls  # noqa: E402
from test_mpi_bindings import Bindings  # noqa: E402
from test_mpi_launch import Launch  # noqa: E402
from test_mpi_traffic import Traffic, TrafficMpich  # noqa: E402
from test_python_sites import AnyPython, WithMpi4py  # noqa: E402

# There is no mpi4py for the last two, so they have only its stand-in. `make test` covers 3.11.
PACKAGES = {
    "3.9": "python=3.9 mpi4py mpich",
    "3.10": "python=3.10 mpi4py openmpi=5",
    "3.12": "python=3.12 mpi4py mpich=5",
    "3.13": "python=3.13 python-gil mpi4py openmpi=5",
    "3.14": "python=3.14 python-gil mpi4py mpich=5",
    "3.14t": "python=3.14 python-freethreading mpi4py openmpi=5",
    "3.13t": "python=3.13 python-freethreading",
    "3.15": "python=3.15",
}

# The installation that has the library, and what a program is linked with.
LIBRARIES = {"openmpi5": ("3.13", "-lmpi"), "mpich5": ("3.14", "-lmpi"), "standard_abi": ("3.14", "-DMPI_ABI -lmpi_abi")}


def install(name):
    prefix = FOLDER / name
    if not (prefix / "complete").exists() or (prefix / "complete").read_text() != PACKAGES[name]:
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *PACKAGES[name].split()], check=True, stdout=subprocess.DEVNULL)
        (prefix / "complete").write_text(PACKAGES[name])


def write_compilers(library, prefix, flags):
    """conda-forge's own wrappers need its compilers."""
    (FOLDER / "compilers").mkdir(parents=True, exist_ok=True)
    quoted = shlex.quote(str(prefix))
    for wrapper, compiler in ("mpicc", "gcc"), ("mpicxx", "g++"):
        script = FOLDER / f"compilers/{wrapper}.{library}"
        script.write_text(f'#!/bin/sh\nexec {compiler} -isystem {quoted}/include -DMPICH_SKIP_MPICXX "$@" -L{quoted}/lib '
                          f"-Wl,-rpath,{quoted}/lib,--allow-shlib-undefined {flags}\n")
        script.chmod(0o755)


def case(name, installation, bases, **members):
    members.update(launcher=str(FOLDER / installation / "bin/mpirun"), setUpClass=classmethod(lambda _: install(installation)))
    return type(name, (*bases, MpiCase), members)


def python_tests(loader):
    for name, packages in PACKAGES.items():
        bases = (AnyPython, WithMpi4py) if "mpi4py" in packages else (AnyPython,)
        yield from loader.loadTestsFromTestCase(case(f"Python{name}", name, bases, python=str(FOLDER / name / "bin/python")))


def library_tests():
    names = ["test_every_call_has_exact_counts_bytes_sizes_and_pairs", "test_persistent_partitioned_and_exchanging_calls",
             "test_cxx", "test_another_pmpi_tool_still_sees_every_call",
             "test_the_profiler_counts_the_regions_and_none_of_our_messages", "test_masked_ranks_accumulate_in_mpi_finalize"]
    for library, (installation, flags) in LIBRARIES.items():
        write_compilers(library, FOLDER / installation, flags)
        tests = case(library, installation, (Traffic, NewCalls, Bindings, LsbJobs), mpi=library, test_large_counts=TrafficMpich.test_large_count_forms_are_exact_too)
        yield from map(tests, names + ["test_large_counts"] * (library != "openmpi5"))


def launcher_tests():
    """prterun gives its ranks none of Open MPI's own variables."""
    for name in "mpirun", "prterun":
        tests = case(f"openmpi5_{name}", "3.13", (Launch,), mpi="openmpi5")
        tests.launcher = str(FOLDER / "3.13/bin" / name)
        yield from map(tests, ["test_hotbin_run_outside_the_launcher", "test_hotbin_run_inside_the_launcher", "test_bare_preload", "test_mpmd"])


def main():
    tests = [test for test in (*python_tests(unittest.TestLoader()), *library_tests(), *launcher_tests()) if any(word in test.id() for word in sys.argv[2:] or [""])]
    return 0 if unittest.TextTestRunner().run(unittest.TestSuite(tests)).wasSuccessful() else 1


sys.exit(main())
