"""The package in one process, checked by SciPy."""

import copy
import gc
import os
import pickle
import re
import unittest
import warnings
from pathlib import Path
from unittest import mock

import lamina
import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla

from edge_elements import maxwell
from program import HEAT, ProgramTest
from support import assert_solves, laplacian, lopsided, truss

FORMATS = ("csr", "csc", "coo", "bsr", "dia", "lil", "dok")
RANDOM = np.random.default_rng(1)
warnings.simplefilter("ignore", sp.SparseEfficiencyWarning)


class Solving(unittest.TestCase):
    def test_every_format_and_dtype(self):
        whole = (10 * lopsided(40, 1)).astype(np.int64)
        b = RANDOM.integers(1, 9, 40)
        kinds = [getattr(sp, f"{name}_{kind}") for name in FORMATS for kind in ("matrix", "array")]
        for kind in [*kinds, lambda a: a.toarray(), lambda a: a.toarray().tolist()]:
            for dtype in (np.int8, np.uint16, np.float32, float, np.longdouble, np.complex64, complex):
                with self.subTest(kind=kind, dtype=dtype):
                    is_complex = np.issubdtype(dtype, np.complexfloating)
                    a = (whole + 1j * whole.T if is_complex else whole).astype(dtype)
                    x = lamina.spsolve(kind(a), b.astype(dtype))
                    self.assertEqual((x.dtype, x.shape), (complex if is_complex else float, (40,)))
                    assert_solves(a.astype(x.dtype), x, b)
        np.testing.assert_allclose(lamina.spsolve(sp.identity(3, dtype=bool), [True, False, True]), [1, 0, 1])

    def test_indices_may_be_wide_unsorted_and_repeated_and_are_left_alone(self):
        a, b = lopsided(50, 2), RANDOM.random(50)
        order = np.concatenate([np.tile(np.arange(*ends)[::-1], 2) for ends in zip(a.indptr, a.indptr[1:])])
        for kind, whole in (sp.csr_matrix, a), (sp.csc_matrix, a.T):
            given = kind((a.data[order] / 2, a.indices[order], 2 * a.indptr), a.shape)
            given.indices = given.indices.astype(np.int64)
            for matrix in given, given.tocoo():
                assert_solves(whole, lamina.spsolve(matrix, b), b)
                np.testing.assert_array_equal(matrix.data, a.data[order] / 2)

    def test_x_has_the_shape_that_scipys_has(self):
        a, block = lopsided(30, 3), RANDOM.random((30, 6))
        fields = (block, block + 1j * block[::-1])
        for matrix in a, (1 + 2j) * a:
            for b in [part for v in fields for part in (v[:, 1], v[:, :1], v, np.asfortranarray(v), v[::-1, ::2])]:
                before, x, expected = b.copy(), lamina.spsolve(matrix, b), spla.spsolve(matrix, b)
                self.assertEqual((x.shape, x.dtype), (expected.shape, expected.dtype))
                np.testing.assert_allclose(x, expected, atol=1e-7)
                np.testing.assert_array_equal(b, before)
        x = lamina.spsolve(a, sp.csc_matrix(block))
        self.assertIsInstance(x, sp.csr_matrix)
        assert_solves(a, x.toarray(), block)
        self.assertEqual(lamina.Solver(a).solve(block[:, :1]).shape, (30, 1))

    def test_least_squares(self):
        a, b = lopsided(60, 4, 25), RANDOM.random(60)
        for matrix in a, a.tocsc():
            np.testing.assert_allclose(lamina.spsolve(matrix, b), np.linalg.lstsq(a.toarray(), b, None)[0], atol=1e-7)

    def test_a_guess_is_used_and_left_alone(self):
        a, b = laplacian(12), np.ones(144)
        solver = lamina.Solver(a)
        self.assertEqual(solver.result, {})
        x = solver.solve(b)
        self.assertGreater(solver.result["iterations"], 0)
        solver.solve(b, x0=x)
        self.assertEqual(solver.result["iterations"], 0)
        guess = 0.5 * x
        assert_solves(a, solver.solve(b, guess), b)
        np.testing.assert_array_equal(guess, 0.5 * x)

    def test_not_converged_holds_the_best_x(self):
        a, b = laplacian(30), RANDOM.random(900)
        with self.assertRaisesRegex(lamina.NotConverged, "iteration") as caught:
            lamina.spsolve(a, b, method="cg", pc="jacobi", max_iterations=40)
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.result["status"], error.result["iterations"]), ("not-converged", 40))
        self.assertAlmostEqual(np.linalg.norm(b - a @ error.x) / np.linalg.norm(b), error.result["residual"])
        with self.assertRaises(lamina.NotConverged):
            lamina.spsolve(sp.csr_matrix(np.ones((2, 2))), [1, 2])

    def test_bad_input_gets_one_error_and_leaves_the_solver_usable(self):
        a, b = lopsided(20, 5), np.ones(20)
        solver = lamina.Solver(a)
        broken = [a.copy() for _ in range(4)]
        broken[0].indices[3], broken[1].indptr[-1], broken[2].data[0] = 20, 10**6, np.inf
        broken[3].indptr = a.indptr[:-1]
        cases = [
            ("b has 19 rows", lambda: solver.solve(b[1:])),
            ("b has the shape", lambda: solver.solve(np.ones((20, 2, 2)))),
            ("b has the shape", lambda: solver.solve(1.0)),
            ("columns", lambda: solver.solve(np.ones((20, 0)))),
            ("finite", lambda: solver.solve(b * np.nan)),
            ("x0 has the shape", lambda: solver.solve(b, b[1:])),
            ("numbers", lambda: solver.solve(["1"] * 20)),
            ("values", lambda: solver.update(a.data[1:])),
            ("complex", lambda: solver.update(1j * a)),
            ("not finite", lambda: solver.update(np.nan * a.data)),
            ("shape", lambda: solver.update(lopsided(21, 5))),
            ("outside the first one's pattern", lambda: solver.update(a.T)),
            ("give the new matrix", lambda: lamina.Solver(a.todia()).update(a.data)),
            ("column 20 is outside", lambda: lamina.Solver(broken[0])),
            ("hold only", lambda: lamina.Solver(broken[1])),
            ("not finite", lambda: lamina.Solver(broken[2].tocsc())),
            ("do not fit", lambda: lamina.Solver(broken[3])),
            ("two dimensions", lambda: lamina.Solver(b)),
            ("no rank has any rows", lambda: lamina.Solver(sp.csr_matrix((0, 0)))),
            ("rtol", lambda: lamina.Solver(a, rtoll=1e-3)),
            ("rtol", lambda: lamina.Solver(a, rtol=2)),
            ("block size", lambda: lamina.Solver(a, block_size=2**32 + 2)),
            ("fields: the array has 3 rows", lambda: lamina.Solver(a, fields=[0, 1, 2])),
            ("coordinates: .* each node", lambda: lamina.Solver(a, coordinates=np.ones((7, 2)))),
            ("communicator", lambda: lamina.Solver(a, b)),
            ("cannot be copied", lambda: copy.copy(solver)),
        ]
        for says, action in cases:
            with self.subTest(says=says), self.assertRaisesRegex((ValueError, TypeError), says):
                action()
        with self.assertRaisesRegex(lamina.Unavailable, "metal"):
            lamina.Solver(a, backend="metal")
        assert_solves(a, solver.solve(b), b)
        with solver:
            pass
        self.assertEqual(solver.result["status"], "solved")
        with self.assertRaisesRegex(ValueError, "closed"):
            solver.solve(b)

    def test_solvers_give_their_memory_back(self):
        def resident_bytes():
            return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        a, b = laplacian(100, 50), np.ones(10000)
        gc.disable()
        self.addCleanup(gc.enable)
        sizes = []
        for _ in range(40):
            lamina.Solver(a.tocoo()).solve(b)
            self.assertRaises(ValueError, lamina.Solver, a, fields=[1])
            sizes.append(resident_bytes())
        self.assertLess(sizes[-1] - sizes[9], 10 * a.data.nbytes)


