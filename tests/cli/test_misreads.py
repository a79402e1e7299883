"""Files that could pass for something else are read rightly or refused, and their valid neighbours are still read."""

import gzip
import unittest

import numpy as np
import scipy.sparse as sp

from petsc_files import mat, vec
from program import ProgramTest

MATRIX = "%%MatrixMarket matrix coordinate real general\n"
ARRAY = "%%MatrixMarket matrix array real general\n"
LOAD = [5.5, 6.5, 7.5, 8.25]
COUNT = [1, 2, 3, 4]


def lines(form, *columns):
    return "".join(form % row + "\n" for row in zip(*columns))


class Misreads(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save("I.mtx", sp.eye(4, format="csr"))
        self.turn = 0

    def write(self, data):
        """Successive files are plain or compressed. Returns how many ranks are to read this one."""
        data = data.encode() if isinstance(data, str) else data
        self.turn += 1
        (self.folder / "in").write_bytes(gzip.compress(data) if self.turn % 2 == 0 else data)
        return 3 if self.turn % 3 == 0 else 1

    def check_read(self, data, columns, says="^$"):
        with self.subTest(data[:80]):
            ranks = self.write(data)
            done = self.lamina("convert", "I.mtx", "out.petsc", "-b", "in", ranks=ranks)
            rhs = vec(columns[0] if len(columns) == 1 else np.transpose(columns))
            self.assertEqual((self.folder / "out.petsc").read_bytes()[-len(rhs) :], rhs)
            self.assertRegex(done.stderr, says)

    def check_refused(self, data, says, words=("solve", "I.mtx", "-b", "in")):
        with self.subTest(data[:80]):
            self.refused(*words, says=says, ranks=self.write(data))

    def test_a_cut_inside_the_last_number(self):
        values = [2.5e10, -1.5, 3.25, 12.125]
        for form, losses in (("%.6e", (1, 4, 7, 11)), ("%.4f", (1, 5, 6)), ("%9g", (2,))):
            for lost in losses:
                text = lines(form, [100, *values[1:]] if form == "%9g" else values)[: -1 - lost]
                text = ARRAY + "4 1\n" + text if lost % 2 else text
                self.check_refused(text, r"^in:\d: the file ends in .* cut short")
        self.check_refused("1.500,2.000,3.250,4.1", "^in:1: the file ends in")
        self.check_refused(lines("%d,%.3f", COUNT, LOAD)[:-3], "^in:4: the file ends in")
        boeing = "title\n3 1 1 1\nRUA 2 2 2 0\n(3I2) (2I2) (2E10.2)\n 1 2 3\n 1 2\n"
        for text in (
            MATRIX + "2 2 2\n1 1 2.500000e+10\n2 2 2.500000e+1",
            MATRIX + "3 3 3\n1 1 1e-05\n2 2 2.5e-07\n3 3 3.75e-1",
            MATRIX.replace("real", "complex") + "2 2 2\n1 1 1.00000 2.00000\n2 2 1.00000 25",
            boeing + "  2.500000000E+10  2.500000000E+1",
            MATRIX + "9 9 400000\n" + "1 1 1.250\n" * 399999 + "9 9 1.2",
        ):
            self.check_refused(text, r"^in:\d+: the file ends in .* cut short", ("info", "in"))

    def test_a_whole_last_number_needs_no_newline(self):
        for form in ("%.6e", "%.4f", "%g", "%r", "%9g"):
            self.check_read(lines(form, [0.125, -20, 1e-3, 5.5])[:-1], [[0.125, -20, 1e-3, 5.5]])
        self.check_read("1.000e+00\n2.000e+00\n3.000e+00\n0", [[1, 2, 3, 0]])
        self.check_read("1.000e+00\n2.000e+00\n3.000e+00\n250", [[1, 2, 3, 250]])
        self.check_read("1.000\n2.000\n3.000\n4\n", [COUNT])
        self.check_read("1.0\n2.0\n3.0\n4", [COUNT], "check that it is not cut short")

    def test_a_comma_that_may_set_off_thousands(self):
        grouped = "1,500\n2,250\n3,125\n4,000\n"
        self.check_refused(grouped, '^in:1: the comma in "1,500" may set off thousands')
        self.check_refused("load\n15\n-2,250\n999\n12,500\n", '^in:3: the comma in "-2,250"')
        self.check_refused(ARRAY + "4 1\n" + grouped, "^in:3: the comma in")
        self.check_refused('"1,500"\n"2,250"\n"3,125"\n"4,750"\n', "thousands")
        self.check_refused("1,500\n2,250\n3,125\n4,750\n", "thousands")
        self.check_refused("1,500,000\n2,250,000\n3,125,000\n4,750,000\n", "thousands")
        many = MATRIX + "9 9 900000\n" + "1 1 7\n" * 800000 + "2 2 1,250\n" * 100000
        for _ in range(3):
            self.check_refused(many, "^in:800003: the comma in", ("info", "in"))
        self.check_read("1,500\n2,250\n0,125\n4,000\n", [[1.5, 2.25, 0.125, 4]], "decimal comma")
        self.check_read(ARRAY + "4 1\n1,500\n2,250\n3,125\n4,5\n", [[1.5, 2.25, 3.125, 4.5]], "decimal comma")
        self.check_read("1,500;9\n2,250;9\n3,125;9\n4,000;9\n", [[1.5, 2.25, 3.125, 4], [9] * 4], "decimal comma")
        self.check_read("100,200,300,400\n", [[100, 200, 300, 400]])

    def test_an_index_column_is_dropped(self):
        for text in (
            ",load\n" + lines("%d,%g", range(4), LOAD),
            ",0\n" + lines("%d,%g", range(4), LOAD),
            '"","x"\n' + lines('"%d",%g', COUNT, LOAD),
            '"x"\n' + lines('"%d" %g', COUNT, LOAD),
            "step;load\r\n" + lines("%d;%g\r", COUNT, LOAD),
            "# index load\n" + lines("%.18e %.18e", range(4), LOAD),
            lines("%d\t%g", COUNT, LOAD),
        ):
            self.check_read(text, [LOAD], "counts the rows from [01], and is taken as an index and dropped")
        self.check_read("eq,load\n" + lines("%d,%g,%g", COUNT, LOAD, COUNT), [LOAD, COUNT], "dropped")
        self.check_read("i,load\n1,500\n2,250\n3,125\n4,750\n", [[500, 250, 125, 750]], "dropped")
        self.check_refused(",load\n" + lines("%d,%g", [2, 0, 1, 3], LOAD), "^in:2: .* does not count the rows")
        self.check_refused(",load\n" + lines("%d,", range(4)), "^in:2: this row has an index and no value")

    def test_a_vector_that_counts_is_kept(self):
        self.check_read(lines("%.3e %.3e", COUNT, LOAD), [COUNT, LOAD], "taken as a vector like the others")
        self.check_read("u v\n" + lines("%d %d", COUNT, [9] * 4), [COUNT, [9] * 4], "taken as a vector")
        self.check_read(lines("%d %g", [1, 2, 3, 5], LOAD), [[1, 2, 3, 5], LOAD])
        self.check_read(lines("%d", COUNT), [COUNT])

    def test_the_index_of_a_guess_a_near_nullspace_and_a_long_table(self):
        rows = 60000
        load = np.arange(rows) + 0.5
        self.save("I.mtx", sp.eye(rows, format="csr"))
        table = lines("%d,%.1f", range(rows), load)
        self.write(table)
        for ranks in (1, 3):
            done, x, report = self.solve("I.mtx", "-b", "in", "-x", "in", "--near-nullspace", "in", ranks=ranks)
            self.assertTrue(np.array_equal(x, load))
            self.assertEqual(report["iterations"], 0)
            self.assertIn("in, 1 vector", done.stdout)
        self.check_refused(table.replace("\n59000,", "\n7,"), '^in:59001: .* "7" in place of 59000')

    def test_a_guess_keeps_the_columns_that_it_needs(self):
        self.write(lines("%d %g", COUNT, LOAD))
        (self.folder / "b.mtx").write_text(ARRAY + "4 2\n" + lines("%g", COUNT + LOAD))
        self.assertEqual(self.solve("I.mtx", "-b", "b.mtx", "-x", "in")[2]["iterations"], 0)

    def test_complex_floats(self):
        random = np.random.default_rng(1)
        chain = sp.csr_matrix(sp.diags([-1.1, 4.3, -0.9], [-1, 0, 1], shape=(12, 12)))
        rough = chain.astype(complex)
        rough.data += 1j * random.normal(size=chain.nnz)
        for a in (rough, chain, chain + 0.5j * sp.eye(12), chain.rint() + 1j * sp.diags(random.random(12))):
            for bits in (32, 64):
                self.check_refused(mat(a, bits, ">c8"), "^in: .*single precision", ("info", "in"))
        self.check_refused(vec(random.normal(size=4) + 1j * random.normal(size=4), 32, ">c8"), "single precision")
        late = np.r_[np.zeros(5000), 1j * random.normal(size=5000)]
        self.check_refused(vec(late, 32, ">c8"), "single precision", ("info", "in"))

    def test_doubles_do_not_pass_for_complex_floats(self):
        random = np.random.default_rng(2)
        grid = np.arange(3000.0)
        noisy = [centre + size * random.normal(size=3000) for centre in (1, 0.7231) for size in (1e-14, 1e-8)]
        others = [grid, 1000 * grid, (grid / 1024) ** 2, grid / 3, grid + np.pi, np.sin(grid).astype("f4")]
        for values in noisy + others:
            self.assertEqual(self.lamina("info", "in", ranks=self.write(vec(values))).stderr, "")


if __name__ == "__main__":
    unittest.main()
