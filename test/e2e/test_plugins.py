"""A plugin that is closed is unloaded, and nothing that was known of it is applied to the next one at its address."""
import subprocess
from collections import Counter

from harness import TestCase, build, needs
from mpi_harness import calls, for_each_mpi


def plugin(function, *flags, **options):
    return build("programs/plugins/plugin.c", "-shared", "-fPIC", f"-DNAME={function}", *flags, **{"name": f"{function}.so", **options})


def counts(rows, name, count="count"):
    found = Counter()
    for row in rows:
        found[row[name]] += int(row[count])
    return found


class Plugins:
    def profile_plugins(self, host, *plugins, reuse_an_address=True, **more):
        plain, profile = self.execute(host, *plugins, **more), self.profile(host, *plugins, **more)
        self.assertEqual((0, profile.result.stdout), (plain.returncode, plain.stdout))
        if reuse_an_address:
            self.assertIn("same address", profile.result.stderr)
        return profile


@for_each_mpi
class MpiPlugins(Plugins):
    def plugin(self, function, *flags, **options):
        return plugin(function, *flags, compiler=f"mpicc.{self.mpi}", **options)

    def barriers(self, profile):
        return counts([row for row in profile.rows("mpi-sites") if row["call"] == "MPI_Barrier"], "function")

    def host(self):
        return build("programs/plugins/host.c", "-DUSES_MPI", compiler=f"mpicc.{self.mpi}")

    def serial(self):
        """A plugin with a stand-in for MPI of its own."""
        library = plugin("serial", "-DSERIAL_MPI", name="libserial.so")
        return plugin("alone", "-DWHOLE_LIFE", "-Wl,--as-needed", library, compiler="mpicc.mpich")

    def test_each_has_its_own_sites(self):
        first, second = self.plugin("aaa", "-DBARRIER"), self.plugin("bbb", "-DBARRIER")
        self.assertEqual(self.barriers(self.profile_plugins(self.host(), *[first, second, second] * 3)), {"aaa": 3, "bbb": 6})

    def test_one_that_follows_a_part_of_mpi_is_counted(self):
        component, user = self.plugin("aaa", "-DBARRIER", name="mca_a.so"), self.plugin("bbb", "-DBARRIER")
        self.assertEqual(self.barriers(self.profile_plugins(self.host(), *[component, user] * 3)), {"bbb": 3})

    def test_a_weak_reference_finds_only_what_mpi_has(self):
        profile = self.profile_plugins(self.host(), plugin("aaa", "-DPROBES"), reuse_an_address=False)
        self.assertEqual(profile.result.stdout, "110\n" if self.mpi == "mpich" else "100\n")

    def test_each_reaches_its_own_mpi(self):
        real = self.plugin("real", "-DWHOLE_LIFE")
        for mark in "", "+", "=":
            with self.subTest(mark):
                profile = self.profile_plugins(build("programs/plugins/host.c"), f"{mark}{self.serial()}", real, reuse_an_address=False)
                self.assertEqual(profile.result.stdout.count("serial barrier"), 1)
                self.assertEqual(self.barriers(profile), {"real": 1})
                self.assertEqual(calls(profile)["MPI_Finalize"], (1, 0, 0))

    def test_a_process_that_is_not_profiled_reaches_them_too(self):
        command = build("programs/plugins/host.c"), f"+{self.serial()}", self.plugin("real", "-DWHOLE_LIFE")
        profile = self.profile(*command, options=["--ranks", 1], env={"PMI_RANK": 0} if self.mpi == "openmpi" else {"OMPI_COMM_WORLD_RANK": 0})
        self.assertEqual(profile.result.stdout, self.execute(*command).stdout)


class OtherPlugins(Plugins, TestCase):
    def profile_plugins(self, *plugins, **more):
        return super().profile_plugins(build("programs/plugins/host.c"), *plugins, **more)

    def test_each_reaches_its_own_openmp_runtime(self):
        runtime = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
        for source, name in (runtime, "libgomp-b.so"), (plugin("bbb", "-fopenmp"), "bbb.so"), (plugin("ddd", "-fopenmp"), "ddd.so"):
            with open(source, "rb") as file:
                (self.folder / name).write_bytes(file.read().replace(b"libgomp.so.1\0", b"libgomp-b.so\0"))
        # Two stay open, since a runtime cannot be unloaded under its threads.
        profile = self.profile_plugins(f"={plugin('ccc', '-fopenmp')}", "=./ddd.so", *[plugin("aaa", "-fopenmp"), "./bbb.so"] * 3, env={"LD_LIBRARY_PATH": self.folder})
        self.assertEqual(counts(profile.rows("openmp"), "function"), {"aaa": 3, "bbb": 3, "ccc": 1, "ddd": 1})

    @needs("clang")
    def test_each_has_its_own_openmp_regions_even_while_it_is_closed(self):
        for compiler in "gcc", "clang":
            kept = plugin("ccc", "-fopenmp", compiler=compiler)
            first, second = (plugin(name, "-fopenmp", "-DWHEN_CLOSED", compiler=compiler) for name in ("aaa", "bbb"))
            found = counts(self.profile_plugins(f"={kept}", first, second, second).rows("openmp"), "function")
            self.assertEqual((found["aaa"], found["bbb"]), (1, 2))

    def test_a_weak_reference_finds_no_mpi_or_openmp_where_there_is_none(self):
        old_style = plugin("serial", "-DSERIAL_MPI", "-Wl,--hash-style=sysv")
        profile = self.profile_plugins(plugin("aaa", "-DPROBES"), plugin("bbb", "-DPROBES", "-Wl,--no-as-needed", old_style), reuse_an_address=False)
        self.assertEqual(profile.result.stdout, "0\n100\n")

    def test_each_has_its_own_marked_regions(self):
        profile = self.profile_plugins(*[plugin("aaa"), plugin("bbb"), plugin("bbb")] * 2)
        self.assertEqual(counts(profile.rows("regions"), "name"), {"aaa": 2, "bbb": 4})

    def test_threads_share_a_record_only_with_those_of_their_own_routine(self):
        first, second = plugin("aaa", "-DTHREADS=600"), plugin("bbb", "-DTHREADS=600")
        found = counts(self.profile_plugins(first, first, first, second, first, second).rows("threads"), "routine", "threads")
        self.assertEqual((found["aaa"], found["bbb"]), (2400, 1200))
