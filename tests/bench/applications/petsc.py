"""The peer on a CPU: PETSc with the set-up that suits each system best, given every hint. It needs petsc4py."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from petsc4py import PETSc

from .check import row_scale
from .files import gradient_of, read_system
from .numbering import by_node


def boomer(prefix: str = "", more: str = "") -> str:
    options = f"coarsen_type HMIS,interp_type ext+i,P_max 4,{more}".strip(",").split(",")
    return f" -{prefix}pc_type hypre " + " ".join(f"-{prefix}pc_hypre_boomeramg_{option}" for option in options)


CG, GMRES = (
    "-ksp_type cg -ksp_norm_type unpreconditioned ",
    "-ksp_type gmres -ksp_pc_side right -ksp_gmres_restart 100 ",
)
SPLIT = "-pc_type fieldsplit -fieldsplit_0_ksp_type preonly -fieldsplit_1_ksp_type preonly "
SCHUR = (
    GMRES
    + SPLIT
    + "-pc_fieldsplit_type schur -pc_fieldsplit_schur_fact_type upper -pc_fieldsplit_schur_precondition selfp "
)
GAMG = CG + "-pc_type gamg -pc_gamg_threshold 0 "
LU, LDLT = (
    f"-ksp_type richardson -ksp_max_it 4 -pc_type {kind} -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 100"
    for kind in ("lu", "cholesky")
)
SETUPS = {
    "heat-p1": GMRES + boomer(more="agg_nl 1"),
    "heat-p2": CG + boomer(more="agg_nl 1"),
    "heat-penalty": GMRES + boomer(more="agg_nl 1"),
    "pressure": CG + boomer(more="agg_nl 1,relax_type_coarse symmetric-SOR/Jacobi"),
    "transport": "-ksp_type bcgs -ksp_pc_side right -pc_type ilu",
    "solid-p1": GAMG,
    "solid-p2": GAMG,
    "rubber": LDLT,
    "tied": LDLT,
    "plate": LDLT,
    "stokes": SCHUR + boomer("fieldsplit_0_", "agg_nl 1") + " -fieldsplit_1_pc_type jacobi",
    "oseen": SCHUR + "-ksp_gmres_restart 200 -fieldsplit_0_pc_type ilu -fieldsplit_1_pc_type hypre",
    "darcy": SCHUR + "-fieldsplit_0_pc_type sor" + boomer("fieldsplit_1_"),
    "reservoir": GMRES + "-pc_type composite -pc_composite_type multiplicative -pc_composite_pcs fieldsplit,ilu "
    "-sub_0_pc_fieldsplit_0_fields 0 -sub_0_pc_fieldsplit_1_fields 1 -sub_0_pc_fieldsplit_type additive "
    "-sub_0_fieldsplit_1_pc_type jacobi" + boomer("sub_0_fieldsplit_0_"),
    "eddy": CG + "-pc_type hypre -pc_hypre_type ams",
    "microwave": LDLT,
    "acoustics": LDLT,
    "control": LDLT,
    "circuit": LU,
}
# By the first of these words that a set-up has.
LABELS = {
    "mumps": "MUMPS",
    "schur": "Schur split",
    "composite": "CPR",
    "ams": "AMS",
    "gamg": "GAMG",
    "hypre": "BoomerAMG",
    "ilu": "ILU(0)",
}


def matrix(a: sp.csr_matrix, block: int = 1) -> PETSc.Mat:
    made = PETSc.Mat().createAIJ(a.shape, csr=(a.indptr.astype(np.int32), a.indices.astype(np.int32), a.data))
    made.setBlockSize(block)
    return made


def solve(path: Path) -> dict[str, Any]:
    """The seconds from A in memory to x, without the renumbering and scaling that are done for PETSc here."""
    (a, b), name, block = read_system(path), path.stem, 1
    options, hints = SETUPS[name], dict(np.load(path.with_suffix(".npz")))
    if "gamg" in options:
        (a, b, xyz), block = by_node(a, b, hints), 3
    given = -a if name == "pressure" else a
    left = sp.diags(row_scale(a)) if name == "heat-penalty" else sp.eye(len(b)) * (-1 if name == "pressure" else 1)
    if name == "reservoir":  # each cell's equations times the inverse of its diagonal block
        diagonal = np.stack(
            [a.diagonal()[0::2], a.diagonal(1)[0::2], a.diagonal(-1)[0::2], a.diagonal()[1::2]], 1
        ).reshape(-1, 2, 2)
        left, block = (
            sp.bsr_matrix((np.linalg.inv(diagonal), np.arange(len(diagonal)), np.arange(len(diagonal) + 1))),
            2,
        )
    if name in ("heat-penalty", "reservoir"):
        given = sp.csr_matrix(left @ a)
        given.sort_indices()
    operator, ksp, database = matrix(given, block), PETSc.KSP().create(), PETSc.Options()
    for key in database.getAll():
        database.delValue(key)
    database.insertString("-ksp_rtol 1e-8 -ksp_atol 0 -ksp_max_it 2000 " + options)
    if block == 3:
        operator.setNearNullSpace(PETSc.NullSpace().createRigidBody(PETSc.Vec().createWithArray(xyz.ravel(), bsize=3)))
    ksp.setOperators(operator)
    ksp.setFromOptions()
    if "schur" in options:
        last = hints["field"] == hints["field"].max()
        ksp.pc.setFieldSplitIS(
            *((str(k), PETSc.IS().createGeneral(np.nonzero(last == k)[0].astype(np.int32))) for k in (0, 1))
        )
    if "ams" in options:
        ksp.pc.setHYPREDiscreteGradient(matrix(gradient_of(hints["ends"])))
        ksp.pc.setHYPRESetEdgeConstantVectors(*(PETSc.Vec().createWithArray(t.copy()) for t in hints["tangent"].T))
    x, rhs = (PETSc.Vec().createWithArray(v, bsize=block) for v in (0 * b, left @ b))
    began = time.perf_counter()
    ksp.solve(rhs, x)
    seconds = time.perf_counter() - began
    residual = float(np.linalg.norm(b - a @ x.array) / np.linalg.norm(b))
    method = next(label for word, label in LABELS.items() if word in options)
    release = ".".join(map(str, PETSc.Sys.getVersion()[:2]))
    return {"name": f"PETSc {release} {method}", "iterations": ksp.its, "seconds": seconds, "residual": residual}
