"""As much of CuPy as the package uses, in host memory, which the mock GPU can reach."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

downloads = []


class Device(nullcontext):
    id = 0


DEVICE = Device()
cuda = SimpleNamespace(
    runtime=SimpleNamespace(is_hip=False),
    get_current_stream=lambda: SimpleNamespace(ptr=0),
    Stream=lambda non_blocking: nullcontext(),
)


class ndarray(np.ndarray):
    device = DEVICE

    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)

    def get(self):
        downloads.append(self.shape)
        return np.array(self)


def asarray(host):
    return np.array(host).view(ndarray)


def zeros(count, dtype):
    return asarray(np.zeros(count, dtype))


class Matrix:
    def __init__(self, a):
        self.shape, self.format = a.shape, a.format
        for name in ("data", "row", "col") if a.format == "coo" else ("data", "indices", "indptr"):
            setattr(self, name, asarray(getattr(a, name)))

    def tocoo(self, copy):
        assert self.format == "coo"
        return self
