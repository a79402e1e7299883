#include "sparse/host_operator.h"

#include "base/memory.h"
#include "sparse/derivation.h"
#include "sparse/row_order.h"

#include <float.h>
#include <math.h>
#include <string.h>

static Status open_channel(HostOperator *host) {
    TRY(ALLOCATE(&host->job->error, host->outgoing, host->plan.sends));
    TRY(ALLOCATE(&host->job->error, host->ghosts, (int64_t)HOST_RHS * host->plan.ghosts));
    return halo_channel_create(host->job, &host->plan, 1, host->outgoing, host->ghosts, &host->channel);
}

Status host_operator_create(Job *job, const DistMatrix *matrix, HostOperator *host) {
    *host = (HostOperator){.job = job, .matrix = matrix};
    TRY(halo_plan_create(job, &matrix->columns, matrix->ghost, dist_matrix_ghosts(matrix), &host->plan));
    return job_agree(job, open_channel(host));
}

Status host_operator_create_permuted(HostOperator *origin, const DistMatrix *matrix, HostOperator *host) {
    Job *job = origin->job;
    TRY(host_operator_create(job, matrix, host));
    host->origin = origin;
    return job_agree(job,
                     ALLOCATE(&job->error, host->origin_vectors, (int64_t)2 * HOST_RHS * origin->matrix->rows.count));
}

void host_operator_revalue(const HostOperator *a, Derivation *by, DistMatrix *matrix, HostOperator *host) {
    *matrix = *a->matrix;
    *host = *a;
    host->matrix = matrix;
    by->from = &a->matrix->local;
    by->own = &matrix->local;
    matrix->local.derivation = by;
    matrix->local.column = NULL;
    matrix->local.value = NULL;
    matrix->local.numbers = (ComplexNumbers){0};
}

Status host_operator_complete(HostOperator *host) {
    return job_agree(host->job, csr_complete(host->job, &host->matrix->local));
}

void host_operator_destroy(HostOperator *host) {
    free(host->origin_vectors);
    halo_channel_destroy(&host->channel);
    halo_plan_destroy(&host->plan);
    free(host->outgoing);
    free(host->ghosts);
}

void host_fetch_ghosts(HostOperator *host, const double *x) {
    halo_channel_start_receives(&host->channel);
    for (int32_t i = 0; i < host->plan.sends; i++)
        host->outgoing[i] = x[host->plan.send_index[i]];
    halo_channel_start_sends(&host->channel);
    halo_channel_wait_receives(&host->channel);
    halo_channel_wait_sends(&host->channel);
}

typedef struct RowSum {
    double sum;
    double size; /* of the magnitudes */
} RowSum;

static inline RowSum add_terms(RowSum row, const Csr *csr, int64_t begin, int64_t end, const double *x,
                               int32_t first_column) {
    for (int64_t entry = begin; entry < end; entry++) {
        const double term = csr->value[entry] * x[csr->column[entry] - first_column];
        row = (RowSum){row.sum + term, row.size + fabs(term)};
    }
    return row;
}

/* A core that is busy with sums keeps too few of its misses in flight. */
static inline __attribute__((always_inline)) void fetch_ahead(const Csr *csr, int32_t row) {
    enum { LINE_REALS = 8, AHEAD = 512 };
    const int64_t end = smaller(csr->row_begin[row + 1] + AHEAD, csr_nonzeros(csr));
    for (int64_t entry = csr->row_begin[row] + AHEAD; entry < end; entry += LINE_REALS) {
        __builtin_prefetch(csr->value + entry);
        __builtin_prefetch(csr->column + entry);
    }
}

static inline RowSum sum_in_global_order(const HostOperator *host, const double *x, int32_t row) {
    const Csr *csr = &host->matrix->local;
    const RowOrder order = row_order(host->matrix, row);
    RowSum total = add_terms((RowSum){0}, csr, order.below, order.above, host->ghosts, csr->owned_columns);
    total = add_terms(total, csr, order.owned, order.below, x, 0);
    return add_terms(total, csr, order.above, order.end, host->ghosts, csr->owned_columns);
}

/* add_terms() for the even `row` of a complex matrix and the one after it. */
static inline void add_complex_terms(RowSum parts[2], const Csr *csr, int32_t row, int64_t begin, int64_t end,
                                     const double *x, int32_t first_column) {
    const int64_t first = number_of_entry(csr_as_rows(csr), row, begin);
    for (int64_t number = first; number < first + (end - begin) / 2; number++) {
        const double *factor = x + (csr->numbers.column[number] - first_column);
#pragma GCC unroll 4
        for (int32_t k = 0; k < 4; k++) {
            const double term = part_of_number(csr->numbers.value + 2 * number, k / 2, k) * factor[k % 2];
            parts[k / 2] = (RowSum){parts[k / 2].sum + term, parts[k / 2].size + fabs(term)};
        }
    }
}

static inline void store_sum(RowSum total, int32_t row, double *y, double *sizes) {
    if (y != NULL)
        y[row] = total.sum;
    if (sizes != NULL)
        sizes[row] = total.size;
}

