"""The package as a guest in a process: MPI's start and end, threads, fork() and Ctrl-C."""

import importlib.util
import unittest

from support import ScriptTest

needs_mpi4py = unittest.skipUnless(importlib.util.find_spec("mpi4py"), "install mpi4py")
# A solve of minutes, and a thread that acts once it has begun. That thread can run only if the GIL is free.
ENDLESS = """
    import logging, os, signal, threading, time
    import scipy.sparse as sp
    import lamina
    n = 400000
    solver = lamina.Solver(sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)), method="cg", pc="none", **LIMIT)
    def soon(action):
        def wait():
            while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "_solve_on_host":
                time.sleep(0.01)
            time.sleep(0.05)
            action()
        threading.Thread(target=wait, daemon=True).start()
    soon(lambda: os.kill(os.getpid(), signal.SIGINT))
"""


class Process(ScriptTest):
    def test_ctrl_c_stops_a_solve_and_the_solver_goes_on(self):
        self.script(f"""
    LIMIT = {{}}
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {ENDLESS}
    try:
        solver.solve(np.ones(n))
    except KeyboardInterrupt:
        assert solver.result["stop"] == "interrupted", solver.result["stop"]
    else:
        sys.exit("it was not stopped")
    assert not solver.solve(np.zeros(n)).any()
    try:
        signal.raise_signal(signal.SIGINT)
        sys.exit("Python's handler is gone")
    except KeyboardInterrupt:
        pass
    """)

    def test_a_handler_of_the_users_own_is_left_in_charge(self):
        self.script(f"""
    LIMIT = {{"max_iterations": 500}}
    import signal
    seen = []
    signal.signal(signal.SIGINT, lambda *_: seen.append(1))
    {ENDLESS}
    try:
        solver.solve(np.ones(n))
    except lamina.NotConverged:
        pass
    while not seen:
        time.sleep(0.01)
    assert solver.result["stop"] == "iteration-limit"
    """)

    def test_threads_and_forked_children_solve_too(self):
        self.script("""
            import multiprocessing
            from concurrent.futures import ThreadPoolExecutor
            import lamina
            def solve(side):
                a, b = laplacian(side, 1), np.ones(side * side)
                assert_solves(a, lamina.spsolve(a, b), b)
            with ThreadPoolExecutor(3) as pool:
                list(pool.map(solve, range(10, 22)))
            solve(200)
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.map_async(solve, [200]).get(60)
            solve(200)
        """)

    def test_a_lone_process_keeps_its_environment_and_can_start_a_launcher(self):
        done = self.script("""
            import os, subprocess
            import lamina
            for name in [name for name in os.environ if name.startswith(("HWLOC", "OMPI_MCA_ess", "OMPI_MCA_pml"))]:
                del os.environ[name]
            before = subprocess.check_output("env")
            kept = lamina.Solver(laplacian(3))
            kept.solve(np.ones(9))
            assert subprocess.check_output("env") == before
            subprocess.run([os.environ["MPIEXEC"], "-n", "2", "true"], check=True)
        """)
        self.assertEqual(done.stdout + done.stderr, "")

    @needs_mpi4py
    def test_mpi4py_may_come_first_or_last(self):
        alone = "import lamina; a, b = laplacian(5), np.ones(25); assert_solves(a, lamina.spsolve(a, b), b)"
        together = """
solver = lamina.Solver(a[MPI.COMM_WORLD.rank * 25 // RANKS : (MPI.COMM_WORLD.rank + 1) * 25 // RANKS], MPI.COMM_WORLD)
x = solver.solve(b[MPI.COMM_WORLD.rank * 25 // RANKS : (MPI.COMM_WORLD.rank + 1) * 25 // RANKS])
assert solver.result["ranks"] == RANKS
assert_solves(a, np.concatenate(MPI.COMM_WORLD.allgather(x)), b)
"""
        theirs = "from mpi4py import MPI"
        for ranks, lines in [
            (1, [theirs, alone, together, "MPI.Finalize()", "del solver"]),
            (1, [alone, theirs, together]),
            (2, [theirs, alone, together]),
            (2, [alone, theirs, together]),
        ]:
            with self.subTest(ranks=ranks, first=lines[0]):
                done = self.script("\n".join([f"RANKS = {ranks}", *lines]), ranks)
                self.assertEqual(done.stderr, "")


if __name__ == "__main__":
    unittest.main()
