"""The ranks of a solver: the objects that it owns, its errors, its log and Ctrl-C."""

from __future__ import annotations

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from typing import Any, Callable

from ._library import LogFunction, Status, c, lock, mpi_version

_LOGGER = logging.getLogger("lamina")
_WARNING, _DETAIL = 0, 3  # of lamina_log_level
_warnings: list[str] = []


class Unavailable(RuntimeError):
    """A device, a module or memory is unavailable."""


@LogFunction  # type: ignore[untyped-decorator]
def _log(_: int, level: int, line: bytes) -> None:
    if level == _WARNING:  # a filter may turn it into an exception, which cannot pass through C
        _warnings.append(line.decode(errors="replace"))
    else:
        _LOGGER.log(logging.DEBUG if level == _DETAIL else logging.INFO, "%s", line.decode(errors="replace"))


def _warn() -> None:
    lines, _warnings[:] = _warnings[:], []
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith(("lamina.", "contextlib")):
        frame, level = frame.f_back, level + 1
    for line in lines:
        warnings.warn(line, RuntimeWarning, stacklevel=level)


def _handle_of(comm: Any) -> int:
    if comm is None:
        return int(c.lamina_python_own_communicator())
    if not hasattr(comm, "py2f"):
        raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
    theirs, ours = sys.modules["mpi4py.MPI"].Get_library_version().strip("\0 \n"), mpi_version().strip()
    if theirs != ours:
        raise Unavailable(f"mpi4py uses {theirs.splitlines()[0]}, and Lamina {ours.splitlines()[0]}; use one for both")
    return int(comm.py2f())


class Context:
    """Every method is collective."""

    def __init__(self, comm: Any) -> None:
        self.handle = c_void_p()
        with lock:
            self.check(c.lamina_context_create_fortran(_handle_of(comm), _log, None, byref(self.handle)))
        self.is_alone = comm is None or comm.Get_size() == 1
        self._owned: list[tuple[Callable[[c_void_p], None], c_void_p]] = [(c.lamina_context_destroy, self.handle)]

    def close(self) -> None:
        with lock:
            self.destroy_since(0)

    def destroy_since(self, count: int) -> None:
        """Destroys all but the first `count` objects. After MPI has ended they can only be forgotten."""
        while len(self._owned) > count:
            destroy, handle = self._owned.pop()
            if not c.lamina_python_mpi_has_ended():
                destroy(handle)
            handle.value = None

    def create(self, function: Callable[..., int], destroy: Callable[[c_void_p], None], *arguments: Any) -> c_void_p:
        """An object that lasts until the context is closed, or to the end of an enclosing `scope()`."""
        handle = c_void_p()
        self.check(function(*arguments, byref(handle)))
        self._owned.append((destroy, handle))
        return handle

    @contextmanager
    def scope(self) -> Iterator[None]:
        count = len(self._owned)
        try:
            yield
        finally:
            self.destroy_since(count)

    def message(self) -> str:
        return str(c.lamina_context_message(self.handle).decode(errors="replace"))

    def check(self, status: int) -> None:
        if status != Status.OK:
            raise (ValueError if status == Status.BAD_INPUT else Unavailable)(self.message())

    def holds_everywhere(self, condition: bool) -> bool:
        if self.is_alone:
            return condition
        return bool(
            c.lamina_context_agree(self.handle, Status.OK if condition else Status.BAD_INPUT, None) == Status.OK
        )

    @contextmanager
    def local_work(self) -> Iterator[None]:
        """If it fails on one rank, the others raise too, instead of waiting for that one."""
        try:
            yield
        except Exception as error:
            status = Status.BAD_INPUT if isinstance(error, (TypeError, ValueError)) else Status.UNAVAILABLE
            c.lamina_context_agree(self.handle, status, f"on another rank: {error}".encode(errors="replace"))
            raise
        self.check(c.lamina_context_agree(self.handle, Status.OK, None))

    @contextmanager
    def call(self) -> Iterator[None]:
        """Around each public method. Ctrl-C on any rank raises KeyboardInterrupt on all, at the end."""
        with lock:
            if not self.handle or c.lamina_python_mpi_has_ended():
                raise ValueError("the solver is closed, or MPI has been finalized")
            try:
                is_main = threading.current_thread() is threading.main_thread()
                if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                    c.lamina_python_hold_interrupts()
                yield
            finally:
                if not self.holds_everywhere(not c.lamina_python_release_interrupts()):
                    _warnings.clear()
                    raise KeyboardInterrupt from None
                if _warnings:
                    _warn()
