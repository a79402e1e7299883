#include "sparse/product.h"

#include "sparse/remote_rows.h"

/* A row is first tried in a small table, and moves to larger ones while it overflows. A GPU's should fit its local
 * memory. A CPU's is left mostly empty, so that its slots seldom collide. */
typedef struct Tables {
    int32_t first_most;
    int32_t spare_bits; /* slots over `most`, as a power of two */
    int32_t growth;
} Tables;

/* The `most` of single values that fits a warp's share of the local memory. */
enum { LARGEST_LOCAL_TABLE = 256 };

static Tables tables_of(const Engine *engine, int32_t area) {
    return engine->device->properties.group_size > 1 ? (Tables){8, 1, 2} : (Tables){area > 1 ? 128 : 512, 3, 8};
}

/* A GPU then takes them in a few waves, and a launch lasts as long as its rows wait for memory, whatever its tables. */
static bool has_few_rows(const Engine *engine, const SparseProduct *product) {
    enum { ROWS_A_UNIT = 32 };
    const DeviceProperties *properties = &engine->device->properties;
    return properties->group_size > 1 && product->left.count <= (int64_t)ROWS_A_UNIT * properties->compute_units;
}

/* More lanes a team mean fewer tables a group. */
static SetupLaunch with_table(const Engine *engine, SetupKernelId kernel, SparseProduct product, int64_t tasks,
                              int32_t values) {
    enum { LOCAL_BYTES_A_THREAD = 128 };
    const bool is_cpu = engine->device->properties.group_size == 1;
    product.slot_bits = __builtin_ctz((unsigned)product.most) + tables_of(engine, values).spare_bits;
    const int64_t lanes_for_room = row_table_bytes(&product, 0, values) / LOCAL_BYTES_A_THREAD;
    SetupLaunch launch = {.kernel = kernel, .items = product.left.count, .arguments.count_product = product};
    launch = in_teams(launch, values > 1 || has_few_rows(engine, &product) ? MAX_LANES : larger(tasks, lanes_for_room));
    if (!is_cpu && values == 0) /* each lane may add a key past `most`, and a slot must stay free */
        launch.lanes = (int32_t)smaller(launch.lanes, product.most / 2);
    launch.scratch_bytes = row_table_bytes(&product, launch.lanes, values);
    return launch;
}

static int32_t count_rows(Engine *engine, SparseProduct product, int64_t right_length) {
    const Tables tables = tables_of(engine, 1);
    int32_t longest = 0;
    const int64_t expected = has_few_rows(engine, &product) ? LARGEST_LOCAL_TABLE : 0;
    for (product.most = tables.first_most; product.most < larger(4 * right_length, expected) && product.most < 1024;)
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
    enum { TENTATIVE_LANES = 8 };
    const int32_t area = factors.left.height * width;
    const Tables tables = tables_of(engine, area);
    const SetupKernelId kernel = area * factors.left.width > 1 ? SETUP_fill_block_product : SETUP_fill_product;
    factors.out = rows_begin(engine, factors.left.count, factors.left.height, width);
    const int32_t longest = count_rows(engine, factors, right_length);
    product->nonzeros = rows_make_room(engine, &factors.out);
    product->rows = factors.out;
    const int64_t first = has_few_rows(engine, &factors) ? smaller(longest, LARGEST_LOCAL_TABLE / area) : 0;
    for (factors.most = tables.first_most; factors.most < larger(par_csr_mean_row(product), first);)
        factors.most *= 2;
    for (; factors.least < longest; factors.most *= tables.growth) {
        engine_run(engine, with_table(engine, kernel, factors,
                                      factors.aggregate != NULL ? TENTATIVE_LANES : right_length, area));
        factors.least = factors.most;
    }
}

