"""`lamina info --ranks` against real runs, against SciPy and against its documented formula."""

import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import HAS_MUMPS, ProgramTest
from systems import grid_laplacian
from test_devices import mock
from test_partition import HAS_SCOTCH

MODEL = "gen:elasticity:8"
JACOBI = ["--min-problem-size", "0", "--pc", "jacobi", "--partition", "rows", "--reorder", "never"]


def scattered(rows, columns, kind=float):
    rng = np.random.default_rng(rows)
    lengths = rng.integers(0, 16, rows) * np.arange(rows) // rows
    row = np.repeat(np.arange(rows), lengths)
    values = rng.normal(size=row.size) * (1 + 2j if kind is complex else 1)
    return sp.csr_matrix((values, (row, rng.integers(0, columns, row.size))), shape=(rows, columns))


def halos(a, row_cuts, column_cuts):
    """How many entries of x rank i needs from rank j."""
    counts = np.array(
        [
            np.diff(np.searchsorted(np.unique(a[begin:end].indices), column_cuts))
            for begin, end in zip(row_cuts, row_cuts[1:], strict=False)
        ]
    )
    np.fill_diagonal(counts, 0)
    return counts


def each(shares, key):
    return [share[key] for share in shares]


class Sizing(ProgramTest):
    def size(self, matrix, count, *words, **more):
        self.text = self.lamina("info", matrix, "--ranks", count, *words, "--report", "report.json", **more).stdout
        return self.report()["sizing"]

    def write(self, a):
        scipy.io.mmwrite(str(self.folder / "A.mtx"), a, symmetry="general")
        return "A.mtx"

    def assert_shares_of_run(self, shares, devices):
        for key in ("rows", "entries"):
            self.assertEqual(each(shares, key), each(devices, key))
        self.assertEqual(
            each(shares, "packed_bytes"), [device["resident_bytes"] + device["streamed_bytes"] for device in devices]
        )

    def test_a_whole_solve_is_modelled_with_the_plan_that_it_would_take(self):
        def whole(matrix, count, *words):
            self.size(matrix, count, *words)
            return self.report()["solve_model"]

        mesh = "gen:geometric:200000"
        shuffled, ordered = whole("gen:shuffled:200000", 8, "--cpu"), whole(mesh, 2, "--cpu")
        self.assertEqual([plan["partitions"] for plan in (shuffled, ordered)], [HAS_SCOTCH, False])
        self.assertRegex(self.text, r"A to x .* iterations with amg\nadvice +[0-9,]+ ranks")
        self.lamina("solve", mesh, "--backend", "cpu", "--report", "report.json", ranks=2)
        run = self.report()
        self.assertEqual(run["preconditioner"], "amg")
        self.assertAlmostEqual(ordered["iterations"] / run["iterations"], 1, delta=0.7)
        slow = whole(mesh, 2, "--cpu", "--latency", 200)
        self.assertGreater(slow["solve"], ordered["solve"])
        self.assertLess(slow["advised_ranks"], ordered["advised_ranks"])
        self.assertEqual(whole("gen:diffusion7:20", 4)["advised_ranks"], 1)

    def test_coupled_systems_and_direct_solves_are_modelled_as_such(self):
        self.write(sp.diags([-1.0, 2, -1], [-1, 0, 1], shape=(30000, 30000)))
        for matrix, solver in [("gen:darcy:24", "fieldsplit"), *[("A.mtx", "direct")] * HAS_MUMPS]:
            self.size(matrix, 1, "--cpu")
            self.assertEqual(self.report()["solve_model"]["solver"], solver)
            self.lamina("solve", matrix, "--backend", "cpu", "--report", "report.json")
            self.assertIn(solver, (self.report()["method"], self.report()["preconditioner"]))

    def test_a_small_matrix_is_advised_few_ranks(self):
        self.size("gen:shuffled:20000", 4, "--cpu")
        self.assertLessEqual(self.report()["solve_model"]["advised_ranks"], 16)

    @unittest.skipUnless(HAS_SCOTCH, "the PT-Scotch module is not built")
    def test_a_named_partition_is_the_one_that_is_sized(self):
        self.assertFalse(self.size("gen:shuffled:20000", 4, "--partition", "rows")["partitioned"])
        matrix, graph = "gen:shuffled:4000", ["--partition", "graph"]
        plain, cut = self.size(matrix, 3), self.size(matrix, 3, *graph, ranks=3)
        self.assertEqual([plain["partitioned"], cut["partitioned"]], [False, True])
        self.assertNotIn("hint", self.text)
        self.assertGreater(cut["mean"]["host_bytes"], 2 * 12 * cut["mean"]["entries"])
        self.lamina("solve", matrix, *graph, "--report", "report.json", ranks=3)
        self.assertEqual(each(cut["shares"], "rows"), each(self.report()["devices"], "rows"))

    def test_cpu_ranks_hold_and_move_what_a_real_run_does(self):
        shares = self.size("gen:powerlaw:3000", 4, "--cpu")["shares"]
        self.assertNotIn("streamed", self.text)
        self.lamina("bench", "gen:powerlaw:3000", *JACOBI, "--backend", "cpu", "--report", "report.json", ranks=4)
        run = self.report()
        self.assert_shares_of_run(shares, run["devices"])
        self.assertEqual(sum(each(shares, "iteration_bytes")), run["cg_bytes"])  # which counts the ghosts

    def test_symmetric_tiles_are_sized_as_a_real_run_packs_them(self):
        shares = self.size("gen:elasticity:32", 1, "--cpu")["shares"]
        words = ["solve", "gen:elasticity:32", *JACOBI, "--backend", "cpu", "--rtol", 0.5, "--report", "report.json"]
        self.lamina(*words)
        self.assertLess(shares[0]["packed_bytes"], 6 * shares[0]["entries"])
        self.assert_shares_of_run(shares, self.report()["devices"])

    def test_gpu_ranks_stream_what_a_real_run_does(self):
        for a, capacity, ranks in (
            (None, 170_000, 3),
            (scattered(1800, 1800, complex) + 99 * sp.eye(1800), 420_000, 2),
            (scattered(3000, 900), 380_000, 1),
        ):
            matrix = "gen:diffusion7:16" if a is None else self.write(a)
            sizing = self.size(matrix, ranks, "--device-memory", capacity)
            with self.subTest(sizing["method"]):
                self.assertEqual((sizing["streaming_ranks"], sizing["unfit_ranks"]), (ranks, 0))
                self.assertIn("would cross the bus", self.text)
                words = ["solve", matrix, *JACOBI, "--method", sizing["method"], "--rtol", 0.5, "--halo", "staged"]
                devices = mock(capacity=capacity, device_count=3) | {"CUDA_VISIBLE_DEVICES": "0,1,2"}
                self.lamina(*words, "--report", "report.json", ranks=ranks, env=devices)
                devices = self.report()["devices"]
                self.assert_shares_of_run(sizing["shares"], devices)
                for key in ("streamed_bytes", "device_bytes"):  # within a layer: the mock keeps fewer partial sums
                    np.testing.assert_allclose(each(sizing["shares"], key), each(devices, key), atol=12_500)

    def test_halos_agree_with_scipy_on_any_number_of_ranks(self):
        for a, count, ranks in (
            (scattered(500, 500), 7, 3),
            (scattered(300, 300, complex), 2, 4),
            (scattered(90, 401), 5, 2),
            (scattered(40, 30, complex), 100, 3),
        ):
            with self.subTest(shape=a.shape):
                sizing = self.size(self.write(a), count)
                self.assertEqual(self.size("A.mtx", count, ranks=ranks), sizing)
                shares = sizing["shares"]
                cuts = np.r_[0, np.cumsum(each(shares, "rows"))]
                self.assertEqual(cuts[-1], a.shape[0])
                self.assertEqual(each(shares, "entries"), list(np.diff(a.indptr[cuts])))
                self.assertAlmostEqual(sizing["balance"], max(each(shares, "entries")) * count / a.nnz)
                even = np.r_[0, np.cumsum([part.size for part in np.array_split(np.arange(a.shape[1]), count)])]
                square = a.shape[0] == a.shape[1]
                sides = [halos(a, cuts, cuts)] if square else [halos(a, cuts, even), halos(a.T.tocsr(), even, cuts)]
                expected = {
                    "halo_bytes": sum(side.sum(1) for side in sides) * a.dtype.itemsize,
                    "sent_bytes": sum(side.sum(0) for side in sides) * a.dtype.itemsize,
                    "neighbours": sum(np.maximum((side > 0).sum(0), (side > 0).sum(1)) for side in sides),
                }
                for key, amounts in expected.items():
                    self.assertEqual(each(shares, key), list(amounts))
                    self.assertEqual((sizing["mean"][key], sizing["worst"][key]), (amounts.mean(), amounts.max()))

    def test_the_cuts_of_a_long_file_are_those_of_a_real_run_within_its_tolerance(self):
        shares = self.size(self.write(grid_laplacian(191)), 3)["shares"]
        self.lamina("solve", "A.mtx", *JACOBI, "--rtol", 0.5, "--report", "report.json", ranks=3)
        np.testing.assert_allclose(each(shares, "entries"), each(self.report()["devices"], "entries"), rtol=2 / 256)

    def test_the_time_follows_the_formula(self):
        rates = ["--memory-rate", 100, "--network-rate", 0.5, "--latency", 3]
        gpu = ["--bus-rate", 2, "--device-latency", 7, "--device-memory", "200kB"]

        def seconds(share, cpu):
            memory = share["iteration_bytes"] / 100e9
            halo = 3e-6 * share["neighbours"] + max(share["halo_bytes"], share["sent_bytes"]) / 0.5e9
            if cpu:
                return memory + halo + 3 * 3e-6
            halo += 14e-6 + (share["halo_bytes"] + share["sent_bytes"]) / 2e9
            halo -= (share["packed_bytes"] - share["boundary_bytes"]) / 100e9
            return max(memory, share["streamed_bytes"] / 2e9) + max(halo, 0) + 3 * 3e-6 + 14e-6

        for words in (["--cpu"], gpu):
            sizing = self.size(MODEL, 5, *rates, *words)
            terms = sizing["seconds"]
            expected = max(seconds(share, words is not gpu) for share in sizing["shares"])
            np.testing.assert_allclose([terms.pop("iteration"), sum(terms.values())], expected)
            self.assertEqual(terms["streaming"] > 0, words is gpu)
            self.assertRegex(self.text, r"(?s)100 GB/s.*0\.5 GB/s a rank, 3 us.*modelled and not measured")

    def test_scattered_numbering_gets_a_hint(self):
        for matrix, is_scattered, hinted in (
            ("gen:shuffled:20000", True, not HAS_SCOTCH),
            ("gen:shuffled:4000", True, True),
            ("gen:geometric:20000", False, False),
        ):
            self.assertEqual(self.size(matrix, 4)["scattered"], is_scattered)
            self.assertEqual("--partition graph" in self.text, hinted)

    @unittest.skipUnless(HAS_SCOTCH, "the PT-Scotch module is not built")
    def test_the_shares_are_those_of_the_partition_that_a_solve_makes(self):
        matrix = "gen:shuffled:200000"
        self.lamina("solve", matrix, "--backend", "cpu", "--report", "report.json", ranks=3)
        run = self.report()
        self.assertEqual(run["partition"]["method"], "graph")
        self.assert_shares_of_run(self.size(matrix, 3, "--cpu", ranks=3)["shares"], run["devices"])
        for ranks in (1, 2):
            sizing = self.size(matrix, 3, "--cpu", ranks=ranks)
            self.assertTrue(sizing["partitioned"])
            halo = sum(each(sizing["shares"], "halo_bytes"))
            self.assertAlmostEqual(halo / run["partition"]["halo_bytes"], 1, delta=0.2)

    def test_extremes(self):
        sizing = self.size("gen:poisson7:6", 4096)
        self.assertEqual((len(sizing["shares"]), sizing["worst"]["rows"]), (4096, 1))
        self.assertIn("3,880 ranks would have no rows", self.text)
        self.assertEqual(self.size(self.write(sp.csr_matrix((5, 5))), 3)["worst"]["rows"], 2)
        sizing = self.size(MODEL, 2, "--device-memory", "20kB")
        self.assertEqual((sizing["unfit_ranks"], sizing["seconds"]), (2, None))
        self.assertIn("use more ranks", self.text)

    def test_bad_flags_are_refused_before_the_matrix_is_read(self):
        for words, says in (
            *((["--ranks", bad], "--ranks must be a whole number from 1 to 131072") for bad in (0, 2.5, 1e9)),
            (["--ranks", -4], "--ranks needs N"),
            (["--cpu"], "add --ranks N"),
            (["--ranks", 2, "--cpu", "--bus-rate", 9], "--bus-rate describes a GPU"),
            (["--ranks", 2, "--memory-rate", 0], "--memory-rate must be"),
            (["--ranks", 2, "--latency", "nan"], "--latency must be"),
        ):
            self.refused("info", "absent.mtx", *words, says=f"^lamina: .*{says}")


if __name__ == "__main__":
    unittest.main()
