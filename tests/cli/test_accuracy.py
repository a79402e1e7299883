"""What "solved" promises where rows differ in scale, rounding is in the way, or a small residual hides an error."""

import itertools
import unittest
from fractions import Fraction

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from program import CHECKPOINT, HAS_MUMPS, HAS_PETSC, ProgramTest
from systems import draw, grid_laplacian, path_laplacian

NO_MODULES = {"LAMINA_MODULE_PATH": "/nonexistent"}


def error(x, truth):
    return np.linalg.norm(x - truth) / np.linalg.norm(truth)


def with_penalty(side, penalty, held=1.0):
    """A heated plate, one of whose edges is held by a large diagonal. Also its solution."""
    a, b = grid_laplacian(side), np.full(side * side, 1 / side)
    edge = np.arange(side * side) < side
    truth = np.where(edge, held, 0.0)
    truth[~edge] = spsolve(a[~edge][:, ~edge].tocsc(), (b - a @ truth)[~edge])
    return a + sp.diags(penalty * edge), np.where(edge, penalty * held, b), truth


def convection(side):
    return (grid_laplacian(side) + sp.kron(sp.eye(side), sp.diags([-0.5, 0.5], [-1, 0], shape=(side, side)))).tocsr()


def diffusion(coefficient):
    """Finite volumes on a square of cells, held at its edges."""
    side, k = len(coefficient), coefficient.ravel()
    step = sp.diags([-1.0, 1.0], [-1, 0], shape=(side + 1, side))
    gradient = sp.vstack([sp.kron(sp.eye(side), step), sp.kron(step, sp.eye(side))])
    return (gradient.T @ sp.diags(2 / (abs(gradient) @ (1 / k))) @ gradient).tocsr()


def inclusions(side, jump):
    inside = np.arange(side) // (side // 7) % 2
    return diffusion(np.where(np.outer(inside, inside), jump, 1.0))


def exact_least_squares(a, b):
    """The normal equations, in rational arithmetic."""
    rows = [[Fraction(value) for value in row] for row in np.column_stack([a, b])]
    n = a.shape[1]
    normal = [[sum(row[i] * row[j] for row in rows) for j in range(n + 1)] for i in range(n)]
    for k, i in itertools.permutations(range(n), 2):
        factor = normal[i][k] / normal[k][k]
        normal[i] = [mine - factor * pivot for mine, pivot in zip(normal[i], normal[k])]
    return np.array([float(row[n] / row[i]) for i, row in enumerate(normal)])


class Accuracy(ProgramTest):
    def system(self, a, b):
        return [self.save("A.mtx", sp.csr_matrix(a)), "-b", self.save("b.mtx", b)]


