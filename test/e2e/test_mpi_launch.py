"""Every way of starting a job gives one folder, with the ranks in it and nothing else."""
import os
import unittest

from harness import HOTBIN, HOTBIN_MPIRUN, LIBRARY, TEST, Profile, execute, needs
from mpi_harness import MpiCase, for_each_mpi, pairs

ISOLATED = ["unshare", "--net", "--uts", "--mount"]


@for_each_mpi
class Launch:
    def check_job(self, result, reports, says="2 ranks\n"):
        self.assertEqual((result.returncode, result.stdout), (0, says), result.stderr)
        (folder,) = [path for path in self.folder.iterdir() if path.name.startswith("hotbin")]
        profile = Profile(folder)
        self.assertEqual(sorted((row["rank"], row["command"].split()[0]) for row in profile.rows("processes")),
                         [(rank, str(*self.scenario())) for rank in "01"])
        self.assertEqual(pairs(profile), {(0, 1): (1, 100), (1, 0): (1, 101)})
        self.assertEqual(result.stderr.count("parallel efficiency"), reports, result.stderr)
        self.assertNotRegex(profile.notes(), "Missing|holds|no recorded end")
        return profile

    def test_hotbin_mpirun(self):
        result = self.execute(HOTBIN_MPIRUN, "-n", 2, *self.scenario("hello"), env={"HOTBIN_LAUNCHER": self.launcher})
        self.assertEqual(self.check_job(result, reports=1).folder.name, "hotbin-scenarios-1")

    def test_hotbin_run_outside_the_launcher(self):
        (self.folder / "none").touch(0o755)  # The value of --bind-to, and not the program.
        result = self.execute(HOTBIN, "run", "--", *self.mpirun(2, *self.scenario("hello")),
                              env={"PATH": f"{os.environ['PATH']}:{self.folder}"})
        self.assertEqual(self.check_job(result, reports=1).folder.name, "hotbin-scenarios-1")

    def test_hotbin_run_inside_the_launcher(self):
        result = self.execute(*self.mpirun(2, HOTBIN, "run", *self.scenario("hello")))
        if self.mpi == "mpich":  # Hydra has no job id.
            self.assertIn("Add --output", result.stderr)
            result = self.execute(*self.mpirun(2, HOTBIN, "run", "--output", "hotbin", *self.scenario("hello")))
        self.check_job(result, reports=0)

    def test_bare_preload(self):
        self.check_job(self.execute(*self.mpirun(2, *self.scenario("hello")), env={"LD_PRELOAD": LIBRARY}), reports=0)

    def on_two_hosts(self, *arguments, **more):
        if os.geteuid() != 0:
            raise unittest.SkipTest("needs root, to make two hosts out of namespaces")
        if execute([*ISOLATED, "ip", "link", "add", "type", "veth"]).returncode:
            raise unittest.SkipTest("this kernel or container allows no network namespaces with veth")
        shell = self.folder / "remote-shell"
        options = {"openmpi": ["--mca", "plm_rsh_agent", shell, "--mca", "btl", "self,tcp", "--host", "alpha,beta"],
                   "mpich": ["-launcher", "rsh", "-launcher-exec", shell, "-hosts", "alpha,beta"]}[self.mpi]
        # Hydra talks over the wire, but the ranks by shared memory: over TCP, MPICH 4.0 often hangs in MPI_Finalize.
        result = self.execute(*ISOLATED, TEST / "programs/mpi/two_hosts.sh", HOTBIN, "run", "--", self.launcher,
                              *options, *arguments, env={"UCX_TLS": "posix,self"}, timeout=60)
        profile = self.check_job(result, reports=1, **more)
        self.assertEqual([row["host"] for row in profile.rows("ranks")], ["alpha", "beta"])

    @needs("ip", "unshare", "nsenter")
    def test_two_hosts_give_one_report(self):
        self.on_two_hosts("-n", 2, *self.scenario("hello"))

    @needs("ip", "unshare", "nsenter")
    def test_the_second_program_of_an_mpmd_job_is_profiled_on_its_host(self):
        self.on_two_hosts("-n", 1, *self.scenario("hello"), ":", "-n", 1, *self.scenario("hello", "second"))

    @needs("ip", "unshare", "nsenter")
    def test_a_preload_that_the_user_gives_the_ranks_joins_ours(self):
        tool = self.build("other_tool.c", "-shared", "-fPIC")
        option = ["-x", f"LD_PRELOAD={tool}"] if self.mpi == "openmpi" else ["-genv", "LD_PRELOAD", tool]
        self.on_two_hosts(*option, "-n", 2, *self.scenario("hello"), says="2 ranks\nthe other tool saw 2\n")

    def test_mpmd(self):
        result = self.execute(HOTBIN, "run", "--", *self.mpirun(1, *self.scenario("hello")), ":", "-n", 1,
                              *self.scenario("hello", "second"))
        self.check_job(result, reports=1)


@needs("mpirun.openmpi")
class OpenMpiVariableList(MpiCase):
    """Open MPI refuses to start with both -x and mca_base_env_list."""
    mpi = "openmpi"

    def check_list(self, *options, env):
        profile = self.profile_job(1, *options, "printenv", "COLOUR", "OMPI_MCA_mca_base_env_list", env=env)
        self.assertRegex(profile.result.stdout, "^green\nCOLOUR=green;.*LD_PRELOAD")

    def test_on_the_command_line(self):
        self.check_list("--mca", "mca_base_env_list", "COLOUR=green", env={})

    def test_in_the_environment(self):
        self.check_list(env={"OMPI_MCA_mca_base_env_list": "COLOUR=green"})

    def test_in_a_parameter_file(self):
        (self.folder / ".openmpi").mkdir()
        (self.folder / ".openmpi/mca-params.conf").write_text(
            "# mca_base_env_list = no\nmca_base_env_list = COLOUR=green \n")
        self.check_list(env={"HOME": self.folder})


@needs("mpirun.mpich", "mpicc.mpich")
class HydraPort(MpiCase):
    mpi = "mpich"

    def test_ranks_are_profiled_without_pmi_rank(self):
        profile = self.profile(self.launcher, "-pmi-port", "-n", 2, *self.scenario("hello"))
        self.assertEqual(pairs(profile), {(0, 1): (1, 100), (1, 0): (1, 101)})
