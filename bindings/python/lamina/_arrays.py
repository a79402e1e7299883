"""The arrays of NumPy, CuPy and PyTorch behind one interface. Neither of the last two is ever imported here."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray


class Gpu(NamedTuple):
    backend: str
    ordinal: int


class NumPy:
    """Also SciPy's sparse matrices, and whatever np.asarray() takes."""

    def gpu(self, array: Any) -> Gpu | None:
        return None

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.toarray() if scipy.sparse.issparse(array) else array)

    def like(self, array: NDArray[Any], model: Any) -> Any:
        return array

    def copy(self, array: Any) -> Any:
        return array.copy()

    def is_complex(self, array: Any) -> bool:
        return bool(np.iscomplexobj(array))


class CuPy(NumPy):
    def __init__(self, module: Any) -> None:
        self.cupy = module

    def gpu(self, array: Any) -> Gpu | None:
        return Gpu("rocm" if self.cupy.cuda.runtime.is_hip else "cuda", array.device.id)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def like(self, array: NDArray[Any], model: Any) -> Any:
        with model.device:
            return self.cupy.asarray(array)

    def doubles(self, array: Any, is_complex: bool, copy: bool = False) -> Any:
        """Contiguous, on the same device."""
        with array.device:
            return array.astype(complex if is_complex else float, order="C", copy=copy)

    def zeros(self, count: int, model: Any) -> Any:
        with model.device:
            return self.cupy.zeros(count, model.dtype)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def stream(self, array: Any) -> int:
        with array.device:
            return int(self.cupy.cuda.get_current_stream().ptr)


class Torch(NumPy):
    def __init__(self, module: Any) -> None:
        self.torch = module

    def gpu(self, array: Any) -> Gpu | None:
        return Gpu("rocm" if self.torch.version.hip else "cuda", array.device.index) if array.is_cuda else None

    def to_host(self, array: Any) -> NDArray[Any]:
        array = array.detach().cpu().to_dense()
        if array.is_floating_point() or array.is_complex():  # NumPy lacks the narrowest
            array = self.doubles(array, array.is_complex())
        return np.asarray(array.numpy())

    def like(self, array: NDArray[Any], model: Any) -> Any:
        return self.torch.from_numpy(array).to("cpu" if model.device.type == "mps" else model.device)

    def copy(self, array: Any) -> Any:
        return array.clone()

    def is_complex(self, array: Any) -> bool:
        return bool(array.is_complex())

    def doubles(self, array: Any, is_complex: bool, copy: bool = False) -> Any:
        dtype = self.torch.complex128 if is_complex else self.torch.float64
        return array.detach().to_dense().to(dtype, copy=copy).resolve_conj().resolve_neg().contiguous()

    def zeros(self, count: int, model: Any) -> Any:
        return model.new_zeros(count)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def stream(self, array: Any) -> int:
        return int(self.torch.cuda.current_stream(array.device).cuda_stream)


def kind_of(array: Any) -> NumPy:
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy is not None and isinstance(array, cupy.ndarray):
        return CuPy(cupy)
    return Torch(torch) if torch is not None and isinstance(array, torch.Tensor) else NumPy()


def gpu_of(array: Any) -> Gpu | None:
    return kind_of(array).gpu(array)


def to_host(array: Any) -> NDArray[Any]:
    return kind_of(array).to_host(array)


def host_doubles(array: Any, is_complex: bool = False) -> NDArray[Any]:
    """Column after column, and copied only where need be. A complex array stays complex."""
    host = to_host(array)
    if host.dtype.kind not in "biufc":
        raise TypeError(f"an array of {host.dtype} does not hold numbers")
    return np.require(host, complex if is_complex or host.dtype.kind == "c" else float, ("F", "A"))


def columns_of(array: NDArray[Any], name: str) -> int:
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has the shape {array.shape}; it must have one or two dimensions")
    return min(array.shape[1], 2**31 - 1) if array.ndim == 2 else 1


def are_equal(one: Any, other: Any) -> bool:
    if type(one) is not type(other) or gpu_of(one) != gpu_of(other):
        one, other = to_host(one), to_host(other)
    return bool(one.shape == other.shape and (one == other).all())
