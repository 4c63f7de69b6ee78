"""Energy, on powercap trees that the tests write and a program that plays the hardware."""
import functools
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import (AS_NOBODY, ENVIRONMENT, HOTBIN, LIBRARY, TEST, Profile, TestCase, build, execute, needs,
                     needs_root)
from test_cases import install

P0, CORE, DRAM, P1, PSYS = "intel-rapl:0", "intel-rapl:0:0", "intel-rapl:0:1", "intel-rapl:1", "intel-rapl:2"
TWO_SOCKETS = {P0: "package-0", CORE: "core", DRAM: "dram", P1: "package-1"}
READ = "readings:2"
ISOLATED = ["unshare", "--net", "--uts", "--mount"]


def write_tree(folder, zones, range_j=262143, start_j=70):
    """As the kernel has it: zones inside each other under devices/, and side by side as links in class/."""
    (folder / "class").mkdir(parents=True)
    for zone, name in zones.items():
        parts = zone.split(":")
        path = folder.joinpath("devices", *(":".join(parts[:count + 1]) for count in range(len(parts))))
        path.mkdir(parents=True)
        for file, value in dict(name=name, max_energy_range_uj=range_j * 10**6, energy_uj=start_j * 10**6,
                                truth=start_j * 10**6).items():
            (path / file).write_text(f"{value}\n")
        (folder / "class" / zone).symlink_to(path)
        if not (folder / "class" / parts[0]).exists():
            (folder / "class" / parts[0]).symlink_to(folder / "devices" / parts[0])
    return folder / "class"


def joules(profile, *options, host=None):
    return {row["domain"]: float(row["joules"]) if row["joules"] else None
            for row in profile.rows("energy", *options) if host in (None, row["host"])}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def pollers_of(folder):
    """The processes that write a profile's energy files, by the numbers in their process records."""
    return [int.from_bytes(path.read_bytes()[96:100], "little") for path in folder.glob("*.energy.*.hotbin")]


def poller_of(folder):
    (pid,) = pollers_of(folder)
    return pid


