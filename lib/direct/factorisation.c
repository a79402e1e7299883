#include "direct/factorisation.h"

#include "base/clock.h"
#include "base/headroom.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "comm/host_vector.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FIRST_SPARE_PERCENT = 30, SPARE_GROWTH = 4, MOST_SPARE_PERCENT = 1000000 };

/* Further levels cost cuDSS more time in its analysis than they save. */
enum { SHALLOW_LEVELS = 10, SHALLOW_ROWS = 8000000 };

/* Over several ranks MUMPS adds contributions in the order that they arrive, so its last bits change from run to run. A
 * system too small to gain from ranks or threads is therefore factorised on one. */
static const double SMALL_NONZEROS = 2e6, SMALL_OPERATIONS = 3e10;

#define ON_RANK_ZERO(job, call) job_agree(job, (job)->rank == 0 ? (call) : LAMINA_OK)

/* Adds the time since the last call to a stage, or to none. */
static void time_stage(Factorisation *f, FactorStage stage) {
    const double now = clock_seconds();
    f->seconds[stage] += now - f->last_time;
    f->last_time = now;
}

static bool takes_part(const Factorisation *f) {
    return f->is_shared || f->job->rank == 0;
}

static uint64_t hash_pattern(const Factorisation *f) {
    const Csr *csr = &f->whole.csr;
    const int32_t *row_of = f->pivoting.matching.row_of;
    uint64_t hash = f->pivoting.leader != NULL;
#pragma omp parallel for reduction(+ : hash) if (csr->rows > 4096) num_threads(f->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        uint64_t own = (uint64_t)row;
        FOR_EACH_ENTRY (entry, csr, row_of != NULL ? row_of[row] : row)
            own = own * 0x9e3779b97f4a7c15U + (uint64_t)csr->column[entry] + 1;
        hash += random_mix(own);
    }
    return hash | UINT64_C(1) << 63;
}

static void end_dissection(Factorisation *f) {
    dissection_destroy(f->dissection);
    f->dissection = NULL;
    csr_destroy(&f->permuted);
}

static Status begin_ordering(Factorisation *f) {
    const Csr *pattern = &f->whole.csr;
    elimination_order_destroy(&f->order);
    if (f->library.kind == LIBRARY_BAND) {
        const double nonzeros = (double)csr_nonzeros(pattern);
        f->estimate = (Fill){nonzeros, nonzeros * nonzeros / pattern->rows};
        return LAMINA_OK;
    }
    if (f->pivoting.matching.row_of != NULL) {
        FactorMatrix moved = {.form = FORM_GENERAL};
        const Status status = pivoting_make_pattern(f->job, &f->whole, &f->pivoting, &moved);
        f->permuted =
            (Csr){.rows = moved.rows, .columns = moved.rows, .row_begin = moved.row_begin, .column = moved.column};
        TRY(status);
        pattern = &f->permuted;
    }
    const bool is_shallow = f->library.kind == LIBRARY_CUDSS && pattern->rows < SHALLOW_ROWS;
    return dissection_begin(f->job, pattern, f->pivoting.leader, is_shallow ? SHALLOW_LEVELS : MOST_DISSECTION_LEVELS,
                            &f->dissection, &f->estimate);
}

static Status prepare_on_rank_zero(Factorisation *f, PivotingKind kind) {
    TRY(pivoting_find(f->job, &f->whole, kind, &f->pivoting));
    time_stage(f, STAGE_PIVOTING);
    const uint64_t pattern = hash_pattern(f);
    f->looks_definite = f->pivoting.looks_definite;
    f->has_strong_diagonal = f->pivoting.leader == NULL && f->pivoting.matching.row_of == NULL;
    if (pattern == f->pattern && (f->order.sizes != NULL || f->library.kind == LIBRARY_BAND))
        return LAMINA_OK;
    f->is_analysed = false;
    f->pattern = pattern;
    return begin_ordering(f);
}

Status factorisation_prepare(Factorisation *f, PivotingKind kind) {
    Job *job = f->job;
    memset(f->seconds, 0, sizeof f->seconds);
    time_stage(f, STAGE_NONE);
    factorisation_trim(f);
    TRY(gathered_create(job, f->a->matrix, &f->whole));
    TRY(ON_RANK_ZERO(job, prepare_on_rank_zero(f, kind)));
    double found[] = {f->estimate.nonzeros, f->estimate.operations, f->looks_definite, f->is_analysed,
                      f->has_strong_diagonal};
    MPI_Bcast(found, COUNT_OF(found), MPI_DOUBLE, 0, job->comm);
    f->estimate = (Fill){found[0], found[1]};
    f->looks_definite = found[2] != 0;
    f->is_analysed = found[3] != 0;
    f->has_strong_diagonal = found[4] != 0;
    time_stage(f, STAGE_ORDERING);
    return LAMINA_OK;
}

double factorisation_operations(const Factorisation *f, FactorForm form) {
    return f->estimate.operations * (f->is_complex ? 4 : 1) * (form == FORM_GENERAL ? 2 : 1);
}

