"""Nested settings from every source, the tree that they build, and --fields."""

import json
import re
import shlex
import unittest

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import HEAT, ROUNDING, ProgramTest
from systems import draw, grid_laplacian

SOLID = "gen:elasticity:5"
KEYS = {
    "pc": "fieldsplit",
    "pc.composition": "additive",
    "pc.0.method": "cg",
    "pc.0.rtol": 0.1,
    "pc.0.pc": "amg",
    "pc.0.pc.coarse_rows": 50,
    "pc.0.pc.coarse.pc": "jacobi",
    "pc.1.pc": "schwarz",
    "pc.1.pc.local.ilu_fill": 2,
}
FLAGS = [word for key, value in KEYS.items() for word in (f"--{key.replace('_', '-')}", value)]
PC = {
    "type": "fieldsplit",
    "composition": "additive",
    "0": {"method": "cg", "rtol": 0.1, "pc": {"type": "amg", "coarse_rows": 50, "coarse": {"pc": "jacobi"}}},
    "1": {"pc": {"type": "schwarz", "local": {"ilu_fill": 2}}},
}


def variables(keys):
    return {f"LAMINA_{key.replace('.', '_').upper()}": str(value) for key, value in keys.items()}


def as_json(keys):
    top = {}
    for key, value in keys.items():
        *groups, name = key.split(".")
        node = top
        for group in groups:
            if not isinstance(node.get(group), dict):
                node[group] = {"type": node[group]} if group in node else {}
            node = node[group]
        node[name] = value
    return top


