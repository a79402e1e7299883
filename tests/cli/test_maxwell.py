"""Edge elements: the gradient as a hint or from the matrix, and the auxiliary-space method."""

import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp

from edge_elements import Maxwell, maxwell
from program import ROUNDING, ProgramTest
from systems import draw, grid_laplacian
from test_devices import mock

AMS = ["--pc", "ams"]
GPU = mock() | {"LAMINA_MIN_PROBLEM_SIZE": "0"}
IRON = (1e-3, 10)
CUBE = maxwell(8, 3, core=IRON)
TINY = maxwell(2, 3)


class MaxwellTest(ProgramTest):
    def hints(self, system):
        scipy.io.mmwrite(str(self.folder / "xyz.mtx"), system.points)
        return ["--gradient", self.save("G.mtx", system.gradient), "--coordinates", "xyz.mtx"]

    def solved(self, system, *flags, b=None, hints=4, **more):
        """`hints` counts the words: 2 for the gradient alone."""
        b = draw(system.a.shape[0]) if b is None else b
        files = [self.save("A.mtx", system.a), "-b", self.save("b.mtx", b)]
        done, x, report = self.solve(*files, *self.hints(system)[:hints], *flags, **more)
        self.assertLess(self.residual(files, x), 1e-8 * ROUNDING)
        return done, x, report

    def iterations(self, system, *flags, **more):
        report = self.solved(system, *flags, **more)[2]
        self.assertEqual([step["preconditioner"] for step in report["steps"]], ["ams"])
        return report["iterations"]


