"""Each signal reaches the program once, however it is sent, and hotbin stops and goes on with the program."""
import fcntl
import os
import pty
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

from harness import ENVIRONMENT, HOTBIN, TestCase
from hosts import host

LAST = signal.SIGRTMAX  # Sent to hotbin alone. Signals are passed on in order, so any copy comes before it.
USUAL = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTSTP, signal.SIGCONT, signal.SIGRTMIN + 2)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Signals(TestCase):
    def start(self, *way, **options):
        """As a shell starts a job: in a process group of its own."""
        options = options or {"process_group": 0}
        self.job = subprocess.Popen([HOTBIN, "run", "--quiet", "--output", self.new_output(), host("list_signals"), *way], env=ENVIRONMENT,
                                    bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.addCleanup(self.job.communicate)
        self.addCleanup(self.job.kill)
        (self.program,) = self.read()

    def read(self):
        self.assertTrue(select.select([self.job.stdout], [], [], 30)[0], "no signal came")
        return tuple(int(word) for word in self.job.stdout.readline().split())

    def received(self):
        self.job.send_signal(LAST)
        return [number for number, _ in iter(self.read, (LAST, 0))]

    def processes(self):
        return [self.job.pid, *map(int, Path(f"/proc/{self.job.pid}/task/{self.job.pid}/children").read_text().split())]

    def check_once(self, send, numbers=USUAL):
        for number in numbers:
            send(number)
            self.assertEqual(self.read(), (number, 0))
        self.assertEqual(self.received(), [])

    def await_state(self, pid, is_stopped):
        deadline = time.monotonic() + 30
        while (state_of(pid) == "T") != is_stopped:
            self.assertLess(time.monotonic(), deadline, f"{pid} is in state {state_of(pid)}")
            time.sleep(0.01)

    def test_to_hotbin_alone(self):
        self.start()
        self.check_once(self.job.send_signal)

    def test_to_the_group(self):
        for options in ({"process_group": 0}, {"start_new_session": True}):
            self.start(**options)
            self.check_once(lambda number: os.killpg(self.job.pid, number))

    def test_to_every_process_in_either_order(self):
        for way in ([], ["own-group"]):
            self.start(*way)
            for order in (self.processes(), self.processes()[::-1]):
                self.check_once(lambda number: [os.kill(pid, number) for pid in order], (signal.SIGTERM, signal.SIGRTMIN))

    def test_by_name(self):
        self.start()
        for pattern in (["-f", "list_signals"], ["hotbin"], ["-f", "hotbin run"], ["list_signals"]):
            self.check_once(lambda number: self.execute("pkill", f"-{number}", "-g", self.job.pid, *pattern), [int(signal.SIGUSR1)])

    def test_to_the_group_and_then_to_hotbin_are_two(self):
        self.start()
        os.killpg(self.job.pid, signal.SIGTERM)
        self.assertEqual((self.read(), self.received()), ((signal.SIGTERM, 0), []))
        self.check_once(self.job.send_signal, [signal.SIGTERM])

    def test_a_burst_of_queued_signals_keeps_its_count_and_values(self):
        self.start()
        for _ in range(20):
            os.killpg(self.job.pid, signal.SIGRTMIN)
            self.job.send_signal(signal.SIGRTMIN)
        self.assertEqual(self.received(), [signal.SIGRTMIN] * 40)
        self.execute("/bin/kill", "-s", "USR1", "-q", 77, self.job.pid)
        self.assertEqual(self.read(), (signal.SIGUSR1, 77))

    def test_a_program_that_makes_a_group_of_its_own_still_gets_the_jobs_signals(self):
        self.start("own-group")
        self.check_once(lambda number: os.killpg(self.job.pid, number), [signal.SIGINT, signal.SIGTERM])

    def test_from_the_terminal(self):
        for way in ([], ["own-group"]):
            master, slave = pty.openpty()
            self.start(*way, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0))
            os.close(slave)
            keys = {signal.SIGINT: b"\x03", signal.SIGQUIT: b"\x1c", signal.SIGTSTP: b"\x1a"}
            self.check_once(lambda number: os.write(master, keys[number]), keys)
            os.close(master)
            self.assertEqual(([self.read()[0], self.read()[0]], self.received()), ([signal.SIGHUP, signal.SIGCONT], []))

    def test_what_the_program_sends_reaches_its_group_once_and_its_true_parent(self):
        self.start("to-group")
        self.assertEqual(self.received(), [signal.SIGUSR1])
        result = self.execute("sh", "-c", 'trap "echo ready" USR1; "$@" >/dev/null; :', "sh", HOTBIN, "run", "--quiet", host("list_signals"), "to-parent")
        self.assertEqual(result.stdout, "ready\n")

    def test_a_descendant_reaches_the_true_parent_too(self):
        result = self.execute("bash", "-c", 'trap "echo ready" USR1; "$@"; echo $?', "bash", HOTBIN, "run", "--quiet", "bash", "-c", "(kill -USR1 $PPID; sleep 0.5); :")
        self.assertEqual(result.stdout, "ready\n0\n")

    def test_timeout_ends_a_program_that_has_left_its_group(self):
        result = self.execute("timeout", 1, HOTBIN, "run", "--quiet", "setsid", "sleep", 60, timeout=30)
        self.assertEqual(result.returncode, 124)

    def test_stop_and_continue(self):
        self.start("stoppable")
        senders = {"hotbin": self.job.send_signal, "group": lambda number: os.killpg(self.job.pid, number),
                   "program": lambda number: os.kill(self.program, number),
                   "all": lambda number: [os.kill(pid, number) for pid in self.processes()]}
        for stop, stopper, continuer in [(stop, name, name) for stop in (signal.SIGTSTP, signal.SIGSTOP) for name in senders] + [(signal.SIGSTOP, "group", "hotbin")]:
            with self.subTest(f"{stop.name} to {stopper}, SIGCONT to {continuer}"):
                senders[stopper](stop)
                self.await_state(self.program, True)
                self.await_state(self.job.pid, True)
                self.assertEqual(os.WSTOPSIG(os.waitpid(self.job.pid, os.WUNTRACED)[1]), stop)
                senders[continuer](signal.SIGCONT)
                self.assertEqual(self.read(), (signal.SIGCONT, 0))
                self.await_state(self.job.pid, False)
                self.assertEqual(self.received(), [])

    def test_a_stopped_program_that_is_killed_ends_the_run(self):
        self.start("stoppable")
        os.kill(self.program, signal.SIGSTOP)
        self.await_state(self.job.pid, True)
        os.kill(self.program, signal.SIGKILL)
        self.assertEqual(self.job.wait(30), -signal.SIGKILL)

    def test_no_process_is_left_behind(self):
        for end in (lambda: self.job.stdin.close(), lambda: self.job.kill()):
            self.start()
            handles = [os.pidfd_open(pid) for pid in self.processes()]
            end()
            self.job.stdin = None
            for handle in handles:
                self.assertTrue(select.select([handle], [], [], 30)[0])
                os.close(handle)
