/* Lamina's rows and vectors as PETSc's. */
#include "direct/petsc/session.h"

#include "base/integer.h"

#include <math.h>

/* Each row gets a diagonal entry, if only a zero: PETSc's factorisations and sweeps refuse a row without one. */
static PetscErrorCode fill(ExternalSession *session, const DistMatrix *matrix, PetscInt *owned, PetscInt *ghosts,
                           PetscInt *columns) {
    const Csr *csr = &matrix->local;
    for (int32_t row = 0; row < csr->rows; row++) {
        owned[row] = 1;
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++)
            (csr->column[k] < csr->owned_columns ? owned : ghosts)[row] += csr->column[k] != row;
    }
    const PetscInt total = (PetscInt)matrix->rows.total;
    PetscCall(MatCreateAIJ(session->comm, csr->rows, csr->rows, total, total, 0, owned, 0, ghosts, &session->matrix));
    PetscCall(MatSetOption(session->matrix, MAT_NO_OFF_PROC_ENTRIES, PETSC_TRUE));
    for (int32_t row = 0; row < csr->rows; row++) {
        const int64_t begin = csr->row_begin[row];
        const PetscInt global = (PetscInt)(matrix->rows.first + row), length = csr_row_length(csr, row);
        for (PetscInt k = 0; k < length; k++)
            columns[k] = (PetscInt)dist_matrix_global_column(matrix, csr->column[begin + k]);
        PetscCall(MatSetValues(session->matrix, 1, &global, length, columns, &csr->value[begin], ADD_VALUES));
        PetscCall(MatSetValue(session->matrix, global, global, 0, ADD_VALUES));
    }
    return 0;
}

/* A column's nonzeros lie on any ranks, so the ranks' longest add up. `counts` is zeroed, with one for each column. */
static int64_t longest_line(MPI_Comm comm, const Csr *csr, PetscInt *counts) {
    int64_t longest = 0;
    for (int32_t row = 0; row < csr->rows; row++) {
        longest = larger(longest, csr_row_length(csr, row));
        FOR_EACH_ENTRY (entry, csr, row)
            longest = larger(longest, ++counts[csr->column[entry]]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_INT64_T, MPI_SUM, comm);
    return longest;
}

static PetscErrorCode copy(ExternalSession *session, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    PetscInt *owned = NULL, *ghosts = NULL, *columns = NULL;
    PetscCall(PetscCalloc3((size_t)csr->rows, &owned, (size_t)csr->rows, &ghosts, (size_t)csr->columns, &columns));
    session->longest_line = longest_line(session->comm, csr, columns);
    const PetscErrorCode filled = fill(session, matrix, owned, ghosts, columns);
    PetscCall(PetscFree3(owned, ghosts, columns));
    PetscCall(filled);
    PetscCall(MatAssemblyBegin(session->matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(session->matrix, MAT_FINAL_ASSEMBLY));
    if (session->symmetric)
        PetscCall(MatSetOption(session->matrix, MAT_SYMMETRIC, PETSC_TRUE));
    PetscCall(MatCreateVecs(session->matrix, &session->d, &session->r));
    PetscCall(VecDuplicate(session->r, &session->residual));
    return 0;
}

Status matrix_copy(ExternalSession *session, const DistMatrix *matrix, bool symmetric) {
    session->nonzeros = matrix->nonzeros;
    session->symmetric = symmetric;
    return IN_SESSION(session, copy(session, matrix));
}

PetscErrorCode matrix_scale_rows(ExternalSession *session) {
    PetscInt first = 0, end = 0;
    PetscScalar *scale = NULL;
    PetscCall(MatGetOwnershipRange(session->matrix, &first, &end));
    PetscCall(VecDuplicate(session->r, &session->row_scale));
    PetscCall(MatGetRowMaxAbs(session->matrix, session->row_scale, NULL));
    PetscCall(VecGetArray(session->row_scale, &scale));
    for (PetscInt row = 0; row < end - first; row++)
        scale[row] = isnormal(scale[row]) ? ldexp(1, -ilogb(scale[row])) : 1;
    PetscCall(VecRestoreArray(session->row_scale, &scale));
    return MatDiagonalScale(session->matrix, session->row_scale, NULL);
}

PetscErrorCode matrix_observe(ExternalSession *session, const ExternalTask *task, PetscInt times) {
    if (times <= 0)
        return 0;
    PetscReal norm = 0;
    PetscCall(MatResidual(session->matrix, session->r, session->d, session->residual));
    if (session->row_scale != NULL)
        PetscCall(VecPointwiseDivide(session->residual, session->residual, session->row_scale));
    PetscCall(VecNorm(session->residual, NORM_2, &norm));
    for (PetscInt i = 1; task->observe != NULL && i <= times; i++)
        task->observe(task->user, norm, i == times);
    return 0;
}

static PetscErrorCode solve_copies(ExternalSession *session, Solve solve, const double *r, double *d,
                                   const ExternalTask *task, Stop *stop) {
    PetscInt count = 0;
    PetscScalar *entries = NULL;
    PetscCall(VecGetLocalSize(session->r, &count));
    PetscCall(VecGetArrayWrite(session->r, &entries));
    for (PetscInt i = 0; i < count; i++)
        entries[i] = r[i];
    PetscCall(VecRestoreArrayWrite(session->r, &entries));
    if (session->row_scale != NULL)
        PetscCall(VecPointwiseMult(session->r, session->r, session->row_scale));
    PetscCall(VecZeroEntries(session->d));

    PetscCall(solve(session, task, stop));

    int finite = true;
    PetscCall(VecGetArray(session->d, &entries));
    for (PetscInt i = 0; i < count; i++)
        finite = finite && isfinite(entries[i]);
    MPI_Allreduce(MPI_IN_PLACE, &finite, 1, MPI_INT, MPI_LAND, session->comm);
    for (PetscInt i = 0; i < count; i++)
        d[i] = finite ? entries[i] : 0;
    if (!finite && *stop != STOP_BREAKDOWN)
        *stop = STOP_NOT_FINITE;
    return VecRestoreArray(session->d, &entries);
}

Status matrix_solve(ExternalSession *session, Solve solve, const double *r, double *d, const ExternalTask *task,
                    Stop *stop) {
    return IN_SESSION(session, solve_copies(session, solve, r, d, task, stop));
}
