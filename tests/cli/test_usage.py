"""Help, and the one message that a bad flag or file gets."""

import re
import unittest

from program import HEAT, INPUTS, MPIEXEC, PROGRAM, ProgramTest, command

MANUAL = "\n".join(page.read_text() for page in sorted((INPUTS.parent / "docs").glob("*.md")))
BAD_ENTRY = "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n2 2 1\n3 3 one\n"


class Usage(ProgramTest):
    def test_help_and_version_do_not_start_mpi(self):
        broken = {"OMPI_MCA_pml": "none-such", "LAMINA_RTOL": "tight"}
        self.assertRegex(self.lamina("--version", env=broken).stdout, r"\Alamina \d+\.\d+\.\d+\n\Z")
        overview = self.lamina("--help", env=broken).stdout
        for name in ("solve", "info", "convert", "bench", "devices", "config"):
            self.assertRegex(overview, f"\n  {name} ")
            text = self.lamina(name, "--help", env=broken).stdout
            self.assertIn(f"lamina {name}", text)
            self.assertEqual(text, self.lamina("help", name).stdout)

    def test_solve_has_a_dozen_usual_options(self):
        usual, every = (
            re.findall(r"(?m)^  -.*", self.lamina("solve", flag).stdout) for flag in ("--help", "--help-all")
        )
        self.assertEqual(len(usual), 12)
        self.assertLess(set(usual), set(every))
        self.assertIn("lamina solve --help-all", self.lamina("solve", "--help").stdout)

    def test_only_rank_0_prints_help(self):
        self.assertEqual(self.lamina("--help", ranks=3).stdout.count("Usage:"), 1)

    def every_flag(self):
        commands = re.findall(r"(?m)^  ([a-z]+)  ", self.lamina("--help").stdout)
        entries = "".join(self.lamina(name, "--help-all").stdout for name in commands)
        return set(re.findall(r"(?m)^  (?:-\w, )?--(\S+)", entries))

    def test_the_manual_names_every_flag_and_setting(self):
        flags = self.every_flag()
        self.assertGreater(len(flags), 80)
        for flag in flags:
            key = flag.rpartition(".")[2].replace("-", "_")
            self.assertTrue(re.search(rf"--{flag}\b|`{key}`", MANUAL), f"the manual lacks --{flag}")

    def test_the_manual_gives_each_child_its_default(self):
        nested = self.lamina("solve", "--help-all").stdout
        children = re.findall(r"(?m)^  --pc\.(\w+)\.pc NAME +a child of ([\w-]+).*\[(\S+)\]$", nested)
        self.assertGreater(len(children), 3)
        for child, parent, default in children:
            self.assertTrue(re.search(rf"(?m)^\| `{parent}` \|.*`{child}` \(`{default}`\)", MANUAL), (parent, child))

    def test_the_manuals_commands_have_only_real_flags(self):
        typed = re.findall(r" --([a-z][\w-]*)", " ".join(re.findall(r"(?m)^    .*\blamina( [a-z]+ .*)", MANUAL)))
        self.assertGreater(len(typed), 10)
        self.assertEqual(set(typed) - self.every_flag(), set())

    def test_ranks_must_share_their_task(self):
        first = ["solve", "gen:poisson7:4"]
        for other, what in (([*first, "-o", "x.mtx"], "--output"), (["solve", "gen:diffusion7:4"], "the matrix")):
            done = self.execute([MPIEXEC, "-n", "1", PROGRAM, *first, ":", "-n", "1", PROGRAM, *other], status=2)
            self.assertIn(f"rank 1 and rank 0 differ in {what}", done.stderr)

    def test_bad_usage(self):
        cases = [
            ([], "name a command.*solve"),
            (["slove"], 'command.*solve.*"slove"'),
            (["solve"], "needs a matrix"),
            (["solve", "A.mtx", "b.mtx"], "one matrix.*-b"),
            (["devices", "A.mtx"], "takes no file"),
            (["solve", "A.mtx", "--tile_size=64"], "nearest is --tile-size"),
            (["solve", "A.mtx", "--reprot", "r.json"], "nearest is --report"),
            (["solve", "A.mtx", "-rtol", "1e-6"], "nearest is --rtol"),
            (["info", "A.mtx", "-o", "x.mtx"], "info has no option -o"),
            (["solve", "A.mtx", "--rtol"], "--rtol needs a value"),
            (["solve", "A.mtx", "-o", "--quiet"], "--output needs FILE"),
            (["solve", "A.mtx", "--quiet=yes"], "takes no value"),
            (["solve", "A.mtx", "-q", "-v"], "contradict"),
            (["solve", "A.mtx", "--method", "sor"], r'method must be auto\|cg.*"sor"'),
            (["solve", "A.mtx", "--tile-size", "100"], "tile_size must be a multiple of 64"),
            (["solve", "A.mtx", "--backend", "cpu", "--device-ordinal", "1"], "device_ordinal.*backend"),
        ]
        for words, says in cases:
            with self.subTest(words=words):
                self.assertEqual(self.refused(*words, says=says).stdout, "")

    def test_a_bad_variable_is_named(self):
        self.refused("solve", *HEAT, env={"LAMINA_RESTART": "0"}, says="LAMINA_RESTART: restart must be")

    def test_bad_input(self):
        (self.folder / "bad.mtx").write_text(BAD_ENTRY)
        self.refused("solve", "bad.mtx", "-o", "x.mtx", "--report", "r.json", says=r"^bad\.mtx:5: ", ranks=3)
        self.refused("info", "absent.mtx", says=r"^absent\.mtx: ")
        self.refused("bench", "gen:nothing:5", says="nothing")
        self.refused("solve", "bad.mtx", "-b", "absent.mtx", says=r"^absent\.mtx: .*-b")
        self.refused("solve", INPUTS / "tiny.mtx", "-x", HEAT[2], says=r"heat_b\.mtx.*576.*4")

    def test_a_named_back_end_is_required(self):
        hidden = {"CUDA_VISIBLE_DEVICES": ""}
        self.refused("solve", *HEAT, "--backend", "cuda", "-o", "x.mtx", env=hidden, says="(?i)cuda", status=3, ranks=2)

    def test_every_rank_exits_with_2(self):
        (self.folder / "bad.mtx").write_text(BAD_ENTRY)

        def telling(*words):
            return ["-n", "1", "sh", "-c", '"$@"; echo "status $?"', "sh", *command(words)]

        bad_file = telling("info", "bad.mtx")
        for first, last in [(bad_file, bad_file), (telling("solve", *HEAT), telling("solve", *HEAT, "--rtol", "x"))]:
            done = self.execute([MPIEXEC, *first, ":", *last])
            self.assertEqual(done.stdout.count("status 2"), 2)
            self.assertEqual(len(done.stderr.splitlines()), 1)


if __name__ == "__main__":
    unittest.main()
