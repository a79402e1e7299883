/* The columns go first. A ghost's global number waits in the room of its value until all ghosts are known. */
#include "sparse/migration.h"

#include "base/memory.h"
#include "sparse/exchange.h"
#include "sparse/remote_rows.h"

#include <string.h>

enum { GHOST_COLUMN = -1, AHEAD = 6, LINE_COLUMNS = 16, MOST_FETCHED = 128 };

/* One round's rows at one end, with a word of up to eight bytes for each nonzero. */
typedef struct Batch {
    RowList all;
    int32_t count;
    int32_t *row;
    int64_t *begin;
    Neighbour *peers; /* their words */
    int peer_count;
    Neighbour own; /* the words that stay on the rank */
    void *words;
    int64_t room;
} Batch;

typedef struct Migration {
    Engine *engine;
    const int64_t *number;
    bool is_narrow; /* all those fit four bytes */
    int64_t rounds;
    Batch out;
    Batch in;
    ColumnMap map;
} Migration;

static void open_batch(Engine *engine, RowList all, int64_t rounds, Batch *batch) {
    const int64_t most = all.csr->rows / rounds + engine->job->ranks;
    *batch = (Batch){.all = all};
    NEW_HOST_ARRAY(engine, batch->row, most);
    NEW_HOST_ARRAY(engine, batch->begin, most + 1);
    NEW_HOST_ARRAY(engine, batch->peers, engine->job->ranks);
}

static void close_batch(Engine *engine, const Batch *batch) {
    ENGINE_FREE_ALL(engine, batch->row, batch->begin, batch->peers, batch->words);
}

/* A round takes a like share of the rows for each rank, so both ends know which. */
static void list_batch(const Migration *migration, int64_t round, Batch *batch) {
    Engine *engine = migration->engine;
    const RowList *all = &batch->all;
    int64_t words = batch->count = batch->peer_count = 0;
    for (int rank = 0; rank < engine->job->ranks && engine_works(engine); rank++) {
        const int32_t *rows = all->row + all->shares.first[rank];
        const int64_t count = all->shares.count[rank], first = words;
        for (int64_t k = count * round / migration->rounds; k < count * (round + 1) / migration->rounds; k++) {
            batch->row[batch->count] = rows[k];
            batch->begin[batch->count++] = words;
            words += csr_row_length(all->csr, rows[k]);
        }
        batch->begin[batch->count] = words;
        const Neighbour peer = {rank, (int32_t)first, (int32_t)(words - first)};
        if (rank == engine->job->rank)
            batch->own = peer;
        else if (words > first)
            batch->peers[batch->peer_count++] = peer;
    }
    if (remote_rows_fit(engine, words) && (words > batch->room || batch->words == NULL)) {
        engine_free(engine, batch->words);
        batch->room = words + words / 4;
        batch->words = engine_allocate(engine, &engine->host_arena, batch->room, sizeof(int64_t));
    }
}

/* The first nonzero of the batch's row `index`, after asking for those of a later one. */
static inline __attribute__((always_inline)) int64_t reach_row(const Batch *batch, int32_t index, bool columns,
                                                               bool values) {
    const Csr *csr = batch->all.csr;
    const int64_t *later = csr->row_begin + batch->row[smaller(index + AHEAD, batch->count - 1)];
    for (int64_t entry = later[0]; entry < smaller(later[1] + LINE_COLUMNS / 2, later[0] + MOST_FETCHED);
         entry += LINE_COLUMNS / 2) {
        if (columns)
            __builtin_prefetch(csr->column + smaller(entry, later[1]));
        if (values)
            __builtin_prefetch(csr->value + smaller(entry, later[1]));
    }
    return csr->row_begin[batch->row[index]];
}

static void pack_columns(const Migration *migration) {
    const Batch out = migration->out;
    const int64_t *number = migration->number;
    const bool is_narrow = migration->is_narrow;
#pragma omp parallel for num_threads(migration->engine->job->threads)
    for (int32_t i = 0; i < out.count; i++) {
        const int32_t *columns = out.all.csr->column + reach_row(&out, i, true, false);
        const int64_t first = out.begin[i], length = out.begin[i + 1] - first;
        for (int64_t k = 0; k < length; k++) {
            if (is_narrow)
                ((uint32_t *)out.words)[first + k] = (uint32_t)number[columns[k]];
            else
                ((int64_t *)out.words)[first + k] = number[columns[k]];
        }
    }
}