class Scaling(Accuracy):
    def test_every_method_solves_the_rows_beside_a_penalty(self):
        a, b, truth = with_penalty(20, 1e30)
        system = self.system(a, b)
        trees = [("auto", "auto"), ("cg", "none"), ("cg", "jacobi"), ("cg", "amg"), ("cg", "chebyshev"), ("cg", "ilu")]
        trees += [("pipecg", "jacobi"), ("block-cg", "jacobi"), ("minres", "jacobi"), ("bicgstab", "none")]
        trees += [("gmres", "jacobi"), ("gmres", "amg"), ("gmres", "ilu"), ("lsqr", "auto")]
        trees += [("direct", "auto")] * HAS_MUMPS + [("petsc", "auto")] * HAS_PETSC
        for (method, pc), ranks in zip(trees, itertools.cycle([1, 3])):
            with self.subTest(method=method, pc=pc):
                _, x, report = self.solve(*system, "--method", method, "--pc", pc, ranks=ranks)
                self.assertLess(error(x, truth), 1e-6)
                by_rows = np.linalg.norm((b - a @ x) / a.diagonal()) / np.linalg.norm(b / a.diagonal())
                self.assertAlmostEqual(report["scaled_residual"], by_rows, 11)

    def test_a_penalty_costs_few_iterations(self):
        plain = self.solve(*self.system(grid_laplacian(40), np.ones(1600)), "--pc", "jacobi")[2]["iterations"]
        for penalty, held in [(1e8, 1.0), (1e20, 0.0), (1e30, 0.3), (1e60, 1e-3)]:
            with self.subTest(penalty=penalty):
                a, b, truth = with_penalty(40, penalty, held)
                _, x, report = self.solve(*self.system(a, b), "--pc", "jacobi")
                self.assertLess(error(x, truth), 1e-6)
                self.assertLess(report["iterations"], 2 * plain)

    def test_a_guess_that_meets_only_the_large_rows_is_not_solved(self):
        a, b, truth = with_penalty(20, 1e30)
        guess = ["-x", self.save("guess.mtx", (b > 1) * 1.0)]
        report = self.solve(*self.system(a, b), *guess, "--max-iterations", 0, status=1)[2]
        self.assertLess(report["residual"], 1e-20)
        self.assertGreater(min(report["scaled_residual"], report["backward_error"]), 0.01)
        for ranks, order in [(1, "never"), (3, "always")]:
            x = self.solve(*self.system(a, b), *guess, "--reorder", order, ranks=ranks)[1]
            self.assertLess(error(x, truth), 1e-6)

    def test_a_resumed_solve_meets_both_tests(self):
        a, b, truth = with_penalty(30, 1e30)
        solve = [*self.system(a, b), "--pc", "jacobi", "--checkpoint", CHECKPOINT]
        self.solve(*solve, "--max-iterations", 20, status=1)
        _, x, report = self.solve(*solve, ranks=3)
        self.assertTrue(report["resumed"])
        self.assertLess(error(x, truth), 1e-6)

    def test_scaling_the_rows_changes_neither_the_outcome_nor_x(self):
        for seed, ranks in zip(range(10), itertools.cycle([1, 3])):
            with self.subTest(seed=seed):
                random = np.random.default_rng(seed)
                loose = sp.random(300, 300, 0.02, random_state=seed)
                a = [grid_laplacian(12), convection(12), loose + sp.diags(1 + abs(loose).sum(axis=1).A1)][seed % 3]
                b = random.normal(size=a.shape[0]) * (random.random(a.shape[0]) < (0.1 if seed > 5 else 1))
                scales = 10.0 ** random.integers(-15, 16, a.shape[0])
                _, x, report = self.solve(*self.system(a, b), ranks=ranks)
                _, scaled_x, scaled = self.solve(*self.system(sp.diags(scales) @ a, scales * b), ranks=ranks)
                self.assertLess(error(scaled_x, x), 1e-6)
                self.assertLess(scaled["iterations"], 3 * report["iterations"] + 10)

    def test_scaled_rows_do_not_hide_an_inconsistent_system(self):
        a, b = grid_laplacian(8, ends=1.0), 1 + draw(64)
        for seed, ranks in [(0, 1), (1, 3), (2, 1)]:
            scales = 10.0 ** np.random.default_rng(seed).integers(-15, 16, 64)
            self.solve(*self.system(sp.diags(scales) @ a, scales * b), status=1, ranks=ranks)

    def test_a_symmetric_matrix_in_mixed_units_keeps_its_method(self):
        a, truth = grid_laplacian(20), draw(400)
        units = 10.0 ** np.random.default_rng(1).integers(-8, 9, 400)
        system = self.system(sp.diags(units) @ a @ sp.diags(units), units * (a @ truth))
        for method, ranks in [("cg", 3), ("minres", 1)]:
            _, x, report = self.solve(*system, "--method", method, "--pc", "none", ranks=ranks)
            self.assertLess(error(x * units, truth), 1e-5)
            self.assertLess(report["iterations"], 400)


