"""Systems straight from their sources: archives, standard input and other programs' formats."""

import io
import shlex
import tarfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

from program import HEAT, ProgramTest, command

SHARED = Path(__file__).resolve().parents[3] / "shared"
MATRIX, RHS = HEAT[0].read_bytes(), HEAT[2].read_bytes()


class Sources(ProgramTest):
    def pack(self, name, members, mode="w:gz"):
        with tarfile.open(self.folder / name, mode) as archive:
            for path, data in members.items():
                member = tarfile.TarInfo(path)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return name

    def converted(self, source, **more):
        self.lamina("convert", source, "out.mtx", **more)
        return self.matrix("out.mtx")

    def test_an_archive_brings_its_right_hand_side(self):
        members = {"h/h_x.mtx": RHS, "h/._h.mtx": b"\0\5", "h/h_b.mtx": RHS, "h/h.mtx": MATRIX, "h/h_coord.mtx": b"?"}
        done, x, report = self.solve(self.pack("renamed.tar.gz", members), ranks=3)
        self.assertLess(self.residual(HEAT, x), 1.05e-8)
        self.assertIn("the one that came with the matrix", done.stdout)
        self.assertNotIn("solution_error", report)
        _, x, _ = self.solve(self.pack("run.tar.xz", {"out/A.mtx": MATRIX, "out/A_b.mtx": RHS}, "w:xz"), ranks=2)
        self.assertLess(self.residual(HEAT, x), 1.05e-8)

    def test_an_archive_that_leaves_doubt_is_refused(self):
        self.refused("info", self.pack("two.tgz", {"a.mtx": MATRIX, "c.mtx": MATRIX}), says="^two.tgz: no matrix in")
        self.refused("info", self.pack("h.tgz", {"h.mtx": MATRIX + b"x\n"}), says=r"^h.tgz\(h.mtx\):\d+: \"x\" follows")
        self.pack("h.tgz", {"h.mtx": MATRIX, "h_b.mtx": b"%%MatrixMarket matrix array real general\n2 1\n1\n1\n"})
        self.refused("solve", "h.tgz", says=r"^h.tgz\(h_b.mtx\):2: the vector has 2 values")
        self.lamina("solve", "h.tgz", "-b", "ones")
        self.refused("info", self.pack("g.tgz", {"g.mtx": MATRIX, "g_b.mtx.gz": b"\x1f\x8b"}), says="a second time")
        whole = (self.folder / "h.tgz").read_bytes()
        (self.folder / "h.tgz").write_bytes(whole[:-8] + b"lost" + whole[-4:])
        self.refused("info", "h.tgz", says="^h.tgz.*damaged")

    def test_standard_input(self):
        line = shlex.join(command(["solve", "-", "-b", HEAT[2], "-o", "x.mtx"], ranks=2))
        self.execute(["sh", "-c", f'gzip < "$0" | {line}', HEAT[0]])
        self.assertLess(self.residual(HEAT, self.vector("x.mtx")), 1.05e-8)
        self.refused("info", "-", says="^standard input: the file is empty")

    def test_scipys_harwell_boeing_files(self):
        """Large enough for every rank to be dealt a part."""
        matrix = sp.random(700, 700, density=0.12, format="csc", random_state=1)
        matrix.data -= 0.5
        scipy.io.hb_write(str(self.folder / "a.rua"), matrix)
        self.assertEqual((self.converted("a.rua", ranks=3) != matrix).nnz, 0)

    @unittest.skipUnless((SHARED / "other-formats").is_dir(), "the collection's files are not beside the checkout")
    def test_the_collections_files_equal_their_twins(self):
        for name in ("qc324.cua", "west0479.rb", "illc1033.rra"):
            twin = next((SHARED / "matrices").glob(f"{Path(name).stem}.mtx*"))
            matrix = self.converted(SHARED / "other-formats" / name)
            np.testing.assert_array_equal(matrix.toarray(), self.matrix(twin).toarray(), name)


if __name__ == "__main__":
    unittest.main()