class NewValues(unittest.TestCase):
    def test_values_lie_as_the_first_matrix_had_them(self):
        first, b = lopsided(36, 6), RANDOM.random(36)
        twice = sp.coo_matrix((np.tile(first.data, 2), np.tile(first.nonzero(), 2)))
        for a in first, first.tocsc(), twice, first.tobsr((2, 3)), (1 - 1j) * first.tocsc():
            solver = lamina.Solver(a)
            for as_matrix in False, True:
                a.data *= RANDOM.uniform(0.8, 1.2, a.data.shape)
                solver.update(a if as_matrix else a.data)
                assert_solves(a.copy(), solver.solve(b), b)

    def test_a_new_matrix_may_have_another_format_and_drop_zeros(self):
        first, b = lopsided(36, 7), RANDOM.random(36)
        for old in FORMATS:
            solver = lamina.Solver(first.asformat(old))
            for new in FORMATS:
                a = first.copy()
                a.data *= RANDOM.uniform(0.8, 1.2, a.nnz) * (a.data > 0.2)
                a.eliminate_zeros()
                solver.update(a.asformat(new))
                assert_solves(a, solver.solve(b), b)

    def test_the_first_matrix_may_be_sorted_in_place(self):
        a, b = lopsided(30, 8)[:, ::-1][:, ::-1] @ sp.identity(30, format="csr"), np.ones(30)
        self.assertFalse(a.has_sorted_indices)
        solver = lamina.Solver(a)
        a.sort_indices()
        solver.update(a)
        assert_solves(a, solver.solve(b), b)
        self.assertRaisesRegex(ValueError, "another order", solver.update, a.data)

    def test_triplets_that_were_sorted_in_place_give_no_bare_values(self):
        a, b = lopsided(30, 9).tocsc().tocoo(), np.ones(30)
        a = sp.coo_matrix((a.data[::-1].copy(), (a.row[::-1], a.col[::-1])))
        solver = lamina.Solver(a)
        solver.update(a.data)
        assert_solves(a.copy(), solver.solve(b), b)
        a.sum_duplicates()
        self.assertRaisesRegex(ValueError, "another order", solver.update, a.data)


