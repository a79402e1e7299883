"""The arrays of CuPy and PyTorch, checked by SciPy. With ON_MOCK set, host arrays pose as CuPy's on the mock GPU."""

import contextlib
import importlib
import os
import sys
import unittest

import lamina
import numpy as np
import scipy.sparse as sp

from support import assert_solves, laplacian, lopsided


class Cases:
    """For a library that gives array(), matrix(), to_host(), stream() and `is_on_gpu`."""

    def check(self, a, x, b):
        self.assertIs(type(x), type(b))
        self.assertEqual(str(x.device), str(b.device))
        assert_solves(a, self.to_host(x), self.to_host(b))

    def test_time_steps_in_each_format_with_either_check(self):
        random = np.random.default_rng(1)
        first = sp.triu(laplacian(30, 0.5)) * 0.1 + laplacian(30, 0.5)
        for name, factor in ("csr", 1), ("csc", 1), ("coo", 1), ("csr", 1 + 0.1j), ("coo", 1 + 0.1j):
            for check in "host", "device":
                with self.subTest(format=name, factor=factor, check=check), self.stream():
                    a = (factor * first).asformat(name)
                    if name == "coo":  # out of order, and with repeats
                        order = random.permutation(2 * a.nnz) // 2
                        a = sp.coo_matrix((a.data[order] / 2, (a.row[order], a.col[order])))
                    b = self.array(random.random(900))
                    solver = lamina.Solver(self.matrix(a), check=check)
                    x = solver.solve(b)
                    self.check(a.copy(), x, b)
                    self.assertEqual(solver.result["backend"] in ("cuda", "rocm"), self.is_on_gpu)
                    for as_matrix in False, True:
                        a.data *= random.uniform(0.98, 1.02, len(a.data))
                        solver.update(self.matrix(a) if as_matrix else self.array(a.data / 2) * 2)
                        guess, before = x, self.to_host(x).copy()
                        x = solver.solve(b, guess)
                        self.check(a.copy(), x, b)
                        self.assertEqual(solver.result["status"], "solved")
                        np.testing.assert_array_equal(self.to_host(guess), before)

    def test_a_fast_reaction_hides_no_error_from_the_device(self):
        cells = laplacian(30, 0)
        a = sp.csr_matrix(sp.kron(cells, sp.diags([1, 0.125])) + 2.0**24 * sp.kron(sp.eye(900), [[1, -2], [-1, 2]]))
        truth = np.random.default_rng(0).integers(1, 64, 1800).astype(float)
        with self.stream():
            x = lamina.Solver(self.matrix(a), check="device").solve(self.array(a @ truth))
            np.testing.assert_allclose(self.to_host(x), truth, atol=1e-3)

    def test_the_error_is_estimated_again_once_a_reaction_is_fast(self):
        line = sp.diags([1.0, 4, 1], [-1, 0, 1], (60, 60))
        slow, mass = sp.kron(laplacian(60, 0), np.eye(2)), sp.kron(sp.kron(line, line), [[1, -1], [-1, 1]])
        truth = np.random.default_rng(0).integers(-64, 64, 7200).astype(float)
        steps = [sp.csr_matrix(slow + rate * mass) for rate in (1.0, 2.0**10, 2.0**27)]
        with self.stream():
            solver = lamina.Solver(self.matrix(steps[0]), check="device", method="cg")
            for a in steps:
                solver.update(self.matrix(a))
                np.testing.assert_allclose(self.to_host(solver.solve(self.array(a @ truth))), truth, atol=1e-2)

    def test_other_types_shapes_and_places(self):
        a, block = lopsided(80, 2), np.random.default_rng(2).random((80, 3))
        for solver in lamina.Solver(self.matrix(a)), lamina.Solver(a):
            solver.update(self.matrix(2 * a.tocsc()))
            solver.update(self.array(a.data))
            columns = self.array(block)
            for b in columns[:, 1], columns[:, :1], columns, self.array(block[:, 0].astype("f")), columns[:, 0] * 1j:
                x = solver.solve(b)
                self.assertEqual(tuple(x.shape), tuple(b.shape))
                self.check(a, x, b)
            assert_solves(a, solver.solve(block), block)
        b = self.array(block[:, 0])
        self.check(a, lamina.spsolve(a, b), b)
        self.check(a, lamina.spsolve(self.matrix(a), b, x0=block[:, 1]), b)
        self.check(a, lamina.spsolve(self.array(a.toarray()), b), b)

    def test_failures(self):
        a, b = laplacian(30), self.array(np.ones(900))
        solver = lamina.Solver(self.matrix(a), method="cg", pc="jacobi", max_iterations=3, check="device")
        with self.assertRaises(lamina.NotConverged) as caught:
            solver.solve(b)
        self.assertIs(type(caught.exception.x), type(b))
        self.assertEqual(caught.exception.result["iterations"], 3)
        self.assertRaisesRegex(ValueError, "b has 899 rows", solver.solve, b[1:])
        self.assertRaisesRegex(ValueError, "x0 has", solver.solve, b, b[1:])
        self.assertRaisesRegex(ValueError, "values", solver.update, b)
        self.assertRaisesRegex(ValueError, "finite", solver.update, self.array(a.data * np.nan))


