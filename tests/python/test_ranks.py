"""The package on the ranks of an mpi4py communicator. The script starts itself on three, of which one has no rows."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import unittest

import lamina
import numpy as np
import scipy.sparse as sp

from program import MPIEXEC, environment
from support import assert_solves, lopsided, truss


class Ranks(unittest.TestCase):
    def setUp(self):
        from mpi4py import MPI

        self.comm = MPI.COMM_WORLD
        self.random = np.random.default_rng(1)

    def own(self, rows):
        cuts = [0, rows // 3, rows // 3, rows]
        return slice(*cuts[self.comm.rank : self.comm.rank + 2])

    def whole(self, x):
        return np.concatenate(self.comm.allgather(x))

    def test_each_rank_gives_its_rows_in_any_format(self):
        a, b = lopsided(60, 1) * (1 + 1j), self.random.random((60, 2))
        own = self.own(60)
        for formats in ("csr",) * 3, ("csc", "csr", "coo"):
            part = a[own].asformat(formats[self.comm.rank])
            with lamina.Solver(part if part.nnz else part.real, self.comm) as solver:
                assert_solves(a, self.whole(solver.solve(b[own])), b)
                solver.update(2 * part.data)
                assert_solves(2 * a, self.whole(solver.solve(b[own])), b)
                if self.comm.rank == 2:
                    self.assertEqual([device["rank"] for device in solver.result["devices"]], [0, 1, 2])

    def test_the_ranks_matrices_are_summed(self):
        parts, b = [lopsided(50, seed).tocoo() for seed in range(3)], self.random.random(50)
        own = self.own(50)
        solver = lamina.Solver(parts[self.comm.rank], self.comm, own_rows=len(b[own]))
        assert_solves(sum(parts), self.whole(solver.solve(b[own])), b)
        parts[1].data *= 3
        solver.update(parts[self.comm.rank])
        assert_solves(sum(parts), self.whole(solver.solve(b[own])), b)

    def test_least_squares_and_coordinates_of_nodes(self):
        a, b = lopsided(70, 2, 32), self.random.random(70)
        x = lamina.spsolve(a[self.own(70)], b[self.own(70)], comm=self.comm)
        self.assertEqual(len(x), [11, 11, 10][self.comm.rank])
        np.testing.assert_allclose(self.whole(x), np.linalg.lstsq(a.toarray(), b, None)[0], atol=1e-7)
        a, points = truss(21)
        solver = lamina.Solver(a[self.own(882)], self.comm, points[self.own(441)], pc="amg")
        assert_solves(a, self.whole(solver.solve(np.ones(882)[self.own(882)])), np.ones(882))
        self.assertEqual(solver.result["multigrid"]["modes"], 3)

    def test_one_ranks_mistake_raises_on_all(self):
        a, b, own = lopsided(30, 3), np.ones(30), self.own(30)
        solver, errs = lamina.Solver(a[own], self.comm), self.comm.rank == 2
        for says, action in [
            ("b has 3 rows on rank 2", lambda: solver.solve(b[:3] if errs else b[own])),
            ("numbers", lambda: solver.solve(None if errs else b[own])),
            ("values", lambda: solver.update(a.data if errs else a[own])),
            ("rtol", lambda: lamina.Solver(a[own], self.comm, rtol=5 if errs else 0.1)),
            ("hints", lambda: lamina.Solver(a[own], self.comm, fields=b[own] if errs else None)),
            ("columns", lambda: lamina.Solver(a[own][:, errs:], self.comm)),
            ("whole matrix", lambda: lamina.Solver(a, self.comm)),
            ("add up", lambda: lamina.Solver(a, self.comm, own_rows=9)),
        ]:
            with self.assertRaisesRegex((ValueError, TypeError), says):
                action()
        assert_solves(a, self.whole(solver.solve(b[own])), b)

    def test_ctrl_c_on_one_rank_stops_all(self):
        n, own = 400000, self.own(400000)
        a = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n), format="csr")
        solver, b = lamina.Solver(a[own], self.comm, method="cg", pc="none"), np.ones(n)[own]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.comm.rank == 1:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            solver.solve(b)
        self.assertEqual(solver.result["stop"], "interrupted")


if __name__ == "__main__":
    if importlib.util.find_spec("mpi4py") is None:
        print("skipped: install mpi4py")
        sys.exit(77)
    if "--launched" not in sys.argv:  # under mpi4py's runner, one rank's failure ends them all
        line = [MPIEXEC, "-n", "3", sys.executable, "-B", "-m", "mpi4py", __file__, "--launched"]
        sys.exit(subprocess.run(line, env=environment(), check=False).returncode)
    unittest.main(argv=sys.argv[:1], failfast=True)
