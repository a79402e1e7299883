"""The peer of the direct solver on a GPU: `LIBRARY FORM SYSTEM` solves with cuDSS 1 at its defaults, on all threads.

LIBRARY is libcudss.so.1, FORM is lu, ldlt or cholesky, and SYSTEM is A and then b in PETSc's binary format. It prints
the seconds of each phase, from A on the host to x there, after a small solve has loaded cuDSS's kernels.
"""

import ctypes
import json
import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from applications.files import read_system

FORMS = {"lu": 0, "ldlt": 1, "cholesky": 3}
PHASES = {"ordering": 1, "symbolic": 2, "factorisation": 4, "solve": 1008}
REAL, COMPLEX, INDEX, FACTOR_NONZEROS = 1, 5, 10, 1
Pointer, Count = ctypes.c_void_p, ctypes.c_int64


class Cudss:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.handle = Pointer()
        self.call("Create", ctypes.byref(self.handle))
        self.call("SetThreadingLayer", self.handle, bytes(path.with_name("libcudss_mtlayer_gomp.so.1")))

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, "cudss" + name)(*arguments)
        if status != 0:
            sys.exit(f"cudss{name} gave status {status}")

    def solve(self, a: sp.csr_matrix, b: np.ndarray, form: str) -> dict[str, float]:
        import cupy

        given = a if form == "lu" else sp.tril(a, format="csr")
        config, self.data, matrix, rhs, solution = (Pointer() for _ in range(5))
        number, rows = COMPLEX if np.iscomplexobj(b) else REAL, Count(len(b))
        start = last = time.perf_counter()
        arrays = [cupy.asarray(array) for array in (given.indptr, given.indices, given.data, b, b)]
        begin, column, value, r, x = (Pointer(array.data.ptr) for array in arrays)
        self.call("ConfigCreate", ctypes.byref(config))
        self.call("DataCreate", self.handle, ctypes.byref(self.data))
        kinds = INDEX, INDEX, number, FORMS[form], int(form != "lu"), 0
        self.call(
            "MatrixCreateCsr", ctypes.byref(matrix), rows, rows, Count(given.nnz), begin, None, column, value, *kinds
        )
        for vector, address in ((rhs, r), (solution, x)):
            self.call("MatrixCreateDn", ctypes.byref(vector), rows, Count(1), rows, address, number, 0)
        figures = {}
        for name, phase in PHASES.items():
            self.call("Execute", self.handle, phase, config, self.data, matrix, solution, rhs)
            cupy.cuda.runtime.deviceSynchronize()
            figures[name], last = round(time.perf_counter() - last, 3), time.perf_counter()
        found = arrays[-1].get()
        figures["total"] = round(time.perf_counter() - start, 3)
        nonzeros, written = Count(), ctypes.c_size_t(8)
        self.call(
            "DataGet", self.handle, self.data, FACTOR_NONZEROS, ctypes.byref(nonzeros), written, ctypes.byref(written)
        )
        return figures | {
            "nonzeros": nonzeros.value,
            "residual": float(np.linalg.norm(b - a @ found) / np.linalg.norm(b)),
        }


if __name__ == "__main__":
    cudss, (system, right) = Cudss(Path(sys.argv[1])), read_system(Path(sys.argv[3]))
    cudss.solve(system[:2000, :2000], right[:2000] + 1, sys.argv[2])
    print(json.dumps({"system": Path(sys.argv[3]).stem} | cudss.solve(system, right, sys.argv[2])))
