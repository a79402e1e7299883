#include "direct/factorisation.h"

#include "base/clock.h"
#include "base/headroom.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "comm/host_vector.h"
#include "comm/whole_vector.h"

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

static bool holds_on_rank_zero(const Job *job, bool condition) {
    return job_max(job, job->rank == 0 && condition) != 0;
}

static bool takes_part(const Factorisation *f) {
    return f->is_shared || f->job->rank == 0;
}

static Status collect(Factorisation *f, GatheredContent content) {
    return gathered_collect(f->job, f->a->matrix, &f->own, content, &f->whole);
}

/* The same on every rank. */
static uint64_t hash_pattern(const Factorisation *f) {
    const Csr *csr = &f->own.csr;
    uint64_t hash = f->pivoting.leader != NULL;
#pragma omp parallel for reduction(+ : hash) if (csr->rows > 4096) num_threads(f->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        uint64_t own = (uint64_t)pivoting_place(&f->pivoting, f->own.first + row);
        FOR_EACH_ENTRY (entry, csr, row)
            own = own * 0x9e3779b97f4a7c15U + (uint64_t)csr->column[entry] + 1;
        hash += random_mix(own);
    }
    MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, f->job->comm);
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
        const Status status = factor_matrix_make_pattern(f->job, &f->whole, false, &f->pivoting, &moved);
        f->permuted =
            (Csr){.rows = moved.rows, .columns = moved.rows, .row_begin = moved.row_begin, .column = moved.column};
        TRY(status);
        pattern = &f->permuted;
    }
    const bool is_shallow = f->library.kind == LIBRARY_CUDSS && pattern->rows < SHALLOW_ROWS;
    return dissection_begin(f->job, pattern, f->pivoting.leader, is_shallow ? SHALLOW_LEVELS : MOST_DISSECTION_LEVELS,
                            &f->dissection, &f->estimate);
}

/* Only a matching needs the values on rank 0. */
static Status find_pivoting(Factorisation *f, PivotingKind kind) {
    bool is_strong = false;
    TRY(pivoting_scale(f->job, &f->own, kind, &f->pivoting, &is_strong));
    if (!is_strong) {
        TRY(collect(f, GATHERED_VALUES));
        TRY(pivoting_match(f->job, &f->own, &f->whole, kind, &f->pivoting));
    }
    f->looks_definite = f->pivoting.looks_definite;
    f->has_strong_diagonal = is_strong && f->pivoting.place_of == NULL;
    return LAMINA_OK;
}

Status factorisation_prepare(Factorisation *f, PivotingKind kind) {
    Job *job = f->job;
    memset(f->seconds, 0, sizeof f->seconds);
    time_stage(f, STAGE_NONE);
    factorisation_trim(f);
    TRY(gathered_take_own(job, f->a->matrix, &f->own));
    TRY(find_pivoting(f, kind));
    time_stage(f, STAGE_PIVOTING);
    const uint64_t pattern = hash_pattern(f);
    const bool is_ordered = pattern == f->pattern && (f->order.sizes != NULL || f->library.kind == LIBRARY_BAND);
    f->is_analysed = holds_on_rank_zero(job, is_ordered && f->is_analysed);
    if (holds_on_rank_zero(job, is_ordered))
        return LAMINA_OK;
    f->pattern = 0;
    TRY(collect(f, GATHERED_PATTERN));
    TRY(ON_RANK_ZERO(job, begin_ordering(f)));
    f->pattern = pattern;
    MPI_Bcast(&f->estimate, sizeof f->estimate, MPI_BYTE, 0, job->comm);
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
    free(f->matrix.row_number);
    free(f->matrix.row_begin);
    free(f->matrix.column);
    free(f->matrix.value);
    free(f->whole_vector);
    free(f->scaled_vector);
    f->matrix = (FactorMatrix){0};
    f->scaled_vector = f->whole_vector = NULL;
}

static Status finish_ordering(Factorisation *f) {
    if (f->dissection != NULL)
        TRY(dissection_finish(f->dissection, &f->order));
    time_stage(f, STAGE_ORDERING);
    end_dissection(f);
    return LAMINA_OK;
}

static bool gives_rows(const Factorisation *f) {
    return f->is_distributed || f->job->rank == 0;
}

static const Gathered *given_rows(const Factorisation *f) {
    return f->is_distributed ? &f->own : &f->whole;
}

