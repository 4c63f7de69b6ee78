"""Calls count once, at the user's own line, when a program finds MPI through the loader."""
import re
import unittest

from harness import TEST, build, execute
from mpi_harness import MpiCase, calls, figures, for_each_mpi, line_of, pairs

PYTHON = "/usr/bin/python3"
START_AND_END = {"MPI_Init": (2, 0, 0), "MPI_Finalize": (2, 0, 0)}


def sites(profile, call):
    return {(row["file"].rpartition("/")[2], int(row["line"] or 0)): figures(row)
            for row in profile.rows("mpi-sites") if row["call"] == call}


def library_of(program, name=r"libmpi(ch|_abi)?"):
    return re.search(rf"=> (\S*/{name}\.so\S*)", execute(["ldd", program]).stdout)[1]


class Lookups:
    maxDiff = None

    def library(self):
        return library_of(self.build("shim.c", "-DADAPTER", "-shared", "-fPIC"))

    def profile_shim(self, *flags):
        adapter = build("programs/mpi/shim.c", "-DADAPTER", "-shared", "-fPIC", compiler=f"mpicc.{self.mpi}", name="libmpiwrapper.so")
        shim = build("programs/mpi/shim.c", "-DSHIM", "-shared", "-fPIC", *flags, name="libmpitrampoline.so")
        return self.profile_job(2, build("programs/mpi/shim.c", shim), env={"ADAPTER": adapter})

    def check_script(self, interface, *libraries):
        profile = self.profile_job(2, PYTHON, TEST / "programs/mpi/looked_up.py", interface, self.library(), *libraries)
        self.assertEqual(sites(profile, "MPI_Bcast"), {("looked_up.py", line_of("looked_up.py", "mpi.MPI_Bcast")): (6, 72, 72)})
        self.assertEqual(calls(profile), {**START_AND_END, "MPI_Bcast": (6, 72, 72), **{"MPI_Barrier": (2, 0, 0) for _ in libraries}})
        return profile

    def test_every_kind_of_dlsym_counts_and_the_loader_answers_as_before(self):
        profile = self.profile_unharmed(*self.mpirun(2, self.build("looked_up.c", "-Wl,--as-needed"), self.library()))
        self.assertIn(f"found too early: no\nlibrary: {self.library()}\nname: MPI_Sendrecv\n", profile.result.stdout)
        self.assertIn("no_such_function", profile.result.stdout)
        self.assertEqual(sites(profile, "MPI_Sendrecv"),
                         {("looked_up.c", line_of("looked_up.c", f", {size});")): (2, 2 * size, 2 * size) for size in (1, 2, 4, 8)})
        self.assertEqual(calls(profile), {**START_AND_END, "MPI_Sendrecv": (8, 30, 30)})
        self.assertEqual(pairs(profile), {(0, 1): (4, 15), (1, 0): (4, 15)})

    def test_a_shim_with_deep_binding_counts_at_the_programs_line(self):
        profile = self.profile_shim()
        self.assertEqual(calls(profile), {**START_AND_END, "MPI_Bcast": (2, 24, 24)})
        self.assertEqual(sites(profile, "MPI_Bcast"), {("shim.c", line_of("shim.c", "The program's.")): (2, 24, 24)})
        self.assertNotIn("not counted", profile.notes())

    def test_ctypes_counts_at_the_scripts_line(self):
        self.check_script("ctypes")


@for_each_mpi
class LookupsWithFortran(Lookups):
    def test_ctypes_counts_at_the_scripts_line(self):
        program = self.build("binding.F90", "-fallow-argument-mismatch")
        profile = self.check_script("ctypes", library_of(program, "libmpi(_mpifh|chfort)"))
        self.assertEqual(sites(profile, "MPI_Barrier"), {("looked_up.py", line_of("looked_up.py", "mpi_barrier_")): (2, 0, 0)})


class LookupsMpich(MpiCase):
    mpi = "mpich"
    library, check_script, profile_shim = Lookups.library, Lookups.check_script, Lookups.profile_shim

    def test_an_mpi_in_another_namespace_is_reported_as_not_counted(self):
        profile = self.profile_shim("-DNAMESPACE")
        self.assertEqual(calls(profile), {})
        self.assertIn("not counted", profile.notes())

    def test_a_static_mpi_is_reported_as_not_counted(self):
        flags = execute(["pkg-config", "--cflags", "--static", "--libs", "mpich"]).stdout.replace("-lmpich", "-l:libmpich.a").split()
        program = build("programs/mpi/sessions.c", *flags)
        profile = self.profile_job(2, program)
        self.assertEqual(calls(profile), {})
        self.assertIn("The program calls the MPI in sessions, but those calls are not counted", profile.notes())

    def test_cffi_counts_at_the_scripts_line(self):
        if execute([PYTHON, "-c", "import cffi"]).returncode:
            raise unittest.SkipTest("needs python3-cffi")
        self.check_script("cffi")
