/* Each layer fetches all remote rows anew. They then arrive in their final order, and an overlap has few layers. */
#include "sparse/subdomain.h"

#include "base/memory.h"
#include "sparse/assembly/row.h"
#include "sparse/convert.h"
#include "sparse/exchange.h"
#include "sparse/remote_rows.h"

typedef struct Builder {
    Engine *engine;
    const DistMatrix *matrix;
    SubdomainRequest request;
    ParCsr view;
    RemoteRows rows; /* those of subdomain->remote */
    int64_t *wanted; /* those and the next layer */
    HaloPlan plan;   /* for `wanted` */
} Builder;

static void complete_nodes(Builder *builder, int32_t *count) {
    Engine *engine = builder->engine;
    const int32_t size = builder->request.block_size;
    int64_t *rows = NULL;
    int32_t next = 0;
    if (!engine_works(engine) || !engine_note(engine, ALLOCATE(&engine->job->error, rows, (int64_t)*count * size)))
        return;
    for (const int64_t *row = builder->wanted; row < builder->wanted + *count; row++)
        if (next == 0 || *row > rows[next - 1])
            for (int32_t unknown = 0; unknown < size; unknown++)
                rows[next++] = *row - *row % size + unknown;
    free(builder->wanted);
    builder->wanted = rows;
    *count = next;
}

/* The ghosts of the rank's own rows and of the remote rows that it has. */
static Status plan_next_layer(Builder *builder) {
    Engine *engine = builder->engine;
    ColumnMap map = {0};
    int32_t count = 0;
    remote_rows_add_ghosts(engine, &builder->rows, par_csr_numbering(&builder->view), &map, &builder->wanted, &count);
    column_map_destroy(&map);
    if (builder->request.block_size > 1)
        complete_nodes(builder, &count);
    TRY(engine_agree(engine));
    halo_plan_destroy(&builder->plan);
    return halo_plan_create(engine->job, &builder->matrix->rows, builder->wanted, count, &builder->plan);
}

static Status check_limit(const Builder *builder, bool *exceeded) {
    Engine *engine = builder->engine;
    const HaloPlan *plan = &builder->plan;
    int32_t *sent = NEW_HOST_ARRAY(engine, sent, plan->sends);
    int32_t *lengths = NEW_HOST_ARRAY(engine, lengths, plan->ghosts);
    for (int32_t i = 0; sent != NULL && i < plan->sends; i++)
        sent[i] = csr_row_length(&builder->matrix->local, plan->send_index[i]);
    TRY(exchange_items(engine, plan, sent, lengths, sizeof *lengths));
    int64_t nonzeros = 0;
    for (int32_t i = 0; i < plan->ghosts; i++)
        nonzeros += lengths[i];
    const int64_t most = builder->request.most_remote_nonzeros;
    *exceeded = job_max(engine->job, most > 0 && nonzeros > most) != 0;
    engine_free(engine, sent);
    engine_free(engine, lengths);
    return LAMINA_OK;
}

static Status add_layers(Builder *builder, Subdomain *subdomain) {
    Engine *engine = builder->engine;
    for (; subdomain->overlap < builder->request.overlap; subdomain->overlap++) {
        TRY(plan_next_layer(builder));
        if (job_max(engine->job, builder->plan.ghosts > subdomain->remotes) == 0) {
            subdomain->overlap = builder->request.overlap;
            break;
        }
        bool exceeded = false;
        TRY(check_limit(builder, &exceeded));
        if (exceeded)
            break;
        free(subdomain->remote);
        subdomain->remote = builder->wanted;
        subdomain->remotes = builder->plan.ghosts;
        builder->wanted = NULL;
        remote_rows_free(engine, &builder->rows);
        TRY(remote_rows_fetch(engine, &builder->view, &builder->plan, &builder->rows));
    }
    return LAMINA_OK;
}

/* They stay sorted, since ghosts and remote rows both ascend. */
static void copy_own_rows(const DistMatrix *matrix, Columns inside, Csr *to) {
    const Csr *from = &matrix->local;
    int64_t next = 0;
    for (int32_t row = 0; row < from->rows; row++) {
        FOR_EACH_ENTRY (entry, from, row) {
            to->column[next] = columns_local(inside, dist_matrix_global_column(matrix, from->column[entry]));
            to->value[next] = from->value[entry];
            next += to->column[next] != NO_COLUMN;
        }
        to->row_begin[row + 1] = next;
    }
}

