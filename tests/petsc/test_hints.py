"""What a PETSc program on two ranks tells its preconditioner reaches Lamina.

Usage: test_hints.py MPIEXEC PROGRAM PLUGIN
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from edge_elements import maxwell
from petsc_files import mat, vec
from systems import solid_of_tetrahedra

MPIEXEC, PROGRAM, PLUGIN = sys.argv[1:4]
CUBE = maxwell(7, 3).removed()
EDGES = CUBE.a, CUBE.gradient, CUBE.points
BEAM, POINTS = solid_of_tetrahedra(25, 4, 4, jitter=0)
SOLID = BEAM, sp.eye(2), POINTS
SPLIT = "-nodes_of 3 -pc_lamina_pc fieldsplit "
AMG = "-nodes_of 3 -pc_lamina_pc amg "
CASES = {
    "vertices": (EDGES, "-tells vertices"),
    "edges": ((CUBE.a, CUBE.gradient, CUBE.gradient @ CUBE.points), "-tells edges"),
    "gradient": (EDGES, "-tells gradient"),
    "unfit": ((CUBE.a, abs(CUBE.gradient), CUBE.points), "-tells vertices"),
    "few": ((CUBE.a, CUBE.gradient, CUBE.points[:10]), "-tells vertices"),
    "untold": (SOLID, AMG + "-tells nothing"),
    "nodes": (SOLID, AMG + "-tells nodes"),
    "rows": ((BEAM, sp.eye(2), np.repeat(POINTS, 3, 0)), AMG + "-tells nodes"),
    "box": (SOLID, AMG + "-tells box"),
    "other": (SOLID, AMG + "-tells other_box"),
    "set": (SOLID, SPLIT + "-tells set"),
    "components": (SOLID, "-pc_lamina_pc fieldsplit -tells components"),
    "nest": (SOLID, SPLIT + "-tells nest"),
}


class HintsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = ["-cases", ",".join(CASES), "-malloc_dump"]
        with tempfile.TemporaryDirectory() as folder:
            for name, ((a, gradient, points), words) in CASES.items():
                matrices = [mat(sp.csr_matrix(matrix).sorted_indices()) for matrix in (a, gradient)]
                (Path(folder) / name).write_bytes(b"".join(matrices) + vec(points.ravel()))
                line = f"-pc_type lamina -ksp_type preonly -ksp_view {words}"
                options += [re.sub("^-", f"-{name}_", word) for word in line.split()]
            command = [MPIEXEC, "-n", "2", PROGRAM, "-dll_append", PLUGIN, *options]
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
        assert run.stderr == "" and " bytes " not in run.stdout, run.stdout + run.stderr
        cls.solves = {name: [] for name in CASES}
        for view, name, residual in re.findall(r"(.*?)^(\w+)_ residual (\S+)$", run.stdout, re.S | re.M):
            cls.solves[name].append((view, float(residual)))

    def view(self, name, fields, coordinates, vertices):
        """That of the second solve, whose matrix is an update."""
        self.assertEqual([residual < 1.05e-8 for _, residual in self.solves[name]], [True, True])
        view = self.solves[name][1][0]
        self.assertIn(f"fields {fields}, coordinates {coordinates}, vertices of a gradient {vertices}\n", view)
        self.assertIn("builds 1, updates 1,", view)
        return view

    def iterations(self, *words):
        return int(re.search(r"last solve: .*, (\d+) iterations", self.view(*words))[1])

    def test_a_gradient_brings_the_auxiliary_space_method(self):
        for name in ["vertices", "edges"]:
            self.assertIn("cg with ams", self.view(name, 0, 3, 512))
            self.assertLess(self.iterations(name, 0, 3, 512), 25)
        self.assertIn("cg with ams", self.view("gradient", 0, 0, 512))

    def test_a_hint_that_does_not_fit_is_left_out(self):
        self.assertNotIn("ams", self.view("unfit", 0, 0, 0))
        self.assertIn("cg with ams", self.view("few", 0, 0, 512))
        self.assertEqual(self.iterations("other", 0, 0, 0), self.iterations("untold", 0, 0, 0))

    def test_coordinates_give_multigrid_its_rotations(self):
        without = self.iterations("untold", 0, 0, 0)
        for name, fields in [("nodes", 0), ("rows", 0), ("box", 3)]:
            self.assertLess(self.iterations(name, fields, 3, 0), 0.8 * without, name)

    def test_splits_are_the_fields(self):
        for name, fields in [("set", 2), ("components", 2), ("nest", 3)]:
            self.assertIn(f"pc fieldsplit: {fields} fields", self.view(name, fields, 0, 0))
        self.assertIn("block size 3", self.view("components", 2, 0, 0))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
