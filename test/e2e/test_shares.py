"""A merged profile that lacks a piece says so, and names that were kept once are never lost."""
import shutil

from harness import HOTBIN, LIBRARY, Profile, TestCase, build


class ShareCase(TestCase):
    def setUp(self):
        super().setUp()
        shutil.copy(build("programs/shapes.c"), self.folder / "shapes")

    def merge(self, source, output, rank=0, size=1):
        return self.execute(HOTBIN, "merge", source, "--output", output, env={"PMI_RANK": rank, "PMI_SIZE": size} if size > 1 else {})

    def run_bare(self, *words, **variables):
        result = self.execute("env", f"LD_PRELOAD={LIBRARY}", "./shapes", *words, env={"HOTBIN_OUTPUT": "bare", **variables})
        self.assertEqual(result.returncode, 0, result.stderr)
        return Profile(self.folder / "bare")


class Shares(ShareCase):
    def setUp(self):
        super().setUp()
        self.source = self.profile("sh", "-c", "/bin/true; /bin/true; /bin/true").folder

    def merge_all(self, source, size, ranks=None):
        output = self.new_output()
        for rank in range(size) if ranks is None else ranks:
            self.assertEqual(self.merge(source, output, rank, size).returncode, 0)
        return Profile(output)

    def test_more_ranks_than_files_make_a_whole_profile(self):
        merged = self.merge_all(self.merge_all(self.source, 7).folder, 2)
        self.assertEqual(merged.rows("processes"), Profile(self.source).rows("processes"))
        self.assertNotIn("merge", merged.notes())

    def test_any_missing_share_is_named_also_after_another_merge(self):
        for missing in range(3):
            merged = self.merge_all(self.source, 3, set(range(3)) - {missing})
            says = f"incomplete: 1 of its 3 shares is missing or unfinished, starting with merged.{missing}.0.hotbin"
            self.assertIn(says, merged.notes())
            self.assertIn(says, self.merge_all(merged.folder, 2).notes())
            result = self.merge(merged.folder, again := self.new_output())
            self.assertEqual((result.returncode, says in result.stderr, says in Profile(again).notes()), (1, True, True))

    def test_a_share_whose_last_part_is_missing_is_unfinished(self):
        merged = self.merge_all(self.source, 1)
        part, is_last_part_at = merged.folder / "merged.0.0.hotbin", 24 + 16 + 20
        content = bytearray(part.read_bytes())
        self.assertEqual(content[is_last_part_at], 1)
        content[is_last_part_at] = 0
        part.write_bytes(content)
        self.assertIn("starting with merged.0.1.hotbin", merged.notes())

    def test_shares_of_two_merges_do_not_make_one(self):
        other_run = self.profile("sh", "-c", "/bin/true; /bin/true; /bin/true").folder
        for source, size in ((other_run, 2), (self.source, 3)):
            mixed = self.merge_all(self.source, 2, [0])
            self.assertIn("holds a profile already", self.merge(source, mixed.folder, 1, size).stderr)
            shutil.copy(self.merge_all(source, size).folder / "merged.1.0.hotbin", mixed.folder)
            self.assertIn("incomplete", mixed.notes())

    def test_a_share_that_is_there_twice_is_named(self):
        merged = self.merge_all(self.source, 2)
        shutil.copy(merged.folder / "merged.1.0.hotbin", merged.folder / "merged.1.0 (copy).hotbin")
        self.assertIn("may count twice", merged.notes())

    def test_a_file_that_could_not_be_merged_stays_missing(self):
        (self.source / "broken.hotbin").write_text("no profile")
        self.assertEqual(self.merge(self.source, output := self.new_output()).returncode, 1)
        self.assertIn("1 file of the original could not be read", Profile(output).notes())


class KeptNames(ShareCase):
    def rebuild(self):
        shutil.copy(build("programs/shapes.c", "-O1"), self.folder / "shapes")

    def collect(self):
        self.assertEqual(self.execute(HOTBIN, "collect", "bare").returncode, 0)

    def names(self, profile, *options):
        return {row["function"] for row in profile.rows("functions", *options) if row["module"] == "shapes"}

    def test_two_events_both_keep_their_names(self):
        self.run_bare("odd_frames")
        profile = self.run_bare("inlining", HOTBIN_SOURCE="wall")
        pids = [path.name.split(".")[-3] for path in self.folder.glob("bare/*.hotbin")]
        self.assertEqual(self.merge("bare", "merged").returncode, 0)
        self.collect()
        untouched = Profile(shutil.copytree(profile.folder, self.folder / "copy"))
        expected = [self.names(untouched, "--pid", pid) for pid in pids]
        self.assertIn("inlined_inner", set.union(*expected))
        self.rebuild()
        for kept in (profile, Profile(self.folder / "merged")):
            self.assertEqual([self.names(kept, "--pid", pid) for pid in pids], expected)

    def test_a_growing_folder_loses_nothing_across_a_rebuild(self):
        profile = self.run_bare("inlining")
        self.collect()
        self.run_bare("odd_frames")
        self.execute("sh", "-c", '"$0" collect bare & "$0" collect bare & "$0" collect bare; wait', HOTBIN)
        files = set(profile.folder.iterdir())
        before = self.names(profile)
        self.assertEqual(set(profile.folder.iterdir()), files)
        self.rebuild()
        self.run_bare("inlining")
        self.collect()
        (self.folder / "shapes").unlink()
        self.collect()
        self.assertLessEqual(before, self.names(profile))
        self.assertNotIn("[unknown in shapes]", self.names(profile))

    def test_addresses_that_were_never_kept_get_a_warning(self):
        profile = self.run_bare("inlining")
        self.collect()
        self.run_bare("odd_frames")
        self.rebuild()
        self.assertIn("lack some of its addresses", profile.notes())

    def test_the_first_report_keeps_them_and_the_folder_stays_as_old(self):
        profile = self.run_bare("inlining")
        changed_ns = profile.folder.stat().st_mtime_ns
        before = profile.rows("lines")
        self.rebuild()
        self.assertEqual((profile.rows("lines"), profile.folder.stat().st_mtime_ns), (before, changed_ns))
