/* Choosing a block form, and covering the rows with its blocks. */
#include "sparse/rows.h"
#include "sparse/tiles/packer.h"

#include <math.h>

/* A GPU's thread takes a node's blocks in turn, one wait for memory after another. The card moves about this many bytes
 * in two such waits. Where the matrix has fewer for each block of its longest node, the card would idle. */
enum { BYTES_PER_WAIT = 2 << 20 };

static BlockCover cover_of(const Packer *packer, int32_t block_size, bool aligned) {
    return (BlockCover){.from = packer->with.from,
                        .columns = packer->with.columns,
                        .owned_columns = packer->with.owned_columns,
                        .block_size = block_size,
                        .aligned = aligned,
                        .to = {.count = (int32_t)divide_up(packer->packed->rows, block_size), .height = 1, .width = 1}};
}

static int32_t form_of(int32_t block_size, bool is_complex) {
    return is_complex ? FORM_COMPLEX : block_size == 2 ? FORM_2X2 : FORM_3X3;
}

static int64_t block_bytes(const Packer *packer, int32_t form) {
    return FORM_PLANES(form) * packer->with.value_bytes + INDEX_FULL;
}

/* The bytes for a nonzero in blocks of this size, from a sample of the nodes. */
static double estimate_bytes(const Packer *packer, int32_t block_size, bool aligned) {
    enum { SAMPLES = 128 };
    Engine *engine = packer->engine;
    BlockCover cover = cover_of(packer, block_size, aligned);
    const int32_t ghosts = cover.columns - cover.owned_columns;
    if (aligned ? cover.owned_columns % block_size != 0
                : cover.owned_columns < block_size || (ghosts > 0 && ghosts < block_size))
        return INFINITY;
    cover.sample_count = (int32_t)smaller(SAMPLES, cover.to.count);
    NEW_ARRAY(engine, cover.samples, cover.sample_count);
    engine_run(engine, SETUP(sample_nodes, cover.sample_count, cover));
    const NodeCover *samples = engine_download(engine, cover.samples, cover.sample_count, sizeof *samples);
    NodeCover all = {.is_complex = true};
    for (int32_t i = 0; i < cover.sample_count && engine_works(engine); i++)
        all = (NodeCover){all.blocks + samples[i].blocks, all.nonzeros + samples[i].nonzeros,
                          all.is_complex && samples[i].is_complex};
    engine_free(engine, samples);
    engine_free(engine, cover.samples);
    return all.nonzeros > 0
               ? (double)(all.blocks * block_bytes(packer, form_of(block_size, all.is_complex))) / all.nonzeros
               : INFINITY;
}

int32_t packer_choose_block_size(const Packer *packer, bool aligned) {
    int32_t chosen = 0;
    double least = 0.9 * (packer->with.value_bytes + INDEX_FULL);
    for (int32_t block_size = 2; block_size <= MAX_FORM_SIZE; block_size++) {
        const double bytes = estimate_bytes(packer, block_size, aligned);
        chosen = bytes < least ? block_size : chosen;
        least = fmin(bytes, least);
    }
    return chosen;
}

/* Complex blocks are so small that a thread waits for several at once. */
static bool fills_a_gpu(const Packer *packer, int32_t form, int64_t blocks, int64_t longest) {
    return blocks * block_bytes(packer, form) >= divide_up(longest, form == FORM_COMPLEX ? 4 : 1) * BYTES_PER_WAIT;
}

Cover packer_cover(const Packer *packer, int32_t block_size, bool aligned) {
    Engine *engine = packer->engine;
    BlockCover with = cover_of(packer, block_size, aligned);
    NEW_ARRAY(engine, with.to.begin, with.to.count + 1);
    const Tally tally = engine_tally(engine, SETUP(count_blocks, with.to.count, with));
    Cover cover = {.form = form_of(block_size, tally.sum == 0),
                   .blocks = engine_scan(engine, with.to.begin, with.to.count),
                   .longest = (int64_t)tally.most};
    NEW_ARRAY(engine, with.to.column, cover.blocks);
    engine_run(engine, walking_rows(SETUP(list_blocks, with.to.count, with)));
    cover.rows = with.to;
    return cover;
}

bool packer_find_blocks(const Packer *packer, Packer *of_blocks) {
    Engine *engine = packer->engine;
    const PackOptions *options = &packer->with.options;
    const bool is_small = options->blocks_fill_gpu && packer->nonzeros * packer->with.value_bytes < BYTES_PER_WAIT;
    if (!options->blocks || packer->with.value_bytes == 1 || packer->nonzeros == 0 || is_small)
        return false;
    const int32_t block_size = packer_choose_block_size(packer, false);
    if (block_size == 0)
        return false;
    Cover cover = packer_cover(packer, block_size, false);
    if (!engine_works(engine) || cover.longest > MAX_LONG_ROW ||
        (options->blocks_fill_gpu && !fills_a_gpu(packer, cover.form, cover.blocks, cover.longest))) {
        rows_free(engine, &cover.rows);
        return false;
    }
    *of_blocks = *packer;
    of_blocks->slots = cover.blocks * block_size * block_size;
    of_blocks->with.form = cover.form;
    of_blocks->with.covered = packer->with.from;
    of_blocks->with.from = cover.rows;
    of_blocks->with.from.value = packer->with.from.value;
    of_blocks->with.slicing.long_row = (int32_t)cover.longest;
    return true;
}
