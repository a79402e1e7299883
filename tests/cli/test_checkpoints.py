"""Checkpoints, time limits and signals as the user meets them."""

import fcntl
import os
import resource
import shutil
import signal
import sys
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import CHECKPOINT, HEAT, MPIEXEC, PROGRAM, ROUNDING, VORTEX, ProgramTest, command
from systems import draw, grid_laplacian

TESTS = Path(__file__).resolve().parents[1]
KEPT = ["--checkpoint", CHECKPOINT]
CG = ["--method", "cg", "--pc", "jacobi"]
VERSION_1 = TESTS / "cli" / "version-1.checkpoint"  # after 6 iterations of this, which takes 10:
VERSION_1_AUTO = TESTS / "cli" / "version-1-auto.checkpoint"  # of VORTEX, past its first candidate
SMALL = ["gen:poisson7:6", "-b", "ones", *CG]
HEADER_WORDS = 15
CANDIDATE = np.dtype([("tree", "S1024"), ("state", "S16"), ("forecast", "<f8")])


def mix(key):
    key = key + np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


def digest(words, places=None):
    """As docs/checkpoints.md defines it."""
    return mix(mix(np.arange(len(words), dtype="<u8") if places is None else places.astype("<u8")) ^ words).sum()


def resealed(data, word, value):
    """With one word changed, and both checksums right."""
    words = np.frombuffer(data, "<u8").copy()
    words[word] = value
    words[HEADER_WORDS - 1] = digest(words[: HEADER_WORDS - 1])
    words[-1] = digest(words[:-1])
    return words.tobytes()


