"""How `hotbin experiment` reads its file."""
import csv
import io
import json

from harness import HOTBIN, TestCase

PLAIN = "repetitions = 3\ntime_limit = 90 s\n[say]\ncommand = echo {size}\nsweep.size = 1, 2\nthreads = 4\n"


class ExperimentFile(TestCase):
    def dry_run(self, content, *options):
        (self.folder / "e.ini").write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.execute(HOTBIN, "experiment", "e.ini", "--dry-run", *options)

    def cases(self, content):
        result = self.dry_run(content, "--format", "csv")
        self.assertEqual(result.returncode, 0, result.stderr)
        return [(row["case"], row["repetitions"], row["command_line"]) for row in csv.DictReader(io.StringIO(result.stdout))]

    def test_a_dry_run_lists_the_cases_and_writes_nothing(self):
        self.assertEqual(self.dry_run(PLAIN).stdout,
                         "say size=1 threads=4: 0 of 3 runs made\n    OMP_NUM_THREADS=4 echo 1\n"
                         "say size=2 threads=4: 0 of 3 runs made\n    OMP_NUM_THREADS=4 echo 2\n"
                         "Runs to make, with warm-ups: 8\n")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["e.ini"])

    def test_it_reads_the_same_however_it_was_saved(self):
        expected = self.cases(PLAIN)
        for content in [
                "\ufeff" + PLAIN.replace("\n", "\r\n"), PLAIN.replace("\n", "\r"), PLAIN.rstrip(),
                "".join(f" \t{line}  \n\n" for line in PLAIN.splitlines()), PLAIN.replace(" =", "\u00a0="),
                "[Experiment]\nREPETITIONS:3 ; few\nTime Limit=1.5MIN\n# c \\\n[ say ] ; it\nThreads = 04 # four\n"
                "Command = echo \\\n   {SIZE} # c\nSweep.Size = 1 2,\n"]:
            with self.subTest(content):
                self.assertEqual(self.cases(content), expected)

    def test_shared_keys_apply_unless_replaced_or_unused(self):
        self.assertEqual(self.cases("sweep.n = 1, 2\nthreads = 2\n[a]\ncommand = echo {n}\nthreads =\n"
                                    "[b]\ncommand = true\nrepetitions = 7\noptions = --rate 99 --trace\n"),
                         [("a n=1", "10", "echo 1"), ("a n=2", "10", "echo 2"),
                          ("b threads=2", "7", "OMP_NUM_THREADS=2 HOTBIN_RATE=99 HOTBIN_TRACE=1 true")])

    def test_quotes_braces_and_long_lines_are_kept(self):
        script = "a ; b # ${HOME} {\"k\": 1} " + "x" * 5000
        self.assertEqual(self.cases(f"command = echo '{script}' {{{{n}}}}\n")[0][2], f"echo '{script}' '{{n}}'")

    def test_json_has_a_column_for_each_list(self):
        rows = json.loads(self.dry_run("command = echo {n}\nsweep.n = 7, 007, -1, 'x y'\n", "--format", "json").stdout)
        self.assertEqual([row["sweep.n"] for row in rows], [7, "007", "-1", "x y"])

    def test_a_mistake_is_named_with_its_line(self):
        many = ", ".join(map(str, range(1, 201)))
        for lines, line, says in [
                ("repetitons = 3", 3, "Did you mean 'repetitions'"), ("swep.n = 3", 3, "Did you mean 'sweep.n'"),
                ("Command = false", 3, "already set on line 2"), ("[A]\ncommand = true", 3, "already stands on line 1"),
                ("[b]", 3, "has no command"), ("[b", 3, "a heading is"), ("[b] c", 3, "a heading is"),
                (f"[{'b' * 60}]", 3, "longer than 48"), ("just words", 3, "expected KEY = VALUE"),
                ("repetitions = 0", 3, "from 1 to"), ("warmups =", 3, "from 0 to"), ("threads = 1, two", 3, "'two'"),
                ("threads = 1, 01", 3, "listed twice"), ("sweep.n = 1..4", 3, "no ranges"), ("time_limit = nan", 3, "such as 90 s"),
                ("sweep.n = 1", 3, "nothing uses"), ("sweep.n =", 3, "no values"), ("sweep.1x = 1", 3, "cannot be a name"),
                ("sweep.size = 1\nenv.A = {sise}", 4, "Did you mean 'size'"), ("seed = 4", 3, "Move it"),
                ("env.A = 'open", 3, "not closed"), ("env.A = $HOME", 3, "no shell"),
                ("threads = 2\nenv.OMP_NUM_THREADS = 3", 4, "a second time"),
                ("options = --rat 5", 3, "Did you mean '--rate'"), ("options = --rate 0", 3, "rate"),
                ("options = --output x", 3, "folder of its own"), ("folder = nowhere", 3, "cannot find"),
                ("input = .", 3, "not a file"), ("[b]\ncommand = ./absent", 4, "cannot run"),
                ("[b]\ncommand = ls | wc", 4, "sh -c"), ("[b]\ncommand = true ; false", 4, "sh -c"),
                ("[b]\ncommand = A=1 true", 4, "env.A=1"), ("[b]\nranks = 2\ncommand = mpirun a", 5, "launcher ="),
                ("[b]\nsweep.n = 'a; b'\ncommand = sh -ec 'echo {n}'", 5, "as code"),
                ("env.A = " + "x" * 9000, 3, "longer than 8192"), ("\0", 3, "not text"),
                (f"ranks = {many}\nthreads = {many}", 4, "more than 10000 cases"),
                (f"threads = {many}\nrepetitions = 9999", 4, "more than 1000000 runs")]:
            with self.subTest(lines[:60]):
                result = self.dry_run(f"[a]\r\ncommand = true\r\n{lines}\r\n")
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(f"hotbin: e.ini:{line}: ", result.stderr)
                self.assertIn(says, result.stderr)

    def test_what_is_no_experiment_is_refused(self):
        for content, says in [(PLAIN.encode("utf-16"), "e.ini:1: this is UTF-16"), (PLAIN.encode("utf-16-be"), "UTF-16"),
                              (b"", "has no command"), (b"#" * 300_000, "larger than")]:
            self.assertIn(says, self.dry_run(content).stderr)
        self.assertIn("cannot read absent.ini", self.execute(HOTBIN, "experiment", "absent.ini").stderr)
