"""The benchmark of the application systems: its run, its check of x, and the figures that the manual has from it."""

import re
import sys
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from program import PROGRAM, ProgramTest

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.append(str(BENCH))

import figures  # noqa: E402
from applications.check import is_solution  # noqa: E402
from applications.files import write_system  # noqa: E402


class Benchmark(ProgramTest):
    def run_table(self, *words, **more):
        options = ["--build", Path(PROGRAM).parents[1], "--systems", self.folder, "--runs", "1", "--no-peers"]
        return self.execute([sys.executable, "-B", BENCH / "run.py", "applications-cpu", *words, *options], **more)

    def plant_chain(self, name):
        (self.folder / "small").mkdir()
        chain = sp.diags([-1, 2.5, -1], [-1, 0, 1], (200, 200), format="csr")
        write_system(self.folder / "small" / f"{name}.petsc", chain, np.ones(200))

    def test_a_system_is_made_solved_and_set_against_the_recorded_peer(self):
        before = figures.DATA.read_text()
        row = re.search(
            r"(?m)^\| circuit \| 0.18/.*\| ([\d.]+)\\\* .*?\| ([\d.]+) .*\| ([\d.]+)x \|$",
            self.run_table("circuit").stdout,
        )
        peer, own, ratio = map(float, row.groups())
        self.assertEqual(peer, figures.load()["small"]["circuit"]["peer"]["seconds"])
        self.assertAlmostEqual(peer / own, ratio, delta=0.051)
        self.assertEqual(figures.DATA.read_text(), before)

    def test_a_loose_x_gets_no_figure(self):
        self.plant_chain("plate")
        done = self.run_table("plate", "rtol=1e-3", "method=cg", "pc=none", status=1)
        self.assertIn("plate: x fails SciPy's check", done.stderr)
        self.assertNotIn("| plate", done.stdout)

    def test_large_rows_do_not_hide_a_wrong_x(self):
        a, b = sp.diags([1e30, 1.0], format="csr"), np.array([1e30, 1.0])
        self.assertTrue(is_solution(a, b, np.ones(2)))
        for wrong in (0, np.nan):
            self.assertFalse(is_solution(a, b, np.array([1.0, wrong])))

    def test_the_manual_shows_the_recorded_figures(self):
        data = figures.load()
        for path, text in figures.pages(data).items():
            self.assertEqual(path.read_text(), text, "run tests/bench/run.py applications-chart")
        self.assertIn(figures.headline(data["large"]), (figures.ROOT / "README.md").read_text())


if __name__ == "__main__":
    unittest.main()
