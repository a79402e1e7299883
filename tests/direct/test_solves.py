"""The direct solver against SciPy's, with each library that is here: MUMPS, cuDSS's stand-in, and cuDSS on a GPU."""

import os
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg

from program import HAS_MUMPS, PROGRAM, ProgramTest

STAND_IN = {"LAMINA_MODULE_PATH": os.environ["STAND_IN"], "CUDA_VISIBLE_DEVICES": "0"}
BOTH = STAND_IN | {"LAMINA_MODULE_PATH": os.environ["STAND_IN"] + "/and-mumps"}
ON_GPU = ["--backend", "cuda"]
HAS_CUDSS = (Path(PROGRAM).parents[1] / "lib" / "liblamina_cudss.so").exists() and Path("/dev/nvidiactl").exists()


def laplacian(side, dimensions=2):
    a = chain = sp.diags([-1.0, 2, -1], [-1, 0, 1], shape=(side, side))
    for _ in range(dimensions - 1):
        a = sp.kronsum(a, chain)
    return sp.csr_matrix(a)


def kinds(side):
    """Each matrix, with the form of its first factors under cuDSS."""
    random = np.random.default_rng(side)
    a, one = laplacian(side), sp.eye(side * side)
    drift, ties = sp.triu(a, 1), sp.eye(side, side * side, 3) - 2 * sp.eye(side, side * side, 2 * side)
    units = sp.diags(10 ** random.uniform(-3, 3, side * side))
    return [
        (-(units @ a @ units), "Cholesky"),
        (a - 0.37 * one, "LDLT"),
        (sp.bmat([[a, ties.T], [ties, None]]), "LDLT"),
        (units @ (a - 0.5 * drift), "LU"),
        (sp.csr_matrix(a - 0.5 * drift)[random.permutation(side * side)], "LU"),
        (a - (0.37 + 0.1j) * one, "LDLT"),
        (a + 0.2j * (drift - drift.T) + one, "Cholesky"),
        (a + 0.2j * (drift - drift.T) - 4.1 * one, "LDLH"),
        (a + 0.3j * drift, "LU"),
    ]


