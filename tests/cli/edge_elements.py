"""Edge elements of the lowest order on simplices, assembled from Whitney's forms."""

from dataclasses import dataclass
from itertools import combinations, permutations
from math import factorial

import numpy as np
import scipy.sparse as sp


@dataclass
class Maxwell:
    a: sp.csr_matrix
    gradient: sp.csr_matrix
    points: np.ndarray
    on_boundary: np.ndarray  # for each edge

    def of_edges(self, chosen):
        return Maxwell(self.a[chosen][:, chosen], self.gradient[chosen], self.points, self.on_boundary[chosen])

    def shuffled(self):
        return self.of_edges(np.random.default_rng(5).permutation(self.a.shape[0]))

    def removed(self):
        return self.of_edges(np.nonzero(~self.on_boundary)[0])

    def held(self, diagonal=1.0, symmetric=True):
        free = sp.diags(1.0 * ~self.on_boundary)
        a = sp.csr_matrix(free @ (self.a @ free if symmetric else self.a) + sp.diags(diagonal * self.on_boundary))
        a.eliminate_zeros()
        return Maxwell(a, self.gradient, self.points, self.on_boundary)


def mesh(side, dimensions):
    """The unit cube in simplices, with its inner vertices moved a little, and all numbered at random."""
    rng = np.random.default_rng(3)
    number = rng.permutation((side + 1) ** dimensions).reshape((side + 1,) * dimensions)
    grid = np.indices(number.shape).reshape(dimensions, -1).T
    points = np.empty(grid.shape)
    points[number.ravel()] = (grid + rng.uniform(-0.15, 0.15, grid.shape) * (grid % side > 0)) / side
    corners = np.indices((side,) * dimensions).reshape(dimensions, -1).T
    cells = []
    for axes in permutations(np.eye(dimensions, dtype=int)):
        path = np.cumsum([0 * axes[0], *axes], axis=0)
        cells.append(np.stack([number[tuple((corners + step).T)] for step in path], 1))
    return points, np.sort(np.concatenate(cells), 1)


def maxwell(side, dimensions, mass=1e-2, core=None):
    """curl curl + mass; `core` gives those two terms other factors round the centre."""
    points, cells = mesh(side, dimensions)
    frames = np.concatenate([np.ones((*cells.shape, 1)), points[cells]], 2)
    slopes = np.linalg.inv(frames)[:, 1:]
    volume, g = abs(np.linalg.det(frames)) / factorial(dimensions), np.einsum("cki,ckj->ijc", slopes, slopes)
    inside = abs(points[cells].mean(1) - 0.5).max(1) < 0.25
    stiffness, inertia = (volume * np.where(inside, *pair) for pair in zip(core or (1, mass), (1, mass)))
    pairs = list(combinations(range(dimensions + 1), 2))
    ends, edges = np.unique(cells[:, pairs].reshape(-1, 2), axis=0, return_inverse=True)
    edges, count = edges.reshape(len(cells), -1), len(ends)
    hats = (1 + np.eye(dimensions + 1)) / (dimensions + 1) / (dimensions + 2)
    a = sp.csr_matrix((count, count))
    for e, (i, j) in enumerate(pairs):
        for f, (k, m) in enumerate(pairs):
            curls = 4 * (g[i, k] * g[j, m] - g[i, m] * g[j, k])
            overlap = hats[i, k] * g[j, m] - hats[i, m] * g[j, k] - hats[j, k] * g[i, m] + hats[j, m] * g[i, k]
            a = a + sp.csr_matrix((stiffness * curls + inertia * overlap, (edges[:, e], edges[:, f])), a.shape)
    gradient = sp.csr_matrix((np.tile([-1.0, 1], count), ends.ravel(), 2 * np.arange(count + 1)))
    return Maxwell(a, gradient, points, abs(points[ends].mean(1) - 0.5).max(1) > 0.5 - 1e-9)