class Nested(ProgramTest):
    def config(self, *words, **more):
        return json.loads(self.lamina("config", *words, **more).stdout)

    def file(self, content):
        (self.folder / "s.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return ["--config", "s.json"]

    def test_every_source_spells_one_tree_which_reads_back_unchanged(self):
        text = self.lamina("config", *FLAGS).stdout
        self.assertEqual(json.loads(text)["pc"], PC)
        self.assertEqual(self.lamina("config", env=variables(KEYS)).stdout, text)
        for content in ({"pc": PC}, text):
            self.assertEqual(self.lamina("config", *self.file(content)).stdout, text)

    def test_later_sources_win_key_by_key(self):
        env = variables({"pc.0.rtol": 0.2, "pc.0.method": "minres"})
        child = self.config("--pc.0.method=gmres", *self.file({"pc": PC}), env=env)["pc"]["0"]
        self.assertEqual(child, PC["0"] | {"rtol": 0.2, "method": "gmres"})

    def test_a_pc_without_settings_is_a_name(self):
        self.assertEqual(self.config(*self.file({"pc": {"type": "amg", "cycle": "auto"}}))["pc"], "amg")

    def test_every_source_refuses_alike(self):
        cases = [
            ({"pc.0.metod": "cg"}, r"nearest is pc\.0\.method$"),
            ({"pc.0.pc": "amg", "pc.0.pc.smother.pc": "ilu"}, r"nearest is pc\.0\.pc\.smoother\.pc$"),
            ({"pc.16.pc": "amg"}, r"nearest is pc\.15\.pc$"),
            ({"pc.0.rtol": 5}, r"pc\.0\.rtol must be a number from 0 to 1"),
            ({"pc.0.pc": "auto"}, r"pc\.0\.pc must be none\|jacobi"),
            ({"pc.0.restart": 5}, r"pc\.0\.restart is for a method such as gmres, but pc\.0\.method is none"),
            ({"pc.local.pc": "amg"}, r"pc\.local\.pc is for a pc such as schwarz, but pc is fieldsplit"),
        ]
        for wrong, says in cases:
            keys = {"pc": "fieldsplit"} | wrong
            with self.subTest(says=says):
                self.refused("config", *(f"--{key}={value}" for key, value in keys.items()), says=says)
                self.refused("config", env=variables(keys), says=says)
                self.refused("config", *self.file(as_json(keys)), says=says)

    def test_bad_trees(self):
        for pc, says in (
            ({"type": "amg", "smoother": "ilu"}, r"nearest is pc\.smoother\.pc"),
            ({"type": "amg", "smother": {}}, r"nearest is pc\.smoother\.pc"),
            ({"type": "amg", "cycle": {}}, r"pc\.cycle must be a string, not an object"),
            ({"type": "amg", "degree": True}, r"pc\.degree must be .*, not true"),
        ):
            self.refused("config", *self.file({"pc": pc}), says=rf"^s\.json: .*{says}")
        self.refused("config", "--method", "cg", "--pc", "schwarz", "--pc.overlap", 1, says="needs a symmetric")
        self.refused("config", "--pc", "schwarz", "--pc.local.pc", "inverse", says="only as multigrid's coarse")
        self.refused("config", "--pc", "amg", "--pc.coarse.method", "gmres", says=r"default, pc\.coarse\.pc inverse")
        self.refused("config", "--" + "pc.local." * 20 + "pc", "ilu", says="there is no setting")
        self.refused("solve", SOLID, "--pc", "fieldsplit", "--pc.3.pc", "amg", says="numbered from 0 to 2", ranks=2)

    def test_the_report_and_the_summary_show_the_tree_that_ran(self):
        done, _, report = self.solve(SOLID, *FLAGS, "-v", ranks=3)
        self.assertLess(report["solution_error"], 1e-5)
        self.assertEqual(report["config"]["pc"], PC)
        tree = [(op["depth"], op["key"], op["type"]) for op in report["tree"]]
        self.assertEqual(
            tree,
            [
                (0, "method", "gmres"),
                (1, "pc", "fieldsplit"),
                (2, "pc.0.method", "cg"),
                (3, "pc.0.pc", "amg"),
                (4, "pc.0.pc.smoother.pc", "chebyshev"),
                (4, "pc.0.pc.coarse.pc", "jacobi"),
                (2, "pc.1.pc", "schwarz"),
                (3, "pc.1.pc.local.pc", "ilu"),
                (2, "pc.2.pc", "ilu"),
            ],
        )
        for depth, key, name in tree:
            self.assertIn(f"detail      {'  ' * depth}{key} {name}", done.stdout)

    def test_the_longest_next_time_line_works_when_pasted_back(self):
        solve = [*HEAT, "--fields", self.save("f.mtx", np.arange(self.matrix(HEAT[0]).shape[0]) % 16)]
        keys = {f"pc.{field}.pc": "schwarz" for field in range(16)}
        keys |= {f"pc.{field}.pc.local.pc": "block-jacobi" for field in range(16)}
        keys |= {f"pc.{field}.pc.overlap": 1 for field in range(7)} | {"pc.0.pc.overlap": 100}
        keys["pc.composition"] = "additive"
        self.assertEqual(sum(len(f"{key}={value} ") for key, value in keys.items()), 900)
        flags = ["--pc", "fieldsplit", *(f"--{key}={value}" for key, value in keys.items())]
        self.refused("config", *flags, "--pc.15.method", "bicgstab", says="may take 900 bytes in all")
        done, x, report = self.solve(*solve, *flags)
        line = re.search(r"(?m)^next time +(--.*) goes straight", done.stdout)[1]
        self.assertEqual(line, report["flags"])
        _, again_x, again = self.solve(*solve, *shlex.split(line))
        self.assertEqual((again_x.tobytes(), again["tree"], again["flags"]), (x.tobytes(), report["tree"], ""))

    def test_a_flat_setting_that_no_child_inherits_draws_a_warning(self):
        schwarz = ["solve", SOLID, "--pc", "schwarz"]
        self.assertIn("ilu_fill: unused", self.lamina(*schwarz, "--ilu-fill", 1).stderr)
        self.assertEqual(self.lamina(*schwarz, *self.file(self.config()), "--pc.local.ilu-fill", 1).stderr, "")

    def test_a_smoother_says_when_it_is_damped_jacobi(self):
        done = self.lamina("solve", "gen:convection:12", "--pc", "amg", "-v")
        self.assertIn("as Jacobi, damped by 0.85", done.stdout)

    def test_a_subdomain_takes_whole_nodes(self):
        """Without their zeros, a rank's rows reach only some unknowns of a neighbouring node."""
        nodes = sp.kron(grid_laplacian(12), np.ones((3, 3)) + 3 * np.eye(3)).tolil()
        nodes[:144, 146::3] = nodes[146::3, :144] = 0
        nodes = nodes.tocsr()
        nodes.eliminate_zeros()
        system = [self.save("A.mtx", nodes.tocoo()), "-b", self.save("b.mtx", draw(432))]
        _, x, _ = self.solve(*system, "--pc", "schwarz", "--pc.overlap", 1, "--pc.local.pc", "fieldsplit", ranks=3)
        self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)

    def test_info_and_bench_take_them(self):
        self.lamina("info", SOLID, *FLAGS, "--report", "report.json")
        self.assertEqual([self.report()["plan"][key] for key in ("method", "preconditioner")], ["gmres", "fieldsplit"])
        fields = self.save("f.mtx", np.arange(216) % 2)
        split = ["--fields", fields, "--pc", "fieldsplit", "--pc.1.pc", "jacobi"]
        self.lamina("bench", "gen:poisson7:6", *split, "--report", "report.json")
        report = self.report()
        self.assertEqual([report[key] for key in ("status", "preconditioner", "fields")], ["checked", split[3], fields])
        self.assertGreater(report["cg_seconds"], 0)
        self.lamina("bench", "gen:poisson7:6", *split, "--pc.0.method", "gmres", "--report", "report.json")
        self.assertFalse(self.report().get("cg_seconds"))


