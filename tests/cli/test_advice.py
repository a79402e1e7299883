"""A solve that cannot succeed says so soon, and its advice is apt."""

import unittest

import numpy as np
import scipy.sparse as sp

from program import HAS_MUMPS, HEAT, VORTEX, ProgramTest
from systems import solid_of_tetrahedra


def difference(m):
    return sp.diags([-1, 1], [0, 1], (m - 1, m))


def chain(m):
    return sp.diags([-1, 2, -1], [-1, 0, 1], (m, m))


def floating(m):
    return sp.kronsum(*[difference(m).T @ difference(m)] * 2)


def cavity(m, convection=0.0):
    """Enclosed flow on a staggered grid."""
    divergence = sp.hstack([sp.kron(sp.eye(m), difference(m).T), sp.kron(difference(m).T, sp.eye(m))])
    k = sp.block_diag([sp.kronsum(chain(m - 1), chain(m)), sp.kronsum(chain(m), chain(m - 1))])
    return sp.bmat([[k + convection * sp.diags([-1, 1], [-1, 1], k.shape), divergence.T], [divergence, None]]).tolil()


def conserving(m):
    """Transport in a closed box: the columns sum to zero, and the rows do not."""
    rates = sp.csr_matrix(floating(m))
    rates.data = np.where(rates.data < 0, -np.random.default_rng(2).uniform(0.5, 1.5, rates.nnz), 0)
    return rates - sp.diags(np.ravel(rates.sum(0)))


