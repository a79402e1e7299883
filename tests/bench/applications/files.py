"""The systems' files, in PETSc's binary format."""

from pathlib import Path
from typing import Optional

import numpy as np
import scipy.sparse as sp

MATRIX, VECTOR = 1211216, 1211214


def write_system(path: Path, a: sp.csr_matrix, b: Optional[np.ndarray] = None) -> None:
    scalar = ">c16" if np.iscomplexobj(a.data) else ">f8"
    draft = path.with_suffix(".draft")
    parts = [([MATRIX, *a.shape, a.nnz], ">i4"), (np.diff(a.indptr), ">i4"), (a.indices, ">i4"), (a.data, scalar)]
    with open(draft, "wb") as out:
        for part, kind in parts if b is None else [*parts, ([VECTOR, len(b)], ">i4"), (b, scalar)]:
            np.asarray(part).astype(kind).tofile(out)
    draft.rename(path)


def write_dense(path: Path, table: np.ndarray) -> None:
    path.write_bytes(np.array([MATRIX, *table.shape, -1], ">i4").tobytes() + table.astype(">f8").tobytes())


def write_vector(path: Path, values: np.ndarray) -> None:
    path.write_bytes(np.array([VECTOR, values.size], ">i4").tobytes() + values.astype(">f8").tobytes())


def read_system(path: Path) -> tuple[sp.csr_matrix, np.ndarray]:
    with open(path, "rb") as file:
        n, _, nonzeros = map(int, np.fromfile(file, ">i4", 4)[1:])
        offsets = np.r_[0, np.cumsum(np.fromfile(file, ">i4", n))]
        columns = np.fromfile(file, ">i4", nonzeros).astype(np.int32)
        scalar = "f8" if path.stat().st_size - file.tell() - 8 == 8 * (nonzeros + n) else "c16"
        values = np.fromfile(file, ">" + scalar, nonzeros).astype(scalar)
        b = np.fromfile(file, ">" + scalar, n, offset=8).astype(scalar)
    return sp.csr_matrix((values, columns, offsets), shape=(n, n)), b


def read_vector(path: Path, like: np.ndarray) -> np.ndarray:
    return np.fromfile(path, like.dtype.newbyteorder(">"), offset=8).astype(like.dtype)


def gradient_of(ends: np.ndarray) -> sp.csr_matrix:
    """The discrete gradient, from each edge's two vertices."""
    return sp.csr_matrix((np.tile([-1.0, 1], len(ends)), ends.ravel(), 2 * np.arange(len(ends) + 1)))
