"""The wall source: waits last their full time, and that time is charged to whoever waited."""
import os
import signal
import time

from hosts import HostTest, host

WALL = ["--source", "wall"]
WAIT_S = 0.05  # Of each wait in waits.c.


def parse_waits(result):
    assert result.returncode == 0 and result.stdout, result.stderr
    return {name: (int(value), float(seconds)) for name, value, seconds in map(str.split, result.stdout.splitlines())}


class Wall(HostTest):
    def test_waits_end_as_they_do_unprofiled_and_no_sooner(self):
        plain = parse_waits(self.execute(host("waits")))
        profiled = parse_waits(self.profile(host("waits"), options=[*WALL, "--rate", 2000]).result)
        self.assertEqual(list(profiled), list(plain))
        for name, (value, seconds) in profiled.items():
            with self.subTest(name):
                self.assertEqual(value, plain[name][0])
                self.assertGreater(seconds, 0.9 * WAIT_S)

    def test_each_wait_has_the_time_that_the_program_measured(self):
        profile = self.profile(host("waits"), options=[*WALL, "--rate", 1000])
        totals = profile.functions("total")
        for name, (_, seconds) in parse_waits(profile.result).items():
            with self.subTest(name):
                self.assert_near(totals.get(name, 0), seconds, 0.4)

    def test_the_cpu_sources_charge_nothing_for_waiting(self):
        profile = self.profile(host("waits"))
        self.assertGreater(float(profile.summary()["wall_s"]), 0.9 * WAIT_S * len(parse_waits(profile.result)))
        self.statistical.assertLess(sum(profile.functions("self").values()), WAIT_S)

    def test_a_wait_that_a_kill_ends_is_counted(self):
        started = time.monotonic()
        profile = self.start(host("steps"), "signal", options=WALL)
        pid = int(profile.result.stdout.readline())
        time.sleep(0.5)
        os.kill(pid, signal.SIGKILL)
        profile.result.wait(60)
        self.statistical.assertTrue(0.4 < profile.functions("total")["sigwaitinfo"] < time.monotonic() - started)

    def test_a_wait_is_counted_while_it_lasts(self):
        profile = self.start(host("steps"), "signal", options=WALL)
        profile.result.stdout.readline()
        time.sleep(0.5)
        self.statistical.assertGreater(profile.functions("total")["sigwaitinfo"], 0.4)

    def test_a_long_sleep_of_a_child_is_whole(self):
        profile = self.profile("sh", "-c", "sleep 0.4; true", options=WALL)
        sleeper = next(row for row in profile.rows("processes") if row["command"].startswith("sleep"))
        self.statistical.assertGreater(max(profile.functions("self", "--pid", sleeper["pid"]).values()), 0.39)
