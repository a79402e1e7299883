"""Saddle points on a staggered grid and of Taylor-Hood elements, and a reservoir's Jacobian."""

import itertools

import numpy as np
import scipy.sparse as sp


def staggered(cells):
    """The vector Laplacian of the faces, a centred derivative along x, and the divergence, between walls."""
    step = sp.eye(cells, cells - 1) - sp.eye(cells, cells - 1, k=-1)
    along, across = step.T @ step, step @ step.T + sp.diags(np.r_[2, np.zeros(cells - 2), 2])
    faces, middles = sp.eye(cells - 1), sp.eye(cells)
    laplacian = sp.block_diag([sp.kronsum(across, along), sp.kronsum(along, across)])
    slopes = [sp.eye(n, k=1) - sp.eye(n, k=-1) for n in (cells - 1, cells)]
    drift = sp.block_diag([sp.kron(slopes[0], middles), sp.kron(slopes[1], faces)]) / 2
    return laplacian.tocsr(), drift.tocsr(), sp.hstack([sp.kron(step, middles), sp.kron(middles, step)]).tocsr()


def taylor_hood(*shape):
    """Stokes' equations with the symmetric gradient, on a jittered mesh of so many vertices, held where x is 0 by
    identity rows. Returns the matrix, and each unknown's node and field: the velocities by node, then the pressures."""
    d, fine = len(shape), [2 * count - 1 for count in shape]
    corners = np.indices([count - 1 for count in shape]).reshape(d, -1).T
    paths = [np.cumsum([[0] * d, *np.eye(d, dtype=int)[list(axes)]], 0) for axes in itertools.permutations(range(d))]
    vertices = np.vstack([corners[:, None] + path for path in paths])
    cells = np.ravel_multi_index(tuple(vertices.T), shape).T
    i, j = np.triu_indices(d + 1)
    nodes = np.ravel_multi_index(tuple((vertices[:, i] + vertices[:, j]).T), fine).T
    points = np.indices(shape).reshape(d, -1).T + np.random.default_rng(2).uniform(-0.15, 0.15, (np.prod(shape), d))
    frames = np.concatenate([np.ones((*cells.shape, 1)), points[cells]], axis=2)
    slopes, volume = np.linalg.inv(frames)[:, 1:, None], abs(np.linalg.det(frames))[:, None, None]
    gauss = np.eye(d + 1) / np.sqrt(d + 2) + (1 - 1 / np.sqrt(d + 2)) / (d + 1)
    g = np.where(i == j, 2, 4) * (gauss[:, i] * slopes[..., j] + gauss[:, j] * slopes[..., i])
    g -= (i == j) * slopes[..., i]
    cross = np.einsum("ejqa,eiqb->eaibj", g, g, optimize=True)
    viscous = cross + np.einsum("eakbk->eab", cross)[:, :, None, :, None] * np.eye(d)[:, None]
    velocities = (d * nodes[:, :, None] + np.arange(d)).reshape(len(cells), -1)

    def assembled(local, rows):
        rows, columns = np.broadcast_arrays(rows[:, :, None], velocities[:, None])
        return rows.ravel(), columns.ravel(), (local.reshape(rows.shape) * volume).ravel()

    first, held = d * np.prod(fine), np.arange(d * np.prod(fine[1:]))
    divergence = assembled(np.einsum("qp,eiqa->epai", gauss, g), first + cells)
    parts = assembled(viscous, velocities), divergence, (divergence[1], divergence[0], divergence[2])
    rows, columns, values = (np.concatenate(arrays) for arrays in zip(*parts))
    free = np.minimum(rows, columns) >= len(held)
    places = np.r_[held, rows[free]], np.r_[held, columns[free]]
    matrix = sp.csr_matrix((np.r_[np.ones(len(held)), values[free]], places))
    at_vertices = np.ravel_multi_index(tuple(2 * np.indices(shape).reshape(d, -1)), fine)
    node, field = np.divmod(np.arange(first), d)
    return matrix, np.r_[node, at_vertices], np.r_[field, np.full(len(points), d)]


def saddle_point(first, divergence, last=None, flip=1):
    """With a right-hand side in its range, and each unknown's field."""
    matrix = sp.bmat([[first, divergence.T], [flip * divergence, None if last is None else flip * last]]).tocsr()
    constraints, primal = divergence.shape
    x = np.random.default_rng(5).standard_normal(primal + constraints)
    x[primal:] *= abs(first.tocsr()).max() / abs(divergence).max()
    return matrix, matrix @ x, np.repeat([0, 1], [primal, constraints])


def reservoir(side, phases, pressure, wells=0):
    """Upwind fluxes of each phase through a rough layer. `pressure` is its place in a cell; the wells come last."""
    rng, n = np.random.default_rng(2), side * side
    cell = np.arange(n).reshape(side, side)
    a, b = np.r_[cell[:-1].ravel(), cell[:, :-1].ravel()], np.r_[cell[1:].ravel(), cell[:, 1:].ravel()]
    conductance, drop = 1e-10 * np.exp(rng.standard_normal(len(a))), 1e4 * (1 + rng.standard_normal(len(a)))
    upstream, others = np.where(drop > 0, a, b), [k for k in range(phases) if k != pressure]
    parts = []
    for phase in range(phases):
        slopes = np.eye(phases - 1)[phase] if phase < phases - 1 else -np.ones(phases - 1)
        parts.append((phases * cell + phase, phases * cell + pressure, 1e-15))
        for other, slope in zip(others, slopes):
            parts.append((phases * cell + phase, phases * cell + other, 1e-6 * slope))
        for row, sign in ((phases * a + phase, 1), (phases * b + phase, -1)):
            for end, way in ((a, 1), (b, -1)):
                parts.append((row, phases * end + pressure, sign * way * conductance * (1 + phase)))
                for other, slope in zip(others, slopes):
                    parts.append((row, phases * end + other, sign * conductance * drop * slope * (upstream == end)))
        for well in range(wells):
            own, row, column = (
                phases * n + well,
                phases * cell[9 * well, :20] + phase,
                phases * cell[9 * well, :20] + pressure,
            )
            parts += [(row, column, 1e-10), (row, own, -1e-10), (own, column, -1e-10), (own, own, 2.1e-9)]
    rows, columns, values = np.hstack([np.reshape(np.broadcast_arrays(*part), (3, -1)) for part in parts])
    matrix = sp.coo_matrix((values, (rows.astype(int), columns.astype(int)))).tocsr()
    return matrix, 1e-8 * rng.standard_normal(matrix.shape[0])