static void multiply_complex(const HostOperator *host, const double *x, double *y, double *sizes) {
    const Csr *csr = &host->matrix->local;
#pragma omp parallel for schedule(dynamic, 2048) num_threads(host->job->threads)
    for (int32_t row = 0; row < csr->rows; row += 2) {
        const RowOrder order = row_order(host->matrix, row);
        RowSum parts[2] = {{0}};
        add_complex_terms(parts, csr, row, order.below, order.above, host->ghosts, csr->owned_columns);
        add_complex_terms(parts, csr, row, order.owned, order.below, x, 0);
        add_complex_terms(parts, csr, row, order.above, order.end, host->ghosts, csr->owned_columns);
        store_sum(parts[0], row, y, sizes);
        store_sum(parts[1], row + 1, y, sizes);
    }
}

static void multiply_sized(HostOperator *host, const double *x, double *y, double *sizes) {
    const Csr *csr = &host->matrix->local;
    const bool is_cached = csr_nonzeros(csr) < 1 << 17;
    host_fetch_ghosts(host, x);
    if (csr_is_complex(csr)) {
        multiply_complex(host, x, y, sizes);
        return;
    }
#pragma omp parallel for schedule(dynamic, 4096) num_threads(host->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        if (!is_cached)
            fetch_ahead(csr, row);
        const RowSum total = host->plan.ghosts > 0
                                 ? sum_in_global_order(host, x, row)
                                 : add_terms((RowSum){0}, csr, csr->row_begin[row], csr->row_begin[row + 1], x, 0);
        store_sum(total, row, y, sizes);
    }
}

/* Item i of each of `x` belongs to the column `first_column` + i. */
static inline void add_products(const Csr *csr, int64_t begin, int64_t end, const double *const x[HOST_RHS],
                                int32_t first_column, double sums[HOST_RHS]) {
    for (int64_t entry = begin; entry < end; entry++) {
#pragma GCC unroll 8
        for (int32_t c = 0; c < HOST_RHS; c++)
            sums[c] += csr->value[entry] * x[c][csr->column[entry] - first_column];
    }
}

static void multiply_columns(HostOperator *host, double *const x[], double *const y[], int32_t columns) {
    const Csr *csr = &host->matrix->local;
    if (csr_is_complex(csr)) { /* whose products take longer than its bytes */
        for (int32_t c = 0; c < columns; c++)
            multiply_sized(host, x[c], y[c], NULL);
        return;
    }
    const double *owned[HOST_RHS]; /* the last column fills the spare places */
    const double *ghosts[HOST_RHS];
    for (int32_t c = HOST_RHS - 1; c >= 0; c--) {
        const int32_t column = c < columns ? c : columns - 1;
        double *place = host->ghosts + (int64_t)column * host->plan.ghosts;
        if (c < columns) {
            host_fetch_ghosts(host, x[c]);
            memmove(place, host->ghosts, (size_t)host->plan.ghosts * sizeof *place);
        }
        owned[c] = x[column];
        ghosts[c] = place;
    }
#pragma omp parallel for schedule(dynamic, 4096) num_threads(host->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        double sums[HOST_RHS] = {0};
        const int64_t begin = csr->row_begin[row], end = csr->row_begin[row + 1];
        const int64_t owned_end = csr_first_ghost(csr, begin, end);
        add_products(csr, begin, owned_end, owned, 0, sums);
        add_products(csr, owned_end, end, ghosts, csr->owned_columns, sums);
        for (int32_t c = 0; c < columns; c++)
            y[c][row] = sums[c];
    }
}

/* The rounding error of each product and of each subtraction is itself a double, and they are summed apart. Only that
 * second sum rounds. */
static inline void add_exactly(double term, double term_error, double *sum, double *errors, double *magnitudes) {
    const double next = *sum + term;
    const double taken = next - *sum;
    const double sum_error = (*sum - (next - taken)) + (term - taken);
    *errors += term_error + sum_error;
    *magnitudes += fabs(term_error) + fabs(sum_error);
    *sum = next;
}

/* A long row is summed in several parts side by side, which a vector unit takes at once. */
WITH_FAST_FMA static double accurate_row_residual(const HostOperator *host, const double *x, int32_t row, double b,
                                                  double *doubt) {
    enum { PARTS = 4 };
    const Csr *csr = &host->matrix->local;
    int64_t entry = csr->row_begin[row];
    const int64_t end = csr->row_begin[row + 1],
                  owned_end = csr_is_complex(csr) ? entry : csr_first_ghost(csr, entry, end);
    double sum = b;
    double errors = 0;
    double magnitudes = 0;
    if (owned_end - entry >= (int64_t)4 * PARTS) {
        double sums[PARTS] = {0};
        double part_errors[PARTS] = {0};
        double part_magnitudes[PARTS] = {0};
        for (; entry + PARTS <= owned_end; entry += PARTS) {
            const int32_t *columns = csr->column + entry;
            const double factors[PARTS] = {x[columns[0]], x[columns[1]], x[columns[2]], x[columns[3]]};
#pragma omp simd
            for (int32_t k = 0; k < PARTS; k++) {
                const double value = -csr->value[entry + k], factor = factors[k], term = value * factor;
                add_exactly(term, fma(value, factor, -term), &sums[k], &part_errors[k], &part_magnitudes[k]);
            }
        }
        for (int32_t k = 0; k < PARTS; k++) {
            add_exactly(sums[k], part_errors[k], &sum, &errors, &magnitudes);
            magnitudes += part_magnitudes[k];
        }
    }
    for (; entry < end; entry++) {
        const double value = -csr_value(csr, row, entry), factor = host_factor(host, x, csr_column(csr, row, entry));
        const double term = value * factor;
        add_exactly(term, fma(value, factor, -term), &sum, &errors, &magnitudes);
    }
    *doubt = DBL_EPSILON * csr_row_length(csr, row) * magnitudes;
    return sum + errors;
}