class Fields(ProgramTest):
    def test_exact_blocks_solve_a_block_triangular_system_at_once(self):
        """Only the right fields, in the right order, make block Gauss-Seidel exact."""
        grid, order = grid_laplacian(4), np.random.default_rng(1).permutation(48)
        blocks = sp.bmat([[grid, None, None], [grid, 2 * grid, None], [-grid, sp.eye(16), 3 * grid]]).tocsr()
        system = [self.save("A.mtx", blocks[order][:, order].tocoo()), "-b", self.save("b.mtx", draw(48))]
        fields = np.repeat([-7, 0, 40], 16)[order]
        split = ["--fields", "f.mtx", "--method", "gmres", "--pc", "fieldsplit"]
        for field in range(3):
            split += [f"--pc.{field}.method", "cg", f"--pc.{field}.rtol", 1e-13]
        self.save("f.mtx", fields)
        for ranks, more in ((1, []), (3, ["--reorder", "always"])):
            _, x, report = self.solve(*system, *split, *more, ranks=ranks)
            self.assertEqual((report["iterations"], report["fields"]), (1, "f.mtx"))
            self.assertLess(self.residual(system, x), 1e-8 * ROUNDING)
        self.assertGreater(self.solve(*system, *split, "--pc.composition", "additive")[2]["iterations"], 1)
        self.save("f.mtx", -fields)
        self.assertGreater(self.solve(*system, *split)[2]["iterations"], 1)

    def test_a_bad_file_gets_one_error(self):
        square, good = self.save("A.mtx", grid_laplacian(5).tocoo()), np.arange(25.0)[:, None] % 2
        cases = [
            (square, good[:-1], "has 24 values, and the matrix needs 25"),
            (square, np.hstack([good, good]), "2 columns; give one integer for each unknown"),
            (square, np.vstack([good[:-1], [0.5]]), "the field of unknown 24 \\(from 0\\) is not an integer"),
            (square, good + 1j, "the field of unknown 0 \\(from 0\\) is not an integer"),
            (square, np.arange(25.0)[:, None], "over 16 different fields"),
            (self.save("tall.mtx", sp.eye(25, 5).tocoo()), good, "needs a square matrix"),
        ]
        for index, (matrix, fields, says) in enumerate(cases):
            scipy.io.mmwrite(str(self.folder / "f.mtx"), fields)
            with self.subTest(says=says):
                self.refused("solve", matrix, "--fields", "f.mtx", says=rf"^f\.mtx:.*{says}", ranks=1 + index % 2)
        (self.folder / "f.mtx").write_text("velocity\npressure\n")
        self.refused("solve", square, "--fields", "f.mtx", says=r"^f\.mtx:")
        self.refused("solve", square, "--fields", "no.mtx", says=r"^no\.mtx: .* after --fields")
        self.refused("solve", square, "--fields", "f.mtx", "-o", "./f.mtx", says="would overwrite the fields")

    def test_fields_that_are_missing_or_unused(self):
        self.refused("solve", *HEAT, "--pc", "fieldsplit", says="^lamina: pc fieldsplit needs .* give --fields FILE")
        fields = self.save("f.mtx", np.arange(216) % 2)
        self.assertIn(
            "--fields is unused", self.lamina("solve", "gen:poisson7:6", "--fields", fields, "--pc", "amg").stderr
        )


if __name__ == "__main__":
    unittest.main()
