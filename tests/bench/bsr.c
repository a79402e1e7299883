#include "bsr.h"

#include "base/memory.h"
#include "sparse/convert.h"

static Status copy_blocks(Job *job, Rows rows, bool is_complex, Bsr *bsr) {
    const int32_t area = rows.height * rows.width;
    *bsr = (Bsr){
        .block_rows = rows.count, .blocks = (int32_t)rows.begin[rows.count], .block_values = is_complex ? 2 : area};
    TRY(ALLOCATE(&job->error, bsr->row_begin, rows.count + 1));
    TRY(ALLOCATE(&job->error, bsr->column, bsr->blocks));
    TRY(ALLOCATE(&job->error, bsr->value, (int64_t)bsr->blocks * bsr->block_values));
    for (int32_t row = 0; row <= rows.count; row++)
        bsr->row_begin[row] = (int32_t)rows.begin[row];
#pragma omp parallel for num_threads(job->threads)
    for (int64_t block = 0; block < bsr->blocks; block++) {
        bsr->column[block] = rows.column[block];
        for (int64_t k = 0; k < bsr->block_values; k++) /* a complex number is the first column of [a -b; b a] */
            bsr->value[block * bsr->block_values + k] = rows.value[block * area + (is_complex ? 2 * k : k)];
    }
    return LAMINA_OK;
}

Status bsr_create(Job *job, const DistMatrix *matrix, int32_t block_size, Bsr *bsr) {
    Layout nodes;
    TRY(layout_create(job, matrix->rows.count / block_size, &nodes));
    Engine engine;
    engine_open_host(&engine, job);
    ParCsr view = par_csr_view(&engine, matrix), blocks = par_csr_in_blocks(&engine, &view, block_size, &nodes);
    Status status = engine_agree(&engine);
    if (status == LAMINA_OK)
        status = copy_blocks(job, blocks.rows, matrix->is_complex, bsr);
    par_csr_destroy(&engine, &view);
    par_csr_destroy(&engine, &blocks);
    engine_close(&engine);
    layout_destroy(&nodes);
    return status;
}

void bsr_destroy(Bsr *bsr) {
    free(bsr->row_begin);
    free(bsr->column);
    free(bsr->value);
}
