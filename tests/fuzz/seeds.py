"""Usage: seeds.py FOLDER SHARED. Writes small files of every format to FOLDER/TARGET/seeds, and adds the samples
that SHARED has. The checkpoint target makes its own."""

import bz2
import gzip
import io
import lzma
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

LARGEST_SAMPLE = 1 << 16
MAT, VEC = 1211216, 1211214
VALUES = {"real": "-1.5e2", "integer": "7", "complex": "2.5 -1D-1", "pattern": ""}


def market(layout, field, symmetry, columns=4):
    places = [(i, j) for j in range(1, columns + 1) for i in range(1, 5)]
    places = [(i, j) for i, j in places if symmetry == "general" or i > j or (i == j and symmetry != "skew-symmetric")]
    lines = [f"%%MatrixMarket matrix {layout} {field} {symmetry}", "% a comment"]
    lines.append(f"4 {columns}" if layout == "array" else f"4 {columns} {len(places)}")
    for i, j in places:
        value = "3 0" if i == j and symmetry == "hermitian" else VALUES[field]
        lines.append(value if layout == "array" else f"{i} {j} {value}")
    return "\n".join([*lines, ""]).encode()


def markets():
    for layout in ("coordinate", "array"):
        for field in VALUES:
            for symmetry in ("general", "symmetric", "skew-symmetric", "hermitian"):
                yield market(layout, field, symmetry)
    banner = b"%%MatrixMarket matrix coordinate real general\n"
    yield b"\xef\xbb\xbf" + (banner + b"\n2 2 3\n2 2 1,5\n1 1 1\n1 1 2").replace(b"\n", b"\r\n")
    yield banner + b"%%AMGX rhs solution base0\n2 2 2\n0 0 1\n1 1 2\n2\n3\n4\n2\n5\n6\n"
    yield banner + b"%%AMGX 1 1 sorted diagonal rhs\n2 2 1\n1 2 1\n3\n4\n2\n5\n6\n"
    yield b"%%MatrixMarket matrix coordinate general\n% ISTL_STRUCT blocked 2 2\n2 2\n1\n2\n3\n4\n"


def boeing(kind, values, rhs=None, rutherford=False):
    """A lower triangle of three rows. `rhs` is the type of the right-hand side, and its cards."""
    cards = ["   1   3   4   5", "  1  3  2  3", *values]
    counts = [len(cards) + (len(rhs[1]) if rhs else 0), 1, 1, len(values)]
    counts += [] if rutherford else [len(rhs[1]) if rhs else 0]
    lines = [f"{'A seed':72}{'SEED':8}", "".join(f"{count:14}" for count in counts)]
    lines.append(f"{kind:14}" + "".join(f"{size:14}" for size in (3, 3, 4, 0)))
    lines.append(f"{'(4I4)':16}{'(4I3)':16}{'(1P,4E10.2)':20}{'(3F6.2)' if rhs else ''}")
    if rhs:
        lines.append(f"{rhs[0]:14}{1:14}{2:14}")
    return "\n".join([*lines, *cards, *(rhs[1] if rhs else []), ""]).encode()


def boeings():
    reals, vector = ["  1.00E+00-2.500D-01  3.00+100       400"], ["  1.00  2.00   300"]
    for kind in ("RUA", "RSA", "RRA", "RZA", "RUE"):
        yield boeing(kind, reals)
    yield boeing("PSA", [])
    yield boeing("CUA", 2 * reals, ("F", 2 * vector))
    yield boeing("cha", 2 * ["  1.00E+00  0.00E+00  2.00E+00  0.00E+00"], rutherford=True)
    yield boeing("rua", reals, rutherford=True)
    yield boeing("RUA", reals, ("FGX", 3 * vector))
    yield boeing("RUA", reals, ("MNN", ["   1   3", "  1  3", "  1.00  2.00"]))


def petsc_vector(index, real, parts):
    return struct.pack(f">2{index}{4 * parts}{real}", VEC, 4, *range(4 * parts))


def petscs(scalars):
    for index, real, parts in scalars:
        numbers = [MAT, 4, 4, 5, 2, 0, 1, 2, 0, 3, 2, 1, 3, *range(1, 1 + 5 * parts)]
        for vectors in range(3):
            yield struct.pack(f">13{index}{5 * parts}{real}", *numbers) + vectors * petsc_vector(index, real, parts)
    yield struct.pack(">4i4d", MAT, 2, 2, -1, 1, 2, 3, 4)  # dense


def triplets():
    entries = "1 1 4\n2 1 -1.5\n1 2 -1\n4 4 2e0\n"
    texts = [entries, f"4 4 4\n{entries}", "i,j,x\n" + entries.replace(" ", ","), entries.replace("\n", " 7\n")]
    texts += [",row,col,data\n0,0,0,1.5\n1,1,1,2.5\n", "2 2\n1\n2\n3\n4\n", "2 2 2\n1 2\n2 1\n"]
    texts += ["** K\n-1,1, -1,1, 4.0\n7,2, -1,1, -1.0\n7,2, 7,2, 4.0\n", "1,1,2,1,1\n3,1,1,1,2\n"]
    return [text.encode() for text in texts]


def hypres():
    yield from (b"1 2 1 2\n1 1 4\n2 1 -1\n2 2 4\n", b"0 0 0 0\n0 0 1.0 , 2.0\n")
    yield struct.pack("<11q4i2d", 1, 4, 8, 2, 2, 2, 2, 0, 1, 0, 1, 0, 1, 0, 1, 4, 4)
    yield struct.pack("<8q8f", 1, 4, 0, 4, 4, 4, 2, 0, *range(8))


