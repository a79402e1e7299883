"""Outputs on a small file system of the test's own."""

import contextlib
import unittest

import sandbox
from program import ProgramTest

RANKS = 3


class FullDisk(ProgramTest):
    def setUp(self):
        super().setUp()
        sandbox.run("mount", "-t", "tmpfs", "-o", "size=128k", "small", self.folder)
        self.addCleanup(sandbox.run, "umount", "--lazy", self.folder)  # a rank may outlive mpiexec for a moment

    def assert_found_before_the_matrix_is_read(self, cause):
        for flag in ("-o", "--report", "--trace"):
            with self.subTest(flag=flag):
                self.refused("solve", "absent.mtx", flag, "out", says=f"out: .*{cause}", status=3, ranks=RANKS)

    def test_a_disk_that_fills_keeps_the_old_x_and_no_draft(self):
        (self.folder / "x.mtx").write_text("an earlier result")
        words = ["gen:poisson7:20", "-o", "x.mtx", "--report", "report.json"]  # one rank's part fits, and not all
        done = self.refused("solve", *words, says="x.mtx: .*No space left.*make room", status=3, ranks=RANKS)
        self.assertIn("solved", done.stdout)

    def fill(self):
        with contextlib.suppress(OSError):
            (self.folder / "filler").write_bytes(bytes(1 << 20))

    def test_a_report_is_withdrawn_on_a_full_disk(self):
        solve = ["solve", "gen:poisson7:4", "--report", "report.json"]
        self.lamina(*solve)
        self.fill()
        self.lamina(*solve, status=3, ranks=RANKS)
        self.assertEqual(set(self.contents()), {"filler", "report.json.previous"})

    def test_a_disk_that_is_full_already(self):
        self.fill()
        self.assert_found_before_the_matrix_is_read("No space left")

    def test_a_read_only_disk(self):
        sandbox.run("mount", "-o", "remount,bind,ro", self.folder)
        self.assert_found_before_the_matrix_is_read("Read-only")


if __name__ == "__main__":
    sandbox.enter()
    unittest.main()