class Hinted(MaxwellTest):
    def test_iterations_hardly_grow_with_the_mesh(self):
        for dimensions, sides in [(3, (6, 12)), (2, (16, 64))]:
            coarse, fine = (self.iterations(maxwell(side, dimensions).removed(), *AMS) for side in sides)
            self.assertLess(fine, min(1.7 * coarse, 40))

    def test_every_way_of_holding_the_boundary(self):
        for system in [CUBE, CUBE.removed(), CUBE.held(), CUBE.held(symmetric=False), CUBE.held(1e30)]:
            self.assertLess(self.iterations(system, *AMS), 45)

    def test_the_hint_follows_its_rows(self):
        system = CUBE.held(symmetric=False).shuffled()
        alone = self.iterations(system, *AMS)
        for ranks, flags in [(1, ["--reorder", "always"]), (2, []), (3, ["--reorder", "always"]), (4, [])]:
            with self.subTest(ranks=ranks):
                self.assertLess(self.iterations(system, *AMS, *flags, ranks=ranks), 1.2 * alone)

    def test_the_mass_term_may_vanish(self):
        for system in [maxwell(8, 3, 0), maxwell(8, 3, 0, IRON).held(), maxwell(32, 2, 0, IRON).removed()]:
            b = system.a @ draw(system.a.shape[0])
            self.assertLess(self.iterations(system, *AMS, b=b, ranks=2), 55)

    def test_other_units_signs_and_bases(self):
        system = CUBE.removed()
        usual, b = self.iterations(system, *AMS), draw(system.a.shape[0])
        lengths = np.linalg.norm(system.gradient @ system.points, axis=1)
        tangential = sp.diags(lengths) @ system.a @ sp.diags(lengths), sp.diags(1 / lengths) @ system.gradient
        for a, gradient in [(-system.a, system.gradient), (1e150 * system.a, -system.gradient), tangential]:
            other = Maxwell(a, gradient, 1e-6 * system.points + 1, system.on_boundary)
            self.assertLess(self.iterations(other, *AMS, b=b), 1.2 * usual)

    def test_the_vertices_of_the_boundary_may_be_removed(self):
        system, inner = CUBE.removed(), abs(CUBE.points - 0.5).max(1) < 0.49
        system.gradient, system.points = system.gradient[:, inner], system.points[inner]
        self.assertLess(self.iterations(system, *AMS, ranks=3), 50)

    def test_a_plane_may_have_three_coordinates(self):
        system = maxwell(16, 2)
        flat = self.solved(system, *AMS)[1]
        system.points = np.column_stack([system.points, np.ones(len(system.points))])
        np.testing.assert_array_equal(self.solved(system, *AMS)[1], flat)

    def test_each_part_can_be_named(self):
        usual = self.iterations(CUBE, *AMS)
        self.assertGreater(self.iterations(CUBE, *AMS, "--pc.sweeps", 1), usual)
        for child in ["gradient", "vector"]:
            self.assertGreater(self.iterations(CUBE, *AMS, f"--pc.{child}.pc", "jacobi"), usual)
        for smoother in ["jacobi", "dilu"]:
            self.assertLess(self.iterations(CUBE, *AMS, "--pc.smoother.pc", smoother, ranks=2), 1.5 * usual)

    def test_it_serves_a_field_or_a_subdomain(self):
        rows = CUBE.a.shape[0]
        gradient = sp.vstack([sp.csr_matrix((5, len(CUBE.points))), CUBE.gradient])
        system = Maxwell(sp.block_diag([sp.eye(5), CUBE.a]), gradient, CUBE.points, CUBE.on_boundary)
        split = ["--fields", self.save("f.mtx", np.arange(rows + 5) >= 5), "--pc", "fieldsplit", "--pc.1.pc", "ams"]
        self.assertLess(self.solved(system, *split, ranks=2)[2]["iterations"], 45)
        self.assertLess(self.solved(CUBE, "--pc", "schwarz", "--pc.local.pc", "ams")[2]["iterations"], 45)

    def test_a_gpu_sets_it_up(self):
        for ranks in (1, 2):
            report = self.solved(CUBE.held(), *AMS, env=GPU, ranks=ranks)[2]
            self.assertNotIn(report["backend"], self.host_backends())
            self.assertLess(report["iterations"], 45)

    def test_a_complex_matrix_is_preconditioned_by_a_real_one(self):
        curls, system = maxwell(8, 3, 0, (IRON[0], 0)).removed(), CUBE.removed()
        for ranks, factor in [(1, 1j), (3, -1j)]:
            other = Maxwell(curls.a + factor * (system.a - curls.a), system.gradient, system.points, system.on_boundary)
            self.assertLess(self.iterations(other, *AMS, "--method", "cocg", ranks=ranks), 100)

    def test_edges_in_other_directions_or_another_order_are_refused(self):
        system = maxwell(6, 3).removed()
        turned = sp.diags(np.sign(draw(system.a.shape[0]))) @ system.gradient
        for gradient in [turned, system.shuffled().gradient]:
            files = [self.save("A.mtx", system.a), "--gradient", self.save("G.mtx", gradient)]
            self.refused("solve", *files, says=r"^G\.mtx: the matrix has gradients, and they are not these")
        self.assertLess(self.iterations(maxwell(6, 3, 1e4), *AMS), 30)  # its gradients have much energy

    def test_unfit_hints_are_refused(self):
        g, points = TINY.gradient, TINY.points
        third = sp.csr_matrix(([1.0], ([4], [np.setdiff1d(np.arange(3), g[4].indices)[0]])), g.shape)
        cases = [
            (g.T, points, r"^G\.mtx: .*transpose it"),
            (sp.vstack([g, g]), points, r"^G\.mtx: the gradient has 196 rows, and the matrix has 98 .*removed"),
            (g + third, points, r"^G\.mtx: row 5 of the gradient has 3 nonzeros"),
            (abs(g), points, r"^G\.mtx: row 1 of the gradient is not a real value and its opposite"),
            (1j * g, points, r"^G\.mtx: row 1 of the gradient is not a real value"),
            (0 * g, points, r"^G\.mtx: the gradient is all zero"),
            (g, points[1:], r"^lamina: --coordinates needs a row for each column of the gradient: xyz\.mtx.* 26 "),
            (g, points[:, :1], r"^xyz\.mtx: the coordinates have 1 real column"),
            (g, points * [1, 0, 0], r"^xyz\.mtx: the coordinates put every edge on one line"),
        ]
        for index, (gradient, xyz, says) in enumerate(cases):
            with self.subTest(says=says):
                hints = self.hints(Maxwell(TINY.a, gradient, xyz, TINY.on_boundary))
                self.refused("solve", self.save("A.mtx", TINY.a), *hints, says=says, ranks=1 + index % 2)
        self.refused("solve", "A.mtx", "--gradient", "no.mtx", says=r"^no\.mtx: .* after --gradient")
        self.refused("solve", "A.mtx", "--gradient", "G.mtx", "-o", "G.mtx", says="would overwrite the gradient")

    def test_a_hint_that_is_unused_says_so(self):
        done, _, report = self.solved(TINY, "--pc", "jacobi")
        self.assertIn("--gradient is unused: only --pc ams takes it", done.stderr)
        self.assertEqual((report["gradient"], report["coordinates"]), ("G.mtx", "xyz.mtx"))


class Rebuilt(MaxwellTest):
    def test_every_inner_vertex_is_found(self):
        system = maxwell(8, 3).removed().shuffled()
        for ranks, env in [(1, None), (2, GPU), (4, None)]:
            with self.subTest(ranks=ranks):
                report = self.solved(system, *AMS, hints=0, ranks=ranks, env=env)[2]
                self.assertRegex(report["tree"][1]["detail"], rf"^{7**3} vertices")
                self.assertLess(report["iterations"], 50)

    def test_with_any_boundary_and_beside_a_conductor(self):
        for system in [CUBE, CUBE.held(symmetric=False), maxwell(8, 3, 0, IRON).removed()]:
            self.assertLess(self.iterations(system, *AMS, hints=0, b=system.a @ draw(system.a.shape[0])), 90)

    def test_coordinates_are_invented(self):
        system = maxwell(18, 3).removed()
        without = self.iterations(system, *AMS, "--pc.vector.pc", "jacobi", hints=2)
        self.assertLess(self.iterations(system, *AMS, hints=2, ranks=2), 0.8 * without)

    def test_another_matrix_is_only_smoothed(self):
        system = Maxwell(grid_laplacian(12, 12), TINY.gradient, TINY.points, TINY.on_boundary)
        self.assertIn("finds no gradient", self.solved(system, *AMS, hints=0)[0].stderr)


if __name__ == "__main__":
    unittest.main()
