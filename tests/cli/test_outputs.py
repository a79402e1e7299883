"""Output files appear whole or not at all, and never in the place of an input."""

import gzip
import json
import os
import shutil
import subprocess
import unittest

from program import HEAT, PROGRAM, ROUNDING, ProgramTest, command, environment


class Outputs(ProgramTest):
    def test_outputs_are_checked_before_the_matrix_is_read(self):
        (self.folder / "taken").mkdir()
        self.refused("solve", "absent.mtx", "-o", "nowhere/x.mtx", says="nowhere/x.mtx", status=3, ranks=2)
        self.refused("solve", "absent.mtx", "-o", "x.mtx", "--report", "taken", says="taken", status=3)

    def test_no_output_replaces_an_input(self):
        shutil.copy(HEAT[0], self.folder / "A.mtx")
        shutil.copy(HEAT[2], self.folder / "b.mtx")
        (self.folder / "link.mtx").symlink_to("A.mtx")
        cases = [
            (["solve", "A.mtx", "-o", "./A.mtx"], "the matrix"),
            (["solve", "link.mtx", "-o", "A.mtx"], "the matrix"),
            (["info", "A.mtx", "--report", "link.mtx"], "the matrix"),
            (["solve", "A.mtx", "-b", "b.mtx", "-o", self.folder / "b.mtx"], "the right-hand side"),
            (["solve", "A.mtx", "-x", "b.mtx", "--report", "b.mtx"], "the guess"),
            (["solve", "A.mtx", "-o", "new", "--report", "./new"], "the solution"),
        ]
        for words, victim in cases:
            with self.subTest(words=words):
                self.refused(*words, says=f"would overwrite {victim}")

    def test_a_write_that_fails_keeps_the_old_file(self):
        def limit_file_size():
            """Only once the program asks for b, since MPI's shared memory may be a file too."""
            feed = f'exec >b.mtx && prlimit --pid {os.getpid()} --fsize=2048 && cat "$0"'
            os.spawnlp(os.P_NOWAIT, "timeout", "timeout", "100", "sh", "-c", feed, HEAT[2])

        os.mkfifo(self.folder / "b.mtx")
        for flag in ("-o", "--report"):
            with self.subTest(flag=flag):
                (self.folder / "old").write_text("an earlier result")
                words = [HEAT[0], "-b", "b.mtx", flag, "old"]
                self.refused("solve", *words, says="old: cannot be written", status=3, preexec_fn=limit_file_size)

    def test_the_name_of_a_format_that_is_not_written_is_refused_before_the_matrix_is_read(self):
        for name in ("x.NPZ", "x.h5", "x.mat.xz", "x.npy.gz", "x.tar.gz", "x.petsc.gz", "x.mtx.zip"):
            with self.subTest(name):
                self.refused("solve", "absent.mtx", "-o", name, says=f"^{name}: .*does not write; end it in .mtx")
        for verb, *words in (["solve", "-o"], ["convert"], ["convert", "a.mtx", "--rhs-output"]):
            self.refused(verb, "absent.mtx", *words, "x.npz", says="^x.npz: .*does not write", ranks=3)

    def test_a_name_that_asks_for_no_format_gets_matrix_market(self):
        (self.folder / "run.npy").mkdir()
        for name in ("x.mtx", "x", "x.dat", "x.0.5", "run.npy/x", "x.gz"):
            self.lamina("solve", *HEAT, "-o", name)
            data = (self.folder / name).read_bytes()
            self.assertEqual(gzip.decompress(data) if name == "x.gz" else data, (self.folder / "x.mtx").read_bytes())

    def test_an_output_on_standard_output_is_alone_there(self):
        (self.folder / "out.mtx").symlink_to("/dev/stdout")
        for ranks in (1, 3):
            self.solve(*HEAT, ranks=ranks)
            done = self.lamina("solve", *HEAT, "-o", "/dev/stdout", ranks=ranks)
            self.assertEqual(done.stdout, (self.folder / "x.mtx").read_text())
            self.assertIn("solved", done.stderr)
            report = json.loads(self.lamina("solve", *HEAT, "--report", "/dev/stdout", ranks=ranks).stdout)
            self.assertEqual(report["status"], "solved")
            self.lamina("convert", HEAT[0], "A.mtx")
            done = self.lamina("convert", HEAT[0], "out.mtx", ranks=ranks)
            self.assertEqual(done.stdout, (self.folder / "A.mtx").read_text())

    def test_the_summary_follows_the_redirections(self):
        self.solve(*HEAT)
        self.execute(["sh", "-c", '"$@" -o /dev/stdout >both 2>&1', "sh", PROGRAM, "solve", *HEAT])
        self.assertEqual((self.folder / "both").read_text(), (self.folder / "x.mtx").read_text())
        done = self.execute(["sh", "-c", '"$@" -o /dev/null >/dev/null', "sh", PROGRAM, "solve", *HEAT])
        self.assertEqual(done.stderr, "")

    def test_only_the_named_files_appear(self):
        self.assertIn("not kept", self.lamina("solve", *HEAT).stdout)
        self.assertEqual(self.contents(), {})
        self.solve(*HEAT, ranks=4)
        self.assertEqual(set(self.contents()), {"x.mtx", "report.json"})

    def test_x_outlives_the_reader_of_the_output(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe:
            line = command(["solve", *HEAT, "-o", "x.mtx"])
            subprocess.run(line, cwd=self.folder, env=environment(), stdout=pipe, timeout=120, check=True)
        self.assertLessEqual(self.residual(HEAT, self.vector("x.mtx")), 1e-8 * ROUNDING)


if __name__ == "__main__":
    unittest.main()