class FloatingRegions(Accuracy):
    def resolved(self, a, *flags, **more):
        truth = np.random.default_rng(0).uniform(0.5, 1.5, a.shape[0])
        done, x, _ = self.solve(*self.system(a, a @ truth), *flags, **more)
        self.assertLess(error(x, truth), 1e-5)
        return done

    def test_the_model_problem(self):
        cases = [*itertools.product([16, 40, 96], [[]], [1, 3]), (40, ["--pc", "jacobi"], 1)]
        for size, flags, ranks in cases:
            with self.subTest(size=size, flags=flags, ranks=ranks):
                self.lamina("solve", f"gen:jumps:{size}", *flags, "--report", "report.json", ranks=ranks)
                self.assertLess(self.report()["solution_error"], 1e-5)

    def test_scaled_rows(self):
        a = inclusions(42, 1e7)
        for scales, ranks in [(1 / a.diagonal(), 1), (10.0 ** np.random.default_rng(0).integers(-15, 16, 42 * 42), 3)]:
            self.resolved(sp.diags(scales) @ a, ranks=ranks)

    def test_a_unit_diagonal(self):
        for jump, flags, ranks in [(1e6, [], 3), (1e8, [], 1), (1e8, ["--pc", "amg"], 1)]:
            with self.subTest(jump=jump, flags=flags):
                a = inclusions(42, jump)
                scales = sp.diags(a.diagonal() ** -0.5)
                self.resolved(scales @ a @ scales, *flags, ranks=ranks)

    def test_anisotropy_is_not_taken_for_a_jump(self):
        line = path_laplacian(30)
        a = (sp.kron(sp.eye(30), line) + 1e-4 * sp.kron(line, sp.eye(30))) / 2.0002
        self.assertNotIn("jump", self.resolved(a, "-v").stdout)
        self.assertIn("jump", self.resolved(inclusions(42, 1e6), "-v").stdout)

    def test_a_graded_coefficient(self):
        bumps = np.sin(np.linspace(0, 2 * np.pi, 42)) ** 2
        for ranks in 1, 3:
            self.resolved(diffusion(1e8 ** np.outer(bumps, bumps)), ranks=ranks)

    def test_a_fast_reaction_that_fills_b_hides_no_error(self):
        cells = grid_laplacian(110)
        by_species = np.arange(2 * 110**2).reshape(-1, 2).T.ravel()
        slow = sp.kron(cells, sp.diags([1, 0.125]))
        truth = np.random.default_rng(0).integers(1, 64, slow.shape[0])  # so that b is exact
        for back, order, ranks in ((1, slice(None), 1), (2, slice(None), 3), (2, by_species, 2)):
            with self.subTest(back=back, ranks=ranks):
                a = sp.csr_matrix(slow + 2.0**24 * sp.kron(sp.eye(110**2), [[1, -back], [-1, back]]))[order][:, order]
                done, x, _ = self.solve(*self.system(a, a @ truth), "--partition", "rows", ranks=ranks)
                self.assertLess(error(x, truth), 1e-5)
                self.assertNotIn("edge elements", done.stdout)

    def network(self, species, cells, rates):
        """Diffusion, and a chain of reversible reactions at each cell's rate. The values make b exact."""
        steps = np.diag(1.0 + np.arange(species - 1) % 3, 1) + np.eye(species, k=-1) + np.eye(species, k=-2)
        slow = sp.kron(grid_laplacian(cells), sp.diags(0.5 ** (np.arange(species) % 3)))
        a = sp.csr_matrix(slow + sp.kron(sp.diags(rates), sp.csr_matrix(np.diag(steps.sum(0)) - steps)))
        a.eliminate_zeros()
        return a, np.random.default_rng(0).integers(1, 64, a.shape[0])

    def test_a_large_network_of_fast_reactions_hides_no_error(self):
        a, truth = self.network(24, 12, np.full(144, 2.0**26))
        for order, ranks in ((np.arange(len(truth)), 1), (np.arange(len(truth)).reshape(-1, 24).T.ravel(), 4)):
            with self.subTest(ranks=ranks):
                files = self.system(a[order][:, order], (a @ truth)[order])
                _, x, _ = self.solve(*files, "--partition", "rows", ranks=ranks)
                self.assertLess(error(x, truth[order]), 1e-5)

    def test_rates_that_rise_gradually_hide_no_error(self):
        rates = 4.0 ** np.arange(1, 16)
        steps = np.diag(rates, 1) + np.diag(2 * rates, -1)
        a = sp.csr_matrix(sp.kronsum(np.diag(steps.sum(0)) - steps, grid_laplacian(20)))
        truth = np.random.default_rng(0).integers(1, 64, a.shape[0])
        self.assertLess(error(self.solve(*self.system(a, a @ truth))[1], truth), 1e-5)

    def test_fast_imaginary_rates_hide_no_error(self):
        slow, truth = self.network(4, 40, np.zeros(1600))
        a = slow + 1j * (self.network(4, 40, np.full(1600, 2.0**28))[0] - slow)
        done, x, _ = self.solve(*self.system(a, a @ truth), "-v")
        self.assertIn("stiff groups", done.stdout)
        self.assertLess(error(x, truth), 1e-5)

    def test_a_stiff_zone_that_ranks_cut_is_found(self):
        a, truth = self.network(2, 100, 2.0**30 * (np.arange(100**2) == 5050))
        order = np.arange(len(truth)).reshape(-1, 2).T.ravel()
        files = self.system(a[order][:, order], (a @ truth)[order])
        done, x, _ = self.solve(*files, "-v", "--partition", "rows", ranks=2)
        self.assertIn("stiff groups", done.stdout)
        self.assertLess(abs(x - truth[order]).max(), 1e-3)

    def test_a_stiff_zone_of_one_cell_is_found(self):
        for cell in 7001, 9002:
            a, truth = self.network(3, 150, 2.0**28 * (np.arange(150**2) == cell))
            done, x, _ = self.solve(*self.system(a, a @ truth), "-v")
            self.assertIn("stiff groups", done.stdout)
            self.assertLess(abs(x - truth).max(), 1e-3)

    def test_a_small_residual_does_not_pass_where_it_hides_the_error(self):
        a, truth = self.network(3, 100, np.full(100**2, 2.0**30))
        done, x, report = self.solve(
            *self.system(a, a @ truth),
            "--method",
            "gmres",
            "--restart",
            4,
            "--pc",
            "jacobi",
            "--max-iterations",
            300,
            status=1,
        )
        self.assertLess(report["residual"], 1e-8)
        self.assertGreater(error(x, truth), 1e-2)
        self.assertIn("the error may be as many times larger", done.stderr)

    def test_a_complex_coefficient(self):
        for ranks in 1, 3:
            self.resolved((1 + 0.5j) * inclusions(42, 1e7), ranks=ranks)

    def test_a_stiff_cell_is_found_in_scaled_rows(self):
        a, _ = self.network(3, 150, 2.0**28 * (np.arange(150**2) == 9002))
        truth = np.ones(a.shape[0])
        truth[3 * 9002] = 9
        scales = sp.diags(2.0 ** -np.round(np.log2(a.diagonal())))
        done, x, _ = self.solve(*self.system(scales @ a, scales @ (a @ truth)), "-v")
        self.assertIn("stiff groups", done.stdout)
        self.assertLess(abs(x - truth).max(), 1e-3)


