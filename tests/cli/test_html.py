"""--html: what the page shows is checked against the JSON report, and its pattern against SciPy."""

import json
import os
import re
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from page import Plot, amount, boundaries, parse, shaded
from program import CHECKPOINT, HEAT, PROGRAM, VORTEX, ProgramTest
from systems import draw, grid_laplacian
from test_devices import MODEL, mock

RENDER = Path(PROGRAM).parents[1] / "tests" / "render_page"
HAS_SCOTCH = (Path(PROGRAM).parents[1] / "lib" / "liblamina_scotch.so").exists()
STATUSES = {"solved": "Solved", "not-converged": "Not converged", "checkpointed": "Checkpointed"}
MARKUP = "<script>alert(1)<b a=\"'&amp;]]><!--%s%n"


def close(shown, value):
    np.testing.assert_allclose(shown, value, rtol=6e-3)  # three digits


class Page(ProgramTest):
    def run_page(self, *words, **more):
        """Checks what every page shows. Returns it with the report."""
        self.done = self.lamina("solve", *words, "--html", "page.html", "--report", "report.json", **more)
        page, report = parse((self.folder / "page.html").read_bytes()), self.report()
        self.check_status(page, report)
        self.check_tables(page, report)
        if report["iterations"] > 0:
            self.check_plot(page, report)
        return page, report

    def render(self, report):
        (self.folder / "made.json").write_text(json.dumps(report))
        return parse(os.fsencode(self.execute([RENDER, "made.json"]).stdout))

    def check_status(self, page, report):
        header = next(page.one("body").walk())
        self.assertEqual(header.one("h1").text, STATUSES[report["status"]])
        self.assertIn(f" {report['iterations']:,} iteration", header.text)
        facts = header.facts()
        close(float(facts.get("Residual") or facts["Worst residual"]), report["residual"])
        close(float(facts["Backward error"]), report["backward_error"])
        self.assertEqual("; ".join(facts[key] for key in ("Why", "What to try") if key in facts), report["reason"])

    def check_tables(self, page, report):
        phases = {row[0]: amount(row[1]) for row in page.one("#phases").rows()}
        self.assertEqual(list(phases), list(report["seconds"]))
        np.testing.assert_allclose(list(phases.values()), list(report["seconds"].values()), rtol=6e-3, atol=1e-8)
        kernels = [row for table in page.all("#kernels") for row in table.rows()]
        for row, kernel in zip(kernels, report.get("profile", []), strict=True):
            self.assertEqual(row[0].split("|")[0], kernel["label"])
            self.assertEqual(amount(row[1]), kernel["calls"] // kernel["ranks"])
            np.testing.assert_allclose(amount(row[-2]), kernel["mean_seconds"], rtol=6e-3, atol=1e-8)
        tree = [row for table in page.all("#tree") for row in table.rows()]
        self.assertEqual(tree, [[f"{op['type']}|{op['key']}", op["detail"]] for op in report["tree"]])
        for row, device in zip(page.one("#shares").all("tr")[1:], report["devices"], strict=True):
            name, rows, _, resident, streamed, _ = (cell.text for cell in row.all("td"))
            self.assertIn(f"rank {device['rank']}: {device['name']}|{device['backend']}", name)
            parts = np.array([device["resident_bytes"], device["streamed_bytes"]])
            close([amount(rows), amount(resident), amount(streamed)], [device["rows"], *parts])
            widths = [float(re.search(r"[\d.]+", bar.attributes["style"])[0]) for bar in row.all("i")]
            np.testing.assert_allclose(widths, 100 * parts / max(parts.sum(), 1), atol=0.06)

    def check_plot(self, page, report):
        plot, history, steps = Plot(page), np.array(report["history"]), report["steps"]
        self.assertTrue(np.all((plot.points >= 0) & (plot.points <= 100)))
        if len(history) <= 800:
            x, y = plot.points.T
            at = np.rint(plot.iteration(x)).astype(int)
            self.assertEqual(set(at), set(range(len(history))))
            positive = history[at] > 0
            np.testing.assert_allclose(plot.power(y[positive]), np.log10(history[at][positive]), atol=0.02)
        self.assertAlmostEqual(plot.power(plot.svg.one("line.target").percent("y1")), np.log10(report["target"]), 1)
        marks = [plot.iteration(line.percent("x1")) for line in plot.svg.all("line.step")]
        begins = [step["first_iteration"] for step in steps]
        np.testing.assert_allclose(marks, begins, atol=1e-3 * len(history))
        rows, ends = page.one("#steps").rows(), [*begins[1:], report["iterations"]]
        for step, row, name, end in zip(steps, rows, plot.svg.all("p.name"), ends, strict=True):
            self.assertRegex(name.text, rf"^\d+\. {step['method']}\b")
            self.assertTrue(row[0].startswith(name.text) and row[0].endswith(step["why"]), row)
            self.assertEqual((amount(row[1]), amount(row[1]) + amount(row[2])), (step["first_iteration"], end))

    def check_pattern(self, figure, a):
        cells, a = shaded(figure), a.tocoo()
        counts = np.zeros(cells.shape)
        np.add.at(counts, (a.row * cells.shape[0] // a.shape[0], a.col * cells.shape[1] // a.shape[1]), 1)
        np.testing.assert_array_equal(cells > 0, counts > 0)
        self.assertTrue(np.all(np.diff(cells.ravel()[np.argsort(counts.ravel())]) >= 0) and cells.max() == 1)

    def check_boundaries(self, figure, report):
        ends = np.cumsum([device["rows"] for device in report["devices"]])
        np.testing.assert_allclose(boundaries(figure), 100 * ends[:-1] / report["matrix"]["rows"], atol=0.006)

    def test_a_solved_run_on_three_ranks(self):
        flags = (*VORTEX, "--partition", "rows", "--reorder", "never", "--rtol", 1e-6)
        page, report = self.run_page(*flags, "-o", "with.mtx", ranks=3)
        close(report["target"], 1e-6)
        self.assertIn("spmv", page.one("#kernels").text)
        self.assertNotIn("spmv", self.done.stdout)
        figure = page.one("#matrix").one("figure")
        self.check_pattern(figure, self.matrix(VORTEX[0]))
        self.check_boundaries(figure, report)
        _, x, plain = self.solve(*flags, ranks=3)
        self.assertEqual((x.tobytes(), plain["history"]), (self.vector("with.mtx").tobytes(), report["history"]))
        self.assertNotIn("profile", plain)

    def test_a_nested_solver_with_its_fields(self):
        fields = self.save("f.mtx", np.arange(self.matrix(HEAT[0]).shape[0]) % 2)
        page, report = self.run_page(*HEAT, "--fields", fields, "--pc", "fieldsplit", "--pc.1.pc", "schwarz")
        indents = [cell.attributes["style"] for cell in page.one("#tree").all("td.any")]
        self.assertEqual(indents, [f"padding-left:{depth}em" for depth in (0, 1, 2, 2, 3)])
        self.assertEqual(page.one("#run").facts()["Fields"], fields)
        self.assertEqual(json.loads(page.one("#run").one("pre").text), report["config"])
        self.assertEqual(page.one("header").one("code").text, report["flags"])

    def test_a_failed_run_names_every_step(self):
        a = sp.diags(np.random.default_rng(0).uniform(0.5, 2, 100)) @ grid_laplacian(10, ends=1.0)
        _, report = self.run_page(self.save("A.mtx", a.tocoo()), "-b", self.save("b.mtx", draw(100)), status=1)
        steps = report["steps"]
        printed = re.findall(r"(?m)^plan +([a-z]+)(?:\((\d+)\))? with [^:]+: (.*)", self.done.stdout)
        self.assertEqual([(s["method"], str(s["restart"] or ""), s["why"]) for s in steps], printed)
        self.assertEqual([step["from_zero"] for step in steps], [False] * (len(steps) - 1) + [True])
        self.assertGreater(len(steps), 2)
        for before, step in zip(steps, steps[1:], strict=False):
            told = re.search(r"iteration ([\d,]+)", step["why"])
            self.assertEqual(amount(told[1]) if told else step["first_iteration"], step["first_iteration"])
            self.assertLessEqual(before["first_iteration"], step["first_iteration"])

    def test_a_checkpointed_run_and_its_sequel(self):
        flags = (*HEAT, "--method", "cg", "--pc", "none", "--checkpoint", CHECKPOINT)
        self.lamina("solve", *flags, "--max-iterations", 20, status=1)
        (self.folder / "kept").write_bytes((self.folder / CHECKPOINT).read_bytes())
        page, report = self.run_page(*flags)
        self.assertEqual((report["resumed_iterations"], report["steps"][0]["first_iteration"]), (20, 0))
        self.assertAlmostEqual(Plot(page).iteration(page.one("rect.past").percent("width")), 20, 1)
        self.lamina("solve", *HEAT, "--checkpoint", "kept", "--time-limit", 1e-9, "--html", "only.html", status=75)
        page = parse((self.folder / "only.html").read_bytes())
        self.assertEqual(page.one("h1").text, "Checkpointed")
        self.assertIn("--time-limit", page.one("#status").facts()["What to try"])
        self.assertEqual(len(Plot(page).points), 21)

    def test_a_gpu_streams_and_is_profiled_only_on_request(self):
        page, report = self.run_page(*MODEL, ranks=2, env=mock(capacity=600_000))
        self.assertTrue(all(device["streamed_bytes"] > 0 for device in report["devices"]))
        self.assertNotIn("profile", report)
        self.assertIn("--enable-profiling true", page.one("#time").text)
        page, _ = self.run_page(*MODEL, "--enable-profiling", "true", env=mock(capacity=600_000))
        self.assertIn("layer_upload", page.one("#kernels").text)

    @unittest.skipUnless(HAS_SCOTCH, "the Scotch module is not built")
    def test_boundaries_of_a_graph_partition_are_only_in_the_solver_s_order(self):
        order = np.random.default_rng(1).permutation(121)
        a = grid_laplacian(11)[order][:, order]
        a.eliminate_zeros()
        page, report = self.run_page(self.save("A.mtx", a.tocoo()), "--partition", "graph", ranks=2)
        given, arranged = page.one("#matrix").all("figure")
        self.check_pattern(given, a)
        self.assertEqual(boundaries(given), [])
        self.check_boundaries(arranged, report)
        cells, cut = shaded(arranged) > 0, report["devices"][0]["rows"]
        halo = cells[:cut, cut:].any(axis=0).sum() + cells[cut:, :cut].any(axis=0).sum()
        self.assertEqual((cells.sum(), 8 * halo), (a.nnz, report["partition"]["halo_bytes"]))

    def test_rectangular_complex_and_tiny_matrices(self):
        tall = sp.random(900, 3, 0.3, random_state=1)
        wide = (sp.random(40, 300, 0.05, random_state=2) + sp.eye(40, 300)) * (1 + 2j)
        for a, ranks in ((tall, 1), (wide, 2), (sp.eye(1), 2)):
            page, report = self.run_page(self.save("A.mtx", a.tocoo()), "--columns", 2, ranks=ranks)
            self.check_pattern(page.one("#matrix").one("figure"), a)
            self.check_boundaries(page.one("#matrix"), report)
            self.assertEqual("normal equations" in page.one("#status").text, a.shape[0] != a.shape[1])

    def test_no_iterations(self):
        page, _ = self.run_page(self.save("A.mtx", sp.eye(3).tocoo()), "-b", self.save("b.mtx", [0, 0, 0]))
        self.assertIn("No iteration was needed", page.one("#convergence").text)

    def test_a_long_history_keeps_its_spikes_zeros_and_gaps(self):
        _, report = self.run_page(*HEAT)
        history = [0.001] * 1_000_001
        history[123_457], history[345_679], history[700_001], history[900_000] = 1e5, 1e-12, 0, None
        page = self.render(report | {"history": history, "iterations": 1_000_000})
        plot = Plot(page)
        self.assertLess(len(plot.points), 3300)
        x, y = plot.points[np.abs(plot.power(plot.points[:, 1]) + 3) > 0.1].T
        np.testing.assert_allclose(plot.iteration(x), [123_457, 345_679, 700_001], atol=100)
        np.testing.assert_allclose(plot.power(y[:2]), [5, -12], atol=0.01)
        self.assertEqual([label.percent("y") for label in page.all("text.y") if label.text == "0"], [y[2]])
        self.assertAlmostEqual(plot.iteration(page.one("text.lost").percent("x")), 900_000, delta=100)
        for odd in ([None] * 3, [0] * 3, [5e-324, 1.7e308, 1], [1], []):
            made = self.render(report | {"history": odd, "iterations": 2, "residual": None, "target": 0})
            self.assertEqual(made.one("#status").facts()["Residual"], "not finite")
            points = re.findall(r"[ML](\S+) ([^hLM]+)", made.one("path.curve").attributes["d"])
            self.assertEqual(len(points), len(odd) - odd.count(None))
            self.assertTrue(all(0 <= float(value) <= 100 for point in points for value in point))

    def test_thousands_of_ranks_are_grouped_and_their_names_stay_text(self):
        _, report = self.run_page(*HEAT)
        name = MARKUP + "</td></style>"
        common = report["devices"][0] | {"name": name, "rows": 10, "resident_bytes": 3000}
        devices = [common | {"rank": rank, "host": f"{name}{rank // 4}"} for rank in range(4096)]
        devices[77]["streamed_bytes"] = 1000
        matrix = report["matrix"] | {"rows": 40960, "columns": 40960}
        failure = {"status": "not-converged", "reason": name, "steps": [report["steps"][0] | {"why": name}]}
        page = self.render(report | failure | {"devices": devices, "ranks": 4096, "matrix": matrix})
        most, one = page.one("#shares").rows()
        self.assertRegex(most[0], rf"^4,095 ranks: {re.escape(name)}\|.* on 1,024 hosts")
        self.assertRegex(one[0], rf"^rank 77: .* on {re.escape(name)}19,")
        close([amount(most[3]), amount(most[4]), amount(one[4])], [4095 * 3000, 0, 1000])
        np.testing.assert_allclose(boundaries(page), np.arange(1, 32) * 100 / 32, atol=0.006)
        self.assertIn("every 128 ranks", page.one("#matrix").text)
        self.assertEqual(page.one("#status").facts()["Why"], name)

    def test_file_names_stay_text(self):
        for tail, shown in (
            ("é\x1b\n\x85\u202e".encode(), r"é\x1b\x0a\xc2\x85\xe2\x80\xae"),
            (b"\xff\xc3\x07", r"\xff\xc3\x07"),
        ):
            name = os.fsdecode(MARKUP.encode() + tail)
            (self.folder / name).write_bytes(HEAT[0].read_bytes())
            page, _ = self.run_page(name, "-o", name + ".mtx")
            self.assertEqual(page.one("title").text, f"Solved: {MARKUP}{shown}")
            self.assertEqual(page.one("p.source").text, MARKUP + shown)
            self.assertEqual(page.one("#run").facts()["x"], f"{MARKUP}{shown}.mtx")

    def test_the_path_is_checked_first(self):
        (self.folder / "A.mtx").write_text("not read")
        self.refused("solve", "A.mtx", "--html", "./A.mtx", says="--html would overwrite the matrix")
        self.refused("solve", "A.mtx", "--html", "r", "--report", "r", says="--html would overwrite the report")
        self.refused("solve", "A.mtx", "--html", "none/page.html", says="none/page.html", status=3)
        self.refused("solve", "A.mtx", "--html", "page.html", says="^A.mtx")


if __name__ == "__main__":
    unittest.main()
