"""--count totals events per thread and per OpenMP region."""
import re

from harness import HOTBIN, LIBRARY, TEST, Profile, TestCase, build, needs_papi, papi_problem
from test_cases import install

FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"


@needs_papi
class Counts(TestCase):
    def faults(self, *arguments, compiler="gcc", options=("--count", f"{FAULTS},{CLOCK}"), **more):
        return self.profile(build("programs/openmp/faults.c", "-fopenmp", compiler=compiler), *arguments, options=options, **more)

    def test_planted_faults_land_on_their_thread_and_region(self):
        for compiler in ("gcc", "clang"):
            profile = self.faults(compiler=compiler)
            worker = next(row for row in profile.rows("threads") if row["tid"] != row["pid"])
            regions = {row["kind"]: int(row[FAULTS]) for row in profile.rows("openmp")}
            self.assertAlmostEqual(int(worker[FAULTS]), 2020, delta=25)
            self.assertGreater(int(worker[CLOCK]), 100000)
            # The runtime's first use of a lock takes a few faults of its own.
            self.assertAlmostEqual(regions["parallel"], 3525, delta=25)
            self.assertAlmostEqual(regions["critical"], 520, delta=20)

    def test_a_derived_preset_is_the_sum_that_papi_defines(self):
        pmus = re.search(r"PMUs supported: (.*)", self.execute("papi_component_avail").stdout).group(1).split(", ")
        table = self.folder / "presets.csv"
        table.write_text("".join(f"CPU,{pmu}\n" for pmu in pmus) + f"PRESET,PAPI_FP_OPS,DERIVED_POSTFIX,N0|N1|3|*|+|,{FAULTS},perf::MINOR-FAULTS\n")
        profile = self.faults(options=["--source", "timer", "--count", f"perf::MINOR-FAULTS,PAPI_FP_OPS,{FAULTS}"], env={"PAPI_CSV_EVENT_FILE": table})
        for row in profile.rows("threads"):
            self.assertGreater(int(row[FAULTS]), 1500)
            self.assertEqual(int(row["PAPI_FP_OPS"]), int(row[FAULTS]) + 3 * int(row["perf::MINOR-FAULTS"]))

    def test_counts_that_the_host_has_closed_are_empty_and_not_zero(self):
        profile = self.faults("closes")
        self.assertEqual({row["tid"] == row["pid"]: bool(row[FAULTS]) for row in profile.rows("threads")}, {True: False, False: True})
        self.assertIn("counts of 1 thread are left empty", profile.notes())

    def test_hosts_that_close_fork_or_start_many_threads_are_unharmed(self):
        for name in ("close_all_fds", "fork_child_work", "many_short_threads"):
            profile = self.profile_unharmed(install(TEST / f"cases/{name}.c", self.folder), options=["--count", CLOCK])
            if name != "close_all_fds":
                self.assertGreater(sum(int(row[CLOCK]) for row in profile.rows("threads")), 0.2e9)

    def test_an_event_that_cannot_count_is_an_error_or_one_warning(self):
        mistakes = {f"{CLOCK},perf::PAGE-FAULT": f"Did you mean '{FAULTS}'", "perf::CONTEXT-SWITCHES": "only inside the kernel", ",".join([CLOCK] * 9): "at most 8"}
        if papi_problem("perf::CYCLES"):
            mistakes[f"{CLOCK},PAPI_TOT_INS"] = "PAPI_TOT_INS cannot be counted: this machine exposes no hardware counters"
        for events, message in mistakes.items():
            result = self.execute(HOTBIN, "run", "--count", events, "echo")
            self.assertEqual((result.returncode, result.stdout), (125, ""))
            self.assertIn(message, result.stderr)
        output = self.new_output()
        result = self.execute(build("programs/split.c"), 0.2, env={"LD_PRELOAD": LIBRARY, "HOTBIN_COUNT": "NONE", "HOTBIN_OUTPUT": output})
        self.assertRegex(result.stderr, r"^hotbin: NONE cannot be counted.*without those counts\.\n$")
        self.assertIn("burn_60", Profile(output).functions())