class Checkpoints(ProgramTest):
    def setUp(self):
        super().setUp()
        self.file = self.folder / CHECKPOINT

    def test_every_release_opens_version_1(self):
        shutil.copy(VERSION_1, self.file)
        done, _, report = self.solve(*SMALL, *KEPT, "-v", "--reorder", "always", ranks=2)
        self.assertIn("at iteration 6", done.stdout)
        self.assertIn("in the checkpoint's direction", done.stdout)
        self.assertEqual((report["resumed"], report["iterations"]), (True, self.solve(*SMALL)[2]["iterations"]))
        self.assertEqual(set(self.contents()), {"x.mtx", "report.json"})

    def test_the_file_is_as_documented(self):
        _, x, report = self.solve(*HEAT, *CG, *KEPT, "--max-iterations", 30, "--reorder", "always", ranks=3, status=1)
        words = np.frombuffer(self.file.read_bytes(), "<u8")
        a, b = self.matrix(HEAT[0]).tocoo(), self.vector(HEAT[2])
        a.eliminate_zeros()
        system = [digest(a.data.view("<u8"), a.row.astype(int) * len(x) + a.col), digest(b.view("<u8"))]
        self.assertEqual(words[:7].tolist(), [int.from_bytes(b"LAMINACK", "little"), 2, len(b), len(x), 1, *system])
        self.assertEqual([words[14], words[-1]], [digest(words[:14]), digest(words[:-1])])
        body = words[HEADER_WORDS + CANDIDATE.itemsize // 8 * int(words[10]) : -1]
        self.assertEqual((body[0], body[1:].view(float).tolist()), (30, report["history"] + x.tolist()))

    def test_a_nested_tree_is_stored_and_resumed(self):
        split = ["gen:elasticity:5", "--pc", "fieldsplit", "--pc.0.pc", "amg", "--pc.2.pc", "jacobi", *KEPT]
        part = self.solve(*split, "--max-iterations", 5, ranks=2, status=1)[2]
        data = self.file.read_bytes()
        count, running = np.frombuffer(data, "<i8", HEADER_WORDS)[10:12]
        stored = np.frombuffer(data, CANDIDATE, count, 8 * HEADER_WORDS)[running]
        self.assertEqual(stored["tree"], b"method=cg pc=fieldsplit pc.0.pc=amg pc.2.pc=jacobi")
        for more, last in (([], "jacobi"), (["--pc.2.pc", "ilu"], "ilu")):
            self.file.write_bytes(data)
            report = self.solve(*split, *more)[2]
            self.assertEqual((report["resumed_iterations"], report["history"][:6]), (5, part["history"]))
            self.assertIn("the checkpoint was taken", report["steps"][0]["why"])
            self.assertEqual(report["tree"][-1]["type"], last)
            self.assertLess(report["solution_error"], 1e-5)

    def test_version_1_resumes_the_candidate_that_auto_had_reached(self):
        shutil.copy(VERSION_1_AUTO, self.file)
        _, x, report = self.solve(*VORTEX, "--method", "gmres", "--restart", 5, "--ilu-fill", 1, *KEPT)
        first = report["steps"][0]
        self.assertEqual((first["method"], first["preconditioner"]), ("gmres", "ilu"))
        self.assertIn("the checkpoint was taken", first["why"])
        self.assertEqual(report["resumed_iterations"], 50)
        self.assertLess(self.residual(VORTEX, x), 1e-8 * ROUNDING)

    def test_a_damaged_or_foreign_file_is_refused_and_left(self):
        good = VERSION_1.read_bytes()
        flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (20, len(good) // 2)]
        cases = {
            "not a Lamina checkpoint": [b"", HEAT[2].read_bytes()],
            "later format": [resealed(good, 1, 3)],
            "damaged": [good[:50], good[:-8], *flipped, resealed(good, 13, 1 << 60), resealed(good, 11, 99)],
        }
        for says, files in cases.items():
            for data in files:
                self.file.write_bytes(data)
                self.refused("solve", *SMALL, *KEPT, says=f"^{CHECKPOINT}: .*{says}")
        self.file.write_bytes(good)
        self.refused("solve", "gen:diffusion7:6", "-b", "ones", *KEPT, says="another matrix", ranks=2)
        self.refused("solve", SMALL[0], *KEPT, says="another right-hand side")

    def test_bad_usage_is_found_before_the_solve(self):
        self.refused("solve", *HEAT, "--checkpoint", "nowhere/c", says="nowhere/c: cannot be written", status=3)
        self.refused("solve", *HEAT, "--checkpoint", "x", "-o", "x", says="--checkpoint would overwrite the solution")
        self.refused("solve", *HEAT, "--checkpoint-every", 5, says="add --checkpoint FILE")
        self.refused("solve", *HEAT, "--time-limit", "5m", says="positive number of seconds")
        os.mkfifo(self.file)
        self.refused("solve", *HEAT, *KEPT, says="not a regular file")

    def test_a_write_that_fails_ends_the_solve_and_keeps_the_last_file(self):
        solve = [*self.long_solve(), *KEPT]
        job = self.start_until_checkpoint(command(["solve", *solve, "--checkpoint-every", 0.01, "-q"]))
        resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        self.assertIn(f"{CHECKPOINT}: cannot be written", job.communicate(timeout=120)[1])
        self.assertEqual((job.returncode, set(self.contents())), (3, {"chain.mtx", CHECKPOINT}))
        self.assertTrue(self.solve(*solve, "--max-iterations", 0, status=1)[2]["resumed"])

    def test_a_time_limit(self):
        done, _, report = self.solve(*self.long_solve(), "--time-limit", 0.3, status=1)
        self.assertEqual((report["status"], report["stop"]), ("not-converged", "time-limit"))
        self.assertIn("--checkpoint", done.stderr)
        done = self.lamina("solve", *HEAT, *KEPT, "--time-limit", 1e-6, "-o", "y", "--report", "report.json", status=75)
        self.assertEqual([self.report()[key] for key in ("status", "output")], ["checkpointed", None])
        self.assertIn("raise --time-limit", done.stderr)
        self.assertNotIn("y", self.contents())
        self.assertTrue(self.solve(*HEAT, *KEPT)[2]["resumed"])

    def test_a_signal_to_one_rank_stops_all(self):
        for number, ranks in ((signal.SIGUSR1, 1), (signal.SIGTERM, 3)):
            self.check_signal(number, ranks=ranks)

    @unittest.skipUnless((Path(PROGRAM).parents[1] / "lib" / "liblamina_petsc.so").exists(), "PETSc is not built")
    def test_petsc_stops_on_time(self):
        petsc = ["--method", "petsc", "--", "-ksp_type", "gmres", "-pc_type", "none"]
        solve = ["solve", *self.long_solve(), "--pc", "auto", *KEPT, "--time-limit", 1.5, "--report", "report.json"]
        self.lamina(*solve, *petsc, ranks=2, status=75)
        self.assertEqual(self.report()["stop"], "time-limit")

    def test_x_stays_where_a_link_to_it_names_the_checkpoint(self):
        (self.folder / "link").symlink_to("x.mtx")
        self.assertLessEqual(self.residual(VORTEX, self.solve(*VORTEX, "--checkpoint", "link")[1]), 1.05e-8)

    def test_auto_goes_on_in_the_step_that_was_running(self):
        _, _, whole = self.solve(*VORTEX)
        limit = whole["iterations"] - 2
        _, _, part = self.solve(*VORTEX, *KEPT, "--max-iterations", limit, status=1)
        self.assertEqual(self.solve(*VORTEX, *KEPT, "--max-iterations", limit, status=1)[2]["iterations"], limit)
        done, x, report = self.solve(*VORTEX, *KEPT)
        plans = [line for line in done.stdout.splitlines() if " with " in line and line.startswith("plan")]
        self.assertRegex(plans[0], f"{part['method']}.* with {part['preconditioner']}: the checkpoint was taken")
        self.assertEqual(report["history"][: limit + 1], part["history"])
        self.assertLess(self.residual(VORTEX, x), 1e-8 * ROUNDING)

    def test_complex_and_rectangular_systems_with_several_columns(self):
        grid = grid_laplacian(12)
        for a in (grid, grid + 0.3j * sp.eye(144), sp.vstack([grid, sp.eye(144)]), sp.hstack([grid, sp.eye(144)])):
            b = draw(a.shape[0], 2) + 1j * draw(2, a.shape[0]).T
            for name, data in (("A.mtx", a), ("b.mtx", b)):
                scipy.io.mmwrite(str(self.folder / name), data, precision=17, symmetry="general")
            system = ["A.mtx", "-b", "b.mtx", *KEPT]
            _, first_x, _ = self.solve(*system, "--max-iterations", 9, ranks=2, status=1)
            _, same_x, _ = self.solve(*system, "--max-iterations", 9, status=1)
            self.assertEqual(same_x.tobytes(), first_x.tobytes())
            x = self.solve(*system)[1].reshape(-1, 2)
            test = sp.eye(144) if a.shape[0] == a.shape[1] else a.T
            self.assertLess(np.linalg.norm(test @ (b - a @ x)), 1e-8 * ROUNDING * np.linalg.norm(test @ b))

    def test_only_abandoned_drafts_of_the_same_file_are_removed(self):
        def draft(name, number):
            key = np.zeros(1, "<u8")
            for letter in name.encode():
                key = mix(key ^ np.uint64(letter))
            path = self.folder / f".lamina-{int(key[0]):016x}-{number:016x}"
            path.touch()
            return path

        abandoned, busy, foreign = draft("x.mtx", 1), draft("x.mtx", 2), draft("y.mtx", 1)
        with busy.open("w") as writer:
            fcntl.flock(writer, fcntl.LOCK_EX)
            self.solve(*SMALL)
        self.assertEqual([path.exists() for path in (abandoned, busy, foreign)], [False, True, True])

    def test_a_few_kills(self):
        script = [sys.executable, TESTS / "bench" / "kills.py", "--program", PROGRAM, "--mpiexec", MPIEXEC]
        self.execute([*script, "--runs", "2", "--matrix", "gen:diffusion7:24"])


if __name__ == "__main__":
    unittest.main()
