/* PORD crashes on some graphs with a dense row, and Scotch gives another order on each run. MUMPS may pick either if it
 * is left to choose, or is asked for an ordering that its build lacks. QAMD and AMF are in every build. */
#include "direct/petsc/ordering.h"

typedef enum Ordering { AMF = 2, METIS = 5, QAMD = 6 } Ordering; /* ICNTL(7) and INFOG(7) */

static PetscErrorCode ask_for(const ExternalSession *session, Ordering ordering) {
    return session_set_mumps_control(session, 7, (int)ordering);
}

static PetscErrorCode analyse_chain(Mat *chain, Mat *factor, PetscInt *used) {
    enum { ROWS = 100 };
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, ROWS, ROWS, 3, NULL, chain));
    for (PetscInt row = 0; row < ROWS; row++)
        for (PetscInt column = PetscMax(row - 1, 0); column < PetscMin(row + 2, ROWS); column++)
            PetscCall(MatSetValue(*chain, row, column, row == column ? 4 : -1, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(*chain, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(*chain, MAT_FINAL_ASSEMBLY));
    MatFactorInfo info;
    PetscCall(MatFactorInfoInitialize(&info));
    PetscCall(MatGetFactor(*chain, MATSOLVERMUMPS, MAT_FACTOR_LU, factor));
    PetscCall(MatLUFactorSymbolic(*factor, *chain, NULL, NULL, &info));
    return MatMumpsGetInfog(*factor, 7, used);
}

/* PETSc's configuration does not say how MUMPS was built. On a small matrix, MUMPS falls back on QAMD or AMF. */
static PetscErrorCode has_metis(const ExternalSession *session, bool *has) {
    Mat chain = NULL, factor = NULL;
    PetscInt used = 0;
    PetscCall(ask_for(session, METIS));
    const PetscErrorCode analysed = analyse_chain(&chain, &factor, &used);
    PetscCall(MatDestroy(&factor));
    PetscCall(MatDestroy(&chain));
    *has = used == METIS;
    return analysed;
}

/* AMF's time grows with the square of the longest row or column. QAMD sets such ones aside. */
static bool suits_amf(const ExternalSession *session) {
    const double longest = (double)session->longest_line;
    return longest * longest < 1e3 * (double)session->nonzeros;
}

PetscErrorCode ordering_set(const ExternalSession *session, bool thorough) {
    bool dissects = false;
    if (thorough)
        PetscCall(has_metis(session, &dissects));
    return ask_for(session, dissects ? METIS : thorough && suits_amf(session) ? AMF : QAMD);
}