/* Gets the rows of `right` that belong to the ghosts of `left`, and gives `product` their columns and right's own. */
static Status fetch_right_rows(Engine *engine, ParCsr *left, const ParCsr *right, SparseProduct *factors,
                               ParCsr *product) {
    RemoteRows remote;
    product->columns = right->columns;
    TRY(par_csr_plan(engine, left));
    TRY(remote_rows_fetch(engine, right, &left->plan, &remote));
    ColumnMap map = {0};
    int32_t *column = NEW_HOST_ARRAY(engine, column, right->ghosts);
    if (remote_rows_add_ghosts(engine, &remote, par_csr_numbering(right), &map, &product->ghost, &product->ghosts))
        for (int32_t ghost = 0; ghost < right->ghosts; ghost++)
            column[ghost] = column_map_local(&map, right->ghost[ghost]);
    factors->ghost_column = engine_upload(engine, column, right->ghosts, sizeof *column);
    factors->right.received = remote_rows_localize(engine, &remote, &map);
    engine_free(engine, column);
    column_map_destroy(&map);
    return LAMINA_OK;
}

/* With `repeats`, a row of `right` may hold a column more than once. */
static Status multiply(Engine *engine, ParCsr *left, const ParCsr *right, bool repeats, ProductLimits limits,
                       ParCsr *product) {
    SparseProduct factors = {.left = left->rows,
                             .right.own = right->rows,
                             .owned_columns = right->columns->count,
                             .repeats = repeats,
                             .sorted = limits.sorted};
    TRY(fetch_right_rows(engine, left, right, &factors, product));
    const int64_t terms = (int64_t)engine_tally(engine, SETUP(count_terms, left->rows.count, factors)).sum;
    if (job_sum(engine->job, terms) <= limits.most_terms)
        par_csr_form_rows(engine, factors, divide_up(terms, larger(left->nonzeros, 1)), right->rows.width, product);
    if (left->rows.count == 0) /* or the rank would take part in every exchange */
        product->ghosts = 0;
    rows_free(engine, &factors.right.received);
    engine_free(engine, factors.ghost_column);
    return engine_agree(engine);
}

Status par_csr_multiply(Engine *engine, ParCsr *left, const ParCsr *right, ProductLimits limits, ParCsr *product) {
    return multiply(engine, left, right, false, limits, product);
}

/* A P is A with its columns renamed, and borrows what it can. */
static Status multiply_renamed(Engine *engine, const Galerkin *factors, ProductLimits limits, ParCsr *product) {
    const ParCsr *a = factors->a;
    ParCsr a_p = {.rows = a->rows, .nonzeros = a->nonzeros};
    par_csr_borrow_columns(&a_p, par_csr_numbering(factors->p));
    NEW_ARRAY(engine, a_p.rows.column, a->nonzeros);
    SetupLaunch rename = in_teams(SETUP(rename_columns, a->rows.count, {a->rows, factors->unit_column, a_p.rows}),
                                  par_csr_mean_row(a) / 2);
    double *values = NULL;
    if (engine_tally(engine, rename).sum > 0) {
        a_p.rows.value = rename.arguments.rename_columns.to.value = NEW_ARRAY(engine, values, a->nonzeros);
        engine_run(engine, rename);
    }
    const Status status = multiply(engine, factors->r, &a_p, true, limits, product);
    ENGINE_FREE_ALL(engine, a_p.rows.column, values);
    return status;
}

Status par_csr_galerkin(Engine *engine, const Galerkin *factors, ParCsr *product) {
    const int64_t most = factors->most_terms > 0 ? factors->most_terms : INT64_MAX / 2;
    const ProductLimits first = {false, most}, second = {true, 2 * smaller(most, INT64_MAX / 2)};
    if (factors->unit_column != NULL)
        return multiply_renamed(engine, factors, second, product);
    ParCsr a_p = {0};
    Status status = par_csr_multiply(engine, factors->a, factors->p, first, &a_p);
    if (status == LAMINA_OK && a_p.rows.begin != NULL)
        status = par_csr_multiply(engine, factors->r, &a_p, second, product);
    par_csr_destroy(engine, &a_p);
    return status;
}
