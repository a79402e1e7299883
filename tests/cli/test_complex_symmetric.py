"""COCG, and when `auto` takes it."""

import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from program import ProgramTest
from systems import draw, grid_laplacian

SIDE = 24
ROWS = SIDE * SIDE
HELMHOLTZ = (grid_laplacian(SIDE) - sp.diags(0.3 - 0.1j * abs(draw(ROWS)))).tocsr()
B = draw(2, ROWS).T @ [1, 1j]


def iterations_of_cocg(a, b):
    d, r = abs(a.diagonal()), b.copy()
    p, rho, count = r / d, r @ (r / d), 0
    while np.linalg.norm(r) > 1e-8 * np.linalg.norm(b):
        r -= rho / (p @ (a @ p)) * (a @ p)
        last, rho, count = rho, r @ (r / d), count + 1
        p = r / d + rho / last * p
    return count


class ComplexSymmetric(ProgramTest):
    def check(self, a, b, *flags, **more):
        """Returns the report."""
        system = [self.save("A.mtx", a.tocoo()), "-b", "b.mtx"]
        scipy.io.mmwrite(str(self.folder / "b.mtx"), b.reshape(ROWS, -1), precision=17)
        _, x, report = self.solve(*system, *flags, **more)
        expected = spsolve(a.tocsc(), b).ravel()
        self.assertLess(np.linalg.norm(x - expected), 1e-5 * np.linalg.norm(expected))
        return report

    def test_it_takes_the_iterations_of_the_textbook(self):
        expected = iterations_of_cocg(HELMHOLTZ, B)
        for ranks in (1, 3):
            report = self.check(HELMHOLTZ, B, "--pc", "jacobi", ranks=ranks)
            self.assertEqual(report["method"], "cocg")
            self.assertAlmostEqual(report["iterations"], expected, delta=0.15 * expected)

    def test_several_right_hand_sides_run_together(self):
        self.assertEqual(self.check(HELMHOLTZ, np.outer(B, [1, 0, 1e9j]), "--pc", "jacobi", ranks=2)["method"], "cocg")

    def test_units_and_an_imaginary_diagonal_cost_it_little(self):
        plain = self.check(HELMHOLTZ, B, "--method", "cocg", "--pc", "jacobi")["iterations"]
        units = sp.diags(10.0 ** np.random.default_rng(4).integers(-6, 7, ROWS))
        for a, b in ((units @ HELMHOLTZ @ units, units @ B), (1j * HELMHOLTZ, B)):
            report = self.check(a, b, "--pc", "jacobi")
            self.assertEqual(report["method"], "cocg")
            self.assertLess(report["iterations"], 2 * plain)

    def test_auto_takes_it_only_for_a_matrix_that_equals_its_transpose(self):
        drift = sp.diags(np.full(ROWS - 1, 1e-3j), 1)
        hermitian = grid_laplacian(SIDE) + drift + drift.getH()
        for a, method in ((HELMHOLTZ, "cocg"), (HELMHOLTZ + drift, "bicgstab"), (hermitian, "cg")):
            self.assertEqual(self.check(a, B)["steps"][0]["method"], method)

    def test_the_phases_of_the_diagonal_are_divided_out(self):
        phases = np.exp(2j * np.pi * np.random.default_rng(5).random(ROWS))
        for diagonal in (phases, np.sign(phases.real) + 0.01j):
            a = (grid_laplacian(SIDE) + sp.diags(9 * diagonal - 4)).tocsr()
            for flags in ([], ["--method", "gmres"]):
                self.assertLess(self.check(a, B, *flags)["iterations"], 20)

    def test_auto_survives_a_b_whose_square_is_zero(self):
        b = np.zeros(ROWS, complex)
        b[:2] = 1, 1j
        self.check((grid_laplacian(SIDE) + 1j * sp.eye(ROWS)).tocsr(), b)

    def test_on_a_real_matrix_it_is_cg(self):
        a = grid_laplacian(SIDE).tocsr()
        counts = [self.check(a, B.real, "--method", name, "--pc", "jacobi")["iterations"] for name in ("cg", "cocg")]
        self.assertAlmostEqual(*counts, delta=2)


if __name__ == "__main__":
    unittest.main()
