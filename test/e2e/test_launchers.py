"""Ranks are found under each launcher's variables, or without any, and two runs never share a folder."""
import fcntl
import os
import pty
import shutil
import socket
import termios

from harness import HOTBIN, LIBRARY, Profile, needs
from hosts import HostTest, host

# What each launcher's documents say that rank $r of 2 is given.
LAUNCHERS = {
    "prterun": "PMIX_RANK=$r PMIX_NAMESPACE=prterun-a-$$@1 PRTE_LAUNCHED=1",
    "srun": "SLURM_PROCID=$r SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=$$",
    "mpiexec": "PALS_RANKID=$r PALS_APID=$$",
    "aprun": "ALPS_APP_PE=$r ALPS_APP_ID=$$",
    "jsrun": "JSM_NAMESPACE_RANK=$r JSM_NAMESPACE_SIZE=2 PMIX_NAMESPACE=$$",
    "flux run": "FLUX_TASK_RANK=$r FLUX_JOB_SIZE=2 FLUX_JOB_ID=f$$",
    "mpirun_rsh": "MV2_COMM_WORLD_RANK=$r MV2_COMM_WORLD_SIZE=2 MPISPAWN_MPIRUN_ID=$$",
    "mpiexec.hydra": "PMI_RANK=$r PMI_SIZE=2 MPI_LOCALNRANKS=2 I_MPI_HYDRA_UUID=$$",
}


