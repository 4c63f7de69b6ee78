"""The timer for kernel time neither ends a wait nor prolongs one, and waits keep their lengths."""
from harness import build
from test_every_second import program, time_of
from test_findings import DENSE, FindingsCase


class Wakeups(FindingsCase):
    def check_waits(self, *mode):
        profile = self.profile(build("programs/wakeups.c"), *mode, options=DENSE)
        self.assertEqual(profile.result.stdout, "0\n")

    def test_a_wait_that_a_handler_has_ended_is_not_made_again(self):
        self.check_waits()
        self.check_waits("on_signal_stack")

    def test_a_wait_for_io_uring_is_not_interrupted(self):
        self.check_waits("ring")

    def test_a_hang_lasts_until_its_parent_sees_it_killed(self):
        profile = self.profile("timeout", "0.5", program(), "hangs", status=124)
        self.statistical.assertAlmostEqual(time_of(profile.rows("blocked"), function="hangs", call="pause"), 0.5, delta=0.05)

    def test_short_threads_keep_their_short_waits(self):
        profile = self.profile(build("programs/brief_sleepers.c"))
        self.statistical.assertGreater(time_of(profile.rows("blocked"), function="sleep_briefly", call="usleep"), 0.9 * 500 * 300e-6)
