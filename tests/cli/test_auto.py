"""Systems of many kinds, solved with no options or with a named plan, and judged by SciPy."""

import re
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from program import HAS_MUMPS, PROGRAM, ROUNDING, ProgramTest
from systems import draw, grid_laplacian, path_laplacian

WITHOUT_MODULES = {"LAMINA_MODULE_PATH": "/nonexistent"}
MOCK = {"LAMINA_MODULE_PATH": str(Path(PROGRAM).parents[1] / "tests" / "mock-modules")}


def scrambled(rows):
    """Well conditioned but for its scaling, with the large entries far from the diagonal."""
    order = np.random.default_rng(1).permutation(rows)
    core = sp.eye(rows) + 0.1 * sp.random(rows, rows, 3 / rows, random_state=2)
    return (sp.diags(10 ** draw(rows)) @ core.tocsr()[order]).tocsr()


class Auto(ProgramTest):
    def solved(self, a, b, *flags, **more):
        """Returns the steps that were announced, x and the report."""
        done, x, report = self.solve(self.save("A.mtx", sp.coo_matrix(a)), "-b", self.save("b.mtx", b), *flags, **more)
        left = (lambda v: v) if a.shape[0] == a.shape[1] else (lambda v: a.T @ v)
        unit = abs(left(b)).max()
        self.assertLessEqual(np.linalg.norm(left(b - a @ x) / unit), ROUNDING * 1e-8 * np.linalg.norm(left(b) / unit))
        return re.findall(r"(?m)^plan +([a-z-]+)\S* with ([a-z-]+)", done.stdout), x, report

    def test_the_first_step_suits_the_matrix(self):
        k = grid_laplacian(8)
        rounded = k + 1e-15 * sp.triu(k, 1)
        constraints = sp.eye(20, 64) + sp.eye(20, 64, 30)
        nodes = sp.kron(k, np.ones((2, 2))) + sp.kron(sp.eye(64), [[1.0, -0.1], [-0.1, 1.0]])
        kinds = [
            (k, ("cg", "jacobi")),
            (-k, ("cg", "jacobi")),
            (rounded, ("cg", "jacobi")),
            (k + 1e-3 * sp.triu(k, 1), ("bicgstab", "jacobi")),
            (sp.bmat([[k, constraints.T], [constraints, None]]), ("minres", "jacobi")),
            (nodes, ("cg", "block-jacobi")),
        ]
        for a, first in kinds:
            self.assertEqual(self.solved(a, draw(a.shape[0]))[0], [first])
        self.assertEqual(self.solved(scrambled(300), draw(300), env=WITHOUT_MODULES)[0], [("gmres", "ilu")])

    def test_couplings_that_outweigh_the_diagonal_get_gmres_without_multigrid(self):
        """A step of the Cahn-Hilliard equation."""
        k = sp.kronsum(grid_laplacian(24), path_laplacian(24))
        mass = sp.eye(k.shape[0])
        a = sp.bmat([[mass, 30 * k], [-4 * k - 2 * mass, mass]])
        self.assertEqual(self.solved(a, draw(a.shape[0]))[0][0], ("gmres", "jacobi"))

    def test_complex_diffusion_of_any_phase_is_iterated_and_waves_are_not(self):
        laplacian, one, b = grid_laplacian(160), sp.eye(160**2), draw(160**2) + 0j
        for a, ranks in ((1j * laplacian, 1), (np.exp(2.4j) * laplacian, 3), (one - 1e4j * laplacian, 2)):
            with self.subTest(ranks=ranks):
                steps, _, report = self.solved(a, b, ranks=ranks)
                self.assertEqual(steps, [("cocg", "real-sum")])
                self.assertLess(report["iterations"], 40)
        self.assertEqual(self.solved(one + 0.5j * laplacian, b)[0], [("cocg", "block-jacobi")])
        if HAS_MUMPS:
            self.assertEqual(self.solved(laplacian - (0.5 + 1e-3j) * one, b)[0], [("direct", "ldlt")])

    def test_small_diffusion_gets_multigrid(self):
        self.assertEqual(self.solved(grid_laplacian(140), draw(19600))[0], [("cg", "amg")])

    def test_an_indefinite_matrix_leaves_cg_for_minres(self):
        a, b = grid_laplacian(6) - 1.5 * sp.eye(36), draw(36)
        self.assertEqual([method for method, _ in self.solved(a, b, ranks=2)[0]], ["cg", "minres"])
        _, _, report = self.solve("A.mtx", "-b", "b.mtx", "--method", "cg", status=1)
        self.assertEqual((report["method"], report["stop"]), ("cg", "breakdown"))

    def test_slow_convergence_brings_factors_and_the_flags_go_straight_there(self):
        a, b = path_laplacian(5000), np.ones(5000)
        steps, x, report = self.solved(a, b, env=WITHOUT_MODULES)
        self.assertEqual(steps, [("cg", "jacobi"), ("cg", "ilu")])
        self.assertLess(report["iterations"], 1000)  # CG alone needs 2,500
        np.testing.assert_array_equal(self.solved(a, b, env=WITHOUT_MODULES)[1], x)
        steps, _, report = self.solved(a, b, *report["flags"].split())
        self.assertEqual((steps, report["flags"]), ([("cg", "ilu")], ""))
        self.assertEqual(self.solved(a, b, "--pc", "jacobi")[0], [("cg", "jacobi")])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_the_direct_solver_takes_over_and_petsc_runs_when_named(self):
        plate = grid_laplacian(70) @ grid_laplacian(70)
        self.assertEqual(self.solved(plate, draw(4900), "--ilu-fill", 1, ranks=2)[0][-1], ("direct", "ldlt"))
        self.assertEqual(self.solved(scrambled(300), draw(300), "--method", "direct")[0], [("direct", "lu")])
        options = ("--petsc-options", "-ksp_type cg -pc_type gamg")
        steps, _, _ = self.solved(grid_laplacian(30), draw(900), "--method", "petsc", *options, ranks=2)
        self.assertEqual(steps, [("petsc", "gamg")])

    def test_a_multigrid_that_stalls_is_not_followed_by_a_heavier_one(self):
        plate = grid_laplacian(220) @ grid_laplacian(220)
        _, x, report = self.solve(self.save("A.mtx", sp.coo_matrix(plate)), "-b", "ones", env=WITHOUT_MODULES)
        self.assertEqual([step["preconditioner"] for step in report["steps"]][:2], ["amg", "ilu"])
        self.assertLess(np.linalg.norm(1 - plate @ x) / 220, 1e-7)

    def test_without_petsc_direct_is_refused(self):
        self.refused("solve", "gen:poisson7:4", "--method", "direct", says="MUMPS", status=3, env=WITHOUT_MODULES)

    def test_least_squares_and_least_norm(self):
        tall = (sp.random(90, 30, 0.2, random_state=3) + sp.eye(90, 30)).tocsr()
        for a, ranks in ((tall, 1), (tall, 3), (tall.T, 4), (sp.hstack([tall, tall]).T, 2)):
            b = draw(a.shape[0])
            _, x, report = self.solved(a, b, ranks=ranks)
            np.testing.assert_allclose(x, np.linalg.lstsq(a.toarray(), b, rcond=1e-10)[0], atol=1e-5)
            self.assertEqual((report["method"], report["residual_of"]), ("lsqr", "normal-equations"))
        self.refused("solve", "A.mtx", "--method", "gmres", says="needs a square matrix")

    def test_a_wide_system_may_take_long_to_show_progress(self):
        a = sp.diags([-1.0, 1.0], [0, 1], shape=(3000, 3001))
        _, _, report = self.solved(a, np.ones(3000))
        self.assertLess(report["misfit"], 1e-6)

    def test_least_squares_in_mixed_precision(self):
        a = sp.csr_matrix(np.vander(np.linspace(0, 1, 50), 3))
        for ranks in (1, 2):
            self.solved(a, draw(50), "--backend", "cuda", "--precision", "mixed", ranks=ranks, env=MOCK)

    def test_a_b_orthogonal_to_the_columns_is_named(self):
        system = [
            self.save("A.mtx", sp.coo_matrix([[1, 0.1], [1, 0.2], [1, 0.3]])),
            "-b",
            self.save("b.mtx", [1, -2, 1]),
        ]
        self.assertIn("orthogonal", self.solve(*system, "--rtol", 1e-8, status=1)[0].stderr)
        self.assertLess(abs(self.solve(*system)[1]).max(), 1e-13)
        self.solve(*system, "--atol", 1e-12)

    def test_an_inconsistent_nonsymmetric_system_gets_its_least_squares_solution(self):
        a, b = sp.diags(np.random.default_rng(0).uniform(0.5, 2, 400)) @ grid_laplacian(20, ends=1.0), draw(400)
        for env in (None, WITHOUT_MODULES):
            _, x, report = self.solve(self.save("A.mtx", a.tocoo()), "-b", self.save("b.mtx", b), status=1, env=env)
            self.assertEqual(report["stop"], "inconsistent")
            np.testing.assert_allclose(x, np.linalg.lstsq(a.toarray(), b, rcond=1e-10)[0], atol=1e-3)

    def test_normal_equations_past_the_range_of_doubles(self):
        a, b = sp.random(40, 10, 0.5, random_state=4).tocsr(), draw(40)
        expected = np.linalg.lstsq(a.toarray(), b, rcond=None)[0]
        for scale in (1e-200, 1e200):
            _, x, _ = self.solve(self.save("A.mtx", scale * a), "-b", self.save("b.mtx", scale * b))
            np.testing.assert_allclose(x, expected, atol=1e-5)

    def test_pure_neumann(self):
        a, b = grid_laplacian(25, ends=1.0), draw(625)
        for ranks in (1, 3):
            self.solved(a, b - b.mean(), ranks=ranks)
            done, x, report = self.solve("A.mtx", "-b", self.save("b.mtx", b), status=1, ranks=ranks)
            self.assertIn("inconsistent", done.stderr)
            self.assertEqual(report["stop"], "inconsistent")
            np.testing.assert_allclose(a @ x, b - b.mean(), atol=1e-5)

    def test_the_fill_and_the_degree_take_effect(self):
        def run(*flags):
            done, _, report = self.solve("gen:diffusion7:14", "--verbose", *flags)
            fill = re.search(r"([\d.]+) times the matrix's", done.stdout)
            return report["iterations"], float(fill[1]) if fill else 0

        (thin, thin_fill), (full, full_fill) = (run("--pc", "ilu", "--ilu-fill", fill) for fill in (2, 10))
        self.assertTrue(thin_fill <= 2 < full_fill <= 10 and full < thin)
        low, high = (run("--pc", "chebyshev", "--chebyshev-degree", degree)[0] for degree in (1, 7))
        self.assertLess(2 * high, low)

    def test_a_step_that_does_not_fit_leaves_the_solve_on_its_device(self):
        a, b = grid_laplacian(40) @ grid_laplacian(40) @ grid_laplacian(40), draw(1600)
        flags = ("--min-problem-size", 0, "--trace", "trace.json")
        system = (self.save("A.mtx", a.tocoo()), "-b", self.save("b.mtx", b))
        done, _, report = self.solve(*system, *flags, env=MOCK | {"MOCK_GPU_CAPACITY": "400000"})
        self.assertRegex(done.stderr, "cg with ilu cannot run: .* the preconditioner and vectors need")
        self.assertEqual((report["backend"], report["preconditioner"]), ("cuda", "jacobi"))
        self.assertGreater(len(self.report("trace.json")["traceEvents"]), report["iterations"])

    def test_contradictions(self):
        self.refused("solve", "gen:poisson7:4", "--method", "lsqr", "--pc", "ilu", says="lsqr does not take pc ilu")
        self.refused("solve", "gen:poisson7:4", "--method", "direct", "--pc", "none", says="direct does not take pc")


if __name__ == "__main__":
    unittest.main()
