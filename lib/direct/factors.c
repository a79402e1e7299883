#include "direct/factors.h"

#include "base/memory.h"
#include "base/text.h"
#include "comm/host_vector.h"
#include "device/vendor.h"
#include "direct/band.h"
#include "direct/contraction.h"

#include <math.h>

/* Below both, MUMPS has finished before cuDSS has started. */
static const double GPU_NONZEROS = 1e6, GPU_OPERATIONS = 5e9;

static Job *job_of(const DirectFactors *factors) {
    return factors->current.job;
}

/* MUMPS has no Hermitian form, and gains nothing from a definite one. */
static FactorForm form_for(const DirectFactors *factors, LibraryKind library) {
    const bool is_complex = factors->current.a->matrix->is_complex;
    if (library == LIBRARY_BAND || (factors->symmetry == FORM_HERMITIAN && library == LIBRARY_MUMPS))
        return FORM_GENERAL;
    const bool is_self_adjoint = factors->symmetry == (is_complex ? FORM_HERMITIAN : FORM_SYMMETRIC);
    return is_self_adjoint && factors->current.looks_definite && library == LIBRARY_CUDSS ? FORM_DEFINITE
                                                                                          : factors->symmetry;
}

/* On a CPU, floats halve the time of the factorisation, and cost each right-hand side some substitutions. A GPU
 * gains only room. */
static bool single_pays(const DirectFactors *factors, int32_t nrhs) {
    enum { LEAST_OPERATIONS_A_NONZERO = 800 };
    const Factorisation *f = &factors->current;
    const double parts = dist_matrix_rows_per_unknown(f->a->matrix), reals = parts * direct_factors_nonzeros(factors);
    if (factors->recipe.library == LIBRARY_CUDSS)
        return job_max(f->job, f->job->rank == 0 && sizeof(double) * reals > (double)usage_left(&f->device->memory)) !=
               0;
    const double operations = factorisation_operations(f, factors->recipe.form);
    if (operations <= 5e9 || operations <= LEAST_OPERATIONS_A_NONZERO * reals)
        return false;
    return operations > LEAST_OPERATIONS_A_NONZERO * reals * nrhs ||
           job_max(f->job, sizeof(double) * reals / f->job->ranks > (double)memory_share(f->job->node_ranks) / 2) != 0;
}

static void choose_recipe(DirectFactors *factors, LibraryKind library) {
    const FactorWishes *wishes = &factors->wishes;
    factors->recipe = (Recipe){library, form_for(factors, library), .is_single = wishes->precision == FACTORS_SINGLE};
    if (wishes->precision == FACTORS_AS_THEY_PAY && wishes->is_refined && library != LIBRARY_BAND)
        factors->recipe.is_single = single_pays(factors, 1);
}

static LibraryKind choose_library(const DirectFactors *factors, double operations) {
    const DistMatrix *matrix = factors->current.a->matrix;
    if (factors->is_band)
        return LIBRARY_BAND;
    const bool gpu_pays =
        ((double)matrix->nonzeros > GPU_NONZEROS || operations > GPU_OPERATIONS) && !factors->wishes.is_delicate;
    return factors->has[LIBRARY_CUDSS] && (gpu_pays || !factors->has[LIBRARY_MUMPS]) ? LIBRARY_CUDSS : LIBRARY_MUMPS;
}

static Status find_libraries(DirectFactors *factors) {
    Job *job = job_of(factors);
    const Device *device = factors->current.device;
    const bool *allows = factors->wishes.allows;
    const bool on_gpu = job_max(job, job->rank == 0 && vendor_runs_cudss(device->kind) && device->context != NULL) != 0;
    factors->has[LIBRARY_MUMPS] = allows[LIBRARY_MUMPS] && library_is_built(job, LIBRARY_MUMPS);
    factors->has[LIBRARY_CUDSS] = allows[LIBRARY_CUDSS] && on_gpu && library_is_built(job, LIBRARY_CUDSS);
    if (factors->is_band || factors->has[LIBRARY_MUMPS] || factors->has[LIBRARY_CUDSS])
        return LAMINA_OK;
    if (!allows[LIBRARY_MUMPS] && !on_gpu)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "cuDSS needs rank 0 on the cuda back end; leave out direct_library");
    factorisation_want(&factors->current, allows[LIBRARY_MUMPS] ? LIBRARY_MUMPS : LIBRARY_CUDSS);
    return job_agree(job, allows[LIBRARY_MUMPS] || job->rank == 0 ? library_wait(&factors->current.library, &job->error)
                                                                  : LAMINA_OK);
}

