"""Solver and spsolve."""

from __future__ import annotations

import ctypes
import json
import operator
import weakref
from contextlib import ExitStack
from ctypes import byref, c_int32, c_void_p
from typing import Any

import numpy as np
import scipy.sparse

from . import _matrix
from ._arrays import CuPy, Gpu, Torch, columns_of, gpu_of, host_doubles, kind_of
from ._context import Context
from ._library import Role, Status, c, lock
from ._settings import configuration


class NotConverged(RuntimeError):
    """No x passed the residual check. `x` is the best that was found, and `result` has the report's keys."""

    def __init__(self, message: str, x: Any = None, result: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.x = x
        self.result = result or {}


class Solver:
    """A matrix that is set up once, for any number of right-hand sides and new values.

    `A` is a sparse matrix of SciPy, CuPy or PyTorch. With `comm`, an mpi4py communicator, it holds this rank's
    consecutive rows and all columns, and every method is collective. With `own_rows` too, it has the shape of the
    whole, the ranks' matrices are summed, and this rank holds so many entries of b and x.

    The hints are optional: `coordinates` has a row for each unknown or node, or for each column of `gradient`; `fields`
    has an integer for each unknown. Other keywords are settings, such as `rtol=1e-10` or
    `pc={"type": "amg", "cycle": "w"}`.
    """

    def __init__(
        self,
        A: Any,
        comm: Any = None,
        coordinates: Any = None,
        fields: Any = None,
        gradient: Any = None,
        *,
        near_nullspace: Any = None,
        block_size: int | None = None,
        own_rows: int | None = None,
        **settings: Any,
    ) -> None:
        self._result: dict[str, Any] | None = {}  # None until someone asks for it
        self._context = context = Context(comm)
        self._destroy = weakref.finalize(self, context.close)
        self._destroy.atexit = False  # the other ranks may be elsewhere, after an uncaught exception
        try:
            with context.call(), ExitStack() as stack:
                with context.local_work():
                    pattern, values = _matrix.split(A)
                    config = stack.enter_context(configuration(settings, gpu_of(values) or self._preferred_gpu()))
                    own_rows = None if own_rows is None else operator.index(own_rows)
                    block_size = None if block_size is None else max(-1, min(operator.index(block_size), 2**31 - 1))
                    self._keep(A, pattern)
                self._matrix = _matrix.create(context, comm, pattern, values, own_rows)
                with context.scope():
                    self._give_hints(comm, coordinates, fields, gradient, near_nullspace, block_size)
                self._handle = context.create(
                    c.lamina_solver_create, c.lamina_solver_destroy, self._matrix.handle, config
                )
                c.lamina_python_stop_on_interrupt(self._handle)
        except BaseException:
            self._destroy()
            raise

    def _keep(self, A: Any, pattern: _matrix.Pattern) -> None:
        self._pattern = pattern.copy()
        self._unsorted = None if getattr(A, "has_canonical_format", True) else weakref.ref(A)

    def _keeps_its_order(self) -> bool:
        """SciPy and CuPy sort compressed matrices in place at many calls, and triplets when they sum them."""
        if self._unsorted is None:
            return True
        first = self._unsorted()
        return self._pattern.format == "coo" and (
            first is None or not first.has_canonical_format or self._pattern.equals(_matrix.split(first)[0])
        )

    def _preferred_gpu(self) -> Gpu | None:
        return None

    def _vector(self, matrix: c_void_p, role: Role, name: str, array: Any) -> c_void_p:
        with self._context.local_work():
            host = host_doubles(array)
            columns = columns_of(host, name)
        arguments = (matrix, role, host.ctypes.data, len(host), columns, host.dtype.kind == "c")
        try:
            return self._context.create(c.lamina_vector_create_from, c.lamina_vector_destroy, *arguments)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _give_hints(
        self, comm: Any, coordinates: Any, fields: Any, gradient: Any, near_nullspace: Any, block_size: int | None
    ) -> None:
        context, matrix = self._context, self._matrix.handle
        given = [hint is not None for hint in (coordinates, fields, gradient, near_nullspace, block_size)]
        if not context.is_alone and any(other != given for other in comm.allgather(given)):
            raise ValueError("the ranks differ in the hints that they give")
        if block_size is not None:
            context.check(c.lamina_matrix_set_block_size(matrix, block_size))
        if near_nullspace is not None:
            vectors = self._vector(matrix, Role.SOLUTION, "near_nullspace", near_nullspace)
            context.check(c.lamina_matrix_set_near_nullspace(matrix, vectors))
        if fields is not None:
            context.check(c.lamina_matrix_set_fields(matrix, self._vector(matrix, Role.SOLUTION, "fields", fields)))
        if gradient is not None:
            with context.local_work():
                pattern, values = _matrix.split(gradient)
                vertices = None if coordinates is None else len(coordinates)
            edges = _matrix.create(context, comm, pattern, values, unknowns=vertices).handle
            points = None if coordinates is None else self._vector(edges, Role.SOLUTION, "coordinates", coordinates)
            context.check(c.lamina_matrix_set_gradient(matrix, edges, points))
        elif coordinates is not None:
            points = self._vector(matrix, Role.NODAL, "coordinates", coordinates)
            context.check(c.lamina_matrix_set_coordinates(matrix, points))

    def _holds(self, array: Any) -> bool:
        """Whether the array lies on this rank's GPU."""
        gpu, ordinal = gpu_of(array), c_int32()
        return gpu is not None and gpu == (c.lamina_solver_device(self._handle, byref(ordinal)).decode(), ordinal.value)

    def solve(self, b: Any, x0: Any = None) -> Any:
        """Returns x, as the same kind of array as b and in double precision. Each column of b is a right-hand side.

        Raises NotConverged unless x passes the residual check. `x0` is a guess, and is left as it is.
        """
        with self._context.call():
            self._result = {}
            on_gpu = self._context.holds_everywhere(self._can_solve_on_gpu(b, x0))
            status, x = self._solve_on_gpu(b, x0) if on_gpu else self._solve_on_host(b, x0)
            if status != Status.NOT_CONVERGED:
                self._context.check(status)
            # With other ranks it is collective, and so cannot wait until one of them asks.
            self._result = None if self._context.is_alone else self._report()
            if status == Status.NOT_CONVERGED:
                raise NotConverged(self.result["reason"], x, self.result)
            return x

    def _check_guess(self, x0: Any, columns: int) -> None:
        unknowns, shape = self._matrix.unknowns, tuple(x0.shape)
        if shape != (unknowns, columns) and (shape != (unknowns,) or columns != 1):
            raise ValueError(f"x0 has the shape {shape}, and x has {unknowns} rows and {columns} column(s)")

    def _solve_on_host(self, b: Any, x0: Any) -> tuple[int, Any]:
        with self._context.local_work():
            guess = None if x0 is None else host_doubles(x0)
            rhs = host_doubles(b, self._matrix.is_complex or (guess is not None and guess.dtype.kind == "c"))
            columns = columns_of(rhs, "b")
            x = np.zeros((self._matrix.unknowns, *rhs.shape[1:]), rhs.dtype, order="F")
            if guess is not None:
                self._check_guess(guess, columns)
                x[...] = guess.reshape(x.shape)
        arrays = (rhs.ctypes.data, len(rhs), x.ctypes.data, len(x))
        return c.lamina_solve_arrays(self._handle, *arrays, columns, rhs.dtype.kind == "c"), kind_of(b).like(x, b)

    def _can_solve_on_gpu(self, b: Any, x0: Any) -> bool:
        """The library takes one right-hand side there, of the matrix's own field."""
        rows = self._matrix.rows
        if not self._holds(b) or tuple(b.shape) not in ((rows,), (rows, 1)):
            return False
        arrays = [b] if x0 is None else [b, x0]
        return all(
            type(kind_of(array)) is type(kind_of(b))
            and self._holds(array)
            and (self._matrix.is_complex or not kind_of(array).is_complex(array))
            for array in arrays
        )

    def _solve_on_gpu(self, b: Any, x0: Any) -> tuple[int, Any]:
        kind = kind_of(b)
        assert isinstance(kind, (CuPy, Torch))
        with self._context.local_work():
            rhs = kind.doubles(b, self._matrix.is_complex)
            if x0 is not None:
                self._check_guess(x0, 1)
            x = (
                kind.zeros(self._matrix.unknowns, rhs)
                if x0 is None
                else kind.doubles(x0, self._matrix.is_complex, True)
            )
        status = c.lamina_solve_device(self._handle, kind.address(rhs), kind.address(x), kind.stream(b), None)
        return status, x.reshape(self._matrix.unknowns, *b.shape[1:])

    def _new_values(self, A_new: Any) -> Any:
        pattern = self._pattern
        if len(np.shape(A_new)) == 2:
            other, values = _matrix.split(A_new)
            if other.shape != pattern.shape:
                raise ValueError(f"the matrix has the shape {other.shape}, and the first had {pattern.shape}")
            if not pattern.equals(other):
                values = _matrix.values_on(pattern, other, values)
        elif pattern.is_callers_order and not self._keeps_its_order():
            raise ValueError(
                "the first matrix was unsorted or had duplicates, so its `data` may be in another order by now; give "
                "the new matrix, or call sum_duplicates() before making the Solver"
            )
        elif pattern.is_callers_order:
            values = (A_new if gpu_of(A_new) is not None else kind_of(A_new).to_host(A_new)).reshape(-1)
        else:
            raise ValueError("only a matrix in CSR, CSC, COO or BSR form has an array of values; give the new matrix")
        if len(values) != self._matrix.values:
            raise ValueError(f"there are {len(values)} values, and the matrix has {self._matrix.values}")
        if kind_of(values).is_complex(values) and not self._matrix.is_complex:
            raise ValueError("the values are complex, and the first ones were real; make a new Solver")
        return values

    def update(self, A_new: Any) -> None:
        """New values: a matrix within the first one's pattern, or an array that lies as the first one's `data` did."""
        context, matrix = self._context, self._matrix
        with context.call():
            with context.local_work():
                values = self._new_values(A_new)
            kind = kind_of(values)
            if context.holds_everywhere(self._holds(values)):
                assert isinstance(kind, (CuPy, Torch))
                with context.local_work():
                    values = kind.doubles(values, matrix.is_complex)
                context.check(
                    c.lamina_solver_set_device_values(self._handle, kind.address(values), kind.stream(values))
                )
            else:
                with context.local_work():
                    values = host_doubles(values, matrix.is_complex)
                context.check(c.lamina_matrix_set_values(matrix.handle, values.ctypes.data))

    def _report(self) -> dict[str, Any]:
        text = c_void_p()
        self._context.check(c.lamina_solver_report(self._handle, byref(text)))
        try:
            return dict(json.loads(ctypes.string_at(text)))
        finally:
            c.lamina_python_free(text)

    @property
    def result(self) -> dict[str, Any]:
        """The report's keys for the last solve, such as `iterations` and `residual`. Empty before the first."""
        with lock:
            if self._result is None:
                self._result = {} if c.lamina_python_mpi_has_ended() else self._report()
            return self._result

    def close(self) -> None:
        """Frees the solver's memory now, as garbage collection would later. `result` stays."""
        with lock:
            self._result = self.result
            self._destroy()

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Solver cannot be copied or pickled; make another from the matrix")


class _SingleUse(Solver):
    """It takes no new values, so it need not copy the pattern. It goes where b lies, unless A is on a GPU."""

    def __init__(self, A: Any, b: Any, settings: dict[str, Any]) -> None:
        self._gpu = gpu_of(b)
        super().__init__(A, **settings)

    def _keep(self, A: Any, pattern: _matrix.Pattern) -> None:
        pass

    def _preferred_gpu(self) -> Gpu | None:
        return self._gpu


def spsolve(A: Any, b: Any, x0: Any = None, **settings: Any) -> Any:
    """Solves A x = b, as scipy.sparse.linalg.spsolve does; for a rectangular A, in the least-squares sense.

    The keywords are those of Solver; SciPy's own are ignored. Raises NotConverged unless x passes the residual check.
    """
    settings = {key: value for key, value in settings.items() if key not in ("permc_spec", "use_umfpack")}
    solver = _SingleUse(A, b, settings)
    try:
        x = solver.solve(b, x0)
    finally:
        solver._destroy()
    if x.ndim == 2 and x.shape[1] == 1:
        return x[:, 0]
    if not scipy.sparse.issparse(b) or x.ndim == 1:
        return x
    return (type(A) if scipy.sparse.issparse(A) else type(b))(x)
