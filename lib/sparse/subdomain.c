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

/* The ghosts of the rank's own rows and of the remote rows that it has. */
static Status plan_next_layer(Builder *builder) {
    Engine *engine = builder->engine;
    ColumnMap map = {0};
    int32_t count = 0;
    remote_rows_add_ghosts(engine, &builder->rows, par_csr_numbering(&builder->view), &map, &builder->wanted, &count);
    column_map_destroy(&map);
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
        TRY(remote_rows_fetch(engine, &builder->view, &builder->plan, NULL, &builder->rows));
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

static void copy_remote_rows(const RemoteRows *from, Columns inside, RowEntry *scratch, Csr *to) {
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
    int64_t entries = csr_entries(&matrix->local), longest = 0;
    for (int32_t row = 0; row < remote->count; row++) {
        entries += remote->begin[row + 1] - remote->begin[row];
        longest = larger(longest, remote->begin[row + 1] - remote->begin[row]);
    }
    RowEntry *scratch = NEW_HOST_ARRAY(engine, scratch, 2 * longest);
    if (!engine_note(engine, csr_create(&engine->job->error, rows, rows, entries, &subdomain->local)))
        return;
    const Columns inside = {&matrix->columns, subdomain->remote, subdomain->remotes};
    copy_own_rows(matrix, inside, &subdomain->local);
    copy_remote_rows(remote, inside, scratch, &subdomain->local);
}

Status subdomain_create(Job *job, const DistMatrix *matrix, SubdomainRequest request, Subdomain *subdomain) {
    *subdomain = (Subdomain){0};
    Engine engine;
    engine_open_host(&engine, job);
    Builder builder = {.engine = &engine, .matrix = matrix, .request = request, .view = par_csr_view(&engine, matrix)};
    Status status = add_layers(&builder, subdomain);
    if (status == LAMINA_OK) {
        assemble(&builder, subdomain);
        status = engine_agree(&engine);
    }
    free(builder.wanted);
    halo_plan_destroy(&builder.plan);
    par_csr_destroy(&engine, &builder.view);
    engine_close(&engine);
    return status;
}

void subdomain_destroy(Subdomain *subdomain) {
    csr_destroy(&subdomain->local);
    free(subdomain->remote);
    *subdomain = (Subdomain){0};
}