def library(name, has_gpu=lambda _: True):
    try:
        module = importlib.import_module(name)
        if has_gpu(module):
            return module
    except (ImportError, RuntimeError):
        pass
    raise unittest.SkipTest(f"it needs {name}")


class CuPy(Cases, unittest.TestCase):
    is_on_gpu = True

    def setUp(self):
        self.cupy = library("cupy", lambda cupy: cupy.cuda.runtime.getDeviceCount() > 0)

    def array(self, host):
        return self.cupy.asarray(host)

    def to_host(self, array):
        return array.get()

    def matrix(self, a):
        kind = getattr(importlib.import_module("cupyx.scipy.sparse"), f"{a.format}_matrix")
        if a.format == "coo":
            return kind((self.array(a.data), (self.array(a.row), self.array(a.col))), shape=a.shape)
        return kind((self.array(a.data), self.array(a.indices), self.array(a.indptr)), shape=a.shape)

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


class TorchOnCpu(Cases, unittest.TestCase):
    is_on_gpu = False

    def setUp(self):
        self.torch = library("torch", lambda torch: not self.is_on_gpu or torch.cuda.is_available())

    def array(self, host):
        return self.torch.tensor(host, device="cuda" if self.is_on_gpu else "cpu")

    def to_host(self, array):
        return array.cpu().numpy()

    def matrix(self, a):
        if a.format == "coo":
            return self.torch.sparse_coo_tensor(self.array(np.array([a.row, a.col])), self.array(a.data), a.shape)
        kind = getattr(self.torch, f"sparse_{a.format}_tensor")
        return kind(self.array(a.indptr), self.array(a.indices), self.array(a.data), a.shape)

    def stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream()) if self.is_on_gpu else contextlib.nullcontext()


class TorchOnGpu(TorchOnCpu):
    is_on_gpu = True


class Mock(CuPy):
    def setUp(self):
        self.cupy = sys.modules["cupy"] = importlib.import_module("mock_cupy")

    def matrix(self, a):
        return self.cupy.Matrix(a)

    def test_a_step_brings_no_array_to_the_host(self):
        a, b = laplacian(20, 1), self.array(np.ones(400))
        solver, doubled = lamina.Solver(self.matrix(a)), self.matrix(2 * a)
        self.cupy.downloads.clear()
        solver.update(doubled)
        x = solver.solve(b, b)
        self.assertEqual(self.cupy.downloads, [])
        self.check(2 * a, x, b)


if __name__ == "__main__":
    names = ["Mock"] if "ON_MOCK" in os.environ else ["CuPy", "TorchOnCpu", "TorchOnGpu"]
    result = unittest.main(argv=[sys.argv[0], "-v", *names], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else 77 if len(result.skipped) == result.testsRun else 0)