/* What a library takes of the device counts against its cap like any other memory. */
static void set_memory(Factorisation *f, FactorMemory memory) {
    Usage *usage = &f->device->memory;
    usage->bytes += memory.device_bytes - f->memory.device_bytes;
    usage->peak = larger(usage->peak, usage->bytes);
    f->memory = memory;
}

void factorisation_close_library(Factorisation *f) {
    library_close(&f->library);
    set_memory(f, (FactorMemory){0});
    f->is_analysed = false;
}

void factorisation_want(Factorisation *f, LibraryKind library) {
    if (f->library.place.error != NULL && f->library.kind == library)
        return;
    factorisation_close_library(f);
    if (library == LIBRARY_MUMPS || f->job->rank == 0)
        library_start(&f->library, library, f->device);
}

static void free_arrays(Factorisation *f) {
    free(f->matrix.row_begin);
    free(f->matrix.column);
    free(f->matrix.value);
    free(f->whole_vector);
    free(f->scaled_vector);
    f->matrix = (FactorMatrix){0};
    f->scaled_vector = f->whole_vector = NULL;
}

static Status make_arrays(Factorisation *f) {
    Error *error = &f->job->error;
    FactorMatrix *matrix = &f->matrix;
    if (f->dissection != NULL)
        TRY(dissection_finish(f->dissection, &f->order));
    time_stage(f, STAGE_ORDERING);
    end_dissection(f);
    TRY(pivoting_make_pattern(f->job, &f->whole, &f->pivoting, matrix));
    matrix->order = &f->order;
    matrix->value = memory_allocate(error, matrix->row_begin[matrix->rows], factor_number_bytes(matrix));
    f->scaled_vector = memory_allocate(error, matrix->rows, factor_number_bytes(matrix));
    if (matrix->value == NULL || f->scaled_vector == NULL)
        return LAMINA_UNAVAILABLE;
    if (matrix->is_raw)
        pivoting_fill_values(f->job, &f->whole, &f->pivoting, matrix);
    return f->job->ranks > 1 ? ALLOCATE(error, f->whole_vector, f->a->matrix->rows.total) : LAMINA_OK;
}

Status factorisation_analyse(Factorisation *f, Recipe recipe) {
    Job *job = f->job;
    Library *library = &f->library;
    const bool is_large = factorisation_operations(f, recipe.form) > SMALL_OPERATIONS;
    const bool is_shared =
        recipe.library == LIBRARY_MUMPS && (is_large || (double)f->a->matrix->nonzeros > SMALL_NONZEROS);
    if (f->is_shared != is_shared && job->ranks > 1 && f->library.kind == LIBRARY_MUMPS)
        factorisation_close_library(f);
    factorisation_want(f, recipe.library);
    const bool is_same = f->is_analysed && !recipe.is_raw && !f->matrix.is_raw && f->matrix.form == recipe.form &&
                         f->matrix.is_single == recipe.is_single;
    if (job_max(job, job->rank == 0 && !is_same) == 0)
        return LAMINA_OK;
    time_stage(f, STAGE_NONE);
    free_arrays(f);
    set_memory(f, (FactorMemory){0});
    f->is_analysed = false;
    f->is_shared = is_shared;
    f->spare_percent = FIRST_SPARE_PERCENT;
    f->checked_percent = 0;
    f->matrix = (FactorMatrix){.form = recipe.form,
                               .is_complex = f->a->matrix->is_complex,
                               .is_single = recipe.is_single,
                               .is_raw = recipe.is_raw};
    TRY(ON_RANK_ZERO(job, make_arrays(f)));
    TRY(job_agree(job, takes_part(f) ? library_wait(library, &job->error) : LAMINA_OK));
    const FactorPlace place = {.error = &job->error,
                               .comm = is_shared ? job->comm : MPI_COMM_SELF,
                               .threads = is_large ? job->threads : 1,
                               .backend = f->device->backend,
                               .context = f->device->context,
                               .device_bytes = usage_left(&f->device->memory)};
    FactorMemory memory = {0};
    TRY(job_agree(job,
                  takes_part(f) ? library->module->analyse(library->session, &place, &f->matrix, &memory) : LAMINA_OK));
    set_memory(f, memory);
    f->is_analysed = true;
    if (memory.is_hybrid)
        job_log(job, LAMINA_LOG_INFO, "the factors exceed the device, so %s of them stay on the host",
                text_bytes(memory.host_bytes).text);
    time_stage(f, STAGE_ANALYSIS);
    return LAMINA_OK;
}

static Status eliminate(Factorisation *f, const FactorRequest *request, FactorOutcome *outcome) {
    Job *job = f->job;
    *outcome = (FactorOutcome){0};
    TRY(job_agree(job, takes_part(f) ? f->library.module->factorise(f->library.session, request, outcome) : LAMINA_OK));
    f->memory.nonzeros = outcome->nonzeros;
    MPI_Bcast(outcome, sizeof *outcome, MPI_BYTE, 0, job->comm);
    time_stage(f, STAGE_FACTORISATION);
    return LAMINA_OK;
}

