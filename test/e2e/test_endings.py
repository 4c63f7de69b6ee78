"""However a process ends, its profile is whole and the report says how."""
import os
import select
import signal

from harness import LIBRARY, Profile
from hosts import HostTest, host

# By the name that ending.c knows: the status, or minus the signal.
ENDINGS = {"return": 3, "_exit": 4, "quick_exit": 5, "exit_in_thread": 9, "pthread_exit": 0, "daemon": 0,
           "abort": -signal.SIGABRT, "assert": -signal.SIGABRT, "abort_then_kill": -signal.SIGKILL,
           "crash": -signal.SIGSEGV, "term": -signal.SIGTERM, "kill": -signal.SIGKILL}


def sentence(status):
    return f"exited with status {status}" if status >= 0 else f"killed by {signal.Signals(-status).name}"


def endings_of(profile, pid):
    return sorted(row["ending"] for row in profile.rows("processes") if row["pid"] == pid)


class Endings(HostTest):
    def test_the_run_ends_as_the_program_did_and_says_so(self):
        for way, status in ENDINGS.items():
            with self.subTest(way):
                profile = self.profile(host("ending"), way, status=status)
                self.assertEqual(profile.summary()["ending"], sentence(status))
                self.assert_near(profile.functions("total")["hot_work"], 0.1, 0.4)

    def test_the_report_says_how_a_child_ended(self):
        for way, status in ENDINGS.items():
            with self.subTest(way):
                profile = self.profile(host("ending"), way, "child")
                self.assertEqual(endings_of(profile, profile.result.stdout.strip()), [sentence(status)])

    def test_an_exec_ends_one_image_and_starts_another(self):
        profile = self.profile(host("ending"), "exec", "child")
        self.assertEqual(endings_of(profile, profile.result.stdout.strip()), [sentence(0), "replaced by exec"])

    def test_a_kill_that_nobody_saw_is_not_guessed_at(self):
        output = self.new_output()
        self.execute(host("ending"), "kill", env={"LD_PRELOAD": LIBRARY, "HOTBIN_OUTPUT": output})
        self.assertEqual(Profile(output).summary()["ending"], "no recorded end")
        self.assert_near(Profile(output).functions("total")["hot_work"], 0.1, 0.4)

    def test_quick_exit_writes_the_histogram_without_the_command(self):
        output = self.new_output()
        self.execute(host("ending"), "quick_exit", env={"LD_PRELOAD": LIBRARY, "HOTBIN_OUTPUT": output})
        self.assertEqual(len(list(output.glob("*.1.txt"))), 1)
        self.assertEqual(Profile(output).summary()["ending"], sentence(5))

    def test_the_samples_of_a_child_are_its_own(self):
        for source in ("auto", "timer", "wall"):
            with self.subTest(source):
                profile = self.profile(host("steps"), "pid", "first", "fork", "pid", "second", "end",
                                       options=["--source", source])
                names = [[name for name in profile.functions("total", "--pid", pid) if name.startswith("hot_")]
                         for pid in profile.result.stdout.split()]
                self.assertEqual(names, [["hot_first"], ["hot_second"]])

    def test_a_running_job_can_be_reported(self):
        profile = self.start(host("steps"), "first", "pid", "stdin", "second")
        profile.result.stdout.readline()
        self.assertEqual(profile.summary()["ending"], "still running")
        self.assert_steps(profile, ["hot_first"])
        profile.result.communicate("\n", timeout=60)
        self.assertEqual(profile.summary()["ending"], sentence(0))
        self.assert_steps(profile, ["hot_first", "hot_second"])

    def test_signals_sent_to_the_command_reach_the_program(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN + 2):
            with self.subTest(number):
                process = self.start(host("steps"), "signal").result
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual((process.wait(60), int(process.stdout.readline())), (0, number))

    def test_killing_the_command_kills_the_program_and_keeps_the_profile(self):
        profile = self.start(host("steps"), "first", "signal")
        profile.result.stdout.readline()
        profile.result.kill()
        self.assertTrue(select.select([profile.result.stdout], [], [], 60)[0], "the program still has its stdout")
        self.assert_steps(profile, ["hot_first"])

    def test_a_pipe_closes_when_the_program_closes_it(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.start(host("steps"), "close", writing, "stdin", pass_fds=[writing])
        os.close(writing)
        self.assertTrue(select.select([reading], [], [], 20)[0])
