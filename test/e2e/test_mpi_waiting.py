"""A wait is a wait however it is written, and is told from a transfer. The programs time themselves."""
import os

from harness import HOTBIN, TEST, Profile, needs
from mpi_harness import MpiCase, for_each_mpi

WAITS = ("by_recv by_wait by_test by_wtime by_yield by_usleep by_nanosleep by_testall by_testany by_testsome by_iprobe "
         "by_improbe by_status by_several through_helper by_ibarrier by_window").split()
WORKS = "by_work_1us by_work_30us by_work_2ms by_bursts by_work_and_sleep by_giving_up".split()
POLLS = ("MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status", "MPI_Win_test", "MPI_Parrived")


class QuickProfile(Profile):
    """Reading libc's debug information would take most of each report's time."""

    def report(self, *options):
        return super().report("--no-inline", *options)


# Two spinning ranks that share a CPU pay a time slice for each message, which drowns any planted delay. So where we
# may, each rank comes before other work, both as a session and as a process.
AHEAD_OF_OTHERS = ("sh", "-c", 'echo -20 2> /dev/null > /proc/self/autogroup; exec nice -n -20 "$@"', "sh")
FIRST_CPU, LAST_CPU = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
APART = ("sh", "-c", f'exec taskset -c $((${{PMI_RANK:-$OMPI_COMM_WORLD_RANK}} ? {LAST_CPU} : {FIRST_CPU})) "$@"', "sh")


def profile_job(case, ranks, *command, **more):
    profile = case.profile_job(ranks, *AHEAD_OF_OTHERS, *command, **more)
    return QuickProfile(profile.folder, profile.result)


def total(rows, column):
    return sum(float(row[column]) for row in rows)


def findings(profile):
    return {row["rule"]: row for row in profile.rows("findings")}


def ways_of(profile):
    """For each way: the seconds that it took and that it worked, its polls, and its rows of mpi-sites."""
    sites = profile.rows("mpi-sites", "--rank", 1)
    for line in profile.result.stdout.splitlines():
        name, took_s, worked_s, polls = line.split()
        rows = [row for row in sites if row["function"] == name.replace("through", "by")]
        yield name, float(took_s), float(worked_s), int(polls), rows


def causes_of(profile):
    return [(name, *map(float, figures)) for name, *figures in map(str.split, profile.result.stdout.splitlines())]


def count_polls(rows):
    return sum(int(row["count"]) for row in rows if row["call"].startswith(POLLS))


