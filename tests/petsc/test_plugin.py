"""The plug-in inside an unchanged PETSc program on two ranks, judged by PETSc's own residual.

Usage: test_plugin.py MPIEXEC PROGRAM PLUGIN
"""

import re
import subprocess
import sys
import unittest

MPIEXEC, PROGRAM, PLUGIN = sys.argv[1:4]
LAMINA = "-pc_type lamina "
ALONE = LAMINA + "-ksp_type preonly "
TIGHT = "-ksp_rtol 1e-10 "
LINEAR = LAMINA + TIGHT + "-pc_lamina_linear "
FAILED = "DIVERGED_PC_FAILED"

# One process runs them all, each under its name as a prefix.
CASES = {
    "default": LAMINA,
    "gmres": LAMINA + TIGHT + "-drift 0.4",
    "right": LAMINA + TIGHT + "-ksp_pc_side right",
    "cg": LAMINA + TIGHT + "-ksp_type cg",
    "bcgs": LAMINA + TIGHT + "-ksp_type bcgs -drift 0.4",
    "guess": LAMINA + TIGHT + "-ksp_initial_guess_nonzero -steps ..v",
    "lumped": LAMINA + TIGHT + "-lumped",
    "lagged": LAMINA + TIGHT + "-ksp_reuse_preconditioner -steps .v",
    "lumped_lu": "-pc_type redundant " + TIGHT + "-lumped",
    "lumped_lagged": LAMINA + TIGHT + "-lumped -ksp_reuse_preconditioner -steps .v",
    "lumped_alone": ALONE + "-lumped",
    "own_matrix": LAMINA + TIGHT + "-lumped -pc_use_amat false",
    "lagged_alone": ALONE + "-ksp_reuse_preconditioner -steps .v",
    "lagged_lu": "-pc_type redundant -ksp_type preonly -ksp_reuse_preconditioner -steps .v",
    "shell": LAMINA + TIGHT + "-shell -lumped -drift 0.4",
    "noisy": LAMINA + "-shell -copied -noise 1e-4",
    "both_ways": LAMINA + TIGHT + "-lumped -drift 0.4 -pc_lamina_pc ilu -ksp_type bicg -steps .T",
    "summed": ALONE + "-summed -drift 0.4 -steps .T",
    "again": ALONE + "-steps .aava",
    "linear_cg": LINEAR + "-ksp_type cg -pc_lamina_pc amg -pc_lamina_pc_coarse_rows 20 -steps .v",
    "linear_gmres": LINEAR + "-drift 0.4 -pc_lamina_pc ilu -units 1e-9 -steps .T",
    "linear_auto": LINEAR + "-ksp_type cg -floats",
    "linear_lagged": LINEAR + "-ksp_type cg -ksp_reuse_preconditioner -steps .v",
    "loose": LAMINA + TIGHT + "-pc_lamina_rtol 0.1",
    "floats": LAMINA + TIGHT + "-ksp_type cg -floats",
    "copied": ALONE + "-floats -copied -steps o",
    "nested": ALONE + "-nested",
    "flexible": LAMINA + TIGHT + "-ksp_type fgmres -pc_lamina_max_iterations 3",
    "floor": LAMINA + "-ksp_rtol 1e-16",
    "absolute": LAMINA + "-ksp_rtol 0 -ksp_atol 1e-8",
    "alone": ALONE,
    "coarse": ALONE + "-ksp_rtol 1e-3",
    "fine": ALONE + "-pc_lamina_rtol 1e-12",
    "changes": ALONE + "-steps .v.pvnv -drift 0.2 -pc_lamina_reorder always",
    "transposed": ALONE + "-steps .TvT -drift 0.4",
    "baij": ALONE + "-mat_type baij -mat_block_size 2 -steps .v",
    "sbaij": ALONE + "-mat_type sbaij -mat_block_size 2 -steps .v",
    "modes": ALONE + "-mat_block_size 2 -modes -pc_lamina_pc amg -pc_lamina_backend cpu -steps .v",
    "split": ALONE
    + "-mat_block_size 2 -steps .v -pc_lamina_pc fieldsplit -pc_lamina_pc_composition additive "
    + "-pc_lamina_pc_0_method cg -pc_lamina_pc_0_pc amg -pc_lamina_pc_0_pc_cycle w -pc_lamina_pc_1_pc jacobi",
    "schwarz": LAMINA + TIGHT + "-pc_lamina_pc schwarz -pc_lamina_pc_overlap 2 -pc_lamina_pc_local_ilu_fill 2",
    "module": ALONE + "-pc_lamina_method petsc -steps .v",
    "blocks": TIGHT + "-pc_type bjacobi -pc_bjacobi_blocks 4 -sub_pc_type lamina -ksp_type fgmres -side 8",
    "empty": "-pc_type bjacobi -sub_pc_type lamina -side 1",
    "recovers": LAMINA + TIGHT + "-steps .i.",
    "cg_recovers": LAMINA + TIGHT + "-ksp_type cg -steps .i.",
    "hopeless": LAMINA + TIGHT + "-ksp_type gcr -floats -steps .c.",
    "si": LAMINA + "-units 8.85e-12",
    "si_alone": ALONE + "-units 8.85e-12",
    "high_floor": ALONE + "-floats -shift 3e-12 -steps c",
    "high_floor_named": ALONE + "-floats -shift 3e-12 -steps c -ksp_rtol 1e-9",
    "limit": ALONE + "-pc_lamina_max_iterations 2",
    "outer_limit": LAMINA + "-pc_lamina_max_iterations 2",
}


