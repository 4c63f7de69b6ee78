"""A finding's time at stake is what the program saves, by its own clock, once the cause is removed."""
from harness import build, needs, needs_papi
from test_findings import DENSE, ONE_CPU, FindingsCase, needs_schedstat, needs_two_cpus

SOURCE = "programs/findings/cures.c"


def took_s(result):
    return max(map(float, result.stdout.split()))


@needs_two_cpus
@needs_papi
class Stakes(FindingsCase):
    def check(self, mode, rule, pattern=".", launcher=(), options=(), prefix=(), policy="active"):
        program = build(SOURCE, "-fopenmp", "-DWITH_MPI", compiler="mpicc.mpich") if launcher else build(SOURCE, "-fopenmp")
        env = {"OMP_WAIT_POLICY": policy}
        with self.subTest(mode=mode, policy=policy, options=options):
            profile = self.profile(*launcher, program, mode, options=(*DENSE, *options), env=env, prefix=prefix)
            cured = self.execute(*prefix, *launcher, program, mode, "cured", env=env)
            self.assert_stake(self.expect(profile, rule, pattern), took_s(profile.result) - took_s(cured))

    def test_a_function_on_some_threads_or_all(self):
        for mode in ("serial_function", "on_all_threads", "on_the_longer_thread", "in_turns", "beside_a_pool"):
            self.check(mode, "hot-spot", "^cause takes")

    def test_a_function_while_the_other_threads_sleep(self):
        self.check("serial_function", "hot-spot", "^cause takes", policy="passive")
        self.check("serial_function", "hot-spot", "^cause takes", policy="passive", options=("--source", "wall"))

    @needs("mpirun.mpich", "mpicc.mpich")
    def test_a_function_on_some_ranks_or_all(self):
        for mode in ("on_the_late_rank", "on_ranks_in_turn", "on_all_ranks", "beside_a_sleeping_rank"):
            self.check(mode, "hot-spot", "^cause takes", launcher=("mpirun.mpich", "-n", 2))

    def test_the_rules_on_the_system(self):
        for rule in ("allocator", "locks", "kernel", "waiting", "uneven-threads"):
            self.check(rule.replace("-", "_"), rule)

    def test_the_wrappers_of_free_locks_count_as_overhead(self):
        profile = self.profile(build(SOURCE, "-fopenmp"), "locks", options=DENSE)
        own_s = profile.functions("self")["[hotbin]"]
        self.assertGreaterEqual(float(profile.summary()["overhead_pct"]), 100 * own_s / float(profile.summary()["cpu_s"]))

    @needs_schedstat
    def test_threads_that_share_a_cpu(self):
        self.check("crowded", "oversubscribed", prefix=ONE_CPU)

    def test_the_rules_on_openmp(self):
        for rule in ("serial", "openmp-imbalance", "openmp-barriers", "openmp-locks", "fine-regions"):
            self.check(rule.replace("-", "_"), rule, policy="passive")