static Status prepare(DirectFactors *factors, FactorForm form) {
    Factorisation *f = &factors->current;
    factors->was_released = false;
    return factorisation_prepare(f, (PivotingKind){form != FORM_GENERAL, factors->recipe.is_raw || factors->is_band});
}

Status direct_factors_take_matrix(DirectFactors *factors, HostOperator *a, const Traits *traits, Device *device,
                                  const FactorWishes *wishes) {
    Factorisation *f = &factors->current;
    const FactorForm symmetry = traits->complex_symmetric   ? FORM_SYMMETRIC
                                : !traits->nearly_symmetric ? FORM_GENERAL
                                : a->matrix->is_complex     ? FORM_HERMITIAN
                                                            : FORM_SYMMETRIC;
    const bool keeps_recipe = factors->is_factorised && symmetry == factors->symmetry;
    f->job = a->job;
    f->device = device;
    f->a = a;
    f->is_complex = a->matrix->is_complex;
    factors->wishes = *wishes;
    factors->symmetry = symmetry;
    factors->is_exactly_symmetric = traits->shown.symmetric;
    factors->is_factorised = factors->is_singular = factors->recipe.is_raw = false;
    if (keeps_recipe) {
        TRY(prepare(factors, factors->recipe.form));
        factors->recipe.form =
            factors->recipe.form == FORM_DEFINITE ? form_for(factors, factors->recipe.library) : factors->recipe.form;
        return LAMINA_OK;
    }
    factors->is_band = band_suits(a->matrix, traits) && wishes->allows[LIBRARY_MUMPS] &&
                       wishes->allows[LIBRARY_CUDSS] && wishes->precision != FACTORS_SINGLE && !wishes->is_delicate;
    TRY(find_libraries(factors));
    const LibraryKind likely = choose_library(factors, 0);
    factorisation_want(f, likely);
    const FactorForm form = form_for(factors, likely);
    TRY(prepare(factors, form));
    library_settle(&f->library);
    choose_recipe(factors, choose_library(factors, factorisation_operations(f, form)));
    job_log(f->job, LAMINA_LOG_DETAIL, "the factors are estimated at %.1e nonzeros and %.1e operations",
            direct_factors_nonzeros(factors), factorisation_operations(f, factors->recipe.form));
    return (form == FORM_GENERAL) == (factors->recipe.form == FORM_GENERAL) ? LAMINA_OK
                                                                            : prepare(factors, factors->recipe.form);
}

static bool are_exact(const DirectFactors *factors) {
    const Recipe *recipe = &factors->recipe;
    return recipe->library != LIBRARY_CUDSS && !recipe->is_single &&
           (recipe->form == FORM_GENERAL || factors->is_exactly_symmetric);
}

static bool take_next_library(DirectFactors *factors) {
    if (factors->is_band) {
        if (!factors->has[LIBRARY_MUMPS] && !factors->has[LIBRARY_CUDSS])
            return false;
        factors->is_band = factors->is_singular = false;
        choose_recipe(factors, choose_library(factors, 0));
        return true;
    }
    if (factors->recipe.library == LIBRARY_MUMPS || !factors->has[LIBRARY_MUMPS])
        return false;
    factors->recipe = (Recipe){.library = LIBRARY_MUMPS, .form = form_for(factors, LIBRARY_MUMPS)};
    return true;
}

/* Each is dearer than the last, and surer. The matching's scales can hide a null pivot, which MUMPS's own may not. */
static bool take_next_recipe(DirectFactors *factors) {
    Recipe *recipe = &factors->recipe;
    if (factors->is_band)
        return take_next_library(factors);
    if (factors->is_singular || (are_exact(factors) && recipe->is_raw))
        return false;
    if (are_exact(factors))
        recipe->is_raw = true;
    else if (recipe->is_single)
        recipe->is_single = false;
    else if (recipe->form == FORM_DEFINITE)
        recipe->form = factors->symmetry;
    else if (recipe->form != FORM_GENERAL)
        *recipe = (Recipe){.library = recipe->library, .form = FORM_GENERAL};
    else
        return take_next_library(factors);
    return true;
}

typedef struct RecipeText {
    char text[64];
} RecipeText;

static RecipeText recipe_text(const Recipe *recipe) {
    static const char *const forms[] = {"LU", "LDLT", "LDLH", "Cholesky"};
    RecipeText text;
    text_format(text.text, sizeof text.text, "%s's %s%s", library_name(recipe->library), forms[recipe->form],
                recipe->is_single ? " in floats"
                : recipe->is_raw  ? " with its own scaling"
                                  : "");
    return text;
}

