"""Hard systems without any module, and so without a direct solver or a partitioner."""

import unittest

import numpy as np
import scipy.sparse as sp

from program import ProgramTest

NO_MODULES = {"LAMINA_MODULE_PATH": "/nonexistent"}


def grid(side, wind=0.0):
    chain = sp.diags([-1 - wind, 2, -1 + wind], [-1, 0, 1], shape=(side, side))
    return sp.kronsum(chain, chain, "csr")


def shuffled(size, seed):
    return np.random.default_rng(seed).permutation(size)


def oseen(side):
    """Staggered differences, with the pressures last."""
    one, step = sp.eye(side), sp.eye(side) - sp.eye(side, k=1)
    divergence = sp.hstack([sp.kron(one, step), sp.kron(step, one)])
    return sp.bmat([[sp.block_diag([0.01 * grid(side, 30.0)] * 2), divergence.T], [divergence, None]], "csr")


class LastResorts(ProgramTest):
    def solved(self, a, *flags, ranks, status=0):
        b = a @ np.random.default_rng(1).uniform(1, 2, a.shape[0])
        system = [self.save("A.mtx", a), "-b", self.save("b.mtx", b)]
        done, x, report = self.solve(*system, *flags, "-v", ranks=ranks, env=NO_MODULES, status=status)
        self.assertEqual(self.residual(system, x) < 1.05e-8, status == 0)
        return done.stdout, report

    def test_a_small_system_is_gathered_when_the_subdomains_fail(self):
        a = (grid(50) - 1.7 * sp.eye(2500)).tocsr()[shuffled(2500, 1)][:, shuffled(2500, 2)]
        log, report = self.solved(a, ranks=3)
        self.assertIn("--pc.subdomains 1", log)
        self.assertLessEqual(report["iterations"] - report["steps"][-1]["first_iteration"], 5)

    def test_rows_are_matched_across_ranks(self):
        a = grid(30, 0.3)[shuffled(900, 3)]
        flags = ["--pc", "schwarz", "--max-iterations", 40]
        self.solved(a, *flags, ranks=3, status=1)
        self.solved(a, *flags, "--pc.matching", "always", ranks=3)

    def test_fewer_subdomains_take_fewer_iterations(self):
        flags = ["--method", "cg", "--pc", "schwarz", "--pc.subdomains"]
        one, two, four = (self.solved(grid(30), *flags, count, ranks=4)[1]["iterations"] for count in (1, 2, 9))
        self.assertTrue(one == 1 < two < four, (one, two, four))

    def test_complete_factors_of_a_saddle_point_solve_it_at_once(self):
        _, report = self.solved(oseen(30), "--method", "gmres", "--pc", "ilu", "--ilu-fill", 40, ranks=1)
        self.assertLessEqual(report["iterations"], 5)

    def test_the_fill_is_raised_unless_it_was_given(self):
        chain = sp.diags([-1.0, 2, -1], [-1, 0, 1], shape=(14, 14))
        a = (sp.kronsum(sp.kronsum(chain, chain), chain) - 4.1 * sp.eye(14**3)).tocsr()[shuffled(14**3, 4)]
        self.assertIn("--ilu-fill 40", self.solved(a, ranks=1)[0])
        self.solved(a, "--ilu-fill", 2, "--max-iterations", 1500, ranks=1, status=1)


if __name__ == "__main__":
    unittest.main()