static double residual_accurate(HostOperator *host, const double *b, const double *x, double *r) {
    host_fetch_ghosts(host, x);
    double most = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : most) num_threads(host->job->threads)
    for (int32_t row = 0; row < host->matrix->local.rows; row++) {
        double doubt = 0;
        if (!csr_is_complex(&host->matrix->local))
            fetch_ahead(&host->matrix->local, row);
        r[row] = accurate_row_residual(host, x, row, b[row], &doubt);
        most = fmax(most, doubt);
    }
    return job_max_real(host->job, most) * sqrt((double)host->matrix->rows.total);
}

/* A copy of the structure for a matrix with other values has no origin. */
static bool has_origin(const HostOperator *host) {
    const Csr *csr = &host->matrix->local;
    return host->origin != NULL && csr_is_derived(csr) && csr->derivation->source != NULL;
}

static double *origin_vector(const HostOperator *host, int32_t index) {
    return host->origin_vectors + (int64_t)index * host->origin->matrix->rows.count;
}

static double *in_origin_order(const HostOperator *host, const double *x, int32_t index) {
    derivation_undo(host->job, host->matrix->local.derivation, x, origin_vector(host, index));
    return origin_vector(host, index);
}

typedef enum Formula { FORMULA_PRODUCT, FORMULA_SIZES, FORMULA_RESIDUAL } Formula;

/* Only the padding rows are worked out here. `b` is for a residual, and may be `y`. */
static void take_from_origin(const HostOperator *host, int32_t index, Formula formula, const double *x, const double *b,
                             double *y) {
    const Csr *csr = &host->matrix->local;
    const int32_t *source = csr->derivation->source;
    const double *found = origin_vector(host, index);
#pragma omp parallel for num_threads(host->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        if (source[row] != PADDING_ROW) {
            y[row] = found[source[row]];
            continue;
        }
        const double diagonal = csr_diagonal(csr, row);
        y[row] = formula == FORMULA_RESIDUAL ? fma(-diagonal, x[row], b[row])
                 : formula == FORMULA_SIZES  ? fabs(diagonal * x[row])
                                             : diagonal * x[row];
    }
}

void host_multiply_sized(HostOperator *host, const double *x, double *y, double *sizes) {
    if (!has_origin(host)) {
        multiply_sized(host, x, y, sizes);
        return;
    }
    multiply_sized(host->origin, in_origin_order(host, x, 0), y != NULL ? origin_vector(host, 1) : NULL,
                   sizes != NULL ? origin_vector(host, 2) : NULL);
    if (y != NULL)
        take_from_origin(host, 1, FORMULA_PRODUCT, x, NULL, y);
    if (sizes != NULL)
        take_from_origin(host, 2, FORMULA_SIZES, x, NULL, sizes);
}

void host_multiply(HostOperator *host, const double *x, double *y) {
    host_multiply_sized(host, x, y, NULL);
}

void host_multiply_magnitudes(HostOperator *host, const double *x, double *y) {
    host_multiply_sized(host, x, NULL, y);
}

static void multiply_columns_in_origin(HostOperator *host, double *const x[], double *const y[], int32_t columns) {
    double *factors[HOST_RHS] = {NULL};
    double *products[HOST_RHS] = {NULL};
    for (int32_t c = 0; c < columns; c++) {
        factors[c] = in_origin_order(host, x[c], c);
        products[c] = origin_vector(host, HOST_RHS + c);
    }
    multiply_columns(host->origin, factors, products, columns);
    for (int32_t c = 0; c < columns; c++)
        take_from_origin(host, HOST_RHS + c, FORMULA_PRODUCT, x[c], NULL, y[c]);
}

void host_multiply_columns(HostOperator *host, double *const x[], double *const y[], int32_t columns) {
    if (columns == 1)
        host_multiply(host, x[0], y[0]);
    else if (has_origin(host))
        multiply_columns_in_origin(host, x, y, columns);
    else
        multiply_columns(host, x, y, columns);
}

double host_residual_accurate(HostOperator *host, const double *b, const double *x, double *r) {
    if (!has_origin(host))
        return residual_accurate(host, b, x, r);
    double *residual = in_origin_order(host, b, 1);
    const double doubt = residual_accurate(host->origin, residual, in_origin_order(host, x, 0), residual);
    take_from_origin(host, 1, FORMULA_RESIDUAL, x, b, r);
    return doubt;
}
