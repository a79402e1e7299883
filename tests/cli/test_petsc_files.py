"""Reading PETSc binary files."""

import gzip
import re
import unittest

import numpy as np
import scipy.sparse as sp

from petsc_files import IS, MAT, VEC, any_matrix, doubles, integers, mat, vec
from program import ProgramTest

A = sp.csr_matrix(sp.diags([-1.0, 4.1, -1.3], [-1, 0, 1], shape=(12, 12)))
B = np.arange(12.0)


def changed(array, index, value):
    a = A.copy()
    getattr(a, array)[index] = value
    return a


class PetscFiles(ProgramTest):
    def converted(self, data, *flags, ranks=1):
        (self.folder / "in").write_bytes(data)
        self.said = self.lamina("convert", "in", "out.petsc", *flags, ranks=ranks).stderr
        return (self.folder / "out.petsc").read_bytes()

    def test_widths_of_indices_and_values(self):
        single = A.astype("f4")
        self.assertEqual(self.converted(mat(A, 64, ">f4") + vec(B, 64, ">f4")), mat(single) + vec(B))
        self.assertEqual(self.said, "")
        self.assertEqual(self.converted(mat(A, 32, ">f4")), mat(single))
        self.assertIn("single precision", self.said)
        wide = mat(A * 1j, 64, ">c16") + vec(B, 64, ">c16")
        self.assertEqual(self.converted(wide, "--index-bits", 64), wide)

    def test_quadruple_precision(self):
        def quadruple(value):
            fraction, exponent = np.frexp(abs(value))
            bits = int(value < 0) << 127 | int(exponent + 16382) << 112 | int(fraction * 2**53) - 2**52 << 60
            return (bits + 12345).to_bytes(16, "big")

        data = mat(A)[: -8 * A.nnz] + b"".join(map(quadruple, A.data))
        self.assertEqual(self.converted(data, ranks=2), mat(A))
        self.assertIn("quadruple", self.said)
        self.assertEqual(self.converted(mat(A.rint(), scalar=">c16")), mat(A.rint(), scalar=">c16"))

    def test_a_count_that_overflowed(self):
        self.assertEqual(
            self.converted(integers([MAT, *A.shape, 2**31 - 1]) + mat(A)[16:] + vec(B), ranks=3), mat(A) + vec(B)
        )
        self.assertIn("the row lengths give 34", self.said)
        for rows, low_bits in ((3, -(2**30)), (5, 2**30)):  # too large to write out
            (self.folder / "in").write_bytes(integers([MAT, rows, 2**30, low_bits, *rows * [2**30]]))
            self.refused("info", "in", says=f"would end at byte {16 + 4 * rows + 12 * rows * 2**30:,};")

    def test_labels_after_the_vectors_are_passed_over(self):
        labels = b"".join(vec(list(label)) for label in (b"indices", b"int32"))
        for scalar in (">f8", ">c16"):
            system = mat(A, scalar=scalar) + vec(B, scalar=scalar)
            self.assertEqual(self.converted(system + labels), system)
        floats = mat(A * 1j, scalar=">c8") + vec(B, scalar=">c8") + vec(list(b"complex"), scalar=">f4")
        wanted = mat((A * 1j).astype("c8"), scalar=">c16") + vec(B.astype("c8"), scalar=">c16")
        self.assertEqual(self.converted(floats), wanted)

    def test_rows_are_sorted_and_repeats_summed(self):
        a = sp.csr_matrix(([1.0, 2, 3, 4, 5, 6], [2, 0, 2, 1, 1, 0], [0, 3, 3, 6]), shape=(3, 3))
        data = mat(a)
        a.sum_duplicates()
        self.assertEqual(self.converted(data, "--report", "report.json", ranks=2), mat(a))
        self.assertEqual(self.report()["matrix"]["duplicates"], 2)

    def test_a_dense_matrix(self):
        self.assertEqual(self.converted(vec(A.toarray()[:, :7]), ranks=2), mat(A[:, :7]))

    def test_a_compressed_file_of_several_blocks(self):
        random = np.random.default_rng(5)
        data = mat(any_matrix(random, 5000, 5000, 400_000)) + vec(doubles(random, 5000))
        self.assertEqual(self.converted(gzip.compress(data, 0), ranks=3), data)

    def test_faults(self):
        whole = mat(A)
        lengths = integers([MAT, 2, 2, 2])
        rest = integers([0, 1]) + bytes(16)
        rough = A.copy()
        rough.data = np.random.default_rng(6).normal(size=A.nnz)
        for index, (data, says) in enumerate(
            (
                (mat(changed("indices", [20, 30], 12)), "row 7 .* in column 12, and the matrix has 12 columns"),
                (mat(changed("indices", 33, -1), 64, ">c16"), "row 11 .* in column -1"),
                (mat(changed("data", [17, 31], np.nan)), "row 6 .* of the matrix holds NaN"),
                (whole + vec([*B[1:], np.inf]), "row 11 .* of the right-hand side holds NaN or infinity"),
                (lengths + integers([3, -1]) + rest, "row 1 .* negative length"),
                (lengths + integers([1, 2]) + rest, "add up to more than the 2 nonzeros"),
                (lengths + integers([1, 0]) + rest, "add up to fewer"),
                (whole[:10], "cut short in the header"),
                (whole[:-1], "cut short"),
                (whole[: -4 * A.nnz], "cut short"),
                (mat(rough)[: -4 * A.nnz], "cut short"),
                (mat(rough.astype("f4"))[: -4 * A.nnz], "cut short"),
                (whole + vec(B)[:-48], "the right-hand side would end"),
                (gzip.compress(whole[:-8]), "cut short"),
                (whole + b"\n", "what follows is no PETSc object"),
                (whole + whole, "another Mat"),
                (vec(B) + vec(B), "another Vec"),
                (integers([IS, 1, 0]), "a PETSc IS"),
                (integers([VEC, -5]), "negative size"),
                (integers([MAT, 2**31 - 1, 2**31 - 1, 2**31 - 1]), "cut short, or its header is wrong"),
                (integers([MAT, 2**40, 2**40, -1], 64), "past the limit"),
                (integers([MAT, 1, 2**50, 0, 0], 64), "past the limit"),
            )
        ):
            with self.subTest(says, index=index):
                (self.folder / "in").write_bytes(data)
                message = self.refused("info", "in", says=f"^in: .*{says}").stderr.strip()
                if index < 4:
                    self.refused("info", "in", says=re.escape(message), ranks=3)


if __name__ == "__main__":
    unittest.main()
