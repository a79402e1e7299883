"""The residual check, made by SciPy."""

import numpy as np
import scipy.sparse as sp

TOLERANCE, ROUNDINGS, HIGHEST_FLOOR = 1.05e-8, 10, 1e-3


def row_scale(a: sp.csr_matrix) -> np.ndarray:
    """One over each row's largest magnitude; 1 for a row of zeros."""
    largest, filled = np.zeros(a.shape[0]), np.diff(a.indptr) > 0
    largest[filled] = np.maximum.reduceat(abs(a.data), a.indptr[:-1][filled])
    return 1 / np.where(largest > 0, largest, 1)


def is_solution(a: sp.csr_matrix, b: np.ndarray, x: np.ndarray) -> bool:
    """Whether the residual meets the tolerance or is down to rounding, both as it stands and by rows."""
    sizes = sp.csr_matrix((abs(a.data), a.indices, a.indptr), shape=a.shape)
    r, rounding = b - a @ x, np.finfo(float).eps * (sizes @ abs(x))
    norms = ([np.linalg.norm(scale * v) for v in (r, b, rounding)] for scale in (1, row_scale(a)))
    return all(
        residual <= max(TOLERANCE * size, min(ROUNDINGS * floor, HIGHEST_FLOOR * size))
        for residual, size, floor in norms
    )