@for_each_mpi
class Polling:
    def poll(self, delay_s, *ways, **more):
        return profile_job(self, 2, self.build("polling.c", "-pthread"), delay_s, *ways, **more)

    def test_every_way_of_waiting_is_time_in_mpi(self):
        profile = self.poll(0.06, *WAITS, *["by_parrived"] * (self.mpi == "mpich"))
        for name, took_s, _, polls, rows in ways_of(profile):
            self.assertEqual(count_polls(rows), polls, name)
            self.statistical.assertAlmostEqual(total(rows, "time_s"), took_s, delta=0.1 * took_s, msg=name)
            self.statistical.assertAlmostEqual(total(rows, "wait_s"), took_s, delta=0.1 * took_s, msg=name)
        self.statistical.assertAlmostEqual(float(profile.summary()["load_balance"]), 0.5, delta=0.05)
        found = findings(profile)
        self.statistical.assertIn("late-rank", found)
        self.statistical.assertNotIn("overhead", found)
        shares = profile.functions("self_pct", "--rank", 1)
        self.statistical.assertLess(sum(pct for name, pct in shares.items() if name.startswith(("by_", "through_", "[hotbin]"))), 5)

    def test_work_between_polls_is_computing(self):
        profile = self.poll(0.06, *WORKS)
        for name, took_s, worked_s, polls, rows in ways_of(profile):
            self.assertEqual(count_polls(rows), polls, name)
            self.statistical.assertGreater(took_s - total(rows, "time_s"), 0.9 * worked_s, name)
        self.statistical.assertGreater(profile.functions("total_pct", "--rank", 1, "--under", "by_work_30us")["work"], 80)

    def test_the_samples_tell_short_work_from_a_long_back_off(self):
        profile = self.poll(0.12, "by_arithmetic", "by_pause", options=("--rate", 999))
        shares = {name: total(rows, "wait_s") / took_s for name, took_s, _, _, rows in ways_of(profile)}
        self.statistical.assertLess(shares["by_arithmetic"], 0.5)
        self.statistical.assertGreater(shares["by_pause"], 0.9)

    def test_threads_that_poll(self):
        profile = self.poll(0.15, "through_threads", env={"THREADS": 1})
        ((_, took_s, _, polls, rows),) = ways_of(profile)
        self.assertEqual(count_polls(rows), polls)
        self.assertEqual(total([row for row in profile.rows("mpi") if row["call"] == "MPI_Irecv"], "received_bytes"), 8)
        self.statistical.assertLess(float(profile.rows("ranks", "--rank", 1)[0]["compute_s"]), 0.1 * took_s)

    def test_a_thread_that_only_listens_does_not_make_its_rank_wait(self):
        profile = self.poll(0.3, "beside_listener", env={"THREADS": 1})
        self.statistical.assertGreater(float(profile.summary()["load_balance"]), 0.85)

    def test_a_rank_that_is_killed_while_it_polls(self):
        output = self.new_output()
        self.execute(HOTBIN, "run", "-o", output, "--", *self.mpirun(2, self.build("polling.c", "-pthread"), 0.2, "by_usleep"),
                     env={"KILL": 1, "OMPI_MCA_odls_base_sigkill_timeout": 0})
        (rank,) = QuickProfile(output).rows("ranks", "--rank", 1)
        self.statistical.assertEqual(rank["in_call"], "MPI_Test")
        self.statistical.assertLess(float(rank["compute_s"]), 0.02)

    def test_a_trace_has_one_span_for_a_wait(self):
        profile = self.poll(0.06, "by_test", options=("--trace",))
        ((_, took_s, _, polls, _),) = ways_of(profile)
        spans = [row for row in profile.rows("timeline", "--rank", 1) if (row["kind"], row["name"]) == ("mpi", "MPI_Test")]
        self.statistical.assertLess(len(spans), polls / 100)
        self.statistical.assertAlmostEqual(total(spans, "time_s"), took_s, delta=0.1 * took_s)

    def test_fortran(self):
        profile = profile_job(self, 2, self.build("polling.F90"))
        took_s, turns = map(float, profile.result.stdout.split())
        rows = [row for row in profile.rows("mpi-sites") if row["call"] == "MPI_Test"]
        self.assertEqual(total(rows, "count"), turns + turns // 100)
        self.statistical.assertAlmostEqual(total(rows, "wait_s"), took_s, delta=0.1 * took_s)


@needs("mpirun.openmpi")
class PollingFromPython(MpiCase):
    mpi = "openmpi"

    def test_the_interpreter_between_polls_is_waiting(self):
        ways = "by_test", "by_iprobe", "by_testall", "by_sleep", "by_work"
        profile = profile_job(self, 2, "/usr/bin/python3", TEST / "programs/mpi/polling.py", 0.1, *ways)
        for name, took_s, worked_s, _, rows in ways_of(profile):
            self.statistical.assertAlmostEqual(total(rows, "wait_s"), 0 if worked_s else took_s, delta=0.1 * took_s, msg=name)


@for_each_mpi
class Lateness:
    def plant(self, *causes, **more):
        return profile_job(self, 2, *APART, self.build("lateness.c"), *causes, **more)

    def test_waiting_is_told_from_transfer(self):
        late = "late_once late_sender late_large_sender late_large_receiver late_for_waitall late_for_isend late_for_sum".split()
        profile = self.plant(*late, "large", "large_testall")
        sites = profile.rows("mpi-sites")
        for row in sites:
            self.assertLessEqual(float(row["wait_s"]), float(row["time_s"]))
        of_ranks = [row for rank in (0, 1) for row in profile.rows("mpi", "--rank", rank)]
        for call in profile.rows("mpi"):
            self.assertAlmostEqual(total([row for row in of_ranks if row["call"] == call["call"]], "wait_s"), float(call["wait_s"]), 5)
        self.assertIn(" wait_s ", self.execute(HOTBIN, "diff", profile.folder, profile.folder, "--view", "mpi", "--no-inline",
                                                   env={"COLUMNS": 200}).stdout)
        for cause, _, steady_s, missed_s in causes_of(profile):
            rows = [row for row in sites if row["function"] == cause]
            if cause in late:
                self.statistical.assertAlmostEqual(total(rows, "wait_s"), missed_s, delta=0.25 * missed_s, msg=cause)
            else:
                # A rank that loses its CPU in a transfer does keep the other waiting, so the transfer is compared.
                transfer_s = (total(rows, "time_s") - total(rows, "wait_s")) / 2
                self.statistical.assertAlmostEqual(transfer_s, steady_s, delta=0.25 * steady_s, msg=cause)


@needs("mpirun.mpich", "mpicc.mpich")
class TimeAtStakeInMpi(MpiCase):
    """MPICH starts quickly, so that the planted cause is most of the run."""
    mpi = "mpich"

    def assert_cure_saves_the_stake(self, rule, pattern, *causes, ranks=2):
        ill, cured = (profile_job(self, ranks, *APART, self.build("lateness.c"), *causes, env=env) for env in ({}, {"CURED": 1}))
        # A stall in the cured run is nothing that the other could know of, so that run counts by its median round.
        saved_s = sum(took_s for _, took_s, _, _ in causes_of(ill)) - sum(steady_s for _, _, steady_s, _ in causes_of(cured))
        finding = findings(ill).get(rule, {"at_stake_s": "nan"})
        self.statistical.assertRegex(" ".join(finding.values()), pattern)
        self.statistical.assertAlmostEqual(float(finding["at_stake_s"]), saved_s, delta=0.25 * saved_s)

    def test_a_late_sender(self):
        self.assert_cure_saves_the_stake("late-rank", "Rank 0 arrives .* late sender", *["late_sender"] * 2)

    def test_a_late_receiver(self):
        self.assert_cure_saves_the_stake("late-rank", "Rank 1 arrives .* late receiver", *["late_receiver"] * 2)

    def test_a_delay_that_moves(self):
        self.assert_cure_saves_the_stake("mpi-time", "waiting for late senders.* take turns", *["moving_sender"] * 2)

    def test_large_messages(self):
        self.assert_cure_saves_the_stake("mpi-time", "on transfer", "large_exchange")

    def test_small_messages(self):
        self.assert_cure_saves_the_stake("small-messages", "under 64 bytes", "tiny", ranks=1)


@needs("mpirun.openmpi", "mpicc.openmpi")
class TimeAtStakeInStartingMpi(MpiCase):
    mpi, quick_start = "openmpi", {}

    def test_a_program_without_mpi_saves_it(self):
        ill, cured = (profile_job(self, 2, self.build("lateness.c"), env=env) for env in ({}, {"CURED": 1}))
        saved_s = float(ill.summary()["wall_s"]) - float(cured.summary()["wall_s"])
        self.statistical.assertAlmostEqual(float(findings(ill)["mpi-startup"]["at_stake_s"]), saved_s, delta=0.25 * saved_s)