class Advice(ProgramTest):
    def system(self, a, b):
        column = np.reshape(b, (-1, 1))
        return [self.save("A.mtx", sp.coo_matrix(a)), "-b", self.save("b.mtx", sp.coo_matrix(column))]

    def check_no_solution(self, a, b, says, *flags, ranks=1):
        """x leaves the least residual that NumPy finds, and few candidates have run."""
        _, x, report = self.solve(*self.system(a, b), *flags, status=1, ranks=ranks)
        self.assertEqual(report["stop"], "inconsistent")
        self.assertRegex(report["reason"], f"singular and inconsistent: .*{says}")
        self.assertLessEqual(len(report["steps"]), 3)
        least = np.linalg.norm(b - a @ np.linalg.lstsq(a.toarray(), b, rcond=1e-11)[0])
        return np.linalg.norm(b - a @ x) / least

    def test_enclosed_flow_with_a_net_inflow(self):
        for convection, ranks, flags in ((0, 1, ()), (0.2, 3, ()), (0.2, 2, ("--method", "gmres", "--pc", "ilu"))):
            a = cavity(10, convection)
            b = np.random.default_rng(ranks).uniform(0, 1, a.shape[0])
            self.assertAlmostEqual(self.check_no_solution(a, b, "balance the inflow", *flags, ranks=ranks), 1, 3)

    def test_an_inflow_that_an_identity_row_prescribes(self):
        a = cavity(10, 0.2)
        rows = a.shape[0]
        a = sp.bmat([[a, sp.coo_matrix(([1.0], ([rows - 1], [0])))], [None, sp.eye(1)]])
        self.assertLess(self.check_no_solution(a, np.r_[np.zeros(rows), 1], "balance the inflow", ranks=2), 1.1)
        balanced = np.r_[np.zeros(rows - 2), 1, 0, 1]
        self.solve(*self.system(a, balanced), "--restart", 2)

    def test_a_source_in_a_closed_box(self):
        b = np.random.default_rng(0).uniform(0, 1, 225)
        for phase, ranks in ((1, 1), (1, 4), (1 + 0.5j, 2)):
            ratio = self.check_no_solution(phase * conserving(15), b * phase**2, "b must too", ranks=ranks)
            self.assertAlmostEqual(ratio, 1, 3)

    def test_an_empty_row(self):
        a = sp.kronsum(chain(12), chain(12)).tolil()
        a[70, :] = 0
        self.assertAlmostEqual(self.check_no_solution(a, np.ones(144), "empty rows", ranks=2), 1, 3)

    def test_a_small_leak_is_not_called_inconsistent(self):
        a = conserving(15).tolil()
        a[7, 7] += 1e-9
        _, _, report = self.solve(
            *self.system(a, np.ones(225)), "--method", "gmres", "--restart", 2, "--pc", "none", status=1
        )
        self.assertEqual(report["stop"], "stagnation")

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_last_resorts_are_spared_once_factors_and_minres_agree(self):
        a = sp.block_diag([sp.kronsum(chain(12), chain(12)), floating(12)])
        _, _, report = self.solve(*self.system(a, np.random.default_rng(1).uniform(0, 1, 288)), status=1)
        self.assertEqual(report["stop"], "inconsistent")
        self.assertNotIn("bicgstab", [step["method"] for step in report["steps"]])

    def test_a_solid_without_enough_supports(self):
        free, points = solid_of_tetrahedra(6, 6, 6, is_held=False)
        on_floor = np.kron(points[:, 2] < 0.5, [0, 0, 1])
        rolling = sp.diags(1.0 - on_floor) @ free + sp.diags(1.0 * on_floor)
        by_axis = np.arange(648).reshape(-1, 3).T.ravel()
        weight, push = np.tile([0, 0, -1.0], 216), np.tile([1.0, 0, 0], 216)
        for a, b, ranks, most_steps in (
            (free, weight, 1, 0),
            (free[by_axis][:, by_axis], weight[by_axis], 2, 0),
            (rolling, push, 3, 1),
        ):
            _, _, report = self.solve(*self.system(a, b), status=1, ranks=ranks)
            self.assertEqual(report["stop"], "inconsistent")
            self.assertIn("add supports", report["reason"])
            self.assertLessEqual(len(report["steps"]), most_steps)
        self.solve(*self.system(rolling, weight * (1 - on_floor)))
        torque = np.cross([0, 0, 1], points - points.mean(0)).ravel()
        self.assertIn("supports", self.solve(*self.system(free, torque), status=1)[2]["reason"])

    @unittest.skipUnless(HAS_MUMPS, "the MUMPS module is not built")
    def test_null_pivots_end_the_search_and_are_the_reason(self):
        a, b = sp.kronsum(chain(70), chain(70)).tolil(), np.ones(4900)
        a[500, :], b[500] = a[501, :], 2
        for flags in ((), ("--method", "direct")):
            _, _, report = self.solve(*self.system(a, b), *flags, status=1)
            self.assertRegex(report["reason"], "is singular (and|to working).*no equation repeats")
            self.assertLessEqual(len(report["steps"]), 5)

    def test_an_empty_column_is_named_before_the_solve(self):
        a = sp.kronsum(chain(12), chain(12)).tolil()
        a[:, 100] = 0
        a[:, 70], a[140, 70] = 0, 1  # only another rank holds this one
        for phase, ranks in ((1, 1), (1j, 3)):
            done = self.lamina("solve", *self.system(phase * a, np.ones(144)), status=1, ranks=ranks)
            self.assertRegex(done.stderr, r"(?s)warning: column 100 \(from 0\) is empty.*\nlamina: .*column 100 ")
        self.solve(*self.system(a, a @ np.ones(144)))

    def test_a_block_size_that_cuts_a_solids_nodes(self):
        system = self.system(solid_of_tetrahedra(5, 6, 6)[0], np.ones(432))
        for size, warns in ((2, True), (3, False), (6, False)):
            self.assertEqual("3 unknowns a node" in self.lamina("solve", *system, "--block-size", size).stderr, warns)

    def test_only_given_options_are_to_be_left_out(self):
        a = sp.kronsum(chain(12), chain(12)).tolil()
        a[50, :] = a[51, :]
        done = self.lamina("solve", *self.system(a, np.arange(144)), "--method", "bicgstab", status=1)
        self.assertRegex(done.stderr, "leave out --method$")

    def test_cg_does_not_call_a_nonsymmetric_matrix_singular(self):
        system = self.system(sp.diags([1, 1], [1, -39], (40, 40)), np.eye(40)[0])
        self.assertNotIn("singular", self.lamina("solve", *system, "--method", "cg", status=1).stderr)

    def test_a_band_needs_no_library(self):
        system = self.system(chain(500), np.ones(500))
        self.lamina("solve", *system, "--method", "direct", env={"LAMINA_MODULE_PATH": str(self.folder)})

    def test_a_method_that_needs_another_symmetry_is_named(self):
        limit = ["--max-iterations", 3]
        for method in ("minres", "cg"):
            done = self.lamina("solve", *VORTEX, "--method", method, *limit, status=1)
            self.assertRegex(done.stderr, r"(?s)warning: .*needs a symmetric matrix.*\nlamina: .*needs a symmetric")
        upper = sp.diags([0.5j], [1], (30, 30))
        for sign, right, wrong, says in ((-1, "cg", "cocg", "is Hermitian"), (1, "cocg", "cg", "is complex symmetric")):
            system = self.system(chain(30) + sp.eye(30) + upper + sign * upper.T, np.ones(30))
            self.assertIn(says, self.lamina("solve", *system, "--method", wrong, *limit, status=1).stderr)
            self.assertEqual(self.lamina("solve", *system, "--method", right).stderr, "")

    def test_only_a_kept_x_is_offered_as_a_guess(self):
        stopped = ["solve", *HEAT, "--max-iterations", 40]
        self.assertIn("resume with -x x.mtx", self.lamina(*stopped, "-o", "x.mtx", status=1).stderr)
        for output in ([], ["-o", "/dev/null"]):
            self.assertNotIn(" -x", self.lamina(*stopped, *output, status=1, ranks=2).stderr)

    def test_only_a_whole_tree_is_as_asked(self):
        for flags, whole in ((["--method", "cg"], False), (["--method", "cg", "--pc", "jacobi"], True)):
            self.assertEqual(self.solve(*HEAT, *flags)[2]["steps"][0]["why"] == "as asked", whole)

    def test_a_misspelt_choice_leads_to_the_nearest(self):
        for flag, word, nearest in (("method", "lu", "direct"), ("method", "gmers", "gmres"), ("pc", "gamg", "amg")):
            self.refused("solve", *HEAT, f"--{flag}", word, says=f"the nearest is {nearest}$")
        self.refused("solve", *HEAT, "--pc", "best", says='not "best"$')

    def test_a_refusal_begins_with_the_file_or_the_program(self):
        self.refused("solve", *HEAT, "--block-size", 9, says="^lamina: ")
        (self.folder / "a b.mtx").write_text("words")
        self.refused("info", "a b.mtx", says="^a b.mtx:")

    def test_info_tells_of_symmetry_but_for_rounding(self):
        for phase, says in ((1, "symmetric"), (1 + 1j, "complex symmetric")):
            a = (phase * chain(30)).tolil()
            a[3, 4] *= 1 + 2.0**-52
            self.assertRegex(self.lamina("info", self.save("A.mtx", a)).stdout, f"symmetry +{says} but for rounding")

    def test_other_solvers_words_lead_to_the_setting(self):
        for word, flag in (
            ("preconditioner", "pc"),
            ("precondtioner=amg", "pc"),
            ("tol", "rtol"),
            ("solver", "method"),
        ):
            self.refused("solve", *HEAT, f"--{word}", "1", says=f"nearest is --{flag} ")
        (self.folder / "s.json").write_text('{"preconditioner": "amg"}')
        self.refused("solve", *HEAT, "--config", "s.json", says="nearest is pc$")


if __name__ == "__main__":
    unittest.main()
