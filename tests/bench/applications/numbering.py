"""The numberings that a peer needs, or that a simulation's own partitioner would give."""

import numpy as np
import scipy.sparse as sp
from scipy.spatial import cKDTree


def by_node(
    a: sp.csr_matrix, b: np.ndarray, hints: dict[str, np.ndarray]
) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """A solid with three unknowns side by side at every node, for GAMG; removed ones come back as identity rows."""
    xyz, node = np.unique(hints["xyz"], axis=0, return_inverse=True)
    place = sp.csr_matrix(
        (np.ones(len(b)), (3 * node.ravel() + hints["field"], np.arange(len(b)))), (3 * len(xyz), len(b))
    )
    return (
        sp.csr_matrix(place @ a @ place.T + sp.diags(a.diagonal().mean() * (np.diff(place.indptr) == 0))),
        place @ b,
        xyz,
    )


def by_bisection(a: sp.csr_matrix, b: np.ndarray, xyz: np.ndarray) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """The nodes in the order of a recursive coordinate bisection, so that consecutive rows form compact parts."""
    nodes, block = cKDTree(xyz).indices, len(b) // len(xyz)
    order = (block * nodes[:, None] + np.arange(block)).ravel()
    ordered = a[order][:, order]
    ordered.sort_indices()
    return ordered, b[order], xyz[nodes]
