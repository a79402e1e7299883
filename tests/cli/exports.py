"""Files as other programs write them, made with NumPy, SciPy and h5py, which share no code with Lamina's readers."""

import io

import numpy as np
import scipy.io
import scipy.sparse as sp


def written_by(save, *arguments, **more):
    file = io.BytesIO()
    save(file, *arguments, **more)
    return file.getvalue()


def npy(array):
    return written_by(np.save, array)


def npz(matrix, compressed=True):
    return written_by(sp.save_npz, matrix, compressed=compressed)


def arrays(**members):
    return written_by(np.savez, **members)


def mat(variables, **options):
    return written_by(scipy.io.savemat, variables, **options)


def mat_7_3(a, b):
    """HDF5 behind MATLAB's header."""
    import h5py

    a, file = sp.csc_matrix(a), io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as top:
        group = top.create_group("A")
        group.attrs["MATLAB_sparse"] = np.uint64(a.shape[0])
        group["data"], group["ir"], group["jc"] = a.data, a.indices.astype("u8"), a.indptr.astype("u8")
        top["b"] = b.reshape(1, -1)
        text = h5py.h5t.C_S1.copy()  # h5py's own strings are padded in another way than MATLAB's
        text.set_size(6)
        for variable in (group, top["b"]):
            scalar = h5py.h5s.create(h5py.h5s.SCALAR)
            h5py.h5a.create(variable.id, b"MATLAB_class", text, scalar).write(np.array(b"double"), text)
    return b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\x00\x02IM" + file.getvalue()[128:]


def triplets(a, form="{} {} {!r}", base=1, head=""):
    a = sp.coo_matrix(a)
    entries = zip((a.row + base).tolist(), (a.col + base).tolist(), a.data.tolist(), strict=True)
    return (head + "".join(form.format(*entry) + "\n" for entry in entries)).encode()


def hypre_matrix(a, first, end, base=0, widths=None):
    """The part with these rows of a square matrix. `widths` are those of a binary one's indices and values."""
    part = sp.coo_matrix(sp.csr_matrix(a)[first:end])
    part = sp.coo_matrix((part.data, (part.row + first, part.col)), a.shape)
    ranges = 2 * [first + base, end - 1 + base]
    if widths is None:
        return triplets(part, base=base, head=" ".join(map(str, ranges)) + "\n")
    header = np.array([1, *widths, *a.shape, a.nnz, part.nnz, *ranges], "<i8")
    indices = (np.concatenate([part.row, part.col]) + base).astype(f"<i{widths[0]}")
    return header.tobytes() + indices.tobytes() + part.data.astype(f"<f{widths[1]}").tobytes()


def hypre_vector(b, first, end, base=0, widths=None):
    part = b.reshape(len(b), -1)[first:end]
    if widths is not None:
        header = np.array([1, widths[1], first, end, len(b), *part.shape, 0], "<i8")
        return header.tobytes() + part.astype(f"<f{widths[1]}").tobytes("F")
    lines = [[first + base, end - 1 + base]] + ([[part.shape[1], 0, len(part), 1]] if part.shape[1] > 1 else [])
    lines += [[first + base + row, *values] for row, values in enumerate(part.tolist())]
    return "".join(" ".join(map(repr, line)) + "\n" for line in lines).encode()


def abaqus(a, labels):
    a = sp.coo_matrix(a)
    entries = zip(a.row, a.col, a.data.tolist(), strict=True)
    return "".join(
        "{},{}, {},{}, {:22.16e}\n".format(*labels[i], *labels[j], value) for i, j, value in entries
    ).encode()
