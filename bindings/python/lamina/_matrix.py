"""A sparse matrix of SciPy, CuPy or PyTorch as the arrays that the library takes."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Torch, are_equal, host_doubles, kind_of, to_host
from ._context import Context
from ._library import c


class Pattern(NamedTuple):
    """The arrays lie where the caller has them."""

    shape: tuple[int, int]
    format: str  # csr, csc or coo
    rows: Any  # or their offsets
    columns: Any  # likewise
    is_callers_order: bool = True  # of the values

    def copy(self) -> Pattern:
        """SciPy sorts and sums a matrix in place whenever that suits it."""
        kind = kind_of(self.rows)
        return self._replace(rows=kind.copy(self.rows), columns=kind.copy(self.columns))

    def equals(self, other: Pattern) -> bool:
        return (
            self.format == other.format and are_equal(self.rows, other.rows) and are_equal(self.columns, other.columns)
        )

    def triplets(self) -> tuple[NDArray[Any], NDArray[Any]]:
        rows, columns = _indices(self.rows), _indices(self.columns)
        return (
            _expand(rows) if self.format == "csr" else rows,
            _expand(columns) if self.format == "csc" else columns,
        )


def _indices(array: Any) -> NDArray[Any]:
    host = to_host(array)
    return np.require(host, np.int32 if host.dtype == np.int32 else np.int64, ("C", "A"))


def _expand(offsets: NDArray[Any]) -> NDArray[Any]:
    return np.repeat(np.arange(len(offsets) - 1, dtype=offsets.dtype), np.diff(offsets))


def _split_tensor(a: Any) -> tuple[Pattern, Any]:
    shape, layout = tuple(a.shape), str(a.layout)
    if layout != "torch.strided" and a.dense_dim() > 0:
        raise ValueError("a hybrid sparse tensor is not a matrix")
    if layout == "torch.sparse_csr":
        return Pattern(shape, "csr", a.crow_indices(), a.col_indices()), a.values()
    if layout == "torch.sparse_csc":
        return Pattern(shape, "csc", a.row_indices(), a.ccol_indices()), a.values()
    coo = a if a.is_sparse else a.to_sparse()
    return Pattern(shape, "coo", coo._indices()[0], coo._indices()[1], a.is_sparse), coo._values()


def split(a: Any) -> tuple[Pattern, Any]:
    """The pattern and the values."""
    if len(np.shape(a)) != 2:
        raise ValueError(f"the matrix has the shape {tuple(np.shape(a))}; it must have two dimensions")
    if isinstance(kind_of(a), Torch):
        return _split_tensor(a.detach())
    if hasattr(a, "matvec"):
        raise TypeError("a LinearOperator has no nonzeros to precondition from; give the matrix")
    if not hasattr(a, "tocoo"):
        dense = host_doubles(a)
        rows, columns = dense.nonzero()
        return Pattern((dense.shape[0], dense.shape[1]), "coo", rows, columns, False), dense[rows, columns]
    if a.format == "csr":
        return Pattern(a.shape, "csr", a.indptr, a.indices), a.data
    if a.format == "csc":
        return Pattern(a.shape, "csc", a.indices, a.indptr), a.data
    coo = a.tocoo(copy=False)
    return Pattern(a.shape, "coo", coo.row, coo.col, a.format in ("coo", "bsr")), coo.data


def values_on(pattern: Pattern, other: Pattern, values: Any) -> NDArray[Any]:
    """The values of a matrix in another format or order, or with some zeros dropped, as `pattern` lists them."""
    old, new = (np.ravel_multi_index(each.triplets(), pattern.shape) for each in (pattern, other))
    places, first = np.unique(old, return_index=True)
    given = host_doubles(values)
    new, given = new[given != 0], given[given != 0]
    found = np.searchsorted(places, new)
    is_outside = np.append(places, -1)[found] != new
    if is_outside.any():
        row, column = divmod(int(new[is_outside][0]), pattern.shape[1])
        raise ValueError(
            f"the matrix has a nonzero at ({row}, {column}), outside the first one's pattern; make a new Solver"
        )
    placed = np.zeros(len(old), given.dtype)
    np.add.at(placed, first[found], given)
    return placed


class Share(NamedTuple):
    """What a rank tells the others of its part of a matrix."""

    shape: tuple[int, int]
    is_complex: bool
    own_rows: int | None  # given where `shape` is that of the whole
    unknowns: int | None  # a wish

    @property
    def rows(self) -> int:
        return self.shape[0] if self.own_rows is None else self.own_rows


def _count_unknowns(shares: list[Share], rank: int) -> int:
    rows, columns = sum(share.rows for share in shares), shares[0].shape[1]
    if any(share.shape[1] != columns for share in shares):
        raise ValueError("the ranks' matrices differ in their number of columns, which is that of the whole matrix")
    if any(share.own_rows is not None for share in shares):
        if any(share.own_rows is None or share.shape[0] != rows for share in shares):
            raise ValueError("the own_rows of all ranks must add up to the rows of each one's matrix")
    elif len(shares) > 1 and all(share.rows == columns for share in shares):
        raise ValueError("every rank has given a whole matrix; give each its own rows, or own_rows to sum the matrices")
    if rows == columns:
        return shares[rank].rows
    if sum(share.unknowns or 0 for share in shares) == columns:
        return shares[rank].unknowns or 0
    return columns // len(shares) + (rank < columns % len(shares))


class Matrix(NamedTuple):
    """The counts are this rank's."""

    handle: c_void_p
    is_complex: bool
    rows: int
    unknowns: int
    values: int


def create(
    context: Context, comm: Any, pattern: Pattern, values: Any, own_rows: int | None = None, unknowns: int | None = None
) -> Matrix:
    own = Share(pattern.shape, kind_of(values).is_complex(values), own_rows, unknowns)
    shares, rank = ([own], 0) if context.is_alone else (comm.allgather(own), comm.Get_rank())
    unknowns = _count_unknowns(shares, rank)
    is_complex = any(share.is_complex for share in shares)
    is_csr = context.holds_everywhere(pattern.format == "csr" and own_rows is None)
    with context.local_work():
        rows, columns = (_indices(pattern.rows), _indices(pattern.columns)) if is_csr else pattern.triplets()
        values = host_doubles(values, is_complex)
        if not (
            values.shape == columns.shape == (len(values),) and len(rows) == (own.rows + 1 if is_csr else len(values))
        ):
            raise ValueError("the arrays of the matrix do not fit one another, or its shape")
        if not is_csr and own_rows is None and rank > 0:
            rows = rows.astype(np.int64) + sum(share.rows for share in shares[:rank])
    function = c.lamina_matrix_create_csr if is_csr else c.lamina_matrix_create_triplets
    indices = (rows.ctypes.data, rows.itemsize, columns.ctypes.data, columns.itemsize)
    arguments = (context.handle, own.rows, unknowns, len(values), *indices, values.ctypes.data, is_complex, 0)
    handle = context.create(function, c.lamina_matrix_destroy, *arguments)
    return Matrix(handle, is_complex, own.rows, unknowns, len(values))
