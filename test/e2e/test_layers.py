"""The build refuses an include that layers.txt does not allow, and a cycle among the command's files."""
import shutil

from harness import ROOT, TestCase, execute


class Layers(TestCase):
    def setUp(self):
        super().setUp()
        for part in "cli common include lsb packaging preload scripts".split():
            shutil.copytree(ROOT / part, self.folder / part)
        (self.folder / "test").mkdir()
        for file in "Makefile", "layers.txt", "test/checks.mk":
            shutil.copy(ROOT / file, self.folder / file)

    def plant(self, file, header):
        (self.folder / file).parent.mkdir(exist_ok=True)
        with open(self.folder / file, "a") as source:
            source.write(f"#include {header}\n")

    def complaints(self):
        result = execute(["make", "-j1"], cwd=self.folder, env={"MAKEFLAGS": "", "BUILD": "build"})
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(list(self.folder.rglob("*.o")), [])
        return result.stderr

    def test_the_source_passes(self):
        result = execute(["scripts/check-includes"], cwd=self.folder)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_each_forbidden_include_is_named(self):
        planted = {"cli/model/planted.c": '"cli/subjects/mpi/load.h"',
                   "cli/views/planted.c": '"common/subjects/mpi/format.h"',
                   "preload/core/planted.c": '"preload/subjects/subjects.h"',
                   "preload/subjects/planted/planted.c": '"preload/subjects/mpi/library.h"',
                   "cli/base/planted.h": "<cli/model/model.h>",
                   "cli/read/planted.c": '"cli/base/../model/model.h"',
                   "cli/symbols/planted.c": '"binary.h"',
                   "cli/subjects/planted/load.c": '"cli/subjects/mpi/load.h"',
                   "cli/unlisted/planted.c": '"common/basics.h"',
                   "common/planted.c": '"preload/sample/thread.h"',
                   "preload/core/planted.c": '"preload/subjects/subjects.h"',
                   "lsb/planted.c": '"cli/base/memory.h"',
                   "preload/sample/planted.c": '"lsb/session.h"'}
        for file, header in planted.items():
            self.plant(file, header)
        self.plant("cli/subjects/planted/views.c", '"cli/subjects/planted/load.h"')
        named = [line.split(". ")[0] for line in self.complaints().splitlines() if "may not" in line]
        self.assertCountEqual(named, [f"{file} may not include {header[1:-1]}" for file, header in planted.items()])

    def test_a_cycle_through_a_source_and_its_header_is_named(self):
        self.plant("cli/views/first.c", '"cli/views/second.h"')
        self.plant("cli/views/second.c", '"cli/views/first.h"')
        complaints = self.complaints()
        for words in "cli/views/first", "cli/views/second", "in a cycle":
            self.assertIn(words, complaints)