def npy(kind, shape, *values):
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode() + b"\n"
    code = {"f8": "d", "i4": "i", "c8": "f", "S3": "3s"}[kind[1:]]
    return b"\x93NUMPY\x01\x00" + struct.pack(f"<H{len(header)}s{len(values) * code}", len(header), header, *values)


def npz(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(f"{name}.npy", data)
    return packed.getvalue()


def numpys():
    def integers(*values):
        return npy("<i4", (len(values),), *values)

    b = npy("<f8", (4,), 1, 2, 3, 4)
    yield from (b, npy("<c8", (2, 2), *range(8)), npz(A=npy("<f8", (2, 2), 1, 2, 3, 4), b=b))
    for form, data, indices in (
        (b"csr", b, {"indptr": integers(0, 2, 2, 3, 4), "indices": integers(0, 3, 2, 1), "b": b}),
        (b"bsr", npy("<f8", (1, 2, 2), 1, 2, 3, 4), {"indptr": integers(0, 0, 1), "indices": integers(1)}),
        (b"coo", b, {"row": integers(0, 1, 3, 3), "col": integers(0, 3, 2, 1)}),
        (b"dia", npy("<f8", (2, 2), 1, 2, 3, 4), {"offsets": integers(0, -1)}),
    ):
        yield npz(format=npy("|S3", (), form), shape=integers(4, 4), data=data, **indices)


def matlabs():
    def element(kind, code, *values):
        data = struct.pack(f"<{len(values)}{code}", *values)
        return struct.pack("<2i", kind, len(data)) + data + bytes(-len(data) % 8)

    def variable(name, kind, sizes, *parts):
        head = element(6, "I", kind, 2) + element(5, "i", *sizes) + element(1, "B", *name)
        return element(14, "B", *head, *b"".join(parts))

    sparse = element(5, "i", 0, 3), element(5, "i", 0, 1, 1, 1, 2), element(9, "d", 1, 2)
    b = variable(b"b", 6, (4, 1), element(9, "d", 1, 2, 3, 4))
    yield b"MATLAB 5.0".ljust(124) + b"\x00\x01IM" + variable(b"A", 5, (4, 4), *sparse) + b
    b = struct.pack("<5i2s4f", 10, 4, 1, 0, 2, b"b", 1, 2, 3, 4)
    yield struct.pack("<5i2s9d", 2, 3, 3, 0, 2, b"A", 1, 4, 4, 2, 1, 4, 5, 6, 0) + b


def tar(members, form):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for name, data in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        end = archive.offset + 2 * tarfile.BLOCKSIZE
    return packed.getvalue()[:end]


def tars():
    a, b = market("coordinate", "real", "symmetric"), market("array", "real", "general", 1)
    members = [("A/A.mtx", a), ("A/A_b.mtx", b), ("A/A_x.mtx", b), ("A/README.txt", b"words\n")]
    for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT):
        yield from (tar(chosen, form) for chosen in (members[:1], members[:2], members, members[::-1]))
    yield tar([("A/A.rb", next(boeings()))], tarfile.USTAR_FORMAT)
    yield tar([(f"{'long' * 30}/{name}", data) for name, data in members[:2]], tarfile.PAX_FORMAT)


def compressions(data):
    """Stored blocks leave the contents open to mutation."""
    yield from (gzip.compress(data, level, mtime=0) for level in (0, 9))
    yield from (bz2.compress(data, 1), lzma.compress(data, check=lzma.CHECK_NONE, preset=0))
    yield b"\x28\xb5\x2f\xfd\x00\x20" + (8 * len(data) + 1).to_bytes(3, "little") + data  # zstd, one raw block


def made_seeds():
    scalars = [(index, real, parts) for index in "iq" for real in "df" for parts in (1, 2)]
    seeds = {"market": [*markets()], "boeing": [*boeings()], "petsc": [*petscs(scalars)], "tar": [*tars()]}
    seeds |= {"triplets": triplets(), "hypre": [*hypres()], "numpy": [*numpys()], "matlab": [*matlabs()]}
    seeds["compressed"] = [packed for files in seeds.values() for packed in compressions(files[1])]
    vectors = [market(layout, field, "general", 2) for layout in ("coordinate", "array") for field in VALUES]
    vectors += [market("array", "real", "general", 1), b"1\n2\n3\n4\n", b"# b\n1 2\n3 4\n5 6\n7 8", b"1,5 2 3 4\n"]
    vectors += [b"%%MatrixMarket vector coordinate real general\n4 2\n1 1\n4 2\n"]
    vectors += [b"%%MatrixMarket matrix array real general\n1 4\n1\n2\n3\n4\n"]
    vectors += [b"4\n1\n2\n3\n4\n", b"4 1\n1\n2\n3\n4\n", b"** loads\n*CLOAD, REAL\n2 1.5\n"]
    vectors += [b"0 3\n0 1\n1 2\n2 3\n3 4\n", seeds["hypre"][-1], *seeds["numpy"][:3], seeds["matlab"][-1]]
    seeds["vector"] = [*vectors, *compressions(vectors[0]), *(petsc_vector(*scalar) for scalar in scalars)]
    seeds["checkpoint"] = [(Path(__file__).resolve().parents[1] / "cli" / "version-1.checkpoint").read_bytes()]
    return seeds


def main(folder, shared):
    paths = sorted(
        path for part in ("format", "cases", "exports", "other-formats") for path in (shared / part).rglob("*")
    )
    samples = [path.read_bytes() for path in paths if path.is_file() and path.stat().st_size <= LARGEST_SAMPLE]
    for target, seeds in made_seeds().items():
        (folder / target / "seeds").mkdir(parents=True, exist_ok=True)
        # Each target passes over the samples of other kinds.
        for number, data in enumerate(seeds if target == "checkpoint" else seeds + samples):
            (folder / target / "seeds" / str(number)).write_bytes(data)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
