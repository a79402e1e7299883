"""Complex systems and several right-hand sides, judged by SciPy."""

import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import HEAT, ROUNDING, ProgramTest


def draw(seed, *shape, imaginary=True):
    real, other = np.random.default_rng(seed).normal(size=(2, *shape))
    return real + 1j * other if imaginary else real


def dominant(rows, symmetry="general", imaginary=True):
    lower = np.tril(draw(1, rows, rows, imaginary=imaginary) * (draw(2, rows, rows, imaginary=False) > 1), -1)
    upper = {"general": 0.5 * lower.T, "symmetric": lower.T, "hermitian": lower.conj().T}[symmetry]
    turn = 1 + 0.3j if imaginary and symmetry != "hermitian" else 1
    return lower + upper + np.diag(turn * (1 + abs(lower + upper).sum(axis=1)))


class Columns(ProgramTest):
    def write(self, name, data, symmetry="general"):
        scipy.io.mmwrite(str(self.folder / name), data, precision=17, symmetry=symmetry)
        return name

    def solved(self, a, b, *flags, symmetry="general", rtol=1e-8, atol=0.0, **more):
        """Returns the finished process, x and the report."""
        system = [self.write("A.mtx", sp.coo_matrix(a), symmetry), "-b", self.write("b.mtx", b)]
        done, _, report = self.solve(*system, "--rtol", rtol, "--atol", atol, *flags, **more)
        x = scipy.io.mmread(str(self.folder / "x.mtx"))
        b = b.toarray() if sp.issparse(b) else b
        self.assertEqual((x.shape, x.dtype), (b.shape, np.result_type(a, b)))
        norms, misses = np.linalg.norm(b, axis=0), np.linalg.norm(b - a @ x, axis=0)
        self.assertTrue(all(misses <= ROUNDING * np.maximum(rtol * norms, atol)), misses)
        np.testing.assert_allclose(report["residuals"], misses / np.where(norms > 0, norms, 1), rtol=1e-3, atol=1e-14)
        self.assertEqual(report["residual"], max(report["residuals"]))
        return done, x, report

    def test_each_symmetry_is_solved_and_shown_in_its_own_terms(self):
        for ranks, symmetry in enumerate(["hermitian", "symmetric", "general"], start=1):
            with self.subTest(symmetry=symmetry):
                a = dominant(45, symmetry)
                done, _, report = self.solved(a, draw(3, 45, 2), symmetry=symmetry, ranks=ranks)
                shown = [report["matrix"][key] for key in ("rows", "columns", "entries", "field", "symmetry")]
                self.assertEqual(shown, [45, 45, np.count_nonzero(a), "complex", symmetry])
                self.assertEqual(sum(rank["rows"] for rank in report["devices"]), 45)
                self.assertEqual(sum(rank["entries"] for rank in report["devices"]), np.count_nonzero(a))
                self.assertRegex(done.stdout, r"by column +1: \S+ +2: \S+\n")

    def test_info_describes_the_complex_matrix(self):
        a = np.diag([2, -1, 1j, 1 + 1j, 0, 0])
        a[0, 4] = a[4, 0] = 3 - 1j
        expected = {"positive_diagonals": 1, "negative_diagonals": 1, "nonreal_diagonals": 2, "zero_diagonals": 2}
        expected |= {"empty_rows": 1, "shortest_row": 0, "longest_row": 2, "bandwidth": 4}
        done = self.lamina("info", self.write("A.mtx", a), "--report", "report.json", ranks=3)
        self.assertEqual(self.report()["traits"], expected | {"symmetric": True, "hermitian": False})
        self.assertIn("complex symmetric, exactly", done.stdout)
        for matrix, words in [(dominant(9, "hermitian"), "Hermitian, exactly"), (dominant(9), "neither Hermitian")]:
            self.assertIn(words, self.lamina("info", self.write("A.mtx", matrix)).stdout)
        self.assertIn("6 x 3, 3 nonzeros", self.lamina("info", self.write("A.mtx", a[:, 1:4]), ranks=2).stdout)

    def test_real_inputs_are_widened(self):
        a, b = dominant(3), draw(3, 3, 2, imaginary=False)
        self.solved(a, b, "-x", self.write("guess.mtx", b), ranks=4)
        np.testing.assert_allclose(a @ self.solve("A.mtx", "-b", "ones")[1], np.ones(3), atol=1e-7)

    def test_a_real_matrix_takes_any_columns(self):
        a, b = dominant(60, imaginary=False), draw(4, 60, 5)
        b[:, 1], b[:, 2], b[:, 3] = 0, b[:, 2].real, 1e-30j * b[:, 3].imag
        self.solved(a, sp.coo_matrix(b.real), ranks=2)
        self.solved(a, b, "-x", self.write("guess.mtx", b.imag))
        x = self.solved(a, b, ranks=3)[1]
        _, again, report = self.solved(a, b, "-x", self.write("guess.mtx", x), ranks=2)
        self.assertEqual(report["iterations"], 0)
        np.testing.assert_array_equal(again, x)

    def test_a_cpu_takes_large_columns_together_only_where_that_pays(self):
        rows = 24000
        offsets = np.random.default_rng(5).integers(1, 300, size=(rows, 7))
        row = np.repeat(np.arange(rows), 7)
        pattern = sp.coo_matrix((draw(6, 7 * rows, imaginary=False), (row, (row + offsets.ravel()) % rows)))
        a = (pattern + pattern.T + sp.diags(np.ravel(abs(pattern + pattern.T).sum(axis=1)) + 1)).tocsr()
        sp.save_npz(self.folder / "A.npz", a)
        b = draw(7, rows, 13, imaginary=False)
        b[:, 2] = 0
        for pc, ranks, in_turn in [("amg", 2, False), ("jacobi", 1, False), ("dilu", 2, True)]:
            with self.subTest(pc=pc):
                np.save(self.folder / "b.npy", b)
                flags = ["-b", "b.npy", "-o", "x.npy", "--method", "cg", "--pc", pc, "--enabled", "false", "-v"]
                done = self.lamina("solve", "A.npz", *flags, ranks=ranks)
                self.assertEqual("solved in turn" in done.stdout + done.stderr, in_turn)
                misses = np.linalg.norm(b - a @ np.load(self.folder / "x.npy"), axis=0)
                self.assertTrue(all(misses <= ROUNDING * 1e-8 * np.linalg.norm(b, axis=0)), misses)

    def test_atol_is_for_the_whole_complex_column(self):
        a, b = self.matrix(HEAT[0]), (1 + 1j) * self.vector(HEAT[2]).reshape(-1, 1)
        size = np.linalg.norm(b)
        self.solved(a, b, atol=0.8 * size)  # at x = 0, each part is within atol and the whole is not
        report = self.solved(a, b, "--max-iterations", 0, atol=1.1 * size)[2]
        self.assertEqual((report["stop"], report["reason"]), ("converged", ""))

    def test_one_unsolved_column_fails_the_run(self):
        b = np.outer(self.vector(HEAT[2]), [0, 1, 0])
        done, _, report = self.solve(HEAT[0], "-b", self.write("b.mtx", b), "--max-iterations", 0, status=1, ranks=2)
        self.assertIn("1 of 3 right-hand sides did not converge, and number 2 is the worst", done.stderr)
        self.assertEqual((report["status"], report["residuals"]), ("not-converged", [0, 1, 0]))

    def test_seeded_columns_begin_with_the_single_one(self):
        source = self.write("A.mtx", dominant(30))
        single = self.solve(source)[1]
        _, x, report = self.solve(source, "--columns", 3, ranks=2)
        x = x.reshape(30, 3)
        np.testing.assert_allclose(x[:, 0], single, atol=1e-6)
        self.assertEqual(np.linalg.matrix_rank(np.hstack([x.real, x.imag]), tol=1e-3), 6)
        self.assertLess(report["solution_error"], 1e-6)

    def test_columns_reach_a_pipe_in_order(self):
        x = self.solve(HEAT[0], "--columns", 3, ranks=3)[1].reshape(-1, 3)
        lines = self.lamina("solve", HEAT[0], "--columns", 3, "-q", "-o", "/dev/stdout", ranks=3).stdout.splitlines()
        self.assertEqual([float(line) for line in lines[2:]], list(x.ravel(order="F")))

    def test_shapes_that_do_not_fit_are_refused(self):
        rows = self.matrix(HEAT[0]).shape[0]
        self.refused("solve", *HEAT, "-x", self.write("x.mtx", np.ones((rows, 2))), says="has 2 columns, and needs 1")
        self.refused(
            "solve", *HEAT, "-x", self.write("x.mtx", draw(1, rows, 1)), says="complex, and the system is real"
        )
        self.refused("solve", *HEAT, "--columns", 2, says="--columns shapes the b that is made without -b")
        for count in ("0", "1025", "2x"):
            self.refused("solve", HEAT[0], "--columns", count, says="--columns needs a whole number from 1 to 1024")
        empty = self.write("b.mtx", sp.coo_matrix((27000, 1024)))
        self.refused("solve", "gen:poisson7:30", "-b", empty, says=r"b.mtx:\d: .* empty columns are past the limit")


if __name__ == "__main__":
    unittest.main()
