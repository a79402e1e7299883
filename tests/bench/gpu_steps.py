"""Usage: gpu_steps.py small|large [KEY=VALUE...]

Steps of heat-p2 in which each cell's conductivity changes by up to a tenth, through the Python package with CuPy's
arrays. Prints a line of JSON for each way of making the check and of starting. SciPy checks the last x of each.
"""

import json
import statistics
import sys
import time
from typing import Any

import lamina

from applications.check import is_solution
from applications.fem import host, xp
from applications.problems import heat_p2

STEPS, CHANGE = 8, 0.1


def main(size: str, *settings: str) -> None:
    systems = [heat_p2(int(size == "large"), CHANGE if seed else 0, seed) for seed in range(3)]
    steps = [(system.csr(), system.b) for system in systems]
    del systems
    keywords: dict[str, Any] = dict(setting.split("=") for setting in settings)
    for check in ("device", "host"):
        with lamina.Solver(steps[0][0], check=check, **keywords) as solver:
            x = solver.solve(steps[0][1])
            for start in ("the last x", "zero"):
                seconds = []
                for step in range(STEPS):
                    a, b = steps[1 + step % 2]
                    float(xp.zeros(1)[0])  # waits for the device
                    began = time.perf_counter()
                    solver.update(a.data)
                    x = solver.solve(b, None if start == "zero" else x)
                    seconds.append(time.perf_counter() - began)
                row = {"check": check, "start": start, "iterations": solver.result["iterations"]}
                row |= {"first": seconds[0], "seconds": statistics.median(seconds)}
                print(json.dumps({**row, "right": is_solution(host(a), host(b), host(x))}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
