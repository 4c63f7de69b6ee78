"""What the tests of hosts share: their programs, runs in the background, and the kernel's count of CPU time."""
import os
import re
import resource
import signal
import subprocess

from harness import ENVIRONMENT, HOTBIN, Profile, TestCase, build

STEP_S = 0.15  # What steps.c spends on `first` and on `second`.


def host(name, *flags, **options):
    return build(f"programs/host/{name}.c", *flags, **options)


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class HostTest(TestCase):
    def start(self, *command, options=(), **more):
        """Starts a quiet run. The profile's result is the Popen, with pipes for stdin and stdout."""
        output = self.new_output()
        words = [str(word) for word in (HOTBIN, "run", "--quiet", "--output", output, *options, "--", *command)]
        process = subprocess.Popen(words, cwd=self.folder, env=ENVIRONMENT, text=True, start_new_session=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, **more)
        self.addCleanup(self.stop, process)
        return Profile(output, process)

    @staticmethod
    def stop(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def profile_with_rusage(self, *command, **options):
        """Returns the profile, and the CPU time of the program by the kernel's count. That of `hotbin run` itself, which
        reads debug information at the end, is no part of it."""
        before = children_cpu_s()
        profile = self.profile(*command, **options)
        program_s = int(re.search(r"^cpu_ns=(\d+)", (profile.folder / "hotbin-run.info").read_text(), re.M)[1]) / 1e9
        self.assertLessEqual(program_s, children_cpu_s() - before)
        return profile, program_s

    def assert_near(self, value, truth, share):
        self.statistical.assertAlmostEqual(float(value), truth, delta=share * truth)

    def assert_steps(self, profile, expected, *options):
        """Checks which of steps.c's functions the profile has, and that each has its time."""
        times = {name: time for name, time in profile.functions("total", *options).items() if name.startswith("hot_")}
        self.assertEqual(sorted(times), expected, profile.notes())
        for time in times.values():
            self.assert_near(time, STEP_S, 0.4)