static void copy_remote_rows(const Builder *builder, Columns inside, RowEntry *scratch, Csr *to) {
    const RemoteRows *from = &builder->rows;
    int64_t *begin = to->row_begin + inside.layout->count;
    for (int32_t row = 0; row < from->count; row++) {
        int64_t length = 0;
        for (int64_t entry = from->begin[row]; entry < from->begin[row + 1]; entry++) {
            scratch[length] = (RowEntry){columns_local(inside, from->column[entry]), from->value[entry]};
            length += scratch[length].column != NO_COLUMN;
        }
        row_sort_and_sum(scratch, length);
        for (int64_t k = 0; k < length; k++) {
            to->column[begin[row] + k] = (int32_t)scratch[k].column;
            to->value[begin[row] + k] = scratch[k].value;
        }
        begin[row + 1] = begin[row] + length;
    }
}

static void assemble(Builder *builder, Subdomain *subdomain) {
    Engine *engine = builder->engine;
    const DistMatrix *matrix = builder->matrix;
    const RemoteRows *remote = &builder->rows;
    const int32_t rows = matrix->rows.count + subdomain->remotes;
    int64_t entries = csr_nonzeros(&matrix->local), longest = 0;
    for (int32_t row = 0; row < remote->count; row++) {
        entries += remote->begin[row + 1] - remote->begin[row];
        longest = larger(longest, remote->begin[row + 1] - remote->begin[row]);
    }
    RowEntry *scratch = NEW_HOST_ARRAY(engine, scratch, 2 * longest);
    if (!engine_note(engine, csr_create(&engine->job->error, rows, rows, entries, &subdomain->matrix.local)))
        return;
    const Columns inside = {&matrix->columns, subdomain->remote, subdomain->remotes};
    copy_own_rows(matrix, inside, &subdomain->matrix.local);
    copy_remote_rows(builder, inside, scratch, &subdomain->matrix.local);
}

static Status lay_out(Job *job, Job *alone, const DistMatrix *whole, DistMatrix *matrix) {
    Status status = layout_create(alone, matrix->local.rows, &matrix->rows);
    if (status == LAMINA_OK)
        status = layout_create(alone, matrix->local.rows, &matrix->columns);
    if (status != LAMINA_OK) {
        job->error = alone->error;
        return status;
    }
    matrix->nonzeros = csr_nonzeros(&matrix->local);
    matrix->is_complex = whole->is_complex;
    matrix->node_rows = whole->node_rows;
    return dist_matrix_make_room_for_hints(&job->error, whole, matrix);
}

static Status fetch_hints(Engine *engine, const DistMatrix *whole, Subdomain *subdomain) {
    const HaloPlan *plan = &subdomain->plan;
    double *sent = NEW_HOST_ARRAY(engine, sent, plan->sends);
    for (int32_t hint = 0; hint < dist_matrix_hint_count(whole); hint++) {
        const double *from = dist_matrix_hint(whole, hint);
        double *to = dist_matrix_hint(&subdomain->matrix, hint);
        memory_copy(to, from, whole->rows.count * (int64_t)sizeof *to, engine->job->threads);
        for (int32_t i = 0; sent != NULL && i < plan->sends; i++)
            sent[i] = from[plan->send_index[i]];
        TRY(exchange_items(engine, plan, sent, to + whole->rows.count, sizeof *to));
    }
    return LAMINA_OK;
}

static Status build(Builder *builder, Job *alone, Subdomain *subdomain) {
    Engine *engine = builder->engine;
    Job *job = engine->job;
    TRY(add_layers(builder, subdomain));
    assemble(builder, subdomain);
    TRY(engine_agree(engine));
    TRY(job_agree(job, lay_out(job, alone, builder->matrix, &subdomain->matrix)));
    if (builder->request.block_size > dist_matrix_rows_per_unknown(builder->matrix))
        subdomain->matrix.node_rows = builder->request.block_size;
    TRY(halo_plan_create(job, &builder->matrix->rows, subdomain->remote, subdomain->remotes, &subdomain->plan));
    return fetch_hints(engine, builder->matrix, subdomain);
}

Status subdomain_create(Job *job, Job *alone, const DistMatrix *matrix, SubdomainRequest request,
                        Subdomain *subdomain) {
    *subdomain = (Subdomain){0};
    Engine engine;
    engine_open_host(&engine, job);
    Builder builder = {.engine = &engine, .matrix = matrix, .request = request, .view = par_csr_view(&engine, matrix)};
    const Status status = build(&builder, alone, subdomain);
    free(builder.wanted);
    halo_plan_destroy(&builder.plan);
    par_csr_destroy(&engine, &builder.view);
    engine_close(&engine);
    return status;
}

void subdomain_destroy(Subdomain *subdomain) {
    dist_matrix_destroy(&subdomain->matrix);
    halo_plan_destroy(&subdomain->plan);
    free(subdomain->remote);
    *subdomain = (Subdomain){0};
}
