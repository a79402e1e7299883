"""Solves sparse linear systems on CPUs and GPUs, in one process or across MPI ranks.

x = lamina.spsolve(A, b)

solver = lamina.Solver(A, rtol=1e-10)
x = solver.solve(b)
solver.update(A_new)
"""

from ._context import Unavailable
from ._solver import NotConverged, Solver, spsolve

__all__ = ["NotConverged", "Solver", "Unavailable", "spsolve"]

for _public in (NotConverged, Solver, Unavailable, spsolve):
    _public.__module__ = __name__
