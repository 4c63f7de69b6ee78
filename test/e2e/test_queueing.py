"""The findings about waiting for a CPU agree with the kernel, on an idle machine and on a busy one."""
import re
import subprocess

from harness import build, needs
from test_findings import ONE_CPU, FindingsCase, needs_schedstat, needs_two_cpus


@needs_schedstat
class Queueing(FindingsCase):
    def short_programs(self):
        """The findings, and the true share in percent."""
        profile = self.profile(build("programs/findings/queue_of_children.c"), prefix=ONE_CPU)
        return self.findings(profile), float(profile.result.stdout)

    def check_short_programs(self):
        found, true_pct = self.short_programs()
        self.statistical.assertNotIn("waiting", found)
        if "cpu-contention" in found:
            told_pct = int(re.search(r"only (\d+)%", found["cpu-contention"]["finding"])[1])
            self.statistical.assertAlmostEqual(told_pct, true_pct, delta=10)
        elif "oversubscribed" not in found:
            self.statistical.assertGreater(true_pct, 70)

    def test_short_programs_count_with_their_start(self):
        self.check_short_programs()

    def test_short_programs_beside_busy_ones_do_not_seem_to_sleep(self):
        for _ in range(2):
            rival = subprocess.Popen([*map(str, ONE_CPU), "sh", "-c", "while :; do :; done"])
            self.addCleanup(rival.wait)
            self.addCleanup(rival.kill)
        self.check_short_programs()

    @needs_two_cpus
    @needs("mpirun.mpich", "mpicc.mpich")
    def test_a_rank_that_only_computes_is_not_said_to_sleep(self):
        program = build("programs/findings/crowded_rank.c", compiler="mpicc.mpich")
        found = self.findings(self.profile("mpirun.mpich", "-n", 2, program))
        evidence = found.get("late-rank", {}).get("evidence", "")
        self.statistical.assertNotIn("sleep", evidence)
        self.statistical.assertIn("longer for a CPU", evidence)