class EnergyCase(TestCase):
    def plant(self, zones=TWO_SOCKETS, **more):
        self.tree = write_tree(self.folder / "sys", zones, **more)

    def consume(self, *steps):
        return [build("programs/energy/consume.c"), self.tree, *steps]

    def options(self, interval=5):
        return ["--energy", "--powercap-dir", self.tree, "--energy-interval", interval]

    def measure(self, *steps, interval=5, **more):
        return self.profile(*self.consume(*steps), options=self.options(interval), **more)

    def preloaded(self, output):
        return {"LD_PRELOAD": LIBRARY, "HOTBIN_OUTPUT": output, "HOTBIN_ENERGY": 1, "HOTBIN_ENERGY_INTERVAL": 5,
                "HOTBIN_POWERCAP_DIR": self.tree}

    def start(self, *command, env=None):
        variables = {**ENVIRONMENT, **{name: str(value) for name, value in (env or {}).items()}}
        process = subprocess.Popen([str(word) for word in command], cwd=self.folder, env=variables,
                                   stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def await_file(self, name):
        wait_until((self.folder / name).exists)

    def assert_no_warning(self, profile):
        warnings = [value for key, value in profile.summary().items() if key.startswith("warning")]
        self.assertEqual([warning for warning in warnings if "too few to rank" not in warning], [])


class Sums(EnergyCase):
    def test_250_joules_over_two_wraps_read_250(self):
        self.plant({P0: "package-0"}, range_j=100, start_j=40)
        profile = self.measure(*[f"add:{P0}:50", READ] * 5)
        self.assertEqual(joules(profile), {"total": 250, "package-0": 250})
        summary = profile.summary()
        self.assertEqual((float(summary["energy_joules"]), summary["processes"]), (250, "1"))
        total = profile.rows("energy")[0]
        self.assertEqual(total["host"], "")
        self.assertAlmostEqual(float(summary["mean_watts"]) * float(total["wall_s"]), 250, delta=0.1)
        self.assertIn("other programs included", profile.notes())
        self.assert_no_warning(profile)

    def test_a_run_shorter_than_the_interval_is_whole(self):
        self.plant({P0: "package-0"})
        self.assertEqual(joules(self.measure(f"add:{P0}:3", interval=60000))["total"], 3)

    def test_nested_and_mirrored_domains_count_once(self):
        self.plant({**TWO_SOCKETS, "intel-rapl:0:2": "uncore", "intel-rapl-mmio:0": "package-0"})
        steps = [f"add:{P0}:40", f"add:{CORE}:30", f"add:{DRAM}:5", f"add:{P1}:20", "add:intel-rapl-mmio:0:40"]
        expected = {"total": 65, "package-0": 40, "package-0/core": 30, "package-0/dram": 5,
                    "package-0/uncore": None, "package-1": 20}
        self.assertEqual(joules(self.measure(*steps)), expected)
        nested = self.profile(*self.consume(*steps), options=["--energy", "--powercap-dir", "sys/devices"])
        self.assertEqual(joules(nested), expected)

    def test_the_platform_is_the_total_unless_it_reads_less_than_its_parts(self):
        self.plant({P0: "package-0-die-0", P1: "package-0-die-1", PSYS: "psys"})
        self.execute(*self.consume(f"add:{P1}:1000"))
        for platform, total in (50, 50), (2, 30):
            self.assertEqual(joules(self.measure(f"add:{P0}:10", f"add:{P1}:20", f"add:{PSYS}:{platform}")),
                             {"total": total, "package-0-die-0": 10, "package-0-die-1": 20, "psys": platform})

    def test_dies_that_show_one_counter_count_once(self):
        self.plant({P0: "package-0-die-0", P1: "package-0-die-1", PSYS: "package-1-die-0"})
        self.assertEqual(joules(self.measure(f"add:{P0}:10", f"add:{P1}:10", f"add:{PSYS}:5")),
                         {"total": 15, "package-0-die-0": 10, "package-1-die-0": 5})

    def test_a_failed_read_is_a_gap_and_its_energy_still_counts(self):
        self.plant({P0: "package-0", P1: "package-1"})
        profile = self.measure(f"add:{P0}:1", f"spoil:{P1}", READ, f"hide:{P1}", f"add:{P1}:90", READ, f"show:{P1}", READ, READ)
        self.assertEqual(joules(profile)["package-1"], 90)
        for domain in "package-1", "total":
            rows = [row for row in profile.rows("power") if row["domain"] == domain]
            self.assertGreaterEqual(sum(row["watts"] == "" for row in rows), 2)
            self.assertLess(sum(float(row["watts"] or 0) * float(row["interval_s"]) for row in rows), 1.01)

    def test_a_zone_that_vanishes_is_named_and_the_total_is_a_floor(self):
        self.plant({P0: "package-0", P1: "package-1"})
        profile = self.measure(f"add:{P0}:10", f"add:{P1}:20", READ, READ, f"hide:{P1}", f"add:{P1}:5", READ, READ)
        self.assertEqual(joules(profile), {"total": 30, "package-0": 10, "package-1": 20})
        self.assertRegex(profile.notes(), r"package-1 on \S+ is unknown for .* zone was gone. The total is too low")
        self.assertIn("at least 30 J", profile.report())
        self.assertLess(float(profile.summary()["energy_measured_pct"]), 100)

    def test_two_phases_show_their_watts_and_their_functions(self):
        self.plant({P0: "package-0"})
        profile = self.measure("cool:20:1", "hot:80:1", interval=100)
        rows = [row for row in profile.rows("power") if row["domain"] == "total"]
        for function, watts, start in ("cool", 20, 0), ("hot", 80, 1):
            phase = [row for row in rows if row["function"] == function]
            self.statistical.assertGreaterEqual(len(phase), 6, rows)
            # The intervals at its ends may be partly the other phase's.
            self.statistical.assertAlmostEqual(statistics.mean(float(row["watts"]) for row in phase[1:-1]), watts, delta=watts / 10)
            self.statistical.assertAlmostEqual(statistics.median(float(row["time_s"]) for row in phase), start + 0.55, delta=0.4)
        self.assertRegex(profile.report(), r"Energy: \d+.* J in CPU packages; mean .*\n +[▁-█]*[▁-▃]{3}[▁-█]*[▅-█]{3}")
        plain = execute([HOTBIN, "report", profile.folder], env={"LANG": "C"}).stdout
        self.assertTrue(plain.isascii())
        self.assertRegex(plain, r"[_.:]{3}\S*[=+*#]{3}")

    def test_sleep_serves_as_a_power_logger(self):
        self.plant({P0: "package-0"})
        other = self.start(*self.consume("touch:began", "hot:50:30"))
        self.await_file("began")
        result = self.execute(HOTBIN, "run", *self.options(100), "-o", "log", "sleep", 0.5)
        other.kill()
        self.assertRegex(result.stderr, r"(?s)Energy: .*--view power")
        self.statistical.assertAlmostEqual(float(Profile(self.folder / "log").summary()["mean_watts"]), 50, delta=10)

    def test_merge_and_gnuplot_give_the_same_figures(self):
        self.plant()
        profile = self.measure(f"add:{P0}:7", f"add:{P1}:2", f"add:{DRAM}:1", READ, "hot:0:0.1")
        self.assertEqual(self.execute(HOTBIN, "merge", profile.folder, "-o", "merged").returncode, 0)
        merged = Profile(self.folder / "merged")
        for view in "energy", "power", "summary", "processes":
            self.assertEqual(merged.rows(view), profile.rows(view))
        self.assertEqual(self.execute(HOTBIN, "export", "merged", "--format", "gnuplot", "-o", "plots").returncode, 0)
        for name, total in ("total", 10), (f"{os.uname().nodename}.package-0_dram", 1):
            lines = [line.split() for line in (self.folder / f"plots/{name}.dat").read_text().splitlines()[1:]]
            self.assertEqual((float(lines[0][1]), lines[0][2], float(lines[-1][1])), (0, "NaN", total))
            self.assertIn(name, (self.folder / "plots/power.gp").read_text())


class Obstacles(EnergyCase):
    def check_unknown(self, profile, cause):
        self.assertRegex(profile.notes(), "No energy was measured: " + cause)
        self.assertEqual(profile.summary()["energy_joules"], "")
        self.assertFalse(any(joules(profile).values()))
        self.assertNotRegex(profile.report(), r"\b0 J|Energy:")
        self.assertEqual(len(profile.rows("processes")), 1)

    def test_without_rapl_the_rest_is_profiled(self):
        profile = self.profile("sh", "-c", "exit 3", options=["--energy", "--powercap-dir", self.folder], status=3)
        self.check_unknown(profile, "there is no RAPL.*virtual machine")
        self.assertIn("no energy can be read", profile.result.stderr)
        result = self.execute(HOTBIN, "export", profile.folder, "--format", "gnuplot", "-o", "plots")
        self.assertEqual((result.returncode, "no energy" in result.stderr), (1, True))

    def test_counters_that_never_move_are_not_0_joules(self):
        self.plant()
        self.check_unknown(self.measure(READ), "no counter .* was seen to move")

    def test_readings_too_far_apart_are_not_blamed_on_the_machine(self):
        self.plant(range_j=100)
        self.check_unknown(self.measure("cool:10:1.1", interval=60000), "the readings .* far apart")

    def test_root_only_counters_say_what_to_ask_for(self):
        self.plant({P0: "package-0", P1: "package-1"})
        user = AS_NOBODY if os.geteuid() == 0 else []
        for path in self.tree / P0, self.tree / P0 / "truth":
            path.chmod(0o777)
        (self.tree / P1 / "energy_uj").chmod(0)
        profile = self.measure(f"add:{P0}:4", prefix=user)
        self.assertEqual(joules(profile), {"total": 4, "package-0": 4, "package-1": None})
        self.assertRegex(profile.notes(), "package-1 .* only root may read")
        (self.tree / P0 / "energy_uj").chmod(0)
        self.check_unknown(self.measure(prefix=user), "RAPL is there, but since Linux 5.10 only root.*administrator")

    def test_a_released_energy_file_keeps_its_figures(self):
        folder = shutil.copytree(TEST / "fixtures/format-1", self.folder / "old")
        before = Profile(folder).rows("processes")
        shutil.copytree(TEST / "fixtures/energy", folder, dirs_exist_ok=True)
        self.assertEqual(joules(Profile(folder)), {"total": 275, "package-0": 250, "package-0/core": 30,
                                                   "package-0/dram": 5, "package-1": 20})
        self.assertEqual(Profile(folder).rows("processes"), before)

    def test_a_profile_without_energy_says_how_to_get_it(self):
        profile = Profile(TEST / "fixtures/format-1")
        self.assertIn("--energy", profile.report("--view", "power"))
        self.assertEqual((profile.rows("energy"), profile.summary()["energy_joules"]), ([], ""))


class Kills(EnergyCase):
    def test_the_last_reading_follows_a_killed_program(self):
        self.plant({P0: "package-0"})
        profile = self.measure(f"add:{P0}:9", "kill", interval=60000, status=-signal.SIGKILL)
        self.assertEqual(joules(profile)["total"], 9)

    def test_the_series_survives_a_kill_of_everything_and_is_collected_from_scratch(self):
        self.plant({P0: "package-0"})
        output = self.new_output()
        run = self.start(HOTBIN, "run", *self.options(), "-o", output, "--scratch", "scratch",
                         *self.consume(f"add:{P0}:12", READ, READ, "touch:ready", "await:never"))
        self.await_file("ready")
        self.assertEqual(joules(Profile(output))["total"], 12)
        poller, program = poller_of(output), Profile(output).rows("processes")[0]["pid"]
        os.kill(poller, signal.SIGKILL)
        run.kill()
        wait_until(lambda: not is_alive(poller) and not is_alive(program))
        self.assertIn("2 files", self.execute(HOTBIN, "collect", output).stdout)
        self.assertEqual((joules(Profile(output))["total"], list((self.folder / "scratch").iterdir())), (12, []))

    def test_a_killed_poller_leaves_the_program_alone_and_the_rest_unknown(self):
        self.plant({P0: "package-0"})
        output = self.new_output()
        run = self.start(HOTBIN, "run", *self.options(), "-o", output,
                         *self.consume(f"add:{P0}:12", READ, READ, "touch:ready", "await:go", "hot:100:0.1"))
        self.await_file("ready")
        os.kill(poller_of(output), signal.SIGKILL)
        (self.folder / "go").touch()
        self.assertEqual(run.wait(30), 0)
        self.assertIn("at least 12 J", Profile(output).report())
        self.assertIn("poller was killed", Profile(output).notes())


class Election(EnergyCase):
    def check_one_poller(self, output, total):
        self.assertEqual(len(list(output.glob("*.energy.*"))), 1)
        self.assertEqual(joules(Profile(output))["total"], total)
        wait_until(lambda: not is_alive(poller_of(output)))

    def test_the_program_sees_nothing_of_the_poller(self):
        self.plant()
        observer = build("programs/energy/observer.c")
        plain = self.profile_unharmed(observer, options=self.options()).result.stdout
        for adopts in False, True:
            output = self.new_output()
            variables = self.preloaded(output)
            result = (self.execute(observer, "reaper", *(f"{name}={value}" for name, value in variables.items()))
                      if adopts else self.execute(observer, env=variables))
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, plain, ""))
            self.check_one_poller(output, None)

    def test_awkward_programs_are_unharmed_and_leave_no_poller(self):
        self.plant()
        for name in "closed_stdio", "daemon":
            with self.subTest(name):
                command, output = install(TEST / f"cases/{name}.c", self.folder), self.new_output()
                plain, result = self.execute(command), self.execute(command, env=self.preloaded(output))
                self.assertEqual((result.returncode, result.stdout), (plain.returncode, plain.stdout))
                wait_until(lambda: not any(map(is_alive, pollers_of(output))))

    def test_without_the_command_beside_the_library_the_rest_is_profiled(self):
        self.plant()
        output = self.new_output()
        alone = shutil.copy(LIBRARY, self.folder / "sys")
        result = self.execute("sh", "-c", "exit 3", env={**self.preloaded(output), "LD_PRELOAD": alone})
        self.assertEqual((result.returncode, result.stderr), (3, ""))
        self.assertIn("It needs bin/hotbin", Profile(output).notes())

    def test_one_poller_lasts_through_fork_and_exec_and_leaves_no_scratch(self):
        self.plant({P0: "package-0"})
        output, step = self.new_output(), " ".join(map(str, self.consume(f"add:{P0}:2")))
        self.execute("sh", "-c", f"{step}; ({step}); exec {step}", env={**self.preloaded(output), "HOTBIN_SCRATCH": "scratch"})
        self.assertEqual([path for path in output.glob("*.energy.*") if path.is_symlink()], [])
        self.check_one_poller(output, 6)
        self.assert_no_warning(Profile(output))

    def test_the_poller_outlives_the_rank_that_started_it(self):
        self.plant({P0: "package-0"})
        output = self.new_output()

        def rank(number, *steps):
            return self.start(*self.consume(*steps), env={**self.preloaded(output), "PMI_RANK": number, "PMI_SIZE": 2})
        first = rank(0, f"add:{P0}:1", "touch:first", "await:never")
        self.await_file("first")
        second = rank(1, "touch:second", "await:go", READ, f"add:{P0}:20")
        self.await_file("second")
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
        (self.folder / "go").touch()
        self.assertEqual(second.wait(30), 0)
        self.check_one_poller(output, 21)

    @needs("mpirun.mpich")
    def test_many_ranks_share_one_poller_however_they_are_started(self):
        self.plant({P0: "package-0"})
        for inside in False, True:
            output = self.new_output()
            run, launcher = [HOTBIN, "run", *self.options(), "--ranks", "1-3", "-o", output], ["mpirun.mpich", "-n", 4]
            meet = [f"touch:{inside}-$PMI_RANK", *(f"await:{inside}-{rank}" for rank in range(4))]
            script = "exec " + " ".join(map(str, self.consume(*meet, "only:0", READ, f"add:{P0}:5")))
            result = self.execute(*(launcher + run if inside else run + launcher), "sh", "-c", script)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.check_one_poller(output, 5)

    def on_two_hosts(self, hosts, *steps):
        if execute([*ISOLATED, "ip", "link", "add", "type", "veth"]).returncode:
            raise unittest.SkipTest("this kernel or container allows no network namespaces with veth")
        self.plant({P0: "package-0"})
        meet = ["touch:here-$PMI_RANK", "await:here-0", "await:here-1"]
        script = "exec " + " ".join(map(str, self.consume(*meet, *steps)))
        result = self.execute(*ISOLATED, TEST / "programs/mpi/two_hosts.sh", HOTBIN, "run", *self.options(), "-o", "job",
                              "mpirun.mpich", "-launcher", "rsh", "-launcher-exec", self.folder / "remote-shell",
                              "-hosts", hosts, "-n", 2, "sh", "-c", script, timeout=60)
        self.assertEqual(result.returncode, 0, result.stderr)
        return Profile(self.folder / "job", result)

    @needs_root
    @needs("ip", "unshare", "nsenter", "mpirun.mpich")
    def test_two_hosts_add_up(self):
        # Both read one tree, so each sees the 8 J that rank 0 adds while rank 1 waits.
        profile = self.on_two_hosts("alpha,beta", f"$([ $PMI_RANK = 0 ] && echo add:{P0}:8 touch:done)", "await:done")
        self.assertEqual([(row["host"], row["domain"], float(row["joules"])) for row in profile.rows("energy")],
                         [("", "total", 16), ("alpha", "total", 8), ("alpha", "package-0", 8),
                          ("beta", "total", 8), ("beta", "package-0", 8)])
        job = [row for row in profile.rows("power") if not row["host"]]
        self.assertAlmostEqual(sum(float(row["watts"]) * float(row["interval_s"]) for row in job), 16, delta=0.1)
        self.assertIn("16 J in CPU packages on 2 hosts", profile.result.stderr)
        self.assertEqual(joules(profile, "--rank", 1), {"total": 8, "package-0": 8})

    @needs_root
    @needs("ip", "unshare", "nsenter", "mpirun.mpich")
    def test_a_host_with_only_the_launcher_is_left_out(self):
        profile = self.on_two_hosts("beta:2", f"$([ $PMI_RANK = 0 ] && echo add:{P0}:8)")
        self.assertEqual([(row["host"], float(row["joules"])) for row in profile.rows("energy")], [("", 8), ("beta", 8)])
        self.assertIn("alpha is left out", profile.notes())


