"""The steps of the application benchmark that need SciPy. Each prints its results as lines of JSON.

make FOLDER small|large NAME...   write NAME.petsc (A, then b) and NAME.npz (hints); on a GPU where there is CuPy
hints SYSTEM GRADIENT VERTICES    write the hints of edge elements as files for Lamina
order SYSTEM COPY COORDINATES     write it node by node, in compact parts, with a positive diagonal
check SYSTEM X...                 whether each x solves the system
peer SYSTEM                       solve with PETSc
"""

import json
import sys
from pathlib import Path

import numpy as np

from applications.check import is_solution
from applications.files import gradient_of, read_system, read_vector, write_dense, write_system, write_vector
from applications.numbering import by_bisection, by_node


def make(folder: str, size: str, *names: str) -> None:
    from applications.fem import host, release_device_memory
    from applications.problems import PROBLEMS

    for name in names:
        system = PROBLEMS[name](int(size == "large"))
        a, b, known = host(system.csr()), host(system.b), {key: host(hint) for key, hint in system.hints.items()}
        del system
        release_device_memory()
        np.savez(Path(folder, f"{name}.npz"), **known)
        write_system(Path(folder, f"{name}.petsc"), a, b)


def hints(system: str, gradient: str, vertices: str) -> None:
    known = np.load(Path(system).with_suffix(".npz"))
    write_system(Path(gradient), gradient_of(known["ends"]))
    write_dense(Path(vertices), known["points"])


def order(system: str, copy: str, coordinates: str) -> None:
    (a, b), known = read_system(Path(system)), dict(np.load(Path(system).with_suffix(".npz")))
    a, b, xyz = by_bisection(*(by_node(a, b, known) if "field" in known else (a, b, known["xyz"])))
    sign = np.sign(a[0, 0])
    write_vector(Path(coordinates), xyz)
    write_system(Path(copy), sign * a, sign * b)


def check(system: str, *solutions: str) -> None:
    a, b = read_system(Path(system))
    distinct = {Path(file).read_bytes(): Path(file) for file in solutions}.values()
    print(json.dumps({"right": all(is_solution(a, b, read_vector(file, b)) for file in distinct)}))


def peer(system: str) -> None:
    from applications.petsc import solve

    print(json.dumps(solve(Path(system))))


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("make", "hints", "order", "check", "peer"):
        sys.exit(__doc__)
    globals()[sys.argv[1]](*sys.argv[2:])