/* The analysis cannot foresee the pivots that stability will delay, nor the fill that they bring. */
Status factorisation_run(Factorisation *f, NullPivots dropped, FactorOutcome *outcome) {
    Job *job = f->job;
    factorisation_forget_ahead(f);
    time_stage(f, STAGE_NONE);
    if (job->rank == 0)
        pivoting_fill_values(job, &f->whole, &f->pivoting, &f->matrix);
    for (;;) {
        const double spare = f->library.kind == LIBRARY_MUMPS ? f->spare_percent / 100.0 : 0;
        if (f->checked_percent != f->spare_percent)
            TRY(headroom_check(job, (int64_t)((double)f->memory.host_bytes * (1 + spare)), "the factorisation"));
        f->checked_percent = f->spare_percent;
        TRY(eliminate(f, &(FactorRequest){dropped, f->matrix.is_single && f->has_strong_diagonal, f->spare_percent},
                      outcome));
        if (!outcome->is_cramped)
            return LAMINA_OK;
        if (f->spare_percent > MOST_SPARE_PERCENT)
            return FAIL(&job->error, LAMINA_UNAVAILABLE,
                        "MUMPS finds no work space large enough for its pivoting; try another method");
        f->spare_percent *= SPARE_GROWTH;
        job_log(job, LAMINA_LOG_DETAIL, "MUMPS asks for more work space; again with %" PRId32 "%% to spare",
                f->spare_percent);
    }
}

void factorisation_trim(Factorisation *f) {
    end_dissection(f);
    gathered_destroy(&f->whole);
}

/* Returns the unit of `scaled`, on rank 0. */
static double gather_rhs(Factorisation *f, const double *r, void *scaled) {
    Job *job = f->job;
    if (job->ranks > 1)
        vector_gather(job, &f->a->matrix->rows, r, f->whole_vector);
    return job->rank == 0
               ? pivoting_scale_rhs(job, &f->pivoting, &f->matrix, job->ranks > 1 ? f->whole_vector : r, scaled)
               : 1;
}

/* Returns whether d is finite. */
static bool scatter_solution(Factorisation *f, const void *scaled, double unit, double *d) {
    Job *job = f->job;
    const Layout *rows = &f->a->matrix->rows;
    if (job->rank == 0)
        pivoting_scale_solution(job, &f->pivoting, &f->matrix, scaled, unit, job->ranks > 1 ? f->whole_vector : d);
    if (job->ranks > 1)
        vector_scatter(job, rows, f->whole_vector, d);
    const bool is_finite = isfinite(host_norms(job, d, rows->count).largest);
    if (!is_finite)
        memory_zero(d, rows->count * (int64_t)sizeof *d, job->threads);
    return is_finite;
}

static char *vector_ahead(const Factorisation *f, int32_t column) {
    return f->ahead.scaled_vectors + (size_t)column * (size_t)f->matrix.rows * factor_number_bytes(&f->matrix);
}

Status factorisation_solve_ahead(Factorisation *f, const double *const *r, int32_t count) {
    enum { MOST_REALS = 1 << 27 };
    Job *job = f->job;
    SolvedAhead *ahead = &f->ahead;
    count = (int32_t)smaller(count, MOST_REALS / larger(f->a->matrix->rows.total, 1));
    if (count < 2 || job_max(job, job->rank == 0 && f->library.module->solve_several != NULL) == 0)
        return LAMINA_OK;
    ahead->scaled_vectors =
        memory_allocate(&job->error, (int64_t)count * f->matrix.rows, factor_number_bytes(&f->matrix));
    TRY(job_agree(job, ahead->scaled_vectors != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE));
    for (int32_t column = 0; column < count; column++) {
        ahead->r[column] = r[column];
        ahead->units[column] = gather_rhs(f, r[column], vector_ahead(f, column));
    }
    const Library *library = &f->library;
    return job_agree(job, takes_part(f) ? library->module->solve_several(library->session, ahead->scaled_vectors, count)
                                        : LAMINA_OK);
}

void factorisation_forget_ahead(Factorisation *f) {
    free(f->ahead.scaled_vectors);
    f->ahead = (SolvedAhead){0};
}

Status factorisation_solve(void *factorisation, const double *r, double *d, bool *finite) {
    Factorisation *f = factorisation;
    for (int32_t column = 0; column < MAX_RHS; column++) {
        if (f->ahead.r[column] == r) {
            *finite = scatter_solution(f, vector_ahead(f, column), f->ahead.units[column], d);
            return LAMINA_OK;
        }
    }
    const double unit = gather_rhs(f, r, f->scaled_vector);
    TRY(job_agree(f->job, takes_part(f) ? f->library.module->solve(f->library.session, f->scaled_vector) : LAMINA_OK));
    *finite = scatter_solution(f, f->scaled_vector, unit, d);
    return LAMINA_OK;
}

void factorisation_destroy(Factorisation *f) {
    if (f->job == NULL)
        return;
    factorisation_close_library(f);
    factorisation_trim(f);
    free_arrays(f);
    pivoting_destroy(&f->pivoting);
    elimination_order_destroy(&f->order);
    *f = (Factorisation){0};
}