@functools.cache
def mock_papi():
    """The folder of a libpapi with the name that hotbin opens."""
    name = re.search(rb"libpapi\.so[.0-9]*", HOTBIN.read_bytes())[0].decode()
    return build("programs/energy/mock_papi.c", "-shared", "-fPIC", name=name).parent


class Papi(EnergyCase):
    def through(self, mode, *steps):
        return self.profile(*self.consume(*steps), options=["--energy", "--energy-interval", 5, "--source", "timer"],
                            env={"LD_LIBRARY_PATH": mock_papi(), "PAPI_MOCK": mode, "PAPI_MOCK_TREE": self.tree})

    def test_each_component_in_its_own_units_over_wraps(self):
        self.plant(range_j=1000, start_j=700)
        for mode in "rapl", "rapl-fp64", "powercap":
            with self.subTest(mode):
                profile = self.through(mode, READ, *[f"add:{P0}:500", READ] * 5, f"add:{CORE}:30", f"add:{DRAM}:1", f"add:{P1}:9")
                self.assertEqual({domain: round(value, 2) for domain, value in joules(profile).items()},
                                 {"total": 2510, "package-0": 2500, "package-0/core": 30, "package-0/dram": 1, "package-1": 9})
                self.assertEqual(profile.rows("energy")[1]["source"], f"PAPI's {mode.partition('-')[0]} component")

    def test_a_component_that_cannot_read_or_would_wrap_wrongly_is_passed_over(self):
        self.plant()
        self.assertNotIn("PAPI's", self.through("powercap-denied", f"add:{P0}:5").report("--view", "energy", "--format", "csv"))
        (self.tree / DRAM / "max_energy_range_uj").write_text("65712999613\n")
        self.assertNotIn("PAPI's", self.through("powercap", f"add:{P0}:5").report("--view", "energy", "--format", "csv"))

    def source_chosen(self, mode):
        """With the planted tree in the kernel's place."""
        output = Path(tempfile.mkdtemp(dir=self.folder))
        output.chmod(0o777)
        script = 'mount -t tmpfs none /sys/class && ln -s "$PAPI_MOCK_TREE" /sys/class/powercap && exec "$@"'
        result = self.execute("unshare", "--mount", "sh", "-c", script, "sh", *AS_NOBODY, HOTBIN, "run", "--energy", "--source", "timer", "-o", output, "true",
                              env={"LD_LIBRARY_PATH": mock_papi(), "PAPI_MOCK": mode, "PAPI_MOCK_TREE": self.tree})
        self.assertEqual(result.returncode, 0, result.stderr)
        return Profile(output).rows("energy")[1]["source"]

    @needs_root
    def test_the_tree_is_taken_where_a_component_would_do_worse(self):
        if self.execute("unshare", "--mount", "true").returncode:
            self.skipTest("needs a mount namespace")
        self.plant({**TWO_SOCKETS, PSYS: "psys"})
        self.assertEqual({self.source_chosen(mode) for mode in ("rapl", "powercap")}, {"the powercap tree"})
        shutil.rmtree((self.tree / PSYS).resolve())
        (self.tree / PSYS).unlink()
        self.assertEqual(self.source_chosen("rapl"), "PAPI's rapl component")
        (self.tree / DRAM / "energy_uj").chmod(0o400)
        self.assertEqual({self.source_chosen(mode) for mode in ("rapl", "powercap")}, {"the powercap tree"})

    def test_papi_calling_exit_ends_neither_the_run_nor_the_poller(self):
        self.plant()
        profile = self.through("rapl", f"add:{P0}:5", READ, READ, f"hide:{P1}", "hot:0:0.2")
        self.assertAlmostEqual(joules(profile)["total"], 5, places=2)
        self.assertIn("reading it failed", profile.notes())
