"""Where the wall time went: the view, the bar, and what diff, the page and the exports make of it."""
import csv
import functools
import io
import re

from harness import HOTBIN, TEST, Profile, TestCase, build, needs_papi
from test_html import record

PLANTED_S = 0.2
FAST = ("--rate", 1000)


def job():
    libraries = [build("programs/categories/library.c", "-shared", "-fPIC", f"-DENTRY={entry}", name=name)
                 for entry, name in (("transform", "libfftw3.so.3"), ("unknown", "libother.so"))]
    return build("programs/categories/job.c", *libraries)


@functools.cache
def every_second(*modes, options=()):
    return record(build("programs/every_second.c"), *modes, options=options)


def times(profile, *options, column="time_s"):
    return {row["category"]: float(row[column]) for row in profile.rows("categories", *options)}


class Categories(TestCase):
    def check_planted(self, found, expected):
        for category, seconds in expected.items():
            self.statistical.assertAlmostEqual(found[category], seconds, delta=seconds / 10, msg=found)

    def check_sums(self, profile, *options):
        rows = profile.rows("categories", *options)
        self.assertEqual(list(rows[0])[:3], ["category", "time_s", "pct"])
        self.assertAlmostEqual(sum(float(row["pct"]) for row in rows), 100, 3)
        self.assertAlmostEqual(sum(float(row["time_s"]) + float(row["left_out_s"]) for row in rows),
                               sum(profile.functions("self", "--metric", "wall", *options).values()), 3)

    def test_libraries_are_named_by_what_they_do_and_keep_their_libc(self):
        profile = self.profile(job(), "own", "static", "fft", "unknown", options=FAST)
        self.check_planted(times(profile), dict.fromkeys(("own code", "BLAS and LAPACK", "FFT", "libraries"), PLANTED_S))
        self.assertEqual({row["category"]: row["mostly"] for row in profile.rows("categories")}["libraries"], "libother.so")
        self.assertNotIn("own code", times(profile, "--under", "transform"))
        self.assertEqual(list(times(profile, "--module", "libfftw3.so.3")), ["FFT"])
        self.check_sums(profile)
        self.check_sums(profile, "--under", "dgemm_")

    def test_waits_go_by_their_kind(self):
        profile = every_second("computes", "sleeps_once", "waits_for_child", "waits_for_pipe", "sleeps_unseen")
        self.check_planted(times(profile), {"own code": 0.3, "sleep": 0.2, "child": 0.2, "pipes and sockets": 0.2})
        self.statistical.assertGreater(times(profile)["unseen"], 0.18)
        self.check_sums(profile)

    def test_helpers_joins_and_shells_do_not_make_a_busy_job_look_idle(self):
        for options in ((), ("--source", "wall")):
            profile = self.profile("sh", "-c", f"sleep 0.2; {job()} helper helper own worker; true", options=options)
            found = times(profile)
            self.statistical.assertLess(found["idle"] + found["child"], 0.05, found)
            self.statistical.assertAlmostEqual(found["sleep"], 0.2, delta=0.03, msg=found)
            self.statistical.assertGreater(found["own code"], 0.36, found)
            self.assertIn("Left out: ", profile.report())
            self.check_sums(profile)
        helper = next(row["tid"] for row in profile.rows("threads") if row["routine"] == "sleeps")
        self.assertEqual(next(iter(times(profile, "--thread", helper))), "sleep")

    def test_a_loop_that_spins_is_idle_and_one_that_works_is_not(self):
        found = times(self.profile(job(), "spins", "yields", options=FAST))
        self.check_planted(found, {"own code": PLANTED_S})
        self.statistical.assertGreater(found["idle"], 0.9 * PLANTED_S, found)
        self.statistical.assertLess(found.get("kernel", 0), 0.1 * PLANTED_S, found)

    def test_the_pool_of_openblas_is_idle_though_it_never_yields(self):
        found = times(self.profile(build("programs/blas_pool.c"), options=FAST))
        self.assertIn("idle", found)
        self.assertNotIn("BLAS and LAPACK", found)

    def test_a_team_that_sleeps_is_waiting_in_openmp(self):
        program = build("programs/scaling/amdahl.c", "-fopenmp")
        profile = self.profile(program, "shared=0.02", "nap=0.3", env={"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive"})
        self.check_planted(times(profile), {"sleep": 0.3})
        self.statistical.assertGreater(times(profile)["OpenMP waiting"], 2 * 0.3 * 0.9)
        self.check_sums(profile)

    def test_profiles_of_an_earlier_release_add_up(self):
        for name in ("format-1", "format-1-merged", "format-1-regions"):
            self.check_sums(Profile(TEST / "fixtures" / name))
        self.assertIn("MPI", times(Profile(TEST / "fixtures/format-1")))

    @needs_papi
    def test_an_event_does_not_divide_the_time(self):
        profile = self.profile(build("programs/every_second.c"), "computes", options=["--event", "perf::PAGE-FAULTS"])
        self.assertNotIn("own code", times(profile))
        self.check_planted(times(profile), {"user code": 0.3})
        self.assertIn("cannot divide", " ".join(profile.report().split()))

    def test_the_screen_has_the_bar_and_the_causes_in_any_terminal(self):
        profile = every_second("touches_pages", "sleeps_once")
        for width in (40, 80):
            screen = self.execute(HOTBIN, "report", profile.folder, env={"COLUMNS": width, "LANG": "C"}).stdout
            bar = screen[screen.index("wall time"):].split("\n\n")[0]
            self.assertTrue(screen.isascii())
            self.assertLessEqual(max(map(len, bar.splitlines())), width)
            drawn = re.search(r"[#=+:o.-]{20,}", bar)[0]
            fill, share = re.search(r"(\S) sleep (\d+)%", bar).groups()
            self.assertAlmostEqual(drawn.count(fill), int(share) / 100 * len(drawn), delta=1.5)
        self.assertRegex(screen, r"\[kernel\]\n(.*\n)?.* touches_pages: page faults\n")
        self.assertRegex(profile.report("--metric", "blocked"), r"\[blocked\]\n.* sleeps_once: usleep\n")

    def test_addresses_lead_to_the_modules(self):
        self.assertRegex(self.profile(build("programs/every_second.c", "-s"), "computes").report(), r"next: .* --view modules\n")

    def test_diff_explains_a_run_that_only_blocks_more(self):
        folders = every_second("computes").folder, every_second("computes", "sleeps_once").folder
        self.assertRegex(self.execute(HOTBIN, "diff", *folders).stdout, r"\nsleep .* slower +sleeps_once\n")
        rows = csv.DictReader(io.StringIO(self.execute(HOTBIN, "diff", *folders, "--view", "categories", "--format", "csv").stdout))
        self.check_planted({row["category"]: float(row["change"]) for row in rows}, {"sleep": 0.2})
        gate = ("--metric", "blocked", "--total", "--function", "sleeps_once", "--fail-above", 10)
        self.assertEqual(self.execute(HOTBIN, "diff", *folders, *gate).returncode, 2)
        self.assertEqual(self.execute(HOTBIN, "diff", folders[1], folders[1], *gate).returncode, 0)

    def test_exports_hold_blocked_time(self):
        profile = every_second("computes", "sleeps_once")
        folded, callgrind = (self.execute(HOTBIN, "export", profile.folder, "--metric", "blocked", "--format", name, "--output", "-").stdout
                             for name in ("folded", "callgrind"))
        self.statistical.assertAlmostEqual(int(re.search(r"sleeps_once;usleep;\[blocked\] (\d+)", folded)[1]), 2e8, delta=2e7)
        self.assertNotIn("computes", folded)
        self.assertIn("events: blocked_ns", callgrind)
        self.assertIn("Estimated from timed calls", callgrind)
