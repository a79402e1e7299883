"""solve --near-nullspace: what it takes and what it refuses."""

import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import ProgramTest

ROWS = 12
REAL = sp.diags([-1, 3, -1], [-1, 0, 1], shape=(ROWS, ROWS))


def modes(columns, rows=ROWS):
    return np.random.default_rng(1).normal(size=(rows, columns))


class NearNullspace(ProgramTest):
    def system(self, a, vectors):
        scipy.io.mmwrite(str(self.folder / "v.mtx"), vectors)
        return [self.save("A.mtx", a), "--near-nullspace", "v.mtx"]

    def test_as_many_as_fit_are_taken(self):
        for ranks, (a, vectors) in enumerate([(REAL, modes(8)), (1j * REAL, modes(4)), (1j * REAL, 1j * modes(4))], 1):
            with self.subTest(ranks=ranks):
                done, _, report = self.solve(*self.system(a, vectors), ranks=ranks)
                self.assertIn(f"v.mtx, {vectors.shape[1]} vectors", done.stdout)
                self.assertEqual(report["near_nullspace"], "v.mtx")

    def test_unfit_vectors_are_refused(self):
        cases = [
            (REAL, modes(2, rows=11), "has 11 values, and the matrix needs 12"),
            (REAL, modes(9), "9 near-null vectors, and a real matrix takes at most 8"),
            (1j * REAL, modes(5), "5 near-null vectors, and a complex matrix takes at most 4"),
            (REAL, modes(3) * [1, 0, 1], "column 2 .* is all zero"),
            (REAL.tocsr()[:, :7], modes(2), "square matrix"),
            (REAL.tocsr()[:, :7], modes(2, rows=7), "square matrix"),
            (REAL, 1j * modes(2), "are complex, and the matrix is real"),
        ]
        for index, (a, vectors, says) in enumerate(cases):
            with self.subTest(says=says):
                self.refused("solve", *self.system(a, vectors), says=rf"^v\.mtx:.*{says}", ranks=1 + index % 2)

    def test_the_path_is_checked_first(self):
        system = self.system(REAL, modes(1))
        for flag in ("-o", "--trace", "--report"):
            self.refused("solve", *system, flag, "./v.mtx", says=f"{flag} would overwrite the near-null vectors")
        done = self.refused("solve", *system[:2], "no.mtx", says=r"^no\.mtx: .* after --near-nullspace")
        self.assertEqual(done.stdout, "")


if __name__ == "__main__":
    unittest.main()
