#include "sparse/redistribution.h"

#include "sparse/assembly/rows.h"
#include "sparse/convert.h"
#include "sparse/remote_rows.h"

#include <string.h>

typedef struct Mover {
    Engine *engine;
    const DistMatrix *given;
    ParCsr view;
    Layout layout;
    Transfer unknowns; /* from the given ones */
} Mover;

static Status plan_rows(Mover *mover, const int64_t *row_of, Transfer *rows) {
    Engine *engine = mover->engine;
    const Layout *layout = &mover->layout;
    if (row_of == NULL)
        return transfer_create_range(engine->job, &mover->given->rows, layout->first, layout->count, rows);
    int64_t *source = NEW_HOST_ARRAY(engine, source, layout->count);
    TRY(transfer_items(engine, &mover->unknowns, row_of, source, sizeof *source));
    return transfer_create(engine->job, &mover->given->rows, source, layout->count, rows);
}

/* `index` counts the rank's given rows, and then the remote ones. */
static int64_t row_length(const Csr *own, const RemoteRows *remote, int32_t index) {
    return index < own->rows ? csr_row_length(own, index)
                             : remote->begin[index - own->rows + 1] - remote->begin[index - own->rows];
}

static void copy_row(const DistMatrix *given, const RemoteRows *remote, int32_t index, int64_t *column, double *value) {
    const Csr *own = &given->local;
    const int64_t length = row_length(own, remote, index);
    const int64_t begin = index < own->rows ? own->row_begin[index] : remote->begin[index - own->rows];
    memcpy(value, (index < own->rows ? own->value : remote->value) + begin, (size_t)length * sizeof *value);
    for (int64_t k = 0; k < length; k++)
        column[k] =
            index < own->rows ? dist_matrix_global_column(given, own->column[begin + k]) : remote->column[begin + k];
}

static Status move_rows(Mover *mover, const Transfer *rows, DistMatrix *matrix) {
    Engine *engine = mover->engine;
    RemoteRows remote = {0};
    TRY(remote_rows_fetch(engine, &mover->view, &rows->plan, &remote));
    int64_t *begin = NEW_HOST_ARRAY(engine, begin, (int64_t)rows->count + 1);
    TRY(engine_agree(engine));
    begin[0] = 0;
    for (int32_t row = 0; row < rows->count; row++)
        begin[row + 1] = begin[row] + row_length(&mover->given->local, &remote, rows->index[row]);
    int64_t *column = NEW_HOST_ARRAY(engine, column, begin[rows->count]);
    double *value = NEW_HOST_ARRAY(engine, value, begin[rows->count]);
    TRY(engine_agree(engine));
    for (int32_t row = 0; row < rows->count; row++)
        copy_row(mover->given, &remote, rows->index[row], column + begin[row], value + begin[row]);
    remote_rows_free(engine, &remote);
    return dist_matrix_from_rows(engine->job, &(OwnRows){rows->count, rows->count, begin, column, value}, matrix);
}

static Status move(Mover *mover, int64_t unknowns, const int64_t *row_of, Redistribution *moved) {
    Job *job = mover->engine->job;
    const DistMatrix *given = mover->given;
    const Layout *layout = &mover->layout;
    TRY(layout_create(job, unknowns, &mover->layout));
    TRY(transfer_create_range(job, &given->columns, layout->first, layout->count, &mover->unknowns));
    TRY(transfer_create_range(job, layout, given->columns.first, given->columns.count, &moved->solution));
    TRY(plan_rows(mover, row_of, &moved->rhs));
    TRY(move_rows(mover, &moved->rhs, &moved->matrix));
    moved->matrix.is_complex = given->is_complex && row_of == NULL;
    moved->matrix.node_rows = given->node_rows;
    TRY(job_agree(job, dist_matrix_make_room_for_hints(&job->error, given, &moved->matrix)));
    for (int32_t hint = 0; hint < dist_matrix_hint_count(given); hint++)
        TRY(transfer_items(mover->engine, &mover->unknowns, dist_matrix_hint(given, hint),
                           dist_matrix_hint(&moved->matrix, hint), sizeof(double)));
    return LAMINA_OK;
}

Status redistribution_create(Job *job, const DistMatrix *given, int64_t unknowns, const int64_t *row_of,
                             Redistribution *moved) {
    *moved = (Redistribution){0};
    Engine engine;
    engine_open_host(&engine, job);
    Mover mover = {.engine = &engine, .given = given, .view = par_csr_view(&engine, given)};
    const Status status = move(&mover, unknowns, row_of, moved);
    transfer_destroy(&mover.unknowns);
    layout_destroy(&mover.layout);
    par_csr_destroy(&engine, &mover.view);
    engine_close(&engine);
    return status;
}

void redistribution_destroy(Redistribution *moved) {
    dist_matrix_destroy(&moved->matrix);
    transfer_destroy(&moved->rhs);
    transfer_destroy(&moved->solution);
}
