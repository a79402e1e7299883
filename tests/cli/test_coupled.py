"""Saddle points and reservoirs, whose structure `auto` has to find. A wrong preconditioner often still converges, so
the iterations are bounded."""

import unittest

import numpy as np
import scipy.sparse as sp

from coupled import reservoir, saddle_point, staggered, taylor_hood
from petsc_files import mat, vec
from program import ROUNDING, ProgramTest
from systems import grid_laplacian, path_laplacian, solid_of_tetrahedra
from test_devices import mock

GMRES = ["--method", "gmres"]  # which keeps a direct solver out of it
GPU = mock() | {"LAMINA_MIN_PROBLEM_SIZE": "0"}
LAPLACIAN, DRIFT, DIVERGENCE = staggered(84)
PRESSURES = DIVERGENCE @ DIVERGENCE.T
CELLS, FACES = (sp.eye(count) for count in DIVERGENCE.shape)


def shuffled(matrix, b, *more):
    order = np.random.default_rng(3).permutation(len(b))
    return matrix[order][:, order], b[order], *(array[order] for array in more)


class CoupledTest(ProgramTest):
    def check(self, system, *flags, says, most, **more):
        matrix, b = sp.csr_matrix(system[0]), system[1]
        matrix.sort_indices()
        (self.folder / "A.petsc").write_bytes(mat(matrix) + vec(b))
        done, x, report = self.solve("A.petsc", "-v", *flags, **more)
        self.assertRegex(done.stdout, says)
        self.assertEqual(len(report["steps"]), 1, done.stdout)
        self.assertLessEqual(report["iterations"], most, says)
        largest = abs(matrix).max(axis=1).toarray().ravel()
        for scale in (1, 1 / np.where(largest > 0, largest, 1)):
            self.assertLess(np.linalg.norm(scale * (b - matrix @ x)), 1e-8 * ROUNDING * np.linalg.norm(scale * b))
        return done, x, report


