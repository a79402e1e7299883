"""Reading what NumPy, SciPy, MATLAB, hypre, Abaqus and scripts write, and writing x for them."""

import gzip
import importlib.util
import re
import unittest
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

import petsc_files
from exports import abaqus, arrays, hypre_matrix, hypre_vector, mat, mat_7_3, npy, npz, triplets
from program import PROGRAM, ProgramTest

HAS_MATIO = (Path(PROGRAM).parents[1] / "lib" / "liblamina_matio.so").exists()
SHARED = Path(__file__).resolve().parents[3] / "shared"
RANDOM = np.random.default_rng(21)
N = 12
A = sp.csr_matrix(sp.random(N, N, 0.3, random_state=1) + 4 * sp.eye(N))
C = sp.csr_matrix(A + 1j * sp.random(N, N, 0.2, random_state=2))
S = sp.csr_matrix(A + A.T)
B = RANDOM.normal(size=N)
WIDE = RANDOM.normal(size=(N, 3))
BANNER = "%%MatrixMarket matrix coordinate "


def lines(values):
    return "".join(f"{value!r}\n" for value in np.ravel(values, "F").tolist())


class Exports(ProgramTest):
    def put(self, name, data):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    def check(self, data, a, b=None, *, flags=(), says="^$", name="in", ranks=1):
        """The file reads as exactly `a` and `b`."""
        flags = [*flags, *(["--rhs-output", "b.mtx"] if b is not None else [])]
        done = self.lamina("convert", self.put(name, data), "a.mtx", *flags, ranks=ranks)
        self.assertRegex(done.stderr, says)
        np.testing.assert_array_equal(self.matrix("a.mtx").toarray(), sp.csr_matrix(a).toarray())
        if b is not None:
            np.testing.assert_array_equal(scipy.io.mmread(self.folder / "b.mtx"), np.reshape(b, (a.shape[0], -1)))

    def check_vector(self, data, b, **more):
        self.check(npz(A), A, b, flags=["-b", self.put("rhs", data)], **more)

    def each(self, cases, check):
        """Every fourth case runs on three ranks."""
        for index, case in enumerate(cases):
            with self.subTest(index=index):
                check(*case, ranks=3 if index % 4 == 3 else 1)

    def check_faults(self, cases):
        self.each(cases, lambda data, says, ranks: self.refused("info", self.put("in", data), says=says, ranks=ranks))

    def test_scipy_matrices(self):
        wide = A.copy()
        wide.indices, wide.indptr = wide.indices.astype("i8"), wide.indptr.astype("i8")
        turned = A.todia()
        turned.data = np.asfortranarray(turned.data)
        matrices = [a.asformat(form) for a in (A, C, A[:, :7]) for form in ("csr", "csc", "coo", "dia")]
        matrices += [wide, turned, A.tobsr((2, 3)), C.tobsr((4, 4)), (-100 * A).astype("i2"), A.astype("c8")]
        matrices += [A.astype(bool).astype("u1"), sp.csr_matrix((N, N))]
        self.each([(npz(a, index % 2), a) for index, a in enumerate(matrices)], self.check)
        parts = {"data": A.data.astype(">f8"), "indices": A.indices.astype(">u2"), "indptr": A.indptr, "shape": A.shape}
        self.check(arrays(**parts, format="csr", b=B), A, B)
        self.check(arrays(**parts), A, says="taken as CSR")

    def test_a_matrix_of_several_rounds(self):
        a = petsc_files.any_matrix(RANDOM, 3000, 3000, 2_400_000).tobsr((1, 3))
        self.lamina("convert", self.put("in", npz(a, False)), "out.petsc", ranks=2, env={"OMP_NUM_THREADS": "1"})
        self.assertTrue((self.folder / "out.petsc").read_bytes() == petsc_files.mat(a.tocsr()))

    def test_numpy_arrays(self):
        self.check(npy(A.toarray()[:, :5]), A[:, :5])
        self.check(arrays(A=np.asfortranarray(C.toarray()), b=B, note="text"), C, B, ranks=3)
        vectors = [B, B[None], WIDE, np.asfortranarray(WIDE), B.astype(">f4"), (1j * WIDE).astype(">c16"), B > 0]
        cases = [(npy(b), b) for b in vectors]
        cases += [(gzip.compress(npy(B)), B), (arrays(x=-B, b=B), B), (npz(sp.csr_matrix(B)), B)]
        self.each(cases, self.check_vector)

    def test_faults_of_numpy_files(self):
        def changed(**members):
            parts = {"data": A.data, "indices": A.indices, "indptr": A.indptr, "shape": A.shape, "format": "csr"}
            return arrays(**(parts | members))

        stored = npz(A, False)
        at = stored.index(A.data.tobytes())
        with zipfile.ZipFile(self.folder / "in", "w") as other:
            other.writestr("sheet.xml", "text")
        self.check_faults(
            [
                ((self.folder / "in").read_bytes(), "^in: this is a zip archive without NumPy arrays"),
                (npy(B)[:-1], "^in: .* cut short"),
                (npy(B) + npy(B), "^in: more follows the array"),
                (changed(indices=np.where(np.arange(A.nnz) % 20 == 19, N, A.indices)), "^in: value 19 .* outside"),
                (npy(B).replace(b"(12,), }" + 16 * b" ", b"(9999999999, 99999999),}"), "header is damaged"),
                (npy(np.array(A, dtype=object)), "save a sparse matrix with scipy.sparse.save_npz"),
                (npy(B.astype("f2")), "has the type <f2"),
                (changed(indptr=A.indptr[::-1]), "row pointers do not ascend"),
                (changed(data=A.data[:-1]), "row pointers do not ascend"),
                (changed(shape=(N + 1, N)), "do not make up a matrix of 13 by 12"),
                (changed(shape=(N, 2**40)), "past the limit"),
                (changed(data=np.where(A.data > 4, np.nan, A.data)), r"row \d+, column \d+ .* NaN"),
                (changed(format="lil"), '"lil" is not read'),
                (npy(np.ones((2, 2, 2))), "no numeric array of one or two dimensions"),
                (stored[:at] + b"\x01" + stored[at + 1 :], "damaged or cut short"),
                (stored[: at + 9], "damaged or cut short"),
            ]
        )

    @unittest.skipUnless(HAS_MATIO, "the matio module is not built")
    def test_matlab_files(self):
        forms = [{"format": "4"}, {}, {"do_compression": True}]
        cases = [(mat({"K": a, "b": b}, **form), a, b) for a, b in ((A, B), (C, 1j * WIDE)) for form in forms]
        cases += [(mat({"Problem": {"name": "x", "A": A, "Zeros": S, "b": sp.csc_matrix(WIDE)}}, **forms[2]), A, WIDE)]
        cases += [(mat({"n": N, "M": A.toarray().astype("f4"), "b": B.astype("i2")}), A.astype("f4"), B.astype("i2"))]
        if importlib.util.find_spec("h5py"):
            cases += [(mat_7_3(A, B), A, B)]
        self.each(cases, self.check)
        self.check(mat({"M": S, "A": A}), A, says="of M, A, the matrix is taken to be A")
        self.check(mat({"M": S, "A": A.toarray()}), A, says="of M, A, the matrix is taken to be A")
        self.check(mat({"K": A, "f": B}), A, says="f is passed over")
        self.check_vector(mat({"K": A, "f": B}), B, says="the vector is taken to be f")

    @unittest.skipUnless(HAS_MATIO, "the matio module is not built")
    def test_faults_of_matlab_files(self):
        system = {"A": A, "b": B}
        packed = mat(system, do_compression=True)
        self.check_faults(
            [
                (mat({"K": A, "M": S}), "^in: the file holds K, M; .* name it A"),
                (mat({"name": "text"}), "no numeric array"),
                (mat(system)[:-8], "cut short"),
                (mat(system, format="4")[:-8], "cut short"),
                (packed[:-20] + bytes([packed[-20] ^ 1]) + packed[-19:], "damaged"),
                (mat(system, oned_as="column").replace(b"\x0c\0\0\0\x01\0\0\0", b"\x0c\0\0\0\x02\0\0\0"), "damaged"),
                (gzip.compress(packed), "unpack it"),
            ]
        )
        without = {"LAMINA_MODULE_PATH": "/nonexistent"}
        self.refused("info", self.put("in", packed), says="in: .*install libmatio-dev", status=3, env=without, ranks=2)

    def test_an_index_column_out_of_order_is_refused(self):
        rows = "".join(f"{row + 1} {row / 7}\n" for row in [*range(1, N), 0]).encode()
        self.refused("solve", self.put("a", npz(A, 0)), "-b", self.put("b", rows), says="index that is out of order")

    def put_parts(self, a, b, cuts, ending="", **form):
        for index, rows in enumerate(zip(cuts, cuts[1:], strict=False)):
            self.put(f"b.{index:05}{ending}", hypre_vector(b, *rows, **form))
            self.put(f"A.{index:05}{ending}", hypre_matrix(a, *rows, **form))
        return (self.folder / f"A.00000{ending}").read_bytes()

    def test_hypre_parts(self):
        def check(ending, b, cuts, form, ranks):
            real = "f4" if form.get("widths") == (4, 4) else "f8"
            first, flags = self.put_parts(A, b, cuts, ending, **form), ["-b", f"b.00000{ending}"]
            self.check(first, A.astype(real), b.astype(real), flags=flags, name=f"A.00000{ending}", ranks=ranks)

        cases = [("", B, [0, 5, 5, 6, N], {}), (".1", WIDE, [0, 0, 7, N], {"base": 1})]
        cases += [(".bin", B, [0, 4, 4, N], {"widths": (8, 8)}), (".4.bin", WIDE, [0, 1, 8, N], {"widths": (4, 4)})]
        self.each(cases, check)
        self.check(hypre_matrix(A, 0, N, 100), A, B, flags=["-b", self.put("rhs", hypre_vector(B, 0, N, 100))], ranks=3)
        self.check(triplets(C, "{0} {1} {2.real!r} , {2.imag!r}", 0, "0 11 0 11\n"), C)

        self.refused("info", "A.00002", says="^A.00002: this is a later part .* name A.00000,")
        self.put("A.00004", hypre_matrix(A, 9, N))
        self.refused("info", "A.00000", says="^A.00004: this part does not begin where")
        for name in ("A.00003", "A.00004", "A.00002.bin"):
            (self.folder / name).unlink()
        self.refused("info", "A.00000", says=r"^A.00000:\d+: the column index .* no later part is missing", ranks=3)
        self.refused("info", "A.00000.bin", says="declares 12 rows .* have 4")
        self.check_faults([(hypre_matrix(A, 0, N, widths=(4, 8))[:-1], "cut short")])

    def test_abaqus(self):
        labels = [(node, dof) for node in (-2, -1, 7, 10**9) for dof in (1, 2, 11)]
        loads = self.put("loads", "** Assembled nodal loads\n*CLOAD, REAL\n7,2,  5.4e+04\n-1,11, -1.5\n")
        b = np.zeros(N)
        b[[7, 5]] = 5.4e4, -1.5
        self.check(abaqus(sp.tril(S), labels), S, b, flags=["-b", loads], says="means a symmetric", ranks=3)
        self.check(abaqus(A, labels), A, says="^[^\n]*ascend by node[^\n]*$")
        self.check(abaqus(sp.triu(S), labels), sp.triu(S), flags=["--symmetry", "general"], says="NODE")
        order = RANDOM.permutation(N)
        self.check(abaqus(sp.tril(S[order][:, order]), [labels[k] for k in order]), S, says="symmetric", ranks=2)
        self.check_vector("** Assembled nodal loads\n*CLOAD, REAL\n8 5.4e4\n6 -1.5\n", b)
        done = self.lamina("solve", self.put("in", abaqus(S[:6, :6], labels)), "-b", loads, status=2)
        self.assertIn("loads:3: the matrix does not have the node and dof", done.stderr)
        self.check_faults([("1,1, 1,1, 4.0\n1,0, 1,1, 4.0\n", "^in:2: the degree of freedom")])

    def test_triplets(self):
        def check(data, a, says, ranks):
            self.check(data, a, says=says, ranks=ranks)

        whole = (10 * A).astype(int)
        size = f"{N} {N} {A.nnz}\n"
        frame = b"".join(b"%d,%s" % row for row in enumerate(triplets(A, "{},{},{!r}", 0).splitlines(True)))
        cases = [
            (triplets(A), A, "ROW COLUMN VALUE, with indices from 1"),
            (triplets(whole, "{},{},{}", 0, "row,col,value\n"), whole, "from 0"),
            (triplets(A, "{:.7e}\t{:.7e}\t{!r}\r", head="# saved\n"), A, "from 1"),
            (triplets(A, "{};{};{!r}").replace(b".", b","), A, "decimal comma"),
            (triplets(C, "{0} {1} {2.real!r} {2.imag!r}"), C, "REAL IMAGINARY"),
            (b",row,col,data\n" + frame, A, "from 0"),
            (triplets(A, "{},{},{!r}", 0, "0,1,2\n"), A, "from 0"),
            (triplets(A, head=size), A, "taken as the sizes"),
            (triplets(A, base=0, head="% a comment\n" + size), A, "taken as the sizes.* from 0"),
            (triplets(A) + b"12 14 0\n", sp.hstack([A, np.zeros((N, 2))]), "from 1"),
            (triplets(A, head="12 14 0\n"), sp.hstack([A, np.zeros((N, 2))]), "taken as the sizes"),
            (triplets(A, "{} {}", head=size), A != 0, "coordinate pattern"),
            (f"{N} 3\n{lines(WIDE)}", WIDE, "array real"),
            ("1 1 2\n2 2 3\n3 3 4\n", sp.diags([2, 3, 4]), "from 1"),
        ]
        self.each(cases, check)
        self.check_faults(
            [
                (triplets(A, head=f"{N} {N} {A.nnz + 1}\n"), "^in:1: if this is a size line, it declares"),
                (triplets(A, head=f"{N} {N - 1} {A.nnz}\n"), "^in:1: if this is a size line, the entries reach past"),
                (triplets(A, head=f"MatrixMarket matrix coordinate real symmetric\n{size}"), "^in:1: this is not"),
                (triplets(A) + b"3 3\n", f'^in:{A.nnz + 1}: expected "ROW COLUMN VALUE"'),
                (b"x 1 4.5\n" + triplets(A), '^in:1: the row index "x"'),
                (b"col,row,value\n" + triplets(A, "{},{},{!r}"), "column before the row"),
                (triplets(A, "{},{},{!r},7", head="row,col,value,step\n"), "not headed as the imaginary part"),
                (frame, "complex entry, or an index"),
                (triplets(A, "{} {} {:.9e}")[:-6], "cut short"),
                ("1 2 1.5\n4000000000 1 1.5\n", "past the limit"),
            ]
        )

    def test_one_triangle(self):
        saddle = sp.bmat([[S, sp.eye(N, 2)], [sp.eye(2, N), None]])
        for head in ("", f"{N + 2} {N + 2} {sp.tril(saddle).nnz}\n"):
            data = triplets(sp.tril(saddle), head=head)
            self.check_faults([(data, "^in: .* only the lower triangle.* --symmetry symmetric")])
            self.check(data, saddle, flags=["--symmetry", "symmetric"], says="no banner", ranks=3 if head else 1)
        self.check(triplets(sp.triu(A)), sp.triu(A), flags=["--symmetry", "general"], says="no banner")
        self.check(npz(sp.triu(A)), sp.triu(A))
        self.check(npz(sp.triu(C + C.conj().T)), C + C.conj().T, flags=["--symmetry", "hermitian"])
        self.check(npz(sp.tril(A - A.T)), A - A.T, flags=["--symmetry", "skew-symmetric"])
        for data, kind, says in (
            (npz(S), "symmetric", "lists both triangles"),
            (npz(sp.tril(S)), "skew-symmetric", "only zeros on its diagonal"),
            (f"{BANNER}real general\n1 1 0\n", "symmetric", "is declared general"),
            (npz(S), "lower", 'not "lower"'),
        ):
            self.refused("info", self.put("in", data), "--symmetry", kind, says=says)

    def test_banners_that_leave_something_out(self):
        self.check(triplets(A, head=f"{BANNER}general\n{N} {N} {A.nnz}\n"), A, says="no field.* real")
        hermitian = sp.tril(C + C.conj().T)
        head = f"{BANNER}hermitian\n{N} {N} {hermitian.nnz}\n"
        self.check(triplets(hermitian, "{0} {1} {2.real!r} {2.imag!r}", head=head), C + C.conj().T, says="complex")
        for size in (f"{N} 3", f"{N} 3 {3 * N}"):
            self.check_vector(f"{BANNER}real general\n{size}\n{lines(WIDE)}", WIDE, says="taken as a real array")

    def test_vectors_that_begin_with_their_length(self):
        def check(data, b, says, ranks):
            self.check_vector(data, b, says=says, ranks=ranks)

        table = "".join(" ".join(map(repr, row)) + "\n" for row in WIDE.tolist())
        cases = [
            (f"{N}\n{lines(B[1:])}", [N, *B[1:]], "^$"),
            (f"{N} {lines(B)}".replace("\n", " ") + "\n", B, "count of rows"),
            (f"{N}\n{table}", WIDE, "count of rows"),
            (f"{N}\n{lines(B)}", B, "count of rows"),
            (f"{N} 3\n{lines(WIDE)}", WIDE, "array real"),
            (triplets(B[:, None], head=f"{N} 1 {N}\n"), B, "coordinate real"),
        ]
        self.each(cases, check)
        words = ["solve", self.put("in", npz(A)), "-b", self.put("rhs", f"{N}\n{lines(B[2:])}")]
        self.refused(*words, says="^rhs:11: the file has 11 numbers, and the matrix needs 12")

    def test_amgx_diagonal(self):
        for a, size, symmetry, ranks in ((A, 1, "general", 1), (A, 3, "general", 3), (S, 2, "symmetric", 1)):
            blocks = [a[k : k + size, k : k + size].toarray() for k in range(0, N, size)]
            rest = sp.csr_matrix(a - sp.block_diag(blocks))
            rest = sp.tril(rest) if symmetry == "symmetric" else rest
            head = f"{BANNER}real {symmetry}\n%%AMGX {size} {size} diagonal rhs\n{N} {N} {rest.nnz}\n"
            tail = "".join(" ".join(map(repr, block.ravel().tolist())) + "\n" for block in blocks) + f"{N}\n{lines(B)}"
            self.check(triplets(rest, head=head) + tail.encode(), a, B, ranks=ranks)

    def test_the_block_size_of_an_istl_line(self):
        def solve(comment, *flags):
            name = self.put("in", triplets(A, head=f"{BANNER}real general\n{comment}{N} {N} {A.nnz}\n"))
            return self.solve(name, "-b", "ones", "--pc", "block-jacobi", "--method", "gmres", *flags)[1].tolist()

        self.assertEqual(solve("% ISTL_STRUCT blocked 4 4\n"), solve("", "--block-size", 4))
        self.assertNotEqual(solve("% ISTL_STRUCT blocked 4 4\n"), solve(""))

    def test_hints_in_numpy_files(self):
        points, fields = RANDOM.random((N, 2)), np.arange(N) % 2
        for flag, hint, pc in (("--coordinates", points, "amg"), ("--fields", fields, "fieldsplit")):
            np.savetxt(self.folder / "hint.txt", hint)
            system = [self.put("in", npz(S)), "-b", "ones", "--pc", pc, "-x", self.put("guess", npy(B)), flag]
            solutions = [self.solve(*system, name)[1].tolist() for name in ("hint.txt", self.put("hint", npy(hint)))]
            self.assertEqual(*solutions)

    def test_x_for_other_programs(self):
        loaders = {
            "x.npy": np.load,
            "x.mat": lambda path: scipy.io.loadmat(path)["b"],
            "x.txt": np.loadtxt,
            "x.csv.gz": lambda path: np.loadtxt(path, delimiter=","),
        }
        matrix = self.put("in", npz(A))
        counting = np.column_stack([np.arange(1.0, N + 1), np.full(N, 500.0)])
        for b, ranks in ((petsc_files.doubles(RANDOM, N), 1), (counting, 1), (WIDE + 1j * WIDE[::-1], 3)):
            for name, load in loaders.items():
                with self.subTest(name, shape=b.shape):
                    self.lamina(
                        "convert", matrix, "a.mtx", "-b", self.put("rhs", npy(b)), "--rhs-output", name, ranks=ranks
                    )
                    is_text = name.startswith(("x.txt", "x.csv"))
                    wanted = b.view(float) if is_text else b.reshape(N, -1) if name == "x.mat" else b
                    got = load(self.folder / name)
                    self.assertEqual((got.shape, got.tobytes()), (wanted.shape, wanted.tobytes()))
                    if b is counting and (HAS_MATIO or name != "x.mat"):
                        self.check_vector((self.folder / name).read_bytes(), b, says="^$|as a vector like the others")
        self.lamina("solve", matrix, "-b", self.put("rhs", npy(B)), "-o", "x.mat")
        np.testing.assert_allclose(A @ scipy.io.loadmat(self.folder / "x.mat")["x"].ravel(), B, atol=1e-7)

    @unittest.skipUnless((SHARED / "simulator-files").exists(), "the simulators' files are not here")
    def test_simulator_files_read_as_their_twins(self):
        for twin, a, b, ranks in (
            ("hypre-beam", "A.IJ.00000", "b.IJ.00000", 1),
            ("hypre-ams", "mfem.A.00000", "mfem.b.00000", 3),
            ("geos-compflow", "IJ.out.A.00000.bin", "IJ.out.b.00000.bin", 3),
            ("resolve-microgrid", "*Jacobian*", "*Residual*", 1),
        ):
            with self.subTest(twin):
                a, b = (next((SHARED / "simulator-files" / twin).glob(name)) for name in (a, b))
                twin_a, twin_b = (SHARED / "more-matrices" / f"{twin}{end}.mtx.gz" for end in ("", "_b"))
                self.lamina("convert", a, "own.petsc", "-b", b, ranks=ranks)
                self.lamina("convert", twin_a, "twin.petsc", "-b", twin_b)
                self.assertTrue((self.folder / "own.petsc").read_bytes() == (self.folder / "twin.petsc").read_bytes())
        for path in sorted((SHARED / "simulator-files" / "petsc-datafiles").iterdir()):
            with self.subTest(path.name):
                self.lamina("convert", path, f"{path.name}.mtx")
        for path in self.folder.glob("*-float*.mtx"):
            twin = self.matrix(re.sub(r"int\d+-float\d+", "int32-float64", path.name))
            np.testing.assert_allclose(self.matrix(path.name).toarray(), twin.toarray(), rtol=1e-7, err_msg=path.name)


if __name__ == "__main__":
    unittest.main()
