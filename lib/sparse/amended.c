#include "sparse/amended.h"

#include "base/memory.h"
#include "sparse/assembly/balance.h"
#include "sparse/localize.h"

/* The ghosts are those of both. Their order stays, and so the rows stay sorted. */
static Status join_ghosts(Error *error, const DistMatrix *from, ColumnMap *map, Amended *amended) {
    const DistMatrix *amendment = &amended->amendment;
    TRY(column_map_create(error, &from->columns, map));
    for (int32_t ghost = 0; ghost < dist_matrix_ghosts(from); ghost++)
        column_map_add(map, from->ghost[ghost]);
    for (int32_t ghost = 0; ghost < dist_matrix_ghosts(amendment); ghost++)
        column_map_add(map, amendment->ghost[ghost]);
    TRY(column_map_number(error, map, &amended->matrix));
    TRY(ALLOCATE(error, amended->ghost_place, dist_matrix_ghosts(from)));
    for (int32_t ghost = 0; ghost < dist_matrix_ghosts(from); ghost++)
        amended->ghost_place[ghost] = column_map_local(map, from->ghost[ghost]);
    for (int64_t entry = 0; dist_matrix_ghosts(amendment) > 0 && entry < csr_nonzeros(&amendment->local); entry++)
        amendment->local.column[entry] =
            column_map_local(map, dist_matrix_global_column(amendment, amendment->local.column[entry]));
    return LAMINA_OK;
}

static Status measure_rows(Job *job, const Csr *from, const Csr *amendment, Csr *csr) {
    TRY(ALLOCATE(&job->error, csr->row_begin, (int64_t)csr->rows + 1));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        csr->row_begin[row + 1] = csr_row_length(csr_row_length(amendment, row) > 0 ? amendment : from, row);
    running_totals(job, csr->row_begin, csr->rows);
    return LAMINA_OK;
}

Status amended_create(Job *job, const DistMatrix *from, Amended *amended) {
    Csr *csr = &amended->matrix.local;
    amended->matrix = *from;
    amended->matrix.ghost = NULL;
    *csr = (Csr){.rows = from->local.rows, .derivation = &amended->derivation};
    ColumnMap map = {0};
    const Status status = join_ghosts(&job->error, from, &map, amended);
    column_map_destroy(&map);
    amended->derivation =
        (Derivation){&from->local, csr, .amendment = &amended->amendment.local, .ghost_place = amended->ghost_place};
    TRY(job_agree(job, status == LAMINA_OK ? measure_rows(job, &from->local, &amended->amendment.local, csr) : status));
    amended->matrix.nonzeros = job_sum(job, csr_nonzeros(csr));
    return host_operator_create(job, &amended->matrix, &amended->host);
}

void amended_clear(const HostOperator *from, int32_t *is_cleared, double diagonal, Amended *amended) {
    amended->is_cleared = is_cleared;
    amended->derivation = (Derivation){.is_cleared = is_cleared, .diagonal = diagonal};
    host_operator_revalue(from, &amended->derivation, &amended->matrix, &amended->host);
}

void amended_destroy(Amended *amended) {
    if (amended->is_cleared != NULL) {
        free(amended->is_cleared);
        free(amended->matrix.local.value);
        *amended = (Amended){0};
        return;
    }
    host_operator_destroy(&amended->host);
    csr_destroy(&amended->matrix.local);
    free(amended->matrix.ghost);
    free(amended->ghost_place);
    dist_matrix_destroy(&amended->amendment);
    *amended = (Amended){0};
}
