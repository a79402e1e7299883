"""What each command says in its report, against SciPy's view of the same matrix."""

import os
import shutil
import unittest

import numpy as np
import scipy.sparse as sp

from program import HEAT, MPIEXEC, VORTEX, ProgramTest, command


class Reports(ProgramTest):
    def test_solve(self):
        _, x, report = self.solve(*HEAT, "--tile-size", "128", ranks=3)
        a, b = self.matrix(HEAT[0]), self.vector(HEAT[2])
        self.assertEqual((report["status"], report["stop"], report["reason"]), ("solved", "converged", ""))
        self.assertEqual((report["method"], report["preconditioner"], report["ranks"]), ("cg", "jacobi", 3))
        self.assertEqual((report["matrix"]["entries"], report["config"]["tile_size"]), (a.nnz, 128))
        by_rows = sp.diags(1 / abs(a).max(axis=1).toarray().ravel())
        backward = max(
            abs(w @ (b - a @ x)).max() / (abs(w @ a).sum(axis=1).max() * abs(x).max() + abs(w @ b).max())
            for w in (sp.eye(len(b)), by_rows)
        )
        scaled = np.linalg.norm(by_rows @ (b - a @ x)) / np.linalg.norm(by_rows @ b)
        self.assertAlmostEqual(report["scaled_residual"] / scaled, 1, places=3)
        self.assertAlmostEqual(report["backward_error"] / backward, 1, places=3)
        self.assertEqual(len(report["history"]), report["iterations"] + 1)
        self.assertAlmostEqual(report["history"][0], 1)
        self.assertLessEqual(report["history"][-1], 1e-8)

        seconds = report["seconds"]
        self.assertEqual(set(seconds), {"start", "read", "partition", "setup", "solve", "write", "total"})
        self.assertGreaterEqual(min(seconds.values()), 0)
        self.assertAlmostEqual(sum(seconds.values()), 2 * seconds["total"])

        devices = report["devices"]
        self.assertEqual([device["rank"] for device in devices], [0, 1, 2])
        self.assertEqual([sum(device[key] for device in devices) for key in ("rows", "entries")], [576, a.nnz])
        for device in devices:
            self.assertLessEqual({"host", "ordinal", "name", "streamed_bytes", "pinned_bytes"}, set(device))
            self.assertEqual(device["backend"], report["backend"])
            self.assertGreater(device["resident_bytes"], 0)

    def test_ranks_on_different_back_ends(self):
        backends = self.host_backends()
        if len(backends) < 2:
            self.skipTest("this processor has only the scalar back end")
        first, second = (command(["solve", *HEAT, "--report", "report.json", "--backend", b]) for b in backends[-2:])
        self.execute([MPIEXEC, "-n", "1", *first, ":", "-n", "1", *second])
        self.assertEqual(self.report()["backend"], "mixed")
        self.assertEqual([device["backend"] for device in self.report()["devices"]], backends[-2:])

    def test_a_flag_overrides_a_variable(self):
        variables = {"LAMINA_METHOD": "gmres", "LAMINA_BACKEND": "cuda", "LAMINA_KERNEL_OPTIMIZATIONS_GRAPHS": "false"}
        report = self.solve(*HEAT, "--backend=cpu", env=variables)[2]
        self.assertEqual((report["method"], report["backend"]), ("gmres", "cpu"))
        self.assertIs(report["config"]["kernel_optimizations"]["graphs"], False)

    def test_names_stay_text(self):
        for name, in_json in [('a "b"\\\n\x1b[2J é.mtx',) * 2, (os.fsdecode(b"caf\xe9.mtx"), "caf\\xe9.mtx")]:
            with self.subTest(name=in_json):
                shutil.copy(HEAT[0], self.folder / name)
                done, _, report = self.solve(name)
                self.assertEqual(report["matrix"]["source"], in_json)
                self.assertNotIn("\x1b", done.stdout)

    def test_an_overflow_leaves_valid_json(self):
        a = self.save("A.mtx", sp.csr_matrix([[1e308, 1e308], [1e308, -1e308]]))
        report = self.solve(
            a, "-b", "ones", "-x", self.save("guess.mtx", [1e300, 1e300]), "--max-iterations", "0", status=1
        )[2]
        self.assertEqual(report["residual"], 1)  # of x = 0, which is better than the guess
        self.assertEqual(report["backward_error"], 1)  # ||A|| overflows, but x = 0 leaves ||b|| / ||b||

    def test_info(self):
        ragged = sp.csr_matrix([[-1.0, 0, 0, 2], [0, 0, 0, 0], [3, 4, 5, 0]])
        for name, ranks, symmetric in [
            (HEAT[0], 2, True),
            (VORTEX[0], 1, False),
            (self.save("A.mtx", ragged), 4, False),
        ]:
            with self.subTest(name=name):
                done = self.lamina("info", name, "--report", "report.json", ranks=ranks)
                a, report = self.matrix(name), self.report()
                lengths, diagonal = np.diff(a.indptr), a.diagonal()
                self.assertEqual([report["matrix"][key] for key in ("rows", "columns", "entries")], [*a.shape, a.nnz])
                expected = {
                    "symmetric": symmetric,
                    "hermitian": symmetric,
                    "nonreal_diagonals": 0,
                    "positive_diagonals": sum(diagonal > 0),
                    "negative_diagonals": sum(diagonal < 0),
                    "zero_diagonals": sum(diagonal == 0),
                    "empty_rows": sum(lengths == 0),
                    "shortest_row": lengths.min(),
                    "longest_row": lengths.max(),
                    "bandwidth": abs(a.tocoo().row - a.tocoo().col).max(),
                }
                self.assertEqual(report["traits"], expected)
                self.assertEqual(done.stdout.count(f"{a.shape[0]} x {a.shape[1]}, {a.nnz:,} nonzeros"), 1)

    def test_bench(self):
        done = self.lamina("bench", HEAT[0], "--report", "report.json", ranks=2)
        report = self.report()
        self.assertEqual(report["status"], "checked")
        self.assertLessEqual(report["multiply_error"], 1e-13)
        self.assertGreater(report["multiply_bytes"], 2 * 8 * 576)
        self.assertGreater(report["cg_bytes"], report["multiply_bytes"])
        rate = report["multiply_bytes"] / report["multiply_seconds"]
        share = 100 * rate / report["memory_bytes_per_second"]
        self.assertRegex(done.stdout, rf"multiply .* {rate / 1e9:.1f} GB/s, {share:.0f}% of the memory rate")

    def test_devices(self):
        done = self.lamina("devices", "--backend", "cpu", "--report", "report.json", ranks=2)
        report = self.report()
        self.assertLessEqual({"cuda", "avx512", "avx2", "cpu"}, {device["backend"] for device in report["available"]})
        for device in report["available"]:
            self.assertIn(device["unusable"] or device["name"], done.stdout)
        self.assertEqual(
            [(device["rank"], device["backend"]) for device in report["devices"]], [(0, "cpu"), (1, "cpu")]
        )
        self.assertRegex(done.stdout, r"rank 1 +would take cpu")


if __name__ == "__main__":
    unittest.main()
