"""A solid's nodes are found in any numbering, and the user sees the file's order."""

import itertools
import unittest

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from program import CHECKPOINT, ROUNDING, ProgramTest
from systems import draw, grid_laplacian, solid_of_tetrahedra

AMG = ["--method", "cg", "--pc", "amg"]
SOLID, POINTS = solid_of_tetrahedra(12, 12, 12)
ROWS = np.arange(SOLID.shape[0])
ON_ROLLER = (ROWS % 3 == 2) & (POINTS[ROWS // 3, 2] < 0.5)
NUMBERINGS = {
    "by component": np.argsort(ROWS % 3, kind="stable"),
    "with a roller": ROWS[~ON_ROLLER],
    "by component, with a roller": np.array(sorted(ROWS[~ON_ROLLER], key=lambda row: row % 3)),
    "shuffled": np.random.default_rng(3).permutation(ROWS),
}


class Nodes(ProgramTest):
    def system(self, matrix):
        return [self.save("A.mtx", sp.coo_matrix(matrix)), "-b", self.save("b.mtx", draw(matrix.shape[0]))]

    def numbered(self, name):
        return SOLID[NUMBERINGS[name]][:, NUMBERINGS[name]]

    def test_multigrid_does_as_well_in_any_numbering(self):
        usual = self.solve(*self.system(SOLID), *AMG)[2]["iterations"]
        for name in NUMBERINGS:
            matrix = self.numbered(name)
            system = self.system(matrix)
            expected = spsolve(matrix.tocsc(), self.vector("b.mtx"))
            for ranks in (1, 3):
                with self.subTest(name=name, ranks=ranks):
                    _, x, report = self.solve(*system, *AMG, ranks=ranks)
                    self.assertEqual(report["multigrid"]["node_unknowns"], 3)
                    self.assertLess(report["iterations"], 1.3 * usual)
                    self.assertLess(np.linalg.norm(x - expected), 1e-6 * np.linalg.norm(expected))
            self.assertEqual(self.solve(*system, *AMG, "--reorder", "never")[2]["multigrid"]["node_unknowns"], 1)

    def test_dropped_zeros_do_not_hide_them(self):
        matrix = self.numbered("by component").tocoo()
        keep = abs(matrix.data) > 0.02
        kept = sp.coo_matrix((matrix.data[keep], (matrix.row[keep], matrix.col[keep])))
        system = self.system(kept + sp.eye(len(ROWS)))
        _, x, report = self.solve(*system, *AMG, ranks=2)
        self.assertEqual(report["multigrid"]["node_unknowns"], 3)
        self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)

    def test_components_of_unequal_length_are_not_paired_by_their_places(self):
        solid, points = solid_of_tetrahedra(12, 12, 12, jitter=0)
        solid = sp.csr_matrix(solid.multiply(abs(solid) > 1e-12))
        whole = NUMBERINGS["by component"]
        on_roller = (whole % 3 == 2) & (points[whole // 3, 2] < 0.5)
        for order, has_strides in ((whole, True), (whole[~on_roller], False)):
            done = self.solve(*self.system(solid[order][:, order]), *AMG, "-v")[0]
            self.assertEqual("the row sums show nodes" in done.stdout, has_strides)

    def test_a_regular_mesh_without_its_zeros_shows_them_in_any_numbering(self):
        solid, points = solid_of_tetrahedra(12, 12, 12, jitter=0)
        usual = self.solve(*self.system(solid), *AMG)[2]["iterations"]
        solid = sp.csr_matrix(solid.multiply(abs(solid) > 1e-12))
        free = ROWS[(ROWS % 3 != 2) | (points[ROWS // 3, 2] > 0.5)]
        for order, ranks in itertools.product((free, np.random.default_rng(5).permutation(free)), (1, 3)):
            system = self.system(solid[order][:, order])
            _, x, report = self.solve(*system, *AMG, ranks=ranks)
            self.assertEqual(report["multigrid"]["node_unknowns"], 3)
            self.assertLess(report["iterations"], 1.6 * usual)
            self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)

    def test_a_few_removed_unknowns_are_not_overlooked(self):
        """The row sums still show nodes of three, but the first of those would be wrong."""
        solid = solid_of_tetrahedra(12, 12, 12, jitter=0)[0]
        free = ROWS[(ROWS % 3 != 2) | (ROWS >= 18)]
        self.assertIn("padding rows", self.solve(*self.system(solid[free][:, free]), *AMG, "-v")[0].stdout)

    def test_a_slight_asymmetry_does_not_hide_them(self):
        solid, points = solid_of_tetrahedra(20, 20, 20)
        rows = np.arange(solid.shape[0])
        free = rows[(rows % 3 != 2) | (points[rows // 3, 2] > 0.5)]
        matrix = sp.csr_matrix(solid[free][:, free])
        matrix.data *= 1 + 1e-9 * draw(matrix.nnz)
        report = self.solve(*self.system(matrix), "--method", "gmres")[2]
        self.assertEqual(report["multigrid"]["node_unknowns"], 3)

    def test_hints_a_guess_and_a_checkpoint_keep_the_order_of_the_file(self):
        name = "by component, with a roller"
        system, order = self.system(self.numbered(name)), NUMBERINGS[name]
        shifts = np.eye(3)[ROWS % 3].T
        turns = [np.cross(axis, POINTS).ravel() for axis in np.eye(3)]
        rigid = self.save("rigid.mtx", sp.coo_matrix(np.column_stack([*shifts, *turns])[order]))
        plain, shifted = (self.solve(*system, *AMG, "--pc.adaptive", how)[2]["iterations"] for how in ("auto", "never"))
        self.assertLess(self.solve(*system, *AMG, "--near-nullspace", rigid, ranks=3)[2]["iterations"], 0.8 * shifted)
        (self.folder / "x.mtx").rename(self.folder / "guess.mtx")
        self.assertEqual(self.solve(*system, *AMG, "-x", "guess.mtx", ranks=2)[2]["iterations"], 0)
        self.solve(*system, *AMG, "--checkpoint", CHECKPOINT, "--max-iterations", plain // 2, status=1, ranks=3)
        _, x, report = self.solve(*system, *AMG, "--checkpoint", CHECKPOINT)
        self.assertLess(report["iterations"], 1.3 * plain)
        self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)

    def test_a_scalar_problem_has_none(self):
        report = self.solve(*self.system(grid_laplacian(40) @ grid_laplacian(40) + sp.eye(1600)), *AMG)[2]
        self.assertEqual(report["multigrid"]["node_unknowns"], 1)

    def test_a_block_size_is_taken_or_refused(self):
        """No pattern shows that these unknowns belong together, and four ranks would cut a node."""
        system = self.system(sp.kron(grid_laplacian(13), sp.eye(7), format="csr"))
        for ranks in (1, 4):
            _, x, report = self.solve(*system, *AMG, "--block-size", 7, ranks=ranks)
            self.assertEqual(report["multigrid"]["node_unknowns"], 7)
            self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)
        self.refused("solve", *system, "--block-size", 2, says="at most 8 and divide the 1,183 rows")
        self.refused("solve", *system, "--block-size", 13, says="at most 8")
        self.refused("solve", *system, "--block-size", "1.5", says="positive whole number")


if __name__ == "__main__":
    unittest.main()