class SaddlePoints(CoupledTest):
    def test_each_kind_gets_its_schur_complement(self):
        rough = sp.diags(10 ** np.sin(np.arange(FACES.shape[0]) / 300))
        for first, last, flip, schur, most in [
            (LAPLACIAN, None, 1, "cahouet-chabard", 40),
            (-LAPLACIAN, None, -1, "cahouet-chabard", 40),
            (LAPLACIAN + 0.05 * FACES, None, 1, "cahouet-chabard", 40),
            (LAPLACIAN, -0.05 * PRESSURES, 1, "cahouet-chabard", 40),
            (1e3 * LAPLACIAN, -5e-5 * PRESSURES, -1, "cahouet-chabard", 50),
            (LAPLACIAN + 30 * FACES, None, 1, "simple", 30),
            (rough, None, 1, "simple", 30),
            (LAPLACIAN + 0.3 * DRIFT, None, 1, "pcd", 70),
            (1e10 * LAPLACIAN, -1e-10 * (CELLS + 50 * PRESSURES), 1, "diagonal", 40),
        ]:
            with self.subTest(schur=schur, flip=flip):
                self.check(saddle_point(first, DIVERGENCE, last, flip), *GMRES, says=f"complement: {schur}", most=most)

    def test_any_numbering_on_any_ranks(self):
        stokes, oseen = (saddle_point(LAPLACIAN + wind * DRIFT, DIVERGENCE) for wind in (0, 0.3))
        for system, ranks, env in (
            (stokes, 4, None),
            (shuffled(*stokes), 3, GPU),
            (shuffled(*oseen), 2, None),
            (oseen, 3, GPU),
        ):
            with self.subTest(ranks=ranks):
                self.check(system, *GMRES, says="complement: (cahouet|pcd)", most=75, ranks=ranks, env=env)

    def test_auto_needs_no_option_and_can_be_spelled(self):
        system = saddle_point(FACES, DIVERGENCE)
        done, x, _ = self.check(system, *GMRES, says="complement: simple", most=30)
        spelled = done.stdout.split("next time")[-1].split("goes straight")[0].split()
        self.assertIn("--pc.schur", spelled)
        np.testing.assert_array_equal(self.check(system, *spelled, says="complement: simple", most=30)[1], x)

    def test_minres_gets_a_diagonal_one(self):
        self.check(saddle_point(LAPLACIAN, DIVERGENCE), "--method", "minres", says="additive, Schur", most=90, ranks=2)

    def test_fixed_unknowns_and_empty_rows(self):
        matrix, b, _ = saddle_point(LAPLACIAN, DIVERGENCE)
        is_fixed = np.isin(np.arange(len(b)), [*range(0, 4000, 84), len(b) - 100])
        identity_rows = sp.diags(1.0 * ~is_fixed) @ matrix + sp.diags(1.0 * is_fixed)
        penalties = matrix + sp.diags(1e30 * is_fixed), b * np.where(is_fixed, 1e30, 1)
        for system in ((identity_rows, b), penalties):
            self.check(system, *GMRES, says="constraints are eliminated(.|\n)*complement: cahouet", most=70, ranks=2)
        empty = sp.block_diag([matrix, sp.csr_matrix((3, 3))]), np.r_[b, 0, 0, 0]
        self.check(empty, *GMRES, says="complement: cahouet", most=40)

    def test_identity_rows_among_the_constraints(self):
        """As on a wall whose nodes have their velocities and their pressure side by side."""
        matrix, b, fields = saddle_point(LAPLACIAN + 0.3 * DRIFT, DIVERGENCE)
        constraints = np.flatnonzero(fields)
        order = np.argsort(np.r_[np.arange(len(b)), constraints[:-1] + 0.3, constraints[:-1] + 0.6])
        extra = len(order) - len(b)
        system = sp.block_diag([matrix, sp.eye(extra)]).tocsr()[order][:, order], np.r_[b, np.ones(extra)][order]
        self.check(system, *GMRES, says="complement: pcd", most=75)

    def test_fluxes_in_si_units_are_no_penalty_rows(self):
        self.check(saddle_point(1e13 * FACES, DIVERGENCE), *GMRES, says="complement: simple", most=30)

    def test_overlapping_factors_on_ranks_that_lack_a_field(self):
        laplacian, _, divergence = staggered(10)
        self.check(saddle_point(laplacian, divergence), "--pc", "fieldsplit", says="diagonal", most=100, ranks=4)

    def test_no_rank_cuts_a_solids_nodes(self):
        solid, points = solid_of_tetrahedra(64, 10, 10)
        neighbours = sp.csr_matrix(sp.kron(sp.eye(len(points)), np.ones(3)) @ (solid != 0) > 0)
        divergence = 0.01 * neighbours.multiply(np.cos(np.arange(solid.shape[0]))).tocsr()
        for step, ranks in ((1, 3), (4, 2), (4, 4)):  # equal orders, and fewer pressures
            part = divergence[2::step][:-1]
            system = saddle_point(solid, part, -0.01 * sp.eye(part.shape[0]))
            self.check(system, *GMRES, says="3 unknowns a node, 6 near-null", most=100, ranks=ranks)

    def test_a_solid_on_a_regular_mesh_has_dropped_its_zeros(self):
        solid, points = solid_of_tetrahedra(64, 10, 10, jitter=0)
        neighbours = sp.csr_matrix(sp.kron(sp.eye(len(points)), np.ones(3)) @ (abs(solid) > 1e-12) > 0)
        solid = sp.csr_matrix(solid.multiply(abs(solid) > 1e-12))
        divergence = 0.01 * neighbours.multiply(np.cos(np.arange(solid.shape[0]))).tocsr()[1:]
        system = saddle_point(solid, divergence, -0.01 * sp.eye(divergence.shape[0]))
        for ranks, env in ((1, None), (3, GPU), (4, None)):
            self.check(system, *GMRES, says="3 unknowns a node, 6 near-null", most=100, ranks=ranks, env=env)

    def test_taylor_hood_nodes_are_found_in_any_numbering(self):
        whole, node, field = taylor_hood(17, 8, 8)
        dropped = sp.csr_matrix(whole.multiply(abs(whole) > 1e-12))
        x, free = np.random.default_rng(1).standard_normal(len(node)), np.diff(whole.indptr) > 1
        by_node, by_field = np.lexsort((field, node)), np.lexsort((node, field))
        vertices_first = np.lexsort((field, node, ~np.isin(node, node[field == 3])))
        for matrix, order, ranks, env in (
            (dropped, by_node, 1, None),
            (whole, vertices_first, 2, None),
            (whole, by_field[free[by_field]], 3, None),
            (dropped, by_field, 1, GPU),
            (whole, np.random.default_rng(3).permutation(len(x)), 4, GPU),
        ):
            with self.subTest(ranks=ranks):
                system = matrix[order][:, order], matrix[order][:, order] @ x[order]
                self.check(system, *GMRES, says="3 unknowns a node, 6 near-null", most=65, ranks=ranks, env=env)

    def test_a_fixed_pressure_leaves_the_schur_complement(self):
        matrix, b, _ = saddle_point(LAPLACIAN, DIVERGENCE)
        free = sp.diags(1.0 * (np.arange(len(b)) != len(b) - 9))
        system = free @ matrix @ free + sp.eye(len(b)) - free, b
        self.check(system, "--pc", "fieldsplit", says="complement: diagonal", most=100)

    def test_fields_that_hide_the_constraints_draw_a_warning(self):
        matrix, b, fields = saddle_point(FACES, DIVERGENCE)
        done = self.check(
            (matrix, b), "--fields", self.save("f.mtx", -fields), "--method", "minres", says="jacobi", most=2000
        )[0]
        self.assertIn("constraints are not the highest field", done.stderr)

    def test_fields_name_the_constraints_that_the_diagonal_hides(self):
        matrix, b, fields = shuffled(*saddle_point(LAPLACIAN, DIVERGENCE, -0.3 * PRESSURES, flip=-1))
        self.check((matrix, b), *GMRES, "--fields", self.save("f.mtx", 7 * fields), says="Schur", most=45, ranks=2)

    def test_exact_parts_solve_at_once(self):
        """`simple` is the Schur complement itself where the first block is diagonal."""
        divergence = staggered(6)[2][1:]
        system = saddle_point(sp.diags(1.0 + np.arange(60) % 7), divergence, -sp.eye(35))
        exact = ["--pc", "fieldsplit", "--pc.schur", "simple", "--pc.0.pc", "jacobi", "--pc.1.method", "cg"]
        for composition, most in (("symmetric", 1), ("multiplicative", 2)):
            flags = [*exact, "--pc.1.rtol", 1e-13, "--pc.composition", composition]
            self.check(system, *flags, says="simple", most=most, ranks=3)