/* Rank 0 then has the whole matrix if the library takes that, and else none of it. */
static Status place_rows(Factorisation *f) {
    if (f->own.content == GATHERED_NOTHING)
        TRY(gathered_take_own(f->job, f->a->matrix, &f->own));
    if (f->is_distributed)
        gathered_destroy(&f->whole);
    return f->is_distributed ? LAMINA_OK : collect(f, GATHERED_VALUES);
}

static Status make_arrays(Factorisation *f) {
    Error *error = &f->job->error;
    FactorMatrix *matrix = &f->matrix;
    TRY(factor_matrix_make_pattern(f->job, given_rows(f), f->is_distributed, &f->pivoting, matrix));
    matrix->order = &f->order;
    matrix->value = memory_allocate(error, matrix->row_begin[matrix->held_rows], factor_number_bytes(matrix));
    f->scaled_vector = memory_allocate(error, matrix->rows, factor_number_bytes(matrix));
    if (matrix->value == NULL || f->scaled_vector == NULL)
        return LAMINA_UNAVAILABLE;
    if (matrix->is_raw)
        factor_matrix_fill_values(f->job, given_rows(f), &f->pivoting, matrix);
    return f->job->ranks > 1 && f->job->rank == 0 ? ALLOCATE(error, f->whole_vector, f->a->matrix->rows.total)
                                                  : LAMINA_OK;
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
    f->is_analysed = holds_on_rank_zero(job, is_same);
    if (f->is_analysed)
        return LAMINA_OK;
    time_stage(f, STAGE_NONE);
    free_arrays(f);
    set_memory(f, (FactorMemory){0});
    f->is_shared = is_shared;
    f->is_distributed = is_shared && job->ranks > 1 && !recipe.is_raw; /* MUMPS matches only a whole matrix */
    f->spare_percent = FIRST_SPARE_PERCENT;
    f->checked_percent = 0;
    f->matrix = (FactorMatrix){.form = recipe.form,
                               .is_complex = f->a->matrix->is_complex,
                               .is_single = recipe.is_single,
                               .is_raw = recipe.is_raw};
    TRY(ON_RANK_ZERO(job, finish_ordering(f)));
    TRY(place_rows(f));
    TRY(job_agree(job, gives_rows(f) ? make_arrays(f) : LAMINA_OK));
    TRY(job_agree(job, takes_part(f) ? library_wait(library, &job->error) : LAMINA_OK));
    const FactorPlace place = {.error = &job->error,
                               .comm = is_shared ? job->comm : MPI_COMM_SELF,
                               .threads = is_large ? job->threads : 1,
                               .allocate = memory_allocate,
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

static Status eliminate(Factorisation *f, const PivotRequest *request, FactorOutcome *outcome) {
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
    TRY(place_rows(f));
    if (gives_rows(f))
        factor_matrix_fill_values(job, given_rows(f), &f->pivoting, &f->matrix);
    if (f->is_distributed) /* the factors need the room */
        factorisation_trim(f);
    for (;;) {
        const double spare = f->library.kind == LIBRARY_MUMPS ? f->spare_percent / 100.0 : 0;
        if (f->checked_percent != f->spare_percent)
            TRY(headroom_check(job, (int64_t)((double)f->memory.host_bytes * (1 + spare)), "the factorisation"));
        f->checked_percent = f->spare_percent;
        TRY(eliminate(f, &(PivotRequest){dropped, f->matrix.is_single && f->has_strong_diagonal, f->spare_percent},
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
    gathered_destroy(&f->own);
}

/* Returns the unit of `scaled`, on rank 0. */
static double gather_rhs(Factorisation *f, const double *r, void *scaled) {
    Job *job = f->job;
    if (job->ranks > 1)
        vector_gather(job, &f->a->matrix->rows, r, f->whole_vector);
    return job->rank == 0
               ? factor_matrix_scale_rhs(job, &f->pivoting, &f->matrix, job->ranks > 1 ? f->whole_vector : r, scaled)
               : 1;
}

/* Returns whether d is finite. */
static bool scatter_solution(Factorisation *f, const void *scaled, double unit, double *d) {
    Job *job = f->job;
    const Layout *rows = &f->a->matrix->rows;
    if (job->rank == 0)
        factor_matrix_scale_solution(job, &f->pivoting, &f->matrix, scaled, unit, job->ranks > 1 ? f->whole_vector : d);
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
