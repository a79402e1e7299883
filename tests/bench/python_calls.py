"""Usage: python_calls.py LIBBENCH_CALLS

What the Python package adds to the C API's processor time, for a step of the heat equation on a square. The two
take turns in one process, and the median of their ratios counts. Prints a line of JSON for each size and call.
"""

import ctypes
import json
import sys
import time
from typing import Any

import lamina
import numpy as np
import scipy.sparse as sp

SIZES = ((32, 20, 15), (100, 4, 25), (320, 4, 25))  # the grid's side, the calls of a turn, and the turns
CALLS = {"spsolve": (True, False), "solve": (False, False), "update(A), solve": (False, True)}


def time_python(matrices: list[Any], b: Any, count: int, whole: bool, updates: bool) -> float:
    if not whole:
        solver = lamina.Solver(matrices[0])
        solver.solve(b)
    start = time.process_time()
    for call in range(count):
        if updates:
            solver.update(matrices[1 - call % 2])
        if whole:
            lamina.spsolve(matrices[0], b)
        else:
            solver.solve(b)
    return (time.process_time() - start) / count


def main(library: str) -> None:
    start = time.perf_counter()
    lamina.spsolve(sp.identity(2, format="csr"), np.ones(2))
    print(json.dumps({"first": time.perf_counter() - start}))
    time_c = ctypes.CDLL(library).time_calls
    time_c.restype = ctypes.c_double
    for side, count, turns in SIZES:
        line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
        matrices = [(sp.identity(side**2) + step * sp.kronsum(line, line)).tocsr() for step in (10, 10.5)]
        b, values = np.random.default_rng(1).random(side**2), np.concatenate([a.data for a in matrices])
        arrays = [array.ctypes for array in (matrices[0].indptr, matrices[0].indices, values, b)]
        for name, kind in CALLS.items():
            times = [
                (time_c(len(b), *arrays, count, *kind), time_python(matrices, b, count, *kind)) for _ in range(turns)
            ]
            c = np.median([pair[0] for pair in times])
            python = c * np.median([pair[1] / pair[0] for pair in times])
            print(json.dumps({"rows": len(b), "call": name, "c": c, "python": python}, allow_nan=False), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
