/* Two passes over a rank's entries: one counts the rows and finds the ghosts, and one puts each entry in its place.
 * Entries held elsewhere are sent once for each pass, which costs less than the memory to keep them.
 *
 * Each thread takes a range of rows and reads the blocks that reach into it, so no write needs an atomic. */
#include "sparse/assembly/assemble.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/balance.h"
#include "sparse/assembly/cuts.h"
#include "sparse/assembly/route.h"
#include "sparse/assembly/tidy.h"
#include "sparse/localize.h"

enum { BATCH_ENTRIES = 512 };

typedef struct Assembly {
    Job *job;
    EntrySet *set;
    DistMatrix *matrix;
    ColumnMap map;
    IndexRange *part; /* each thread's global rows */
    bool placing;     /* in the second pass */
} Assembly;

/* Counting in row_begin[row + 2] makes row_begin[row + 1] the row's start, and placing advances it to the row's end. */
static void count_entries(Assembly *assembly, const Entry *entries, int64_t count) {
    int64_t *row_begin = assembly->matrix->local.row_begin;
    const int64_t first = assembly->matrix->rows.first;
    for (int64_t k = 0; k < count; k++)
        row_begin[entries[k].row - first + 2]++;
    if (assembly->map.count < assembly->set->columns)
        for (int64_t k = 0; k < count; k++)
            column_map_add(&assembly->map, entries[k].column);
}

/* Two loops, so that the cache misses of an unordered file overlap. */
static void place_entries(const Assembly *assembly, const Entry *entries, int64_t count) {
    const Csr csr = assembly->matrix->local;
    const int64_t first = assembly->matrix->rows.first;
    int64_t at[BATCH_ENTRIES];
    for (int64_t k = 0; k < count; k++)
        at[k] = csr.row_begin[entries[k].row - first + 1]++;
    for (int64_t k = 0; k < count; k++) {
        csr.column[at[k]] = column_map_local(&assembly->map, entries[k].column);
        csr.value[at[k]] = entries[k].value;
    }
}

/* Picks the entries of the rows in `part` without a branch, which an unordered file would make unpredictable. */
static void take_block(Assembly *assembly, const EntryBlock *block, int mirror, IndexRange part) {
    const bool wide = assembly->set->wide;
    Entry picked[BATCH_ENTRIES];
    for (int64_t begin = 0; begin < block->count; begin += BATCH_ENTRIES / 2) {
        const int64_t end = smaller(begin + BATCH_ENTRIES / 2, block->count);
        int64_t count = 0;
        for (int64_t k = begin; k < end; k++) {
            const Entry entry = entry_unpack(block->words, k, wide);
            picked[count] = entry;
            count += range_holds(part, entry.row);
            if (mirror != 0) {
                picked[count] = entry_image(entry, mirror);
                count += (entry.row != entry.column) & range_holds(part, entry.column);
            }
        }
        if (assembly->placing)
            place_entries(assembly, picked, count);
        else
            count_entries(assembly, picked, count);
    }
}

static void take_arrived(void *context, const EntryBlock *arrived) {
    Assembly *assembly = context;
#pragma omp parallel for num_threads(assembly->job->threads)
    for (int part = 0; part < assembly->job->threads; part++)
        take_block(assembly, arrived, 0, assembly->part[part]);
}

static bool reaches(const EntrySet *set, const EntryBlock *block, IndexRange part) {
    return range_meets(part, block->rows) || (set->mirror != 0 && range_meets(part, block->columns));
}

static void take_own(Assembly *assembly) {
    const EntrySet *set = assembly->set;
#pragma omp parallel for num_threads(assembly->job->threads)
    for (int part = 0; part < assembly->job->threads; part++) {
        for (const EntryList *list = set->list; list < set->list + set->lists; list++) {
            for (int64_t index = 0; index < list->blocks; index++) {
                EntryBlock *block = &list->block[index];
                if (!reaches(set, block, assembly->part[part]))
                    continue;
                take_block(assembly, block, set->mirror, assembly->part[part]);
                if (assembly->placing)
                    entry_block_release(block);
            }
        }
    }
}

