"""What auto does about edge elements."""

import unittest

import numpy as np

from edge_elements import maxwell
from systems import draw
from test_maxwell import CUBE, MaxwellTest

ADVICE = r"looks like edge elements: --gradient FILE .* and --coordinates FILE"


class Auto(MaxwellTest):
    def test_a_given_gradient_is_taken(self):
        magnetostatic = maxwell(8, 3, 0).held()
        self.assertLess(self.iterations(CUBE.held(symmetric=False), ranks=2), 45)
        self.assertLess(self.iterations(magnetostatic, b=magnetostatic.a @ draw(CUBE.a.shape[0])), 45)
        self.assertIn("--coordinates FILE", self.solved(CUBE, hints=2)[0].stdout)

    def test_eddy_currents_at_one_frequency_take_cocg(self):
        system = maxwell(6, 3, 0)
        system.a = system.a + 1j * (maxwell(6, 3, 1).a - system.a)
        for flags in [[], ["--pc", "ams"]]:
            report = self.solved(system, *flags)[2]
            self.assertEqual((report["method"], report["preconditioner"]), ("cocg", "ams"))

    def test_waves_leave_it_unused(self):
        done, _, report = self.solved(maxwell(4, 3, -30).removed())
        self.assertIn("the gradient is unused", done.stdout)
        self.assertNotIn("ams", [step["preconditioner"] for step in report["steps"]])

    def test_without_hints_the_gradient_is_rebuilt(self):
        done, _, report = self.solved(maxwell(15, 3, 1e-4).removed().shuffled(), "--method", "cg", hints=0)
        self.assertRegex(done.stdout, ADVICE)
        self.assertEqual([step["preconditioner"] for step in report["steps"]], ["ams"])

    def test_triangles_are_recognised_and_a_mass_matrix_is_not(self):
        for mass, is_advised in [(1, True), (1e6, False)]:
            a = maxwell(85, 2, mass).a
            done = self.lamina("solve", self.save("A.mtx", a), "--max-iterations", 1, status=np.arange(2))
            self.assertEqual("edge elements" in done.stdout, is_advised)


if __name__ == "__main__":
    unittest.main()
