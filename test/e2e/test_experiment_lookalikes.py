"""A value of an experiment's file gives what was meant, or an error that names the cause."""
import json

from harness import HOTBIN, TestCase


class Lookalikes(TestCase):
    def dry_run(self, lines):
        (self.folder / "e.ini").write_text(lines + "\n", encoding="utf-8")
        return self.execute(HOTBIN, "experiment", "e.ini", "--dry-run", "--format", "json")

    def assert_refused(self, lines, says):
        with self.subTest(lines):
            result = self.dry_run(lines)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, "^hotbin: e.ini:1: ")
            self.assertIn(says, " ".join(result.stderr.split()))

    def test_a_list_that_would_be_misread_is_refused(self):
        for says, lists in {
                "; does not separate": ["8 ; 12 ; 16", "8;12", "8; 12", "8 ;12", "0,5; 1,5", "0,5;1,5", "0,5 ; 1,5", "8, 12 ; 16, 24",
                                        "fast ; slow", "fast;slow", "8 ; auto ; 16", "'a b' ; 'c d'", "8, 12; sizes", "4k ; 8k",
                                        "8 ; 12 ; two sizes", "8 MB ; 1 GB"],
                "no brackets": ["[8, 12]", "(8, 12)", "{8,12}", "[ 8 12 ]", "[8]", "{1..4}", "c(8, 12)", "range(4)", "<8, 12>",
                                '["a", "b"]', "(1,2), (3,4)", "`seq 4`"],
                "would be two values": ["1,000", "1,000, 2,000", "500, 1,500", "1,000,000", "0,5 1,5", "0,5, 2", "0,05", "1,5, 2,5",
                                        "1 000", "1\u00a0000, 2\u00a0000", "1 500, 2 500", "1,024 2,048"],
                "one value": ['"8, 12"'],
                "without separators": ["1'000, 2'000"],
                "no ranges": ["1-4", "1:4", "1:2:8", "1..4", "1...4", "1..16..2", "1-4, 8", "0.1:0.1:0.5", "1 to 4", "1 - 4", "1 .. 4",
                              "1, 2, ..., 8", "8 | 12", "8|12", "a | b", "8 and 12", "= 8, 12", "1..4, 'a'"],
                "a space separates": ["8 MB, 1 GB", "-O2 -g, -O3", "8, 12 (sizes)"],
                "typographic quote": ["“a b”, c", "‘a b’", "„a b“", "«a b»"],
                "typographic dash": ["1–4", "−1, 1", "–O2, –O3", "1e−3"],
                "not a plain comma": ["8，12", "8、12", "8；12"],
                "full-width": ["８, １２"], "not a range": ["1…4"], "not a plain space": ["1\u202f000", "8\u300012"],
                "invisible": ["8,\u200b12"]}.items():
            for values in lists:
                self.assert_refused(f"sweep.n = {values}\ncommand = echo {{n}}", says)
        self.assert_refused("threads = 1 ; 2 ; 4\ncommand = true", "; does not separate")
        self.assert_refused("ranks = 1,024\ncommand = true", "would be two values")

    def test_a_word_processors_punctuation_is_refused_in_any_value(self):
        for line, says in [("command = echo “a b”", "quote"), ("command = echo --title=‘a b’", "quote"), ("command = ls –l", "dash"),
                           ("command = ls —all", "dash"), ("command = ls -–all", "dash"), ("options = –-trace", "dash"),
                           ("env.A = “b”", "quote"), ("env.FLAGS = –O2", "dash"), ("command = echo 'a'\u00a0b", "space")]:
            self.assert_refused(line, says)

    def test_what_the_manual_allows_gives_its_values(self):
        for values, expected in {
                "8, 12 ; a comment in words": [8, 12], "8, 12 ; 16 is too slow": [8, 12], "8 ; few": [8], "8, 12 # 16, 24": [8, 12],
                "fast, slow ; modes": ["fast", "slow"], "fast ; the only mode": ["fast"], "8 12 16": [8, 12, 16], "8,12, 16": [8, 12, 16],
                "100,200": [100, 200], "0,1": [0, 1], "10,100,1000": [10, 100, 1000], "100 200, 400": [100, 200, 400],
                "0,1,2, 4": [0, 1, 2, 4], "01,02": ["01", "02"], "-1, 0.5, 2": ["-1", "0.5", 2], "0-3, 4-7": ["0-3", "4-7"],
                "0, 0-1, 0-3": [0, "0-1", "0-3"], "2024-01-31": ["2024-01-31"], "16:9": ["16:9"], "8x8, 16x16": ["8x8", "16x16"],
                "f(x), g[0]": ["f(x)", "g[0]"], "a;b, c;d": ["a;b", "c;d"], "-O2 -O3": ["-O2", "-O3"], "../a, ../b": ["../a", "../b"],
                "+, -": ["+", "-"], "Bob’s, größe, a–b": ["Bob’s", "größe", "a–b"],
                "'1,000', '[8]', \"1-4\", '“a”', 'a ; b'": ["1,000", "[8]", "1-4", "“a”", "a ; b"]}.items():
            with self.subTest(values):
                result = self.dry_run(f"sweep.n = {values}\ncommand = echo {{n}} Bob’s")
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual([row["sweep.n"] for row in json.loads(result.stdout)], expected)