class Reservoirs(CoupledTest):
    def test_the_cells_and_the_pressure_are_found(self):
        for phases, pressure, wells, by_component, ranks, env in [
            (2, 0, 0, False, 1, None),
            (3, 1, 4, False, 3, GPU),
            (2, 1, 3, True, 2, None),
            (3, 0, 0, True, 1, None),
        ]:
            with self.subTest(phases=phases, wells=wells):
                matrix, b = reservoir(102, phases, pressure, wells)
                if by_component:
                    order = np.r_[np.arange(len(b) - wells).reshape(-1, phases).T.ravel(), len(b) - wells : len(b)]
                    matrix, b = matrix[order][:, order], b[order]
                    matrix.eliminate_zeros()
                says = f"cells of {phases} unknowns, of which number {pressure} is"
                self.check((matrix, b), *GMRES, says=says, most=60, ranks=ranks, env=env)

    def test_the_pressure_may_be_named(self):
        system = reservoir(30, 2, 1)
        self.check(system, "--pc", "cpr", "--pc.component", 1, says="number 1 is", most=40)
        wrong = self.solve("A.petsc", "--pc", "cpr", "--pc.component", 0, "--max-iterations", 40, status=1)[2]
        self.assertEqual(wrong["stop"], "iteration-limit")
        self.refused("solve", "A.petsc", "--pc", "cpr", "--pc.component", 2, says="numbered from 0 to 1")


class LookAlikes(CoupledTest):
    def test_an_indefinite_hessian_is_no_mass_matrix(self):
        neighbours = LAPLACIAN - sp.diags(LAPLACIAN.diagonal())
        for weight, is_split in ((0.1, True), (3, False)):
            matrix, b, _ = saddle_point(FACES - weight * neighbours, DIVERGENCE)
            (self.folder / "A.petsc").write_bytes(mat(matrix.sorted_indices()) + vec(b))
            done = self.lamina("solve", "A.petsc", *GMRES, "--max-iterations", 1, status=1)
            self.assertEqual("with fieldsplit" in done.stdout, is_split, done.stdout)

    def test_runge_kutta_stages_are_no_reservoir_and_no_saddle_point(self):
        radau = np.array([[5 / 12, -1 / 12], [3 / 4, 1 / 4]])
        lobatto = np.array([[2, -4, 2], [2, 5, -1], [2, 8, 2]]) / 12
        laplacian = sp.kronsum(grid_laplacian(23), path_laplacian(23))
        for butcher, by_node, ranks, env in ((radau, True, 1, None), (radau, False, 3, GPU), (lobatto, False, 2, None)):
            with self.subTest(stages=len(butcher), by_node=by_node):
                stiff = 50 * (sp.kron(laplacian, butcher) if by_node else sp.kron(butcher, laplacian))
                system = stiff + sp.eye(stiff.shape[0]), np.random.default_rng(1).random(stiff.shape[0])
                self.check(system, says="gmres.* with amg: .*Runge-Kutta", most=45, ranks=ranks, env=env)

    def test_a_markov_chain_with_a_row_of_ones(self):
        """Three queues in tandem."""
        more, same = sp.eye(31, k=1), sp.eye(31)
        moves = [
            (1, more, same, same),
            (1.1, more.T, more, same),
            (1.2, same, more.T, more),
            (1.05, same, same, more.T),
        ]
        rates = sum(rate * sp.kron(one, sp.kron(two, three)) for rate, one, two, three in moves)
        balance = (rates - sp.diags(rates @ np.ones(31**3))).T.tocsr()
        b = np.r_[np.zeros(31**3 - 1), 1]
        for sign, ranks in ((1, 1), (-1, 2)):
            matrix = sp.vstack([sign * balance[:-1], np.ones((1, len(b)))])
            x = self.check((matrix, b), says="with amg: .*Markov", most=70, ranks=ranks)[1]
            self.assertGreater(x.min(), 0)


if __name__ == "__main__":
    unittest.main()