static void take_columns(Migration *migration) {
    const Batch in = migration->in;
    const Csr csr = *in.all.csr;
    const bool is_narrow = migration->is_narrow;
    const ColumnMap owned = {.first = migration->map.first, .count = migration->map.count};
#pragma omp parallel for num_threads(migration->engine->job->threads)
    for (int32_t i = 0; i < in.count; i++) {
        int64_t entry = reach_row(&in, i, true, false);
        for (int64_t k = in.begin[i], end = in.begin[i + 1]; k < end; k++, entry++) {
            const int64_t column = is_narrow ? ((const uint32_t *)in.words)[k] : ((const int64_t *)in.words)[k];
            if (column_map_owns(&owned, column)) {
                csr.column[entry] = (int32_t)(column - owned.first);
                continue;
            }
            csr.column[entry] = GHOST_COLUMN;
            csr.value[entry] = (double)column;
            column_map_add_ghost(&migration->map, column);
        }
    }
}

static void pack_values(const Migration *migration) {
    const Batch out = migration->out;
#pragma omp parallel for num_threads(migration->engine->job->threads)
    for (int32_t i = 0; i < out.count; i++)
        memcpy((double *)out.words + out.begin[i], out.all.csr->value + reach_row(&out, i, false, true),
               (size_t)(out.begin[i + 1] - out.begin[i]) * sizeof(double));
}

static void take_values(Migration *migration) {
    const Batch in = migration->in;
    const Csr csr = *in.all.csr;
#pragma omp parallel for num_threads(migration->engine->job->threads)
    for (int32_t i = 0; i < in.count; i++) {
        const int64_t first = reach_row(&in, i, true, true), end = first + in.begin[i + 1] - in.begin[i];
        for (int64_t entry = first; entry < end; entry++)
            if (csr.column[entry] == GHOST_COLUMN)
                csr.column[entry] = column_map_local(&migration->map, (int64_t)csr.value[entry]);
    }
    const Permuting with = {{in.begin, NULL, in.words, in.count, 1, 1}, .target = in.row, .to = csr_as_rows(&csr)};
    SetupLaunch settle = SETUP(settle_row, in.count, with);
    settle.scratch_bytes = sizeof(RankedRow);
    engine_run(migration->engine, settle);
}

static Status ship(Migration *migration, void (*pack)(const Migration *), void (*take)(Migration *),
                   size_t word_bytes) {
    Batch *out = &migration->out, *in = &migration->in;
    for (int64_t round = 0; round < migration->rounds; round++) {
        list_batch(migration, round, out);
        list_batch(migration, round, in);
        if (engine_works(migration->engine))
            pack(migration);
        const HaloPlan plan = {in->peers, in->peer_count, out->peers, .target_count = out->peer_count};
        TRY(exchange_items(migration->engine, &plan, out->words, in->words, word_bytes));
        memory_copy((char *)in->words + (size_t)in->own.first * word_bytes,
                    (const char *)out->words + (size_t)out->own.first * word_bytes, in->own.count * (int64_t)word_bytes,
                    migration->engine->job->threads);
        take(migration);
    }
    return LAMINA_OK;
}

/* Many peers need larger rounds, lest their messages be too short. */
static int64_t count_rounds(const Job *job, RowList leaving, RowList arriving) {
    enum { THREAD_WORDS = 1 << 16, MESSAGE_WORDS = 1 << 13 };
    int64_t peers = 0;
    for (int rank = 0; rank < job->ranks; rank++)
        peers += leaving.shares.count[rank] > 0;
    const int64_t words = job_max(job, larger((int64_t)THREAD_WORDS * job->threads, MESSAGE_WORDS * peers));
    return job_max(job, larger(csr_nonzeros(leaving.csr), csr_nonzeros(arriving.csr))) / words + 1;
}

Status migrate_nonzeros(Engine *engine, RowList leaving, const int64_t *number, RowList arriving, DistMatrix *matrix) {
    Error *error = &engine->job->error;
    Migration migration = {.engine = engine,
                           .number = number,
                           .is_narrow = matrix->columns.total <= UINT32_MAX,
                           .rounds = count_rounds(engine->job, leaving, arriving)};
    DistMatrix again = {0};
    open_batch(engine, leaving, migration.rounds, &migration.out);
    open_batch(engine, arriving, migration.rounds, &migration.in);
    engine_note(engine, column_map_create(error, &matrix->columns, &migration.map));
    Status status =
        ship(&migration, pack_columns, take_columns, migration.is_narrow ? sizeof(uint32_t) : sizeof(int64_t));
    if (status == LAMINA_OK) {
        engine_note(engine, column_map_number(error, &migration.map, matrix->ghost == NULL ? matrix : &again));
        status = ship(&migration, pack_values, take_values, sizeof(double));
    }
    free(again.ghost);
    column_map_destroy(&migration.map);
    close_batch(engine, &migration.out);
    close_batch(engine, &migration.in);
    return status;
}