class Solves(ProgramTest):
    def direct(self, a, *flags, error=1e-6, **more):
        """Returns the log."""
        random = np.random.default_rng(1)
        a = sp.csr_matrix(a)
        units = (1 + 2j if np.iscomplexobj(a) else 1) / np.sqrt(abs(a).max(0).toarray().ravel())
        b = a @ (random.uniform(1, 2, a.shape[0]) * units)
        scipy.io.mmwrite(str(self.folder / "b.mtx"), b[:, None], precision=17)
        done, x, _ = self.solve(self.save("A.mtx", a), "-b", "b.mtx", "-v", *flags, **more)
        np.testing.assert_allclose(x, scipy.sparse.linalg.spsolve(a.tocsc(), b), rtol=error)
        return done.stdout + done.stderr

    def check_kinds(self, library, side, *flags, ranks, **more):
        for index, (a, form) in enumerate(kinds(side)):
            for precision in ("double", "single"):
                with self.subTest(index=index, precision=precision):
                    named = ["--method", "direct", "--direct-library", library.lower(), "--direct-precision", precision]
                    log = self.direct(a, *named, *flags, ranks=ranks[(index + len(named[-1])) % len(ranks)], **more)
                    expected = (form if library == "cuDSS" else "[A-Z]+") + " in floats" * (precision == "single")
                    self.assertRegex(log, f"{library}'s {expected}: ")

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_every_kind_with_mumps(self):
        self.check_kinds("MUMPS", 50, ranks=[1, 2, 1, 3, 1, 4])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_several_right_hand_sides_share_a_substitution(self):
        random = np.random.default_rng(5)
        for index, (a, _) in enumerate(kinds(20)):
            with self.subTest(index=index):
                b = a @ (random.uniform(1, 2, (a.shape[0], 5)) / np.sqrt(abs(a).max(0).toarray().T))
                b *= [1e-30, 1, 0, 1e30, -1]
                scipy.io.mmwrite(str(self.folder / "b.mtx"), b, precision=17)
                flags = ["--method", "direct", "--direct-precision", ("double", "single")[index % 2]]
                _, x, report = self.solve(self.save("A.mtx", a), "-b", "b.mtx", *flags, ranks=1 + index % 4)
                wanted = scipy.sparse.linalg.spsolve(sp.csc_matrix(a), b)
                np.testing.assert_allclose(x.reshape(b.shape), wanted, rtol=1e-5)
                self.assertLessEqual(report["iterations"], 2)

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_mumps_takes_a_large_matrix_from_every_rank(self):
        block = np.eye(36) + np.full((36, 36), 0.01)
        for index in (0, 2, 4, 5, 8):
            with self.subTest(index=index):
                a = sp.kron(kinds(19)[index][0], block, "csr")
                wanted = np.random.default_rng(index).uniform(1, 2, a.shape[0]) / np.sqrt(abs(a).max(0).toarray()[0])
                sp.save_npz(self.folder / "A.npz", a, compressed=False)
                np.save(self.folder / "b.npy", a @ wanted)
                done, x, _ = self.solve("A.npz", "-b", "b.npy", "--method", "direct", "-v", ranks=2 + index % 3)
                np.testing.assert_allclose(x, wanted, rtol=1e-6)
                self.assertRegex(done.stdout, r"at most \d\d% on a rank")
                self.assertNotIn("gives way", done.stdout)

    def test_every_kind_with_the_stand_in(self):
        self.check_kinds("cuDSS", 22, *ON_GPU, ranks=[1, 1, 1, 2], env=STAND_IN)

    @unittest.skipUnless(HAS_CUDSS, "needs cuDSS and a GPU")
    def test_every_kind_with_cudss(self):
        self.check_kinds("cuDSS", 50, *ON_GPU, ranks=[1])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_floats_that_meet_a_zero_pivot_give_way(self):
        a = sp.csr_matrix([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]])
        log = self.direct(a, "--method", "direct", "--direct-precision", "single")
        self.assertRegex(log, "in floats gives way to MUMPS's [A-Za-z]+: ")

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_floats_that_lose_a_floating_region_give_way(self):
        stiffness = np.ones(2001)
        stiffness[700:1300] = 1e7 * np.random.default_rng(2).uniform(1, 2, 600)
        a = sp.diags([-stiffness[1:-1], stiffness[:-1] + stiffness[1:], -stiffness[1:-1]], [-1, 0, 1])
        log = self.direct(a, "--method", "direct", "--direct-precision", "single", error=1e-2)
        self.assertRegex(log, "in floats gives way to MUMPS's [A-Za-z]+: ")

    def test_replaced_pivots_are_made_good(self):
        """After any first pivot of this block, the other two are zero."""
        block = np.array([[1.0, 1, 1], [1, 1, -1], [1, -1, 1]])
        a = sp.block_diag([block] * 50) + 1e-15 * laplacian(150, 1)
        log = self.direct(a, "--method", "direct", *ON_GPU, env=STAND_IN)
        self.assertRegex(log, "not definite\n.*cuDSS's LDLT: .*; 50 small pivots")

    def test_cudss_preconditions_a_subdomain(self):
        flags = ["--pc", "schwarz", "--pc.local.pc", "direct", *ON_GPU]
        self.assertIn("by cuDSS", self.direct(laplacian(20), *flags, ranks=2, env=STAND_IN, error=1e-5))

    def test_factors_beyond_the_device_take_floats_or_the_hybrid_mode(self):
        for capacity, says in ((2_000_000, "stay on the host"), (350_000, "Cholesky in floats")):
            env = STAND_IN | {"MOCK_GPU_CAPACITY": str(capacity)}
            self.assertIn(says, self.direct(laplacian(11, 3), "--method", "direct", *ON_GPU, env=env))

    def test_a_failure_of_cudss_is_one_message(self):
        for phase in ("analysis", "factorisation", "solve"):
            words = ["solve", "gen:poisson7:5", "--method", "direct", *ON_GPU]
            self.refused(*words, says="cuDSS failed", status=3, ranks=2, env=STAND_IN | {"STAND_IN_FAILS": phase})

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_mumps_takes_over_from_cudss(self):
        random = np.random.default_rng(3)
        a = random.normal(size=(1010, 1010)) + 100 * np.eye(1010)
        log = self.direct(a, "--method", "direct", *ON_GPU, env=BOTH | {"STAND_IN_FAILS": "factorisation"})
        self.assertIn("cuDSS's LU gives way to MUMPS's LU: cuDSS failed", log)

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_auto_goes_straight_to_waves_and_a_chain_and_not_to_easy_systems(self):
        waves, mass = laplacian(70) - (2.1 + 0.01j) * sp.eye(4900), abs(laplacian(150)) + sp.eye(22500)
        for a, is_direct in ((waves, True), (laplacian(4000, 1), True), (mass, False), (laplacian(25, 3), False)):
            self.direct(a, error=1e-3)
            self.assertEqual([step["method"] == "direct" for step in self.report()["steps"]], [is_direct])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_auto_goes_straight_to_a_plate_however_the_ranks_share_it(self):
        """Of Bogner, Fox and Schmit's elements, on an elastic bed."""
        bending = [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]
        mass = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420
        cells = sp.vstack([sp.eye(4, 162, 2 * cell) for cell in range(80)]) @ sp.diags(np.tile([1, 1 / 80], 81))
        k, m = (cells.T @ sp.block_diag([np.array(local, float)] * 80) @ cells for local in (bending, mass))
        a = sp.csr_matrix(sp.kron(k, m) + sp.kron(m, k) + 1e-4 * sp.kron(m, m))
        for ranks, order in ((1, np.arange(162**2)), (3, np.random.default_rng(4).permutation(162**2))):
            sp.save_npz(self.folder / "A.npz", a[order][:, order], compressed=False)
            np.save(self.folder / "b.npy", a.sum(1).A1[order])
            _, x, report = self.solve("A.npz", "-b", "b.npy", ranks=ranks)
            np.testing.assert_allclose(x, 1, rtol=1e-4)
            self.assertEqual([step["method"] for step in report["steps"]], ["direct"])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_a_narrow_band_needs_no_library_unless_it_is_singular(self):
        for seed, (below, above) in enumerate([(0, 0), (1, 1), (2, 5), (12, 11), (3, 3)]):
            random = np.random.default_rng(seed)
            a = sp.diags(random.normal(size=(below + above + 1, 900)), range(-below, above + 1), (900, 900)).tolil()
            if below == above > 1:
                a.setdiag(0)
            a = a + (abs(below - above) > 1) * 4 * sp.eye(900)
            self.assertIn("Lamina's LU: ", self.direct(a, "--method", "direct", ranks=1 + seed % 3, error=1e-5))
        free = laplacian(500, 1) - sp.diags([1.0] + [0] * 498 + [1])
        system = [self.save("A.mtx", free), "-b", self.save("b.mtx", free @ np.arange(500.0) ** 2)]
        self.assertIn("Lamina's LU gives way to MUMPS", self.solve(*system, "--method", "direct", ranks=2)[0].stdout)

    def test_a_missing_library_is_named(self):
        words = ["solve", self.save("A.mtx", laplacian(20000, 1) - 0.5 * sp.eye(20000)), "--max-iterations", 1]
        done = self.lamina(*words, status=[0, 1], env={"LAMINA_MODULE_PATH": "/nonexistent"})
        self.assertIn("a direct solve by MUMPS would be faster; install", done.stdout)
        waves = self.save("A.mtx", laplacian(200) - (2.1 + 0.01j) * sp.eye(40000))
        without = STAND_IN | {"LAMINA_MODULE_PATH": str(Path(PROGRAM).parents[1] / "tests" / "mock-modules")}
        done = self.lamina("solve", waves, "--max-iterations", 1, *ON_GPU, status=1, env=without)
        self.assertIn("by cuDSS would be faster; install NVIDIA's cuDSS", done.stdout)
        self.assertRegex(
            self.lamina("devices", env=STAND_IN).stdout, r"MUMPS +unusable: [^$]*libmumps-dev[^$]*cuDSS +found"
        )


if __name__ == "__main__":
    unittest.main()