static Status start_again(DirectFactors *factors, const Recipe *given_up, const char *why) {
    job_log(job_of(factors), LAMINA_LOG_INFO, "%s gives way to %s: %.1500s", recipe_text(given_up).text,
            recipe_text(&factors->recipe).text, why);
    factors->is_factorised = false;
    factorisation_want(&factors->current, factors->recipe.library);
    return prepare(factors, factors->recipe.form);
}

static Status eliminate(DirectFactors *factors, FactorOutcome *outcome) {
    TRY(factorisation_analyse(&factors->current, factors->recipe));
    return factorisation_run(&factors->current, NULL_PIVOTS_SMALL, outcome);
}

/* Scaling by the matching magnifies a saddle point's small diagonal until it is pivoted on, which squares the condition
 * number. MUMPS's own sweeps leave it small, but all those pivots may then be delayed into one dense front. */
static Status leave_to_mumps_if_small(DirectFactors *factors, FactorOutcome *outcome) {
    if (factors->recipe.is_raw || factors->recipe.form == FORM_GENERAL ||
        factors->current.a->matrix->rows.total > LARGEST_DENSE_FRONT)
        return LAMINA_OK;
    factors->recipe.is_raw = true;
    TRY(prepare(factors, factors->recipe.form));
    return eliminate(factors, outcome);
}

/* Dropping its small pivots keeps a singular system's x small, and ruins the factors of a nonsingular one. So where
 * there are any, the factors that keep them are tried. */
static Status settle_small_pivots(DirectFactors *factors, FactorOutcome outcome) {
    Factorisation *f = &factors->current;
    TRY(leave_to_mumps_if_small(factors, &outcome));
    const int64_t small_pivots = outcome.null_pivots;
    if (small_pivots == 0)
        return LAMINA_OK;
    TRY(factorisation_run(f, NULL_PIVOTS_ZERO, &outcome));
    double contraction = 1;
    if (outcome.null_pivots == 0)
        TRY(contraction_measure(f->a, factorisation_solve, f, CONTRACTION_NEAR_SINGULAR, &contraction));
    if (contraction <= SLOWEST_CONTRACTION)
        return LAMINA_OK;
    if (outcome.null_pivots != small_pivots)
        TRY(eliminate(factors, &outcome));
    factors->is_singular = true;
    job_log(f->job, LAMINA_LOG_INFO, "the matrix seems singular to working precision; null pivots: %s",
            text_count(outcome.null_pivots).text);
    return LAMINA_OK;
}

static void log_factors(const DirectFactors *factors, int64_t null_pivots) {
    const Factorisation *f = &factors->current;
    const int64_t all = job_sum(f->job, f->memory.nonzeros), most = job_max(f->job, f->memory.nonzeros);
    job_log(f->job, LAMINA_LOG_DETAIL, "%s: %s nonzeros, at most %.0f%% on a rank; %s small pivots",
            recipe_text(&factors->recipe).text, text_count(all).text, 100.0 * (double)most / fmax((double)all, 1),
            text_count(null_pivots).text);
    job_log(f->job, LAMINA_LOG_DETAIL,
            "seconds: %.3f to scale and match, %.3f to order, %.3f to analyse, %.3f to factorise",
            f->seconds[STAGE_PIVOTING], f->seconds[STAGE_ORDERING], f->seconds[STAGE_ANALYSIS],
            f->seconds[STAGE_FACTORISATION]);
}

/* A residual would not show that floats have lost a floating region, and nothing watches a preconditioner's. So such
 * factors must first be seen to lower the error. `*flaw` stays NULL if the factors will do. */
static Status try_recipe(DirectFactors *factors, const char **flaw) {
    Factorisation *f = &factors->current;
    const Recipe *recipe = &factors->recipe;
    FactorOutcome outcome;
    TRY(eliminate(factors, &outcome));
    if (outcome.is_indefinite) {
        job_log(f->job, LAMINA_LOG_DETAIL, "the matrix is not definite");
        factors->recipe.form = factors->symmetry;
        TRY(eliminate(factors, &outcome));
    }
    log_factors(factors, outcome.null_pivots);
    if (recipe->library != LIBRARY_CUDSS && !recipe->is_single)
        return outcome.null_pivots > 0 ? settle_small_pivots(factors, outcome) : LAMINA_OK;
    double contraction = 0;
    if (recipe->is_single || !factors->wishes.is_refined)
        TRY(contraction_measure(f->a, factorisation_solve, f, CONTRACTION_QUICK, &contraction));
    if (contraction > 0)
        job_log(f->job, LAMINA_LOG_DETAIL, "a step of refinement leaves %.1e of the error", contraction);
    *flaw = contraction <= SLOWEST_CONTRACTION ? NULL : "its factors hardly lower the error";
    return LAMINA_OK;
}

