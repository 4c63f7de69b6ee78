"""A PAPI that meddles with its process, crashes, exits or hangs: the host notices none of it."""
import functools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import HOTBIN, SYSTEM_GCC, WORK, Profile, build, execute, needs_papi
from test_lsb import CLOCK, LINK, LsbCase

PAPI = re.search(rb"libpapi\.so[.0-9]*", HOTBIN.read_bytes())[0].decode()
DEEDS = {"segv": "crashed with SIGSEGV", "recurse": "crashed with SIGSEGV", "abort": "called abort", "assert": "called abort",
         "exit": "called exit", "_exit": "called exit", "err": "called exit"}
MOMENTS = {"load": " as it was loaded", "init": " as it started", "lookup": ""}
HANG = "did not answer for 3 s"


def system_library(name):
    return Path(execute([SYSTEM_GCC, f"-print-file-name={name}"]).stdout.strip())


@functools.cache
def unruly_folder():
    renamed = WORK / "libmfp.so.4"
    renamed.write_bytes(system_library("libpfm.so.4").read_bytes().replace(b"libpfm.so.4\0", b"libmfp.so.4\0"))
    return build("programs/papi/unruly_libpfm.c", "-shared", "-fPIC", "-Wl,--no-as-needed", renamed, f"-Wl,-rpath,{WORK}",
                 name="libpfm.so.4").parent


def unruly(deed, moment):
    return {"LD_LIBRARY_PATH": unruly_folder(), "UNRULY_DEED": deed, "UNRULY_MOMENT": moment, "WITNESS": "unchanged"}


def witness():
    return build("programs/papi/witness.c")


@needs_papi
class UnrulyPapi(LsbCase):
    def setUp(self):
        super().setUp()
        (self.folder / "input").write_text("x")

    def with_input(self, *command, env):
        result = self.execute("sh", "-c", 'exec "$@" <input', "sh", *command, env=env, timeout=60)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def witnessed(self, name, env, *options):
        """Profiles the witness, and checks that it says what it says alone."""
        output = self.folder / name
        plain = self.with_input(witness(), env=env)
        result = self.with_input(HOTBIN, "run", "--quiet", "--output", output, *options, witness(), env=env)
        self.assertEqual((sorted(result.stdout.splitlines()), result.stderr), (sorted(plain.stdout.splitlines()), ""))
        profile = Profile(output)
        self.assertIn("hot_work", profile.functions("total"))
        return profile

    def assert_on_timers(self, profile, reason):
        self.assertEqual(profile.summary()["source"], "timer")
        self.assertIn(f"{PAPI} {reason}.", profile.notes())

    def test_a_papi_that_only_meddles_still_samples(self):
        profile = self.witnessed("meddled", unruly("none", "load init exit"))
        self.assertEqual(profile.summary()["source"], "papi", profile.notes())

    def test_its_destructors_do_not_run(self):
        self.assertEqual(self.witnessed("ended", unruly("segv", "exit")).summary()["source"], "papi")

    def test_a_papi_that_crashes_or_exits_leaves_the_program_on_timers(self):
        for deed, moment in [*((deed, "load") for deed in DEEDS), ("segv", "init"), ("exit", "init"), ("segv", "lookup")]:
            with self.subTest(deed=deed, moment=moment):
                profile = self.witnessed(deed + moment, unruly(deed, f"{moment} exit"))
                self.assert_on_timers(profile, DEEDS[deed] + MOMENTS[moment])

    def test_a_truncated_library_leaves_the_program_on_timers(self):
        whole = system_library(PAPI).read_bytes()
        (self.folder / PAPI).write_bytes(whole[:len(whole) // 2])
        self.assert_on_timers(self.witnessed("cut", {"LD_LIBRARY_PATH": self.folder}), "crashed with SIGBUS as it was loaded")

    def test_a_papi_that_hangs_is_given_up_once_for_a_whole_script(self):
        witness(), unruly_folder()
        with ThreadPoolExecutor() as pool:
            asleep = pool.submit(self.witnessed, "asleep", unruly("sleep", "load"))
            spinning = pool.submit(self.witnessed, "spinning", unruly("spin", "init"))
            # At 3 s for each process, this would take five minutes.
            script = self.profile("sh", "-c", "for i in $(seq 100); do /bin/true; done", env=unruly("sleep", "init"), timeout=60)
        self.assert_on_timers(asleep.result(), HANG + MOMENTS["load"])
        self.assert_on_timers(spinning.result(), HANG + MOMENTS["init"])
        self.assert_on_timers(script, HANG + MOMENTS["init"])

    def test_the_command_outlives_it_and_says_why(self):
        for deed, moment in ("segv", "load"), ("exit", "init"):
            with self.subTest(deed=deed, moment=moment):
                env, reason = unruly(deed, moment), f"{PAPI} {DEEDS[deed]}{MOMENTS[moment]}"
                doctor = self.execute(HOTBIN, "doctor", env=env)
                self.assertEqual((doctor.returncode, doctor.stderr), (0, ""))
                self.assertRegex(" ".join(doctor.stdout.split()), f"no PAPI {reason}.* no --source papi {reason}.* ok --source timer")
                refused = self.execute(HOTBIN, "run", "--event", "perf::PAGE-FAULTS", "true", env=env)
                self.assertGreater(refused.returncode, 0)
                self.assertIn(reason, " ".join(refused.stderr.split()))
                self.assertEqual(self.profile("echo", "alive", options=["--count", "faults", "--energy"], env=env).result.stdout, "alive\n")

    def test_liblsb_loses_only_the_column(self):
        plugin = build("programs/papi/witness.c", "-DLSB", "-shared", "-fPIC", *LINK, name="measuring.so")
        for deed, moment in ("none", "load init exit"), ("segv", "load"), ("assert", "init"), ("exit", "lookup"):
            with self.subTest(deed=deed, moment=moment):
                plain, result = (self.with_input(witness(), plugin, env={**unruly(deed, moment), "LSB_PAPI1": event, "LSB_PAPI2": "none",
                                                                         "LSB_OUTFILE": f"{deed}-{event}"})
                                 for event in ("none", CLOCK))
                self.assertEqual(*([line for line in said.stdout.splitlines() if "LSB_" not in line] for said in (plain, result)))
                (path,) = self.folder.glob(f"*{deed}-{CLOCK}*")
                output = self.output(path.name)
                if deed == "none":
                    self.assertEqual(result.stderr, "")
                    self.assertGreater(int(output.rows[0][CLOCK]), 0)
                else:
                    self.assertRegex(result.stderr, r"\Aliblsb[^\n]*\n\Z")
                    self.assertIn(f"Not counted: {CLOCK} ({PAPI} {DEEDS[deed]}{MOMENTS[moment]})", output.comments)

    def test_another_threads_faults_reach_its_own_handler(self):
        result = self.run_program(build("programs/papi/faults_meanwhile.c", *LINK), env={"LSB_PAPI1": CLOCK})
        self.assertEqual(result.stdout, "0 missed\n")
        self.assertIn(CLOCK, self.output().names)