/* Frees at once the blocks that have none of this rank's rows. */
static void count_readers(const Assembly *assembly) {
    const EntrySet *set = assembly->set;
    for (const EntryList *list = set->list; list < set->list + set->lists; list++) {
        for (int64_t index = 0; index < list->blocks; index++) {
            EntryBlock *block = &list->block[index];
            block->readers = 1;
            for (int part = 0; part < assembly->job->threads; part++)
                block->readers += reaches(set, block, assembly->part[part]);
            entry_block_release(block);
        }
    }
}

static Status prepare_counting(Assembly *assembly) {
    Job *job = assembly->job;
    const Layout *rows = &assembly->matrix->rows;
    Csr *csr = &assembly->matrix->local;
    csr->rows = rows->count;
    TRY(ALLOCATE(&job->error, assembly->part, job->threads));
    TRY(ALLOCATE(&job->error, csr->row_begin, (int64_t)csr->rows + 2));
    csr->row_begin[0] = 0;
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < job->threads; part++) {
        const int64_t begin = share_begin(rows->count, part, job->threads);
        const int64_t end = share_begin(rows->count, part + 1, job->threads);
        assembly->part[part] = (IndexRange){rows->first + begin, rows->first + end};
        memset(csr->row_begin + begin + 2, 0, (size_t)(end - begin) * sizeof *csr->row_begin);
    }
    return column_map_create(&job->error, &assembly->matrix->columns, &assembly->map);
}

static Status prepare_placing(Assembly *assembly) {
    Job *job = assembly->job;
    Csr *csr = &assembly->matrix->local;
    const int64_t *start = csr->row_begin + 1;
    running_totals(job, csr->row_begin + 1, csr->rows);
    const int64_t entries = start[csr->rows];
    for (int part = 1; part < job->threads && entries > 0; part++) {
        const int64_t target = smaller(share_begin(entries, part, job->threads), entries - 1);
        const int64_t row = assembly->matrix->rows.first + nearest_total(start, csr->rows, target);
        assembly->part[part - 1].end = assembly->part[part].begin = row;
    }
    assembly->placing = true;
    TRY(column_map_number(&job->error, &assembly->map, assembly->matrix));
    TRY(ALLOCATE(&job->error, csr->column, entries));
    return ALLOCATE(&job->error, csr->value, entries);
}

static Status fill_rows(Assembly *assembly) {
    Job *job = assembly->job;
    DistMatrix *matrix = assembly->matrix;
    TRY(job_agree(job, prepare_counting(assembly)));
    TRY(route_entries(job, assembly->set, &matrix->rows, take_arrived, assembly));
    take_own(assembly);

    TRY(job_agree(job, prepare_placing(assembly)));
    TRY(route_entries(job, assembly->set, &matrix->rows, take_arrived, assembly));
    count_readers(assembly);
    take_own(assembly);
    return LAMINA_OK;
}

/* The matrix has its layouts. */
static Status assemble(Job *job, EntrySet *set, DistMatrix *matrix, int64_t *duplicates) {
    Assembly assembly = {.job = job, .set = set, .matrix = matrix};
    const Status status = fill_rows(&assembly);
    column_map_destroy(&assembly.map);
    free(assembly.part);
    TRY(status);

    Repeats repeats = {0};
    TRY(job_agree(job, tidy_rows(job, matrix, &repeats)));
    matrix->nonzeros = job_sum(job, csr_nonzeros(&matrix->local));
    /* A repeat off the diagonal has been met twice if it has an image. */
    *duplicates = set->mirror != 0 ? job_sum(job, repeats.all + repeats.on_diagonal) / 2 : job_sum(job, repeats.all);
    return LAMINA_OK;
}

Status dist_matrix_assemble(Job *job, EntrySet *set, const Layout *rows, DistMatrix *matrix, int64_t *duplicates) {
    *matrix = (DistMatrix){0};
    TRY(rows != NULL ? layout_create(job, rows->count, &matrix->rows) : cuts_balance_rows(job, set, 1, &matrix->rows));
    TRY(balance_columns(job, &matrix->rows, set->columns, &matrix->columns));
    return assemble(job, set, matrix, duplicates);
}

Status dist_matrix_assemble_onto(Job *job, EntrySet *set, const Layout *rows, const Layout *columns,
                                 DistMatrix *matrix) {
    *matrix = (DistMatrix){0};
    TRY(layout_create(job, rows->count, &matrix->rows));
    TRY(layout_create(job, columns->count, &matrix->columns));
    int64_t duplicates = 0;
    return assemble(job, set, matrix, &duplicates);
}
