"""Small systems that several tests build."""

import numpy as np
import scipy.sparse as sp


def draw(*shape):
    return np.random.default_rng(len(shape) + sum(shape)).normal(size=shape)


def path_laplacian(rows, ends=2.0):
    return sp.diags([-1.0, np.r_[ends, np.full(rows - 2, 2.0), ends], -1.0], [-1, 0, 1], shape=(rows, rows))


def grid_laplacian(side, ends=2.0):
    return sp.kronsum(path_laplacian(side, ends), path_laplacian(side, ends)).tocsr()


def solid_of_tetrahedra(*shape, lame=1.5, jitter=0.2, is_held=True):
    """Linear elasticity on a jittered mesh, held at one face or free. Returns the matrix and its nodes' places."""
    index = np.arange(np.prod(shape)).reshape(shape)
    points = np.indices(index.shape).reshape(3, -1).T + np.random.default_rng(2).uniform(
        -jitter, jitter, (index.size, 3)
    )
    corner, steps = index[:-1, :-1, :-1].reshape(-1, 1), np.array([index[0].size, shape[2], 1])
    paths = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
    cells = np.vstack([corner + np.cumsum([0, *steps[path]]) for path in paths])
    frames = np.concatenate([np.ones((len(cells), 4, 1)), points[cells]], axis=2)
    g = np.linalg.inv(frames)[:, 1:]
    local = lame * np.einsum("eia,ejb->eaibj", g, g) + np.einsum("eja,eib->eaibj", g, g)
    local += np.einsum("eka,ekb,ij->eaibj", g, g, np.eye(3))
    local = local.reshape(-1, 12, 12) * abs(np.linalg.det(frames))[:, None, None]
    unknowns = (3 * cells[:, :, None] + np.arange(3)).reshape(-1, 12)
    whole = sp.csr_matrix((local.ravel(), (np.repeat(unknowns, 12, 1).ravel(), np.tile(unknowns, 12).ravel())))
    held = index[0].size if is_held else 0
    return ((whole + whole.T) / 2)[3 * held :, 3 * held :], points[held:]
