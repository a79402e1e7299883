"""Usage: repeated_solves.py SYSTEM.petsc [KEY=VALUE[,KEY=VALUE...]...]

Solves the system twice with no settings, and twice with each group of them, through the Python package, and prints a
line of JSON for each. `columns` repeats b with random weights, and `{quarter}` is that much of the packed matrix.

The time from A to x is the first solve's. That of an iteration is the second's, since a driver compiles or loads each
kernel as it is first launched. SciPy checks x.
"""

import json
import sys
from pathlib import Path
from typing import Any

import lamina
import numpy as np
import scipy.sparse as sp

from applications.check import is_solution
from applications.files import read_system


def measure(a: sp.csr_matrix, b: np.ndarray, settings: dict[str, Any]) -> dict[str, Any]:
    count = int(settings.pop("columns", 1))
    columns = b if count == 1 else b[:, None] * np.random.default_rng(0).uniform(0.5, 1.5, (len(b), count))
    with lamina.Solver(a, **settings) as solver:
        solver.solve(columns)
        first = dict(solver.result)
        x = solver.solve(columns)
        iteration = solver.result["iterate_seconds"] / max(solver.result["iterations"], 1)
    right = is_solution(a, columns.reshape(len(b), -1)[:, -1], x.reshape(len(b), -1)[:, -1])
    return first | {"iteration": iteration, "right": right}


def main(system: str, *groups: str) -> None:
    a, b = read_system(Path(system))
    with lamina.Solver(a) as solver:  # which also starts the device
        solver.solve(b)
        quarter = solver.result["devices"][0]["resident_bytes"] // 4
    for group in ("", *groups):
        settings = dict(pair.split("=") for pair in group.format(quarter=quarter).split(",") if pair)
        print(json.dumps(measure(a, b, settings)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
