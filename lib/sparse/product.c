#include "sparse/product.h"

#include "sparse/border.h"

/* A row is first tried in a small table, and moves to larger ones while it overflows. A GPU's should fit its local
 * memory. A CPU's is left mostly empty, so that its slots seldom collide. */
typedef struct Tables {
    int32_t first_most;
    int32_t spare_bits; /* slots over `most`, as a power of two */
    int32_t growth;
} Tables;

static Tables tables_of(const Engine *engine, int32_t area) {
    return engine->device->properties.group_size > 1 ? (Tables){8, 1, 2} : (Tables){area > 1 ? 128 : 512, 3, 8};
}

/* More lanes a team mean fewer tables a group. */
static SetupLaunch with_table(const Engine *engine, SetupKernelId kernel, SparseProduct product, int64_t tasks,
                              int32_t values) {
    enum { LOCAL_BYTES_A_THREAD = 128, LANES_IN_TURN = 8 };
    const bool is_cpu = engine->device->properties.group_size == 1;
    product.slot_bits = __builtin_ctz((unsigned)product.most) + tables_of(engine, values).spare_bits;
    const int64_t lanes_for_room = row_table_bytes(&product, 0, values) / LOCAL_BYTES_A_THREAD;
    SetupLaunch launch = {.kernel = kernel, .items = product.left.count, .arguments.count_product = product};
    launch = in_teams(launch, values > 1 ? MAX_LANES
                                         : larger(product.repeats && values > 0 ? smaller(tasks, LANES_IN_TURN) : tasks,
                                                  lanes_for_room));
    if (!is_cpu && values == 0) /* each lane may add a key past `most`, and a slot must stay free */
        launch.lanes = (int32_t)smaller(launch.lanes, product.most / 2);
    launch.scratch_bytes = row_table_bytes(&product, launch.lanes, values);
    return launch;
}

static int32_t count_rows(Engine *engine, SparseProduct product, int64_t right_length) {
    const Tables tables = tables_of(engine, 1);
    int32_t longest = 0;
    for (product.most = tables.first_most; product.most < 4 * right_length && product.most < 1024;)
        product.most *= 2;
    for (;; product.most *= 4) {
        const Tally tally = engine_tally(engine, with_table(engine, SETUP_count_product, product, right_length, 0));
        longest = (int32_t)larger(longest, (int64_t)tally.most);
        if (tally.sum == 0)
            return longest;
        product.least = product.most;
    }
}

void par_csr_form_rows(Engine *engine, SparseProduct factors, int64_t right_length, int32_t width, ParCsr *product) {
    const int32_t area = factors.left.height * width;
    const Tables tables = tables_of(engine, area);
    const SetupKernelId kernel = area * factors.left.width > 1 ? SETUP_fill_block_product : SETUP_fill_product;
    factors.out = rows_begin(engine, factors.left.count, factors.left.height, width);
    const int32_t longest = count_rows(engine, factors, right_length);
    product->entries = rows_make_room(engine, &factors.out);
    product->rows = factors.out;
    for (factors.most = tables.first_most; factors.most < par_csr_mean_row(product);)
        factors.most *= 2;
    for (; factors.least < longest; factors.most *= tables.growth) {
        engine_run(engine, with_table(engine, kernel, factors, right_length, area));
        factors.least = factors.most;
    }
}

Status par_csr_multiply(Engine *engine, ParCsr *left, const ParCsr *right, ProductLimits limits, ParCsr *product) {
    SparseProduct factors = {.left = left->rows,
                             .right.own = right->rows,
                             .owned_columns = right->columns->count,
                             .repeats = right->is_renamed,
                             .sorted = limits.sorted};
    int32_t *ghost_column = NULL;
    TRY(border_fetch_rows(engine, left, right, product, &factors.right.received, &ghost_column));
    factors.ghost_column = ghost_column;
    const int64_t terms = (int64_t)engine_tally(engine, SETUP(count_terms, left->rows.count, factors)).sum;
    if (job_sum(engine->job, terms) <= limits.most_terms)
        par_csr_form_rows(engine, factors, divide_up(terms, larger(left->entries, 1)), right->rows.width, product);
    rows_free(engine, &factors.right.received);
    engine_free(engine, ghost_column);
    return engine_agree(engine);
}

Status par_csr_transpose(Engine *engine, ParCsr *matrix, const Layout *rows, ParCsr *transposed) {
    const int32_t count = matrix->columns->count;
    Transposition with = {.from.own = matrix->rows};
    transposed->columns = rows;
    TRY(border_return_columns(engine, matrix, transposed, &with.from.received));
    const int64_t sources = (int64_t)matrix->rows.count + with.from.received.count;
    with.to = rows_begin(engine, count, matrix->rows.width, matrix->rows.height);
    engine_clear(engine, with.to.begin, count * (int64_t)sizeof *with.to.begin);
    engine_run(engine, SETUP(count_columns, sources, with));
    transposed->entries = rows_make_room(engine, &with.to);
    transposed->rows = with.to;
    NEW_ARRAY(engine, with.source, transposed->entries);
    engine_clear(engine, NEW_ARRAY(engine, with.dealt, count), count * (int64_t)sizeof *with.dealt);
    engine_run(engine, SETUP(deal_entries, sources, with));
    engine_run(engine, in_teams(SETUP(fill_transpose, count, with), par_csr_mean_row(transposed) / 2));
    engine_free(engine, with.source);
    engine_free(engine, with.dealt);
    rows_free(engine, &with.from.received);
    return engine_agree(engine);
}