class SettingsAndHints(ProgramTest):
    def result(self, a, **keywords):
        solver, b = lamina.Solver(a, **keywords), np.ones(a.shape[0])
        assert_solves(a, solver.solve(b), b)
        return solver.result

    def test_the_result_is_the_programs_report(self):
        _, x, report = self.solve(*HEAT, "--pc", "amg")
        solver = lamina.Solver(scipy.io.mmread(HEAT[0]), pc="amg")
        np.testing.assert_array_equal(solver.solve(scipy.io.mmread(HEAT[2])).ravel(), np.ravel(x))
        self.assertLessEqual(solver.result.keys(), report.keys())
        for key in solver.result.keys() - {"seconds", "iterate_seconds", "multigrid", "matrix", "devices"}:
            self.assertEqual(solver.result[key], report[key], key)
        self.assertLessEqual({"status", "history", "tree", "backend", "config", "multigrid"}, solver.result.keys())

    def test_settings_nest_and_win_over_the_environment(self):
        a = laplacian(20)
        with mock.patch.dict(os.environ, LAMINA_METHOD="minres", LAMINA_RTOL="1e-9"):
            nested = self.result(a, method="cg", pc={"type": "amg", "cycle": "w"}, enabled=False, device_ordinal=None)
        dotted = self.result(a, method="cg", pc="amg", rtol=np.float64(1e-9), enabled=np.False_, **{"pc.cycle": "w"})
        self.assertEqual(nested["config"], dotted["config"])
        self.assertEqual((nested["method"], nested["config"]["pc"]), ("cg", {"type": "amg", "cycle": "w"}))

    def test_warnings_point_at_the_caller_and_decisions_are_logged(self):
        with self.assertWarnsRegex(RuntimeWarning, "ilu.fill") as caught, self.assertLogs("lamina", "DEBUG"):
            self.result(laplacian(8), pc="schwarz", ilu_fill=2)
        self.assertEqual(caught.filename, __file__)

    def test_fields_nodes_and_near_null_vectors(self):
        a, points = truss(20)
        tree = self.result(a, pc="fieldsplit", fields=np.arange(800) % 3)["tree"]
        self.assertIn("pc.2.pc", [operator["key"] for operator in tree])
        self.assertEqual(self.result(a, pc="amg", block_size=4)["multigrid"]["node_unknowns"], 4)
        self.assertEqual(self.result(a, pc="amg", near_nullspace=RANDOM.random((800, 5)))["multigrid"]["modes"], 5)
        by_nodes, by_unknowns = (self.result(a, pc="amg", coordinates=xy) for xy in (points, points.repeat(2, 0)))
        self.assertEqual(by_nodes["multigrid"]["modes"], 3)
        self.assertEqual(by_nodes["history"], by_unknowns["history"])

    def test_a_gradient_with_its_vertices(self):
        edges = maxwell(5, 3)
        a, gradient, points = edges.a, edges.gradient, edges.points
        result = self.result(a, pc="ams", gradient=gradient, coordinates=points)
        self.assertLess(result["iterations"], 25)
        with self.assertRaisesRegex(ValueError, "gradient"):
            lamina.Solver(a, gradient=gradient[1:])

    def test_the_version_is_the_librarys(self):
        project = (Path(__file__).parents[2] / "pyproject.toml").read_text()
        self.assertEqual(re.search('(?m)^version = "(.*)"', project)[1], self.result(laplacian(2))["version"])


if __name__ == "__main__":
    unittest.main()