class ErrorEstimate(Accuracy):
    """No coupling in these matrices is weak: their slow modes come from terms that cancel. The values make b exact."""

    def reaction(self, side=70, back=1):
        """Finite elements spread a fast reaction over neighbouring nodes."""
        line = sp.diags([1.0, 4, 1], [-1, 0, 1], (side, side))
        stiffness = sp.kron(path_laplacian(side), line) + sp.kron(line, path_laplacian(side))
        a = sp.kron(stiffness, np.eye(2)) + 2.0**28 * sp.kron(sp.kron(line, line), [[1, -back], [-1, back]])
        return sp.csr_matrix(a), np.random.default_rng(0).integers(-64, 64, a.shape[0])

    def test_a_fast_reaction_on_finite_elements_hides_no_error(self):
        for back, flags, ranks in [(1, [], 1), (1, ["--method", "cg"], 3), (2, [], 2), (2, ["--pc", "ilu"], 1)]:
            with self.subTest(back=back, flags=flags):
                a, truth = self.reaction(back=back)
                _, x, _ = self.solve(*self.system(a, a @ truth), *flags, ranks=ranks)
                self.assertLess(error(x, truth), 1e-4)

    def test_each_right_hand_side_is_judged(self):
        a, truth = self.reaction()
        truth = np.stack([truth, np.ones_like(truth), truth[::-1]], axis=1)
        np.save(self.folder / "B.npy", a @ truth)
        _, x, _ = self.solve(self.save("A.mtx", a), "-b", "B.npy", "--method", "cg")
        self.assertLess(error(x, truth.ravel()), 1e-4)

    def test_a_wrong_x_with_a_small_residual_is_not_taken_as_a_guess(self):
        a, truth = self.reaction()
        files = self.system(a, a @ truth)
        _, wrong, _ = self.solve(*files, "--rtol", 1e-8, "--method", "cg", "--pc", "jacobi")
        self.assertGreater(error(wrong, truth), 0.1)
        _, x, _ = self.solve(*files, "-x", self.save("guess.mtx", wrong))
        self.assertLess(error(x, truth), 1e-4)

    def test_a_method_that_cannot_find_the_slow_modes_says_so(self):
        a, truth = self.reaction()
        for named, status in [([], 1), (["--method", "gmres", "--restart", 4], 0)]:
            flags = [*named, "--pc", "jacobi", "--max-iterations", 100]
            done, _, report = self.solve(*self.system(a, a @ truth), *flags, status=status)
            self.assertLess(report["residual"], 1e-8)
            self.assertIn("may be nearly singular", done.stderr)

    def test_a_body_that_is_hardly_held_hides_no_error(self):
        a = grid_laplacian(100)
        loose = a - sp.diags(np.ravel(a.sum(1)) - 2.0**-33)
        for matrix in loose, sp.block_diag([a, loose]):
            truth = np.random.default_rng(0).integers(0, 64, matrix.shape[0])
            self.assertLess(error(self.solve(*self.system(matrix, matrix @ truth))[1], truth), 1e-4)

    def test_a_singular_matrix_may_have_a_b_of_ten_digits(self):
        a = sp.csr_matrix(sp.kron(grid_laplacian(40), [[1, -2], [-2, 4]]))
        draw = np.random.default_rng(0).standard_normal
        b = (a @ draw(a.shape[0])) * (1 + 1e-10 * draw(a.shape[0]))
        for flags in [], ["--method", "cg"], ["--method", "cg", "--pc", "jacobi"]:
            done, x, _ = self.solve(*self.system(a, b), *flags)
            self.assertEqual(done.stderr, "")
            self.assertLess(abs(x).max(), 1e3)

    def test_columns_that_sum_to_zero_cost_no_other_method(self):
        draw = np.random.default_rng(0)
        moves = sp.random(6000, 6000, 1e-3, random_state=0) + sp.eye(6000, k=1) + sp.eye(6000, k=-5999)
        a = sp.eye(6000) - moves @ sp.diags(1 / np.ravel(moves.sum(0)))
        b = (a @ draw.standard_normal(6000)) * (1 + 1e-10 * draw.standard_normal(6000))
        self.assertEqual(len(self.solve(*self.system(a, b))[2]["steps"]), 1)

    def test_a_singular_matrix_keeps_its_method(self):
        block = sp.csr_matrix(sp.kron(grid_laplacian(40), [[1, -1], [-1, 1]]))
        b = block @ np.random.default_rng(0).standard_normal(block.shape[0])
        _, _, report = self.solve(*self.system(block, b), "--method", "cg", "--pc", "jacobi")
        self.assertEqual(len(report["steps"]), 1)

    def test_only_a_rough_x_and_the_default_tolerance_cost_a_random_solve(self):
        a = sp.csr_matrix(sp.kron(grid_laplacian(60), [[2, 1], [1, 2]]))
        rough, load = a @ np.random.default_rng(0).standard_normal(a.shape[0]), np.ones(a.shape[0])
        for b, flags, expected in [(rough, [], True), (rough, ["--rtol", 1e-8], False), (load, [], False)]:
            done, _, _ = self.solve(*self.system(a, b), "-v", "--method", "cg", *flags)
            self.assertEqual("a random right-hand side is solved" in done.stdout, expected)


