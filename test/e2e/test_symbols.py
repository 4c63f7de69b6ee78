"""Functions get their true names, or none."""
import json
import re
import shutil

from harness import HOTBIN, TestCase, build


class Symbols(TestCase):
    def copy(self, *flags):
        return shutil.copy(build("programs/split.c", *flags), self.folder / "app")

    def top(self, profile, *options):
        return profile.rows("functions", *options)[0]["function"]

    def strip(self, program, debug_file):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        self.execute("objcopy", "--only-keep-debug", program, debug_file)
        self.execute("strip", program)

    def test_pie_and_fixed_address_programs(self):
        for flags in (["-pie", "-fPIE"], ["-no-pie", "-fno-pie"], ["-no-pie", "-Wl,-z,max-page-size=0x200000"]):
            profile = self.profile(self.copy(*flags), 0.3)
            self.assertEqual((self.top(profile), profile.summary()["complete_stacks_pct"]), ("burn_60", "100"), flags)

    def test_stripped_code_is_grouped_by_its_unwind_ranges(self):
        program = self.copy()
        addresses = {name: int(address, 16) for address, name in re.findall(r"(\w+) T (burn_\d+)", self.execute("nm", program).stdout)}
        self.execute("strip", program)
        profile = self.profile(program, 1)
        names = [row["function"] for row in profile.rows("functions")[:3]]
        self.assertEqual(names, [f"app+{addresses[name]:#x}" for name in ("burn_60", "burn_30", "burn_10")])
        self.assertIn("app is stripped", profile.notes())

    def test_a_debug_file_is_found_by_debuglink(self):
        program = self.copy()
        self.strip(program, self.folder / ".debug/app.debug")
        self.execute("objcopy", "--add-gnu-debuglink=.debug/app.debug", program)
        row = self.profile(program, 0.3).rows("lines")[0]
        self.assertEqual((row["function"], row["file"].endswith("split.c")), ("burn_60", True))

    def test_a_debug_file_is_found_by_build_id_even_without_the_program(self):
        program = self.copy("-Wl,--build-id=0xab" + "12" * 19)
        self.strip(program, self.folder / f"debug/.build-id/ab/{'12' * 19}.debug")
        profile = self.profile(program, 0.3)
        self.assertEqual(self.top(profile, "--symbols", self.folder / "debug"), "burn_60")
        program.unlink()
        self.assertEqual(self.top(profile, "--symbols", self.folder / "debug"), "burn_60")
        self.assertIn("is missing", profile.notes())

    def test_a_rebuilt_program_is_never_misnamed(self):
        for build_id in ("-Wl,--build-id", "-Wl,--build-id=none"):
            profile = self.profile(self.copy(build_id), 0.3)
            self.assertEqual(self.top(profile), "burn_60")
            self.copy(build_id, "-O0")
            self.assertEqual(self.top(profile), "burn_60")
            (profile.folder / "hotbin-run.names").unlink()
            self.assertEqual(self.top(profile), "[unknown in app]")
            self.assertIn("rebuilt", profile.notes())

    def test_cxx_names_are_demangled_and_shortened_to_the_width(self):
        profile = self.profile(build("programs/names.cpp"))
        self.assertRegex(self.top(profile), r"^physics::Solver<std::map<.*>::relax\(.*vector")
        screen = self.execute(HOTBIN, "report", env={"COLUMNS": 80}).stdout
        self.assertIn("physics::Solver<..>::relax", screen)
        self.assertLessEqual(max(len(line) for line in screen.splitlines()), 80)

    def test_fortran_module_procedures(self):
        self.assertEqual(self.top(self.profile(build("programs/names.f90", "-fno-inline"))), "physics::relax")

    def test_a_hostile_name_stays_text_in_every_format(self):
        program = self.copy()
        self.execute("objcopy", "--redefine-sym", 'burn_60=+cmd("a,b")\n\033[31m\udcff', program)
        profile = self.profile(program, 0.3)
        self.assertEqual(self.top(profile), "'+cmd(\"a,b\")\n?[31m\ufffd")
        self.assertEqual(json.loads(profile.report("--format", "json"))[0]["function"], '+cmd("a,b")\n\033[31m\ufffd')
        for view in ("functions", "tree", "threads"):
            self.assertIn('+cmd("a,b")??[31m?', profile.report("--view", view))