def launch(options):
    command = [MPIEXEC, "-n", "2", PROGRAM, "-dll_append", PLUGIN, *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)


class PluginTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = ["-cases", ",".join(f"{name}_" for name in CASES)]
        for name, words in CASES.items():
            options += [re.sub("^-", f"-{name}_", word) for word in f"{words} -ksp_view".split()]
        run = launch(options)
        assert run.returncode == 0, run.stdout + run.stderr
        assert run.stderr == "", run.stderr
        cls.solves = {name: [] for name in CASES}
        cls.views = {}
        cls.errors = dict(re.findall(r"^(\w+)_ error (\S+)$", run.stdout, re.M))
        pattern = r"(.*?)^(\w+)_ solve (\w+) (\d+) (\S+)$"
        for view, name, reason, iterations, residual in re.findall(pattern, run.stdout, re.S | re.M):
            cls.solves[name].append((reason, int(iterations), float(residual)))
            cls.views[name] = view

    def check(self, name, most, count=1):
        self.assertEqual(len(self.solves[name]), count)
        for reason, _, residual in self.solves[name]:
            self.assertRegex(reason, "^CONVERGED", name)
            self.assertLessEqual(residual, most, name)

    def inner_iterations(self, name):
        return int(re.search(r"applications \d+, iterations (\d+)", self.views[name])[1])

    def test_every_outer_method_reaches_its_tolerance(self):
        self.check("default", 1e-5)
        for name in ["gmres", "right", "cg", "bcgs", "loose", "floats", "flexible", "blocks"]:
            self.check(name, 1e-10)
        self.check("guess", 1e-10, 3)
        self.check("own_matrix", 1.1 * self.solves["lumped_lu"][0][2])  # the preconditioned norm stops both
        self.check("floor", 1e-13)
        self.check("absolute", 1e-8)
        self.check("empty", 1e-8)

    def test_gmres_costs_one_solve(self):
        for name in ["default", "gmres", "right"]:
            self.assertEqual(self.solves[name][0][1], 1)
            last = re.search(r"last solve: .*, (\d+) iterations", self.views[name])
            self.assertEqual(int(last[1]), self.inner_iterations(name))
        self.assertLess(self.inner_iterations("cg"), 1.5 * self.inner_iterations("right"))

    def test_another_operator_or_a_reused_preconditioner_costs_one_solve_too(self):
        for name, count in [("lumped", 1), ("shell", 1), ("lagged", 2), ("lumped_lagged", 2), ("both_ways", 2)]:
            self.check(name, 1e-10, count)
            self.assertEqual([iterations for _, iterations, _ in self.solves[name]], count * [1], name)
        self.assertIn("built from the operator", self.views["lumped"])
        for name in ["shell", "both_ways"]:
            self.assertIn("matrix-free operator, with a matrix", self.views[name])
        self.assertGreater(self.solves["lumped_alone"][0][2], 0.1)  # preonly solves with the second matrix
        self.assertEqual(self.solves["own_matrix"][0][1], self.solves["lumped_lu"][0][1])

    def test_alone_a_reused_preconditioner_solves_with_the_old_matrix(self):
        self.assertAlmostEqual(self.solves["lagged_alone"][1][2], self.solves["lagged_lu"][1][2], delta=1e-4)

    def test_an_operator_that_is_too_inexact_is_left_to_the_outer_method(self):
        self.check("noisy", 1e-3)
        self.assertNotIn("matrix-free", self.views["noisy"])

    def test_a_linear_preconditioner_serves_cg_and_gmres(self):
        self.check("linear_cg", 1e-9, 2)
        self.check("linear_gmres", 1e-6, 2)
        self.check("linear_auto", 1e-9)
        self.check("linear_lagged", 1e-9, 2)
        self.assertIn(self.solves["linear_cg"][0][1], range(3, 25))
        self.assertRegex(self.views["linear_cg"], r"(?s)applied as a linear.*iterations 0.*pc amg")
        self.assertIn("updates 0", self.views["linear_lagged"])

    def test_alone_it_takes_the_tolerance_that_was_set(self):
        self.check("alone", 1e-8)
        self.check("fine", 1e-12)
        self.check("coarse", 1e-3)
        self.assertGreater(self.solves["coarse"][0][2], 1e-6)

    def test_new_values_update_and_a_new_pattern_rebuilds(self):
        self.assertEqual(self.solves["changes"].pop(5)[0], FAILED)
        self.check("changes", 1e-8, 6)
        self.assertIn("builds 2, updates 3,", self.views["changes"])
        self.check("transposed", 1e-8, 4)
        self.check("again", 1e-8, 5)
        self.assertIn("builds 1, updates 1,", self.views["again"])

    def test_other_formats_and_what_comes_with_them(self):
        for name in ["baij", "sbaij", "modes"]:
            self.check(name, 1e-8, 2)
            self.assertIn("builds 1, updates 1,", self.views[name])
        for words in ["block size 2, near-null vectors 2", "first rank: cpu", "cg with amg"]:
            self.assertIn(words, self.views["modes"])

    def test_nested_options_build_the_tree_that_the_view_shows(self):
        self.check("split", 1e-8, 2)
        self.check("schwarz", 1e-10)
        for line in ["pc fieldsplit: 2 fields, additive", "pc.0.method cg", "pc.0.pc amg: .*W-cycle", "pc.1.pc jacobi"]:
            self.assertRegex(self.views["split"], line)
        self.assertIn("pc schwarz: 2 subdomains, overlap 2", self.views["schwarz"])

    def test_laminas_own_petsc_module_runs_beside_it(self):
        self.check("module", 1e-8, 2)
        self.assertIn("last solve: petsc with", self.views["module"])

    def test_identity_rows_do_not_hide_equations_in_si_units(self):
        self.assertLess(float(self.errors["si"]), 1e-3)
        self.assertLess(float(self.errors["si_alone"]), 1e-5)

    def test_the_rounding_floor_is_no_failure_unless_a_tolerance_was_named(self):
        self.check("high_floor", 1e-3)
        self.assertGreater(self.solves["high_floor"][0][2], 1e-5)
        self.assertEqual(self.solves["high_floor_named"][0][0], FAILED)

    def test_a_miss_is_a_failure(self):
        for name in ["limit", "outer_limit"]:
            self.assertEqual(self.solves[name][0][0], FAILED)
            self.assertRegex(self.views[name], "last solve: failed: .*iteration")

    def test_a_failure_ends_one_solve_only(self):
        for name in ["recovers", "cg_recovers", "hopeless"]:
            self.assertRegex(self.solves[name].pop(1)[0], "^DIVERGED_(PC_FAILED|NANORINF)", name)
            self.check(name, 1e-10, 2)

    def test_the_null_space_is_the_operators(self):
        self.check("copied", 1e-4)  # what is left is the part of b outside the range

    def test_a_matrix_without_entries_takes_no_preconditioner(self):
        self.check("nested", 1e-8)
        self.check("summed", 1e-8, 2)
        self.assertIn("matrix-free operator, without", self.views["summed"])
        run = launch([*LAMINA.split(), "-summed", "-pc_lamina_pc", "amg"])
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("which need a matrix", run.stderr)

    def test_a_bad_setting_is_an_error(self):
        run = launch([*LAMINA.split(), "-pc_lamina_method", "absent"])
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("-pc_lamina_method: method", run.stderr)
        self.assertNotIn(" solve ", run.stdout)

    def test_a_bad_nested_setting_is_an_error(self):
        for words, says in (
            ("-pc_lamina_pc amg -pc_lamina_pc_smother_pc ilu", "the nearest is pc.smoother.pc"),
            ("-pc_lamina_pc schwarz -pc_lamina_pc_local_pc_cycle w", "pc.local.pc.cycle is for a pc such as amg"),
        ):
            run = launch((LAMINA + words).split())
            self.assertNotEqual(run.returncode, 0)
            self.assertIn(says, run.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