class RoundingFloor(Accuracy):
    def at_floor(self, a, b, *flags, **more):
        done, x, report = self.solve(*self.system(a, b), *flags, **more)
        self.assertIn("solved to working precision", done.stdout)
        self.assertEqual((report["status"], report["stop"]), ("solved", "rounding-floor"))
        self.assertLess(np.linalg.norm(b - a @ x), 10 * np.finfo(float).eps * np.linalg.norm(abs(a) @ abs(x)))
        return x, report

    def test_a_beam_is_solved_to_working_precision(self):
        second, b = path_laplacian(800).tocsc(), np.full(800, 0.1)
        truth = spsolve(second, spsolve(second, b))
        direct = [(["--method", "direct"], 1)] * HAS_MUMPS
        for flags, ranks in [([], 1), ([], 3), (["--reorder", "always"], 3), *direct]:
            with self.subTest(flags=flags, ranks=ranks):
                x, report = self.at_floor(second @ second, b, *flags, ranks=ranks)
                self.assertLess(error(x, truth), 1e-8)
                self.assertLessEqual(len(report["steps"]), 2)

    def test_a_long_chain_is_solved_and_its_x_is_taken_back_as_a_guess(self):
        a, b = path_laplacian(50_000).tocsr(), np.full(50_000, 0.1)
        x = self.at_floor(a, b)[0]
        report = self.at_floor(a, b, "-x", self.save("guess.mtx", x))[1]
        self.assertLess(report["iterations"], 50)

    def test_a_named_tolerance_is_not_weakened(self):
        second = path_laplacian(800)
        report = self.solve(*self.system(second @ second, np.full(800, 0.1)), "--rtol", 1e-8, status=1)[2]
        self.assertEqual(report["stop"], "rounding-floor")
        self.assertIn("raise --rtol", report["reason"])

    def test_a_dense_row_is_not_taken_for_a_singular_matrix(self):
        a = grid_laplacian(200).tolil()
        a[0] = 1
        b = np.full(200 * 200, 0.1)
        for flags in [[], *[["--method", "direct"]] * HAS_MUMPS]:
            done, x, report = self.solve(*self.system(a, b), *flags)
            self.assertNotIn("singular", done.stdout + done.stderr)
            self.assertLess(error(x, spsolve(a.tocsc(), b)), 1e-6)
            self.assertLessEqual(len(report["steps"]), 3)

    def test_the_huge_x_of_an_inconsistent_system_never_passes(self):
        for seed, gap in itertools.product(range(2), [1.0, 1e-3, 1e-6]):
            with self.subTest(seed=seed, gap=gap):
                units = sp.diags(np.random.default_rng(seed).uniform(0.5, 2, 100))
                a = units @ grid_laplacian(10, ends=1.0) @ (units if seed else sp.eye(100))
                b = a @ draw(100) + gap * spsolve(units.tocsc(), np.ones(100))
                self.solve(*self.system(a, b), status=1, ranks=1 + 2 * seed)


