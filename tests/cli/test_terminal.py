"""What a user sees: on a terminal, and in a log."""

import os
import pty
import re
import select
import subprocess
import termios
import unittest

from program import HEAT, MPIEXEC, ProgramTest, command, environment

# Far longer than a test waits: GMRES(1) gains a digit in thousands of iterations here.
LONG_SOLVE = ["solve", "gen:anisotropic:100", "-b", "ones", "--method", "gmres", "--restart", "1", "--backend", "cpu"]
PROGRESS = r" +\d+%  iteration [\d,]+  residual \d\.\de[-+]\d+  \d[^\r\n]* (left|to the limit)"
ESCAPES = re.compile(r"\x1b\[[\d;]*[mK]")


class Terminal(ProgramTest):
    def watch(self, words, until, ranks=1, columns=None, env=None):
        """The output up to a match of `until`, through a terminal if `columns` is given. Then ends the run."""
        reader, writer = pty.openpty() if columns else os.pipe()
        self.addCleanup(os.close, reader)
        if columns:
            termios.tcsetwinsize(writer, (24, columns))
        line = command(words, ranks)
        with subprocess.Popen(line, env=environment(env), stdin=subprocess.DEVNULL, stdout=writer) as process:
            os.close(writer)
            try:
                text = ""
                while not re.search(until, text):
                    self.assertTrue(select.select([reader], [], [], 60)[0], text)
                    more = os.read(reader, 4096)
                    self.assertTrue(more, text)
                    text += more.decode()
                return text
            finally:
                process.terminate()

    def test_a_terminal_gets_a_bar_that_is_redrawn_in_place(self):
        gives_ranks_a_terminal = "open-mpi.org" in self.execute([MPIEXEC, "--version"]).stdout
        for ranks in (1, 2) if gives_ranks_a_terminal else (1,):
            with self.subTest(ranks=ranks):
                text = self.watch(LONG_SOLVE, r"(?s)iteration.*iteration.*iteration.*\r", ranks, columns=80)
                frames = [frame for frame in ESCAPES.sub("", text).split("\r")[:-1] if "%  iteration" in frame]
                self.assertRegex(frames[-1], rf"\A[#.]{{10,}}{PROGRESS}\Z")

    def test_a_narrow_terminal_never_wraps_the_bar(self):
        text = self.watch(LONG_SOLVE, r"%  iteration.*\r", columns=40)
        frames = [frame for frame in ESCAPES.sub("", text).splitlines() if "%  iteration" in frame]
        self.assertLess(max(map(len, frames)), 40)

    def test_a_log_gets_plain_lines(self):
        for ranks in (1, 2):
            with self.subTest(ranks=ranks):
                text = self.watch(LONG_SOLVE, rf"\nsolving{PROGRESS}\n", ranks)
                self.assertNotRegex(text, "[\r\x1b]")

    def test_colour_can_be_declined(self):
        self.assertIn("\x1b[1;32msolved", self.watch(["solve", *HEAT], "total", columns=80))
        self.assertNotRegex(self.watch(["solve", *HEAT], "total", columns=80, env={"NO_COLOR": "1"}), r"\x1b\[[\d;]*m")

    def test_the_summary_is_printed_once(self):
        done, _, report = self.solve(*HEAT, ranks=3)
        rows = [
            r"matrix +\S*heat.mtx",
            r" +576 x 576, 2,784 nonzeros",
            r"b +\S*heat_b.mtx",
            rf"device +{report['backend']}: .*3 ranks",
            rf"solved +in {report['iterations']} iterations of cg with jacobi",
            rf"residual +{report['residual']:.2e}.*backward error {report['backward_error']:.2e}",
            "x +written to x.mtx",
            *(rf"{phase} +[\d.]+ [mu]?s" for phase in ("read", "setup", "solve", "write", "total")),
        ]
        for row in rows:
            self.assertEqual(len(re.findall(f"(?m)^{row}", done.stdout)), 1, f"{row} in\n{done.stdout}")
        self.assertNotIn("rank 2", done.stdout)

    def test_quiet_and_verbose(self):
        done = self.lamina("solve", *HEAT, "--quiet", ranks=2)
        self.assertEqual(done.stdout + done.stderr, "")
        self.assertRegex(self.lamina("solve", *HEAT, "--verbose", ranks=2).stdout, r"\nrank 1 .* \d+ rows")


if __name__ == "__main__":
    unittest.main()