/* Floats may meet a zero pivot that doubles do not, since they are not pivoted for size. */
Status direct_factors_make(DirectFactors *factors) {
    if (factors->was_released) {
        factorisation_want(&factors->current, factors->recipe.library);
        TRY(prepare(factors, factors->recipe.form));
    }
    while (!factors->is_factorised) {
        const Recipe tried = factors->recipe;
        const char *flaw = NULL;
        const Status status = try_recipe(factors, &flaw);
        const Error failure = job_of(factors)->error;
        if (status != LAMINA_OK && !take_next_library(factors) && !(tried.is_single && take_next_recipe(factors)))
            return status;
        if (status != LAMINA_OK || (flaw != NULL && take_next_recipe(factors)))
            TRY(start_again(factors, &tried, status != LAMINA_OK ? failure.message : flaw));
        else
            factors->is_factorised = true;
    }
    factorisation_trim(&factors->current);
    return LAMINA_OK;
}

Status direct_factors_forgo_refinement(DirectFactors *factors) {
    const Recipe tried = factors->recipe;
    factors->wishes.is_refined = false;
    if (!tried.is_single || factors->wishes.precision == FACTORS_SINGLE)
        return LAMINA_OK;
    factors->recipe.is_single = false;
    return start_again(factors, &tried, "a substitution in floats is not linear");
}

Status direct_factors_solve_ahead(DirectFactors *factors, const double *const *r, int32_t count) {
    Recipe *recipe = &factors->recipe;
    if (!factors->is_factorised && recipe->is_single && recipe->library == LIBRARY_MUMPS &&
        factors->wishes.precision == FACTORS_AS_THEY_PAY)
        recipe->is_single = single_pays(factors, count);
    TRY(direct_factors_make(factors));
    return factorisation_solve_ahead(&factors->current, r, count);
}

Status direct_factors_apply(DirectFactors *factors, const double *r, double *d, bool *finite) {
    TRY(direct_factors_make(factors));
    return factorisation_solve(&factors->current, r, d, finite);
}

static Status measure_residual(HostOperator *a, const double *r, const double *d, double *residual) {
    const int32_t count = a->matrix->rows.count;
    double *left = NULL;
    const Status status = job_agree(a->job, ALLOCATE(&a->job->error, left, count));
    if (status == LAMINA_OK) {
        host_multiply(a, d, left);
        host_add_multiple(a->job, left, r, -1, left, count);
        *residual = host_norms(a->job, left, count).euclidean;
    }
    free(left);
    return status;
}

static Status substitute_once(Factorisation *f, const double *r, double *d, Convergence *convergence) {
    TRY(factorisation_solve(f, r, d, &convergence->is_finite));
    TRY(measure_residual(f->a, r, d, &convergence->residual));
    const double initial = host_norms(f->job, r, f->a->matrix->rows.count).euclidean;
    convergence->has_stalled = isfinite(initial) && convergence->residual > 0.1 * initial;
    return LAMINA_OK;
}

Status direct_factors_solve(DirectFactors *factors, const double *r, double *d, Convergence *convergence) {
    Factorisation *f = &factors->current;
    for (;;) {
        TRY(direct_factors_make(factors));
        const Recipe tried = factors->recipe;
        TRY(are_exact(factors) ? substitute_once(f, r, d, convergence)
                               : minimal_residual_solve(f->a, factorisation_solve, f, r, d, convergence));
        if (!convergence->has_stalled || !take_next_recipe(factors))
            return LAMINA_OK;
        TRY(start_again(factors, &tried, "its factors do not lower the residual"));
    }
}

bool direct_factors_leave_gpu(DirectFactors *factors) {
    if (factors->recipe.library != LIBRARY_CUDSS || !factors->current.is_analysed)
        return false;
    factorisation_close_library(&factors->current);
    factors->is_factorised = false;
    factors->was_released = true;
    return true;
}

void direct_factors_destroy(DirectFactors *factors) {
    factorisation_destroy(&factors->current);
    *factors = (DirectFactors){0};
}
