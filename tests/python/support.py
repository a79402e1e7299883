"""Matrices for the package's tests, and scripts that run in processes of their own."""

import sys
import textwrap

import numpy as np
import scipy.sparse as sp

from program import MPIEXEC, ROUNDING, ProgramTest


def laplacian(side, shift=0.0):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return (sp.kronsum(line, line) + shift * sp.identity(side * side)).tocsr()


def truss(side):
    """Springs along the sides and the diagonals of a grid, lightly held in place; and the grid's points."""
    points = np.indices((side, side)).reshape(2, -1).T
    a = 1e-3 * sp.identity(2 * side * side)
    for step in (1, 0), (0, 1), (1, 1), (1, -1):
        links = sp.kron(sp.eye(side, k=step[0]), sp.eye(side, k=step[1]))
        links = links + links.T
        a = a + sp.kron(sp.diags(np.ravel(links.sum(1))) - links, np.outer(step, step))
    return a.tocsr(), points


def lopsided(rows, seed, columns=None):
    """Not symmetric in its values or its pattern, and well conditioned."""
    columns = columns or rows
    return (sp.random(rows, columns, 0.08, random_state=seed) + 6 * sp.eye(rows, columns)).tocsr()


def assert_solves(a, x, b, rtol=1e-8):
    x, b = np.asarray(x).reshape(len(x), -1), np.asarray(b).reshape(len(b), -1)
    residuals = np.linalg.norm(b - sp.csr_matrix(a) @ x, axis=0) / np.linalg.norm(b, axis=0)
    assert (residuals <= rtol * ROUNDING).all(), residuals


PRELUDE = f"""
import sys
sys.path.insert(0, {__file__.rpartition("/")[0]!r})
import numpy as np
from support import assert_solves, laplacian, lopsided
"""


class ScriptTest(ProgramTest):
    def script(self, text, ranks=1, **more):
        launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
        return self.execute([*launcher, sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(text)], **more)
