#include "sparse/convert.h"

#include "base/memory.h"
#include "sparse/assembly/build.h"
#include "sparse/derivation.h"

ParCsr par_csr_view(Engine *engine, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    ParCsr view = {.rows = rows_of_csr(engine, csr), .nonzeros = csr_nonzeros(csr)};
    par_csr_borrow_columns(&view, dist_matrix_numbering(matrix));
    return view;
}

ParCsr par_csr_in_blocks(Engine *engine, const ParCsr *matrix, int32_t block_size, const Layout *nodes) {
    ParCsr blocks = {.columns = nodes};
    int32_t *place = NEW_HOST_ARRAY(engine, place, matrix->ghosts);
    if (!engine_note(engine, ALLOCATE(&engine->job->error, blocks.ghost, matrix->ghosts)))
        return blocks;
    for (int32_t i = 0; i < matrix->ghosts; i++) {
        const int64_t unknown = matrix->ghost[i];
        if (i == 0 || blocks.ghost[blocks.ghosts - 1] != unknown / block_size)
            blocks.ghost[blocks.ghosts++] = unknown / block_size;
        place[i] = (nodes->count + blocks.ghosts - 1) * block_size + (int32_t)(unknown % block_size);
    }
    NodeMerge with = {matrix->rows, nodes->count * block_size,
                      engine_upload(engine, place, matrix->ghosts, sizeof *place),
                      rows_begin(engine, nodes->count, block_size, block_size)};
    engine_run(engine, walking_rows(SETUP(merge_nodes, nodes->count, with)));
    blocks.nonzeros = rows_make_room(engine, &with.to);
    engine_run(engine, walking_rows(SETUP(merge_nodes, nodes->count, with)));
    engine_free(engine, place);
    engine_free(engine, with.ghost_place);
    blocks.rows = with.to;
    return blocks;
}

typedef struct Expansion {
    Rows rows; /* on the host */
    Columns columns;
    int64_t first_row; /* of single values */
} Expansion;

static int64_t write_expanded_row(const void *context, const RowRequest *request) {
    const Expansion *from = context;
    const Rows rows = from->rows;
    const int32_t local = (int32_t)(request->row - from->first_row), row = local / rows.height, i = local % rows.height;
    int64_t length = 0, last = -1;
    bool ascends = true;
    for (int64_t entry = rows.begin[row]; entry < rows.begin[row + 1]; entry++) {
        const int64_t column = columns_global(from->columns, rows.column[entry]);
        const double *values = rows.value + (entry * rows.height + i) * rows.width;
        ascends = ascends && column > last;
        last = column;
        for (int32_t j = 0; j < rows.width; j++)
            request->entries[length++] = (RowEntry){column * rows.width + j, request->needs_values ? values[j] : 0};
    }
    return ascends ? length : row_sort_and_sum(request->entries, length);
}

static Status expand(Engine *engine, const ParCsr *matrix, Rows rows, DistMatrix *copy) {
    Job *job = engine->job;
    TRY(engine_agree(engine));
    TRY(layout_create(job, (int64_t)rows.count * rows.height, &copy->rows));
    TRY(layout_create(job, (int64_t)matrix->columns->count * rows.width, &copy->columns));
    copy->node_rows = rows.height == rows.width && rows.height > 1 ? rows.height : 0;
    int64_t longest = 0;
    for (int32_t row = 0; row < rows.count; row++)
        longest = larger(longest, rows.begin[row + 1] - rows.begin[row]);
    const Expansion expansion = {rows, par_csr_numbering(matrix), copy->rows.first};
    const RowSource source = {
        .write_row = write_expanded_row, .context = &expansion, .longest_row = longest * rows.width};
    return dist_matrix_fill(job, &source, copy);
}

Status par_csr_to_dist_matrix(Engine *engine, const ParCsr *matrix, DistMatrix *copy) {
    *copy = (DistMatrix){0};
    Rows rows = rows_download(engine, matrix->rows, matrix->nonzeros);
    const Status status = expand(engine, matrix, rows, copy);
    rows_free_duplicate(engine, &rows);
    return status;
}