class LeastSquares(Accuracy):
    def weighted(self, seed, decades):
        random = np.random.default_rng(seed)
        a = random.normal(size=(40, 8)) * (random.random((40, 8)) < 0.5) + np.eye(40, 8)
        weights = 10.0 ** (decades * random.random(40)) if seed % 2 else np.where(np.arange(40) < 3, 10.0**decades, 1)
        return weights[:, None] * a, weights * random.normal(size=40)

    def right_or_refused(self, a, b, truth, limit, *flags, must_solve, **more):
        done, x, _ = self.solve(*self.system(a, b), *flags, status=0 if must_solve else (0, 1), **more)
        if done.returncode == 0:
            self.assertLess(error(x, truth), limit)

    def test_weighted_rows(self):
        for (seed, decades), ranks in zip(itertools.product(range(2), [3, 6, 10, 14]), itertools.cycle([1, 3, 1])):
            a, b = self.weighted(seed, decades)
            truth = exact_least_squares(a, b)
            with self.subTest(seed=seed, decades=decades):
                self.right_or_refused(a, b, truth, 1e-8, must_solve=HAS_MUMPS, ranks=ranks)
                self.right_or_refused(a, b, truth, 1e-8, "--method", "lsqr", must_solve=decades == 3)
                self.right_or_refused(a, b, truth, 1e-8, "--rtol", 1e-8, must_solve=False, env=NO_MODULES)

    def test_a_polynomial_fit_is_as_good_as_a_dense_factorisation(self):
        points = np.linspace(0, 1, 60)
        for degree, noise, ranks in [(7, 0, 1), (7, 1e-3, 3), (11, 0, 3), (11, 1e-3, 1), (13, 0, 1)]:
            with self.subTest(degree=degree, noise=noise):
                a = np.vander(points, degree + 1)
                b = a @ np.ones(degree + 1) + noise * draw(60)
                truth = exact_least_squares(a, b)
                limit = max(1e-8, 100 * error(np.linalg.lstsq(a, b, rcond=None)[0], truth))
                self.right_or_refused(a, b, truth, limit, must_solve=HAS_MUMPS, ranks=ranks)
                self.right_or_refused(a, b, truth, limit, "--method", "lsqr", must_solve=False)

    def contradicting(self, row, weight):
        """Three heavy copies of one row, each with another b. Also the solution."""
        random = np.random.default_rng(0)
        a, b = random.normal(size=(30, 6)), random.normal(size=30)
        a[:3], b[:3] = weight * np.array(row), weight * b[:3]
        return a, b, exact_least_squares(a, b)

    def test_heavy_constraints_that_contradict_one_another(self):
        rows = [[0, 0, 1, 0, 0, 0], [0, 0, 1, 0, -1, 0]]
        for (row, weight), ranks in zip(itertools.product(rows, [1e4, 1e8, 1e12]), itertools.cycle([1, 3])):
            with self.subTest(row=row, weight=weight):
                system = self.contradicting(row, weight)
                self.right_or_refused(*system, 1e-8, must_solve=HAS_MUMPS, ranks=ranks)
                self.right_or_refused(*system, 1e-8, "--method", "lsqr", must_solve=False)

    def test_heavy_dense_rows_that_contradict_one_another(self):
        """Rounding one of them moves x by epsilon times the square of the weight, as a dense factorisation does."""
        for weight, ranks in [(1e3, 1), (1e5, 3)]:
            with self.subTest(weight=weight):
                system = self.contradicting(draw(6), weight)
                self.right_or_refused(*system, 1e-15 * weight**2, must_solve=True, ranks=ranks)
        if HAS_MUMPS:
            self.right_or_refused(*self.contradicting(draw(6), 1e10), 1e-8, "--method", "direct", must_solve=True)

    @unittest.skipUnless(HAS_MUMPS, "needs the direct solver")
    def test_the_direct_solver_copes_with_a_poor_condition_number(self):
        random = np.random.default_rng(0)
        for decades, noise, ranks in [(10, 0, 1), (11, 1e-6, 3), (13, 0, 3), (13, 1e-6, 1)]:
            with self.subTest(decades=decades, noise=noise):
                left, right = (np.linalg.qr(random.normal(size=(rows, 8)))[0] for rows in (40, 8))
                a = left * np.logspace(0, -decades, 8) @ right
                b = a @ random.normal(size=8) + noise * random.normal(size=40)
                truth = exact_least_squares(a, b)
                self.right_or_refused(a, b, truth, 1e-8, "--method", "direct", must_solve=True, ranks=ranks)

    def test_dependent_columns_give_a_minimiser_and_without_scaling_the_shortest(self):
        random = np.random.default_rng(0)
        a, b = random.normal(size=(40, 5)) @ random.normal(size=(5, 8)), random.normal(size=40)
        truth = np.linalg.lstsq(a, b, rcond=1e-10)[0]
        self.right_or_refused(a, b, truth, 1e-8, "--pc", "none", must_solve=True)
        for flags, ranks in [([], 1), *[(["--method", "direct"], 3)] * HAS_MUMPS]:
            x = self.solve(*self.system(a, b), *flags, ranks=ranks)[1]
            self.assertLess(error(a @ x, a @ truth), 1e-8)

    def test_every_row_of_a_wide_system_is_met_by_the_shortest_x(self):
        a, b = draw(6, 15), draw(6)
        weights = 10.0 ** np.arange(-10, 14, 4)
        weighted, truth = (weights[:, None] * a, weights * b), np.linalg.lstsq(a, b, rcond=None)[0]
        for flags, ranks in [([], 1), *[(["--method", "direct"], 3)] * HAS_MUMPS]:
            self.right_or_refused(*weighted, truth, 1e-8, *flags, must_solve=HAS_MUMPS, ranks=ranks)


if __name__ == "__main__":
    unittest.main()
