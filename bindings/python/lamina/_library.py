"""The C functions. ctypes releases the GIL during each call."""

import ctypes
import os
import threading
from ctypes import c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from enum import IntEnum
from typing import Any

import scipy.sparse  # noqa: F401  first, so that an environment's newer C++ runtime is not shut out by the system's

MESSAGE_SIZE = 2048
_OMP_PAUSE_SOFT = 1
LogFunction = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class Status(IntEnum):
    OK = 0
    NOT_CONVERGED = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3


class Role(IntEnum):
    SOLUTION = 1
    NODAL = 2


_INDICES = (c_void_p, c_size_t)
_MATRIX = (c_void_p, c_int64, c_int64, c_int64, *_INDICES, *_INDICES, c_void_p, c_bool, c_int32, c_void_p)
# The result, and then the arguments.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "config_create": (c_void_p,),
    "config_destroy": (None, c_void_p),
    "config_read_environment": (c_int, c_void_p, c_char_p),
    "config_set": (c_int, c_void_p, c_char_p, c_char_p, c_char_p),
    "context_agree": (c_int, c_void_p, c_int, c_char_p),
    "context_create_fortran": (c_int, c_int, LogFunction, c_void_p, c_void_p),
    "context_destroy": (None, c_void_p),
    "context_message": (c_char_p, c_void_p),
    "matrix_create_csr": (c_int, *_MATRIX),
    "matrix_create_triplets": (c_int, *_MATRIX),
    "matrix_destroy": (None, c_void_p),
    "matrix_set_block_size": (c_int, c_void_p, c_int32),
    "matrix_set_coordinates": (c_int, c_void_p, c_void_p),
    "matrix_set_fields": (c_int, c_void_p, c_void_p),
    "matrix_set_gradient": (c_int, c_void_p, c_void_p, c_void_p),
    "matrix_set_near_nullspace": (c_int, c_void_p, c_void_p),
    "matrix_set_values": (c_int, c_void_p, c_void_p),
    "python_free": (None, c_void_p),
    "python_hold_interrupts": (None,),
    "python_mpi_has_ended": (c_bool,),
    "python_own_communicator": (c_int,),
    "python_release_interrupts": (c_bool,),
    "python_stop_on_interrupt": (None, c_void_p),
    "solve_arrays": (c_int, c_void_p, c_void_p, c_int64, c_void_p, c_int64, c_int32, c_bool),
    "solve_device": (c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p),
    "solver_create": (c_int, c_void_p, c_void_p, c_void_p),
    "solver_destroy": (None, c_void_p),
    "solver_device": (c_char_p, c_void_p, c_void_p),
    "solver_report": (c_int, c_void_p, c_void_p),
    "solver_set_device_values": (c_int, c_void_p, c_void_p, c_void_p),
    "vector_create_from": (c_int, c_void_p, c_int, c_void_p, c_int64, c_int32, c_bool, c_void_p),
    "vector_destroy": (None, c_void_p),
}


def _load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "liblamina_python.so"))
    except OSError as error:
        raise ImportError(f"{error}; lamina needs the MPI and the libraries that it was built with") from None
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, "lamina_" + name)
        function.restype, function.argtypes = result, arguments
    return library


c = _load()

# Threads take turns: MUMPS and PETSc have global state, and a solve uses every core anyway.
lock = threading.RLock()


def _prepare_fork() -> None:
    """Ends this thread's OpenMP team, for which the child would wait forever."""
    lock.acquire()
    if hasattr(c, "omp_pause_resource_all"):  # another package may have loaded an OpenMP older than 5.0 first
        c.omp_pause_resource_all(_OMP_PAUSE_SOFT)


os.register_at_fork(before=_prepare_fork, after_in_parent=lock.release, after_in_child=lock.release)


def mpi_version() -> str:
    text = ctypes.create_string_buffer(1 << 16)
    c.MPI_Get_library_version(text, ctypes.byref(c_int()))
    return text.value.decode(errors="replace")
