"""No run loses an earlier x, report or checkpoint, and none leaves a report that is not its own."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from program import CHECKPOINT, HEAT, ProgramTest, command, environment

SHORT = ["--method", "cg", "--pc", "jacobi", "--max-iterations"]
REPORTS = ["--report", "report.json", "--html", "page.html"]
VERSION_1 = Path(__file__).with_name("version-1.checkpoint")


class OneRank(ProgramTest):
    ranks = 1

    def lamina(self, *words, **more):
        return super().lamina(*words, **{"ranks": self.ranks} | more)

    def refused(self, *words, **more):
        return super().refused(*words, ranks=self.ranks, **more)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def good_x(self, name="x.mtx"):
        self.assertEqual(self.lamina("solve", *HEAT, "-o", name).stderr, "")
        return self.read(name)

    def test_an_unconverged_x_keeps_the_earlier_one_in_any_format(self):
        for name in ("x.mtx", "x.mtx.gz", "x.petsc"):
            with self.subTest(name):
                good = self.good_x(name)
                done = self.lamina("solve", *HEAT, *SHORT, 3, "-o", name, "-q", *REPORTS, status=1)
                self.assertEqual(done.stderr.count(f"converged, so the earlier {name} is kept as {name}.previous"), 1)
                self.assertEqual(self.read(f"{name}.previous"), good)
                self.assertNotEqual(self.read(name), good)
                self.assertEqual(self.report()["previous"], f"{name}.previous")
                self.assertIn(f"{name}.previous".encode(), self.read("page.html"))
                self.lamina("solve", *HEAT, "-x", f"{name}.previous", "--max-iterations", 0)

    def test_a_random_b_keeps_the_earlier_x_however_often_it_runs(self):
        good = self.good_x()
        done = self.lamina("solve", HEAT[0], "-o", "x.mtx", "-q")
        self.assertRegex(done.stderr, "random b.* kept as x.mtx.previous")
        self.assertEqual(self.read("x.mtx.previous"), good)
        random = self.read("x.mtx")
        for _ in range(2):
            self.lamina("solve", HEAT[0], "-o", "x.mtx")
        self.assertEqual(self.contents(), {"x.mtx": random, "x.mtx.previous": random, "x.mtx.previous.1": good})

    def test_nothing_is_kept_where_nothing_is_lost(self):
        (self.folder / "x.mtx").touch()
        self.lamina("solve", *HEAT, *SHORT, 3, "-o", "x.mtx", status=1)
        self.lamina("solve", *HEAT, *SHORT, 3, "-x", "x.mtx", "-o", "./x.mtx", "--report", "report.json", status=1)
        self.assertIsNone(self.report()["previous"])
        self.good_x()
        self.assertEqual(set(self.contents()), {"x.mtx", "report.json"})

    def test_a_link_stays_and_its_file_is_kept(self):
        (self.folder / "far").mkdir()
        (self.folder / "x.mtx").symlink_to("far/real.mtx")
        good = self.good_x()
        self.assertIn("kept as far/real.mtx.previous", self.lamina("solve", HEAT[0], "-o", "x.mtx").stderr)
        self.assertEqual(self.read("far/real.mtx.previous"), good)
        self.assertTrue((self.folder / "x.mtx").is_symlink())
        self.assertNotEqual(self.read("x.mtx"), good)

    def test_no_other_output_takes_the_place_of_the_earlier_x(self):
        self.good_x()
        self.refused("solve", HEAT[0], "-o", "x.mtx", "--report", "x.mtx.previous", says="an earlier x is kept")

    def test_an_x_that_cannot_be_kept_is_not_replaced(self):
        name = "x" * os.pathconf(self.folder, "PC_NAME_MAX")
        self.good_x(name)
        self.refused("solve", HEAT[0], "-o", name, says="cannot be renamed to end in .previous", status=3)

    def test_a_solve_without_o_says_so_before_the_work(self):
        self.assertIn("will not be kept", self.refused("solve", "absent.mtx", *HEAT[1:], says="absent.mtx").stdout)
        self.lamina("convert", HEAT[0], "with-b.petsc", *HEAT[1:])
        self.assertRegex(self.lamina("solve", "with-b.petsc").stdout, "(?s)will not be kept.*\nplan")
        for words in ([HEAT[0]], [*HEAT, "-o", "x.mtx"]):
            self.assertNotIn("will not be kept", self.lamina("solve", *words).stdout)

    def test_a_checkpoint_stays_until_x_is_written(self):
        solve = ["solve", *HEAT, "--checkpoint", CHECKPOINT]
        self.lamina(*solve, *SHORT, 3, status=1)
        saved = self.read(CHECKPOINT)
        for flags in ([], ["-o", "/dev/null"]):
            self.assertIn(f"{CHECKPOINT} stays", self.lamina(*solve, *flags).stdout)
        self.refused(*solve, "-o", "/dev/full", says="/dev/full: cannot be written", status=3)
        self.assertEqual(self.contents(), {CHECKPOINT: saved})
        self.lamina(*solve, "-o", "x.mtx")
        self.assertEqual(set(self.contents()), {"x.mtx"})

    def test_a_checkpoint_that_another_job_writes_meanwhile_stays(self):
        """x outgrows its pipe, so the run waits there, between the solve and the removal."""
        os.mkfifo(self.folder / "pipe")
        solve = ["solve", "gen:poisson7:24", "-b", "ones", "--checkpoint", CHECKPOINT]
        line = command([*solve, "-o", "pipe", "-q"], self.ranks)
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        job = subprocess.Popen(line, cwd=self.folder, env=environment(), **streams)
        self.addCleanup(job.kill)
        self.execute(["sh", "-c", f'exec <pipe && cp "$0" {CHECKPOINT} && cat', VERSION_1])
        self.assertIn("not a checkpoint of this system", job.communicate(timeout=120)[1])
        self.assertEqual((job.returncode, self.read(CHECKPOINT)), (0, VERSION_1.read_bytes()))

    def test_a_run_that_fails_withdraws_the_earlier_report_and_page(self):
        self.lamina("solve", *HEAT, *REPORTS)
        earlier = self.contents()
        for words, status in (
            (["solve", "absent.mtx"], 2),
            (["solve", *HEAT, "--no-such-flag"], 2),
            (["slove", *HEAT], 2),
            (["solve", *HEAT, "--rtol", "small"], 2),
            (["solve", *HEAT, "-o", "nowhere/x.mtx"], 3),
            (["solve", *HEAT, "-o", "/dev/full"], 3),
        ):
            with self.subTest(words):
                for name, data in earlier.items():
                    (self.folder / name).write_bytes(data)
                done = self.lamina(*words, *REPORTS, status=status)
                self.assertIn("report.json is now report.json.previous", done.stdout)
                self.assertEqual(self.contents(), {f"{name}.previous": data for name, data in earlier.items()})

    def test_a_report_does_not_outlast_the_failure_of_its_own_page(self):
        self.lamina("solve", *HEAT, "--report", "report.json", "--html", "/dev/full", status=3)
        self.assertEqual(set(self.contents()), {"report.json.previous"})

    def test_every_command_withdraws_its_report_and_a_link_stays(self):
        (self.folder / "link").symlink_to("report.json")
        self.lamina("info", HEAT[0], "--report", "link")
        self.lamina("info", "absent.mtx", "--report=link", status=2)
        self.assertEqual(set(self.contents()), {"link", "report.json.previous"})

    def test_a_file_that_is_no_report_is_not_withdrawn(self):
        shutil.copy(HEAT[0], self.folder / "A.mtx")
        (self.folder / "settings.json").write_text(self.lamina("config").stdout)
        self.refused("solve", "--report", "settings.json", "--html", "A.mtx", says="needs a matrix")


class ThreeRanks(OneRank):
    ranks = 3


if __name__ == "__main__":
    unittest.main()
