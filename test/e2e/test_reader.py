"""Files that are old, damaged or not profiles at all."""
import csv
import os
import random
import shutil
import struct

from harness import HOTBIN, TEST, Profile, TestCase, build

HEADER_BYTES = 24
PID_OFFSET = 16 + 56  # In the first block.
BLOCK_NODES = 8


def end_of_nodes(content):
    """Of those with samples. Others may follow, and so may other blocks."""
    at = HEADER_BYTES
    while at < len(content):
        kind, _, _, capacity, used = struct.unpack_from("<HHIII", content, at)
        if kind == BLOCK_NODES:
            for node in range(at + 16, at + 16 + used, 32):
                _, module, _, samples, _ = struct.unpack_from("<IIQQQ", content, node)
                if samples and module >= 8:
                    end = node + 32
        at += 16 + capacity
    return end


class Reader(TestCase):
    def setUp(self):
        super().setUp()
        self.good = self.profile(build("programs/split.c"), 0.2)
        self.assertIn("burn_60", self.good.functions("self", "--no-inline"))
        (self.file,) = self.good.folder.glob("*.hotbin")
        self.content = self.file.read_bytes()

    def test_unreadable_files_are_named_and_the_rest_is_reported(self):
        samples = self.good.summary()["samples"]
        for name, content in {"empty": b"", "text": b"hello, this is no profile at all", "newer": self.content[:8] + struct.pack("<I", 99) + self.content[12:]}.items():
            (self.good.folder / f"{name}.hotbin").write_bytes(content)
        os.mkfifo(self.good.folder / "pipe.hotbin")
        (self.good.folder / "folder.hotbin").mkdir()
        (self.good.folder / "link.hotbin").symlink_to("/nonexistent/link.hotbin")
        self.assertEqual(self.good.summary()["samples"], samples)
        for pattern in ("empty.hotbin is empty", "text.hotbin is not a hotbin profile", "newer.hotbin has a newer format", "pipe.hotbin cannot be read", "folder.hotbin cannot be read", "link.hotbin .* scratch"):
            self.assertRegex(self.good.notes(), pattern)

    def test_a_truncated_file_keeps_its_total_and_shows_the_loss(self):
        cpu_s = float(self.good.summary()["cpu_s"])
        self.file.write_bytes(self.content[:end_of_nodes(self.content) - 40])
        self.assertIn("cut short", self.good.notes())
        self.assertAlmostEqual(sum(self.good.functions("self").values()), cpu_s, delta=1e-6)
        self.assertGreater(int(self.good.summary()["lost_samples"]), 0)

    def test_a_block_of_an_unknown_kind_is_skipped(self):
        before = self.good.functions("self")
        longer = self.content + struct.pack("<HHIII", 999, 1, 0, 8, 8) + b"whatever"
        self.file.write_bytes(longer[:16] + struct.pack("<Q", len(longer)) + longer[HEADER_BYTES:])
        self.assertEqual(self.good.functions("self"), before)
        self.assertNotIn(self.file.name, self.good.notes())

    def test_a_thousand_ranks_add_up_exactly(self):
        one, content = self.good.functions("self"), bytearray(self.content)
        self.file.unlink()
        for rank in range(1000):
            struct.pack_into("<IIiI", content, HEADER_BYTES + PID_OFFSET, 5000000 + rank, 1, rank, 1000)
            (self.good.folder / f"node.{rank}.1.hotbin").write_bytes(content)
        for name, seconds in self.good.functions("self").items():
            self.assertAlmostEqual(seconds, 1000 * one[name], delta=1e-5)
        self.assertEqual([int(row["rank"]) for row in self.good.rows("ranks")], list(range(1000)))
        self.assertEqual({row["excess"] for row in self.good.rows("imbalance")}, {"0"})

    def test_random_damage_never_crashes_it(self):
        generator = random.Random(1)
        for view in ("functions", "tree", "callers", "threads", "summary") * 12:
            damaged = bytearray(self.content)
            for _ in range(8):
                damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 127, 128, 255])
            self.file.write_bytes(damaged)
            result = self.execute(HOTBIN, "report", self.good.folder, "--view", view, "--no-inline", timeout=20)
            self.assertIn(result.returncode, (0, 1), result.stderr)


class Fixtures(TestCase):
    def test_each_released_format_still_gives_the_same_figures(self):
        """The CSV files beside a fixture are its views; later releases may add columns and rows."""
        fixtures = sorted(TEST.glob("fixtures/format-*"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            profile = Profile(shutil.copytree(fixture, self.folder / fixture.name))
            for table in fixture.glob("*.csv"):
                rows = profile.rows(table.stem)
                with open(table) as expected:
                    for row in csv.DictReader(expected):
                        self.assertTrue(any(row.items() <= found.items() for found in rows), (table, row))