def in_a_step(tasks):
    return {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": tasks, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}


class Launchers(HostTest):
    def launcher(self, name, variables, prelude=""):
        """Starts two ranks at once, and fails if one does."""
        program, *verb = name.split()
        (self.folder / program).write_text(f'#!/bin/sh\n{prelude}\nwhile [ "$1" = -x ]; do shift 2; done\nshift {len(verb)}\n'
                                           f'r=1; env {variables} "$@" & r=0; env {variables} "$@" && wait $!\n')
        (self.folder / program).chmod(0o755)
        return [f"./{program}", *verb]

    def take_folders(self):
        """The ranks that ran `steps` in each new folder."""
        found = []
        for folder in sorted(self.folder.glob("hotbin-*")):
            self.assertNotRegex(Profile(folder).notes(), "Missing|holds")
            found.append(sorted(row["rank"] for row in Profile(folder).rows("processes") if row["command"] == str(host("steps"))))
            shutil.rmtree(folder)
        return found

    def succeed(self, *command, **more):
        result = self.execute(*command, **more)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_each_launcher_with_hotbin_outside_and_inside(self):
        for name, variables in LAUNCHERS.items():
            with self.subTest(name):
                launcher = self.launcher(name, variables)
                self.succeed(HOTBIN, "run", *launcher, host("steps"), env=in_a_step(4))
                self.assertEqual(self.take_folders(), [["0", "1"]])
                for words in ([HOTBIN, "run"], [HOTBIN, "run", "-o", "hotbin-named"], [f"LD_PRELOAD={LIBRARY}"]):
                    self.succeed(*launcher, *words, host("steps"))
                    self.assertEqual(self.take_folders(), [["0", "1"]])

    def test_a_launcher_whose_variables_are_unknown(self):
        launcher = self.launcher("mpirun", "NEW_RANK=$r")
        for command in ([HOTBIN, "run", *launcher], [*launcher, HOTBIN, "run", "-o", "hotbin-named"]):
            self.succeed(*command, host("steps"))
            self.assertEqual(self.take_folders(), [["", ""]])

    def test_a_rank_keeps_its_number_in_an_empty_environment(self):
        self.succeed(HOTBIN, "run", *self.launcher("srun", LAUNCHERS["srun"]), "env", "-i", host("steps"))
        self.assertEqual(self.take_folders(), [["0", "1"]])

    def test_a_message_is_one_write_so_that_those_of_ranks_do_not_mix(self):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, theirs:
            self.execute(HOTBIN, "report", "no\x1bfolder", stderr=theirs)
            self.assertRegex(ours.recv(4096).decode(), r"\Ahotbin: cannot read no\?folder: .*wrote\.\n\Z")

    def test_ranks_that_run_twice_get_two_folders_or_a_refusal(self):
        launcher = self.launcher("prterun", LAUNCHERS["prterun"])
        self.succeed(*launcher, "sh", "-c", '"$@"; "$@"', "sh", HOTBIN, "run", host("steps"))
        self.assertEqual(self.take_folders(), [["0", "1"]] * 2)
        self.succeed(*launcher, HOTBIN, "run", "-o", "hotbin-named", host("steps"))
        self.succeed(HOTBIN, "run", "-o", "hotbin-plain", host("steps"))
        for prefix, folder in [(launcher, "hotbin-named"), ([], "hotbin-named"), (launcher, "hotbin-plain")]:
            self.assertIn("holds an earlier run", self.execute(*prefix, HOTBIN, "run", "-o", folder, host("steps")).stderr)
        self.assertEqual(self.take_folders(), [["0", "1"], [""]])

    def test_open_mpi_5_is_told_to_pass_the_library_on_wherever_its_prterun_is(self):
        launcher = self.launcher("mpirun", "", prelude='echo "$@" # OMPI_PRTERUN')
        self.assertIn("-x LD_PRELOAD", self.succeed(HOTBIN, "run", *launcher, "true").stdout)

    def test_runs_in_the_shell_of_a_slurm_step(self):
        for tasks in (1, 4):
            for _ in range(2):
                self.assertIn("hot_first", self.succeed(HOTBIN, "run", host("steps"), "first", env=in_a_step(tasks)).stderr)
                self.succeed(host("steps"), env={"LD_PRELOAD": LIBRARY, **in_a_step(tasks)})
            folders = list(self.folder.glob("hotbin-*"))
            self.assertEqual([len(Profile(folder).rows("processes")) for folder in folders], [1] * 4)
            self.assertEqual(sum("Missing" in Profile(folder).notes() for folder in folders), 0 if tasks == 1 else 2)
            for folder in folders:
                shutil.rmtree(folder)

    def test_runs_inside_a_run_and_side_by_side_in_such_a_shell(self):
        result = self.execute(HOTBIN, "run", "-o", "outer", "sh", "-c", '"$@"; "$@"', "sh", HOTBIN, "run", "-o", "inner", "true", env=in_a_step(4))
        self.assertEqual((result.stderr.count("hotbin: true"), result.stderr.count("holds an earlier run")), (1, 1))
        self.succeed("sh", "-c", 'for _ in 1 2 3 4 5 6; do "$@" & done; wait', "sh", HOTBIN, "run", "--quiet", host("steps"), env=in_a_step(4))
        self.assertEqual(self.take_folders(), [["0"]] * 6)

    def test_a_command_that_is_typed_in_such_a_shell_is_no_rank(self):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        self.succeed("bash", "-mc", '"$0" run "$1"; LD_PRELOAD=$2 "$1"; "$0" merge hotbin-steps-1 -o hotbin-merged; :', HOTBIN, host("steps"), LIBRARY,
                     env=in_a_step(4), stderr=slave, preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0))
        self.assertEqual(self.take_folders(), [[""]] * 3)

    @needs("mpirun.openmpi", "mpirun.mpich")
    def test_names_outlive_a_rebuild_when_each_rank_runs_hotbin(self):
        for launcher in ("mpirun.openmpi", "mpirun.mpich"):
            with self.subTest(launcher):
                output = self.new_output()
                shutil.copy(host("steps"), self.folder / "app")
                self.succeed(launcher, "--bind-to", "none", "-n", 2, HOTBIN, "run", "-o", output, "./app", "first")
                shutil.copy("/bin/true", self.folder / "app")
                self.assertIn("hot_first", Profile(output).functions())
