#include "auto/candidates.h"

#include "auto/cost.h"
#include "auto/coupled.h"
#include "auto/direct_cost.h"
#include "auto/direct_rule.h"
#include "auto/last_resorts.h"
#include "auto/maxwell.h"
#include "auto/specs.h"
#include "auto/switch_rule.h"
#include "base/text.h"
#include "krylov/type.h"

#include <math.h>
#include <string.h>

static bool named_pc_has(const Problem *problem, unsigned any_property) {
    return (schema_pc_properties(&problem->config->tree) & any_property) != 0;
}

static bool has_spec(const Candidates *candidates, const OpSpec *spec) {
    FOR_EACH_CANDIDATE (other, candidates)
        if (spec_equal(&other->spec, spec))
            return true;
    return false;
}

/* What the user has named replaces the candidate's own choice, and one that is then nothing new is left out. Only
 * flexible GMRES takes every preconditioner. */
static void add(Candidates *candidates, const Problem *problem, const char *method, const char *pc, Strength strength) {
    const OpSpec *named = &problem->config->tree;
    const SpecValue named_method = spec_get(named, "method"), named_pc = spec_get(named, "pc");
    method = !chooses_method(problem->config)                                    ? named_method.text
             : named_pc_has(problem, PROPERTY_NONLINEAR | PROPERTY_NONSYMMETRIC) ? "gmres"
                                                                                 : method;
    const OpSpec spec = spec_from(*named, method, chooses_pc(problem->config) ? pc : named_pc.text);
    if (strcmp(pc, "ilu") == 0 && (!spec_is(&spec, "pc", pc) || schema_tree_has(&spec, PROPERTY_NEEDS_DIAGONAL)))
        return;
    if (!has_spec(candidates, &spec))
        candidates->items[candidates->count++] = (Candidate){.spec = spec, .strength = strength};
}

static bool chooses_all(const Problem *problem) {
    return chooses_method(problem->config) && chooses_pc(problem->config);
}

static Status refuse_shape(const Problem *problem, const char *key) {
    return FAIL(&problem->job->error, LAMINA_BAD_INPUT,
                "%s %s needs a square matrix, and this one has %s rows than columns; leave out --%s", key,
                spec_get(&problem->config->tree, key).text,
                problem->matrix->rows.total > problem->matrix->columns.total ? "more" : "fewer", key);
}

static Status add_least_squares(Candidates *candidates, const Problem *problem) {
    const Config *config = problem->config;
    const bool tall = problem->matrix->rows.total > problem->matrix->columns.total;
    if (!chooses_method(config) && (schema_method_properties(&config->tree) & PROPERTY_LEAST_SQUARES) == 0)
        return refuse_shape(problem, "method");
    if (!chooses_pc(config) && !named_pc_has(problem, PROPERTY_DIAGONAL))
        return refuse_shape(problem, "pc");
    /* Scaling the columns changes which x is the shortest. */
    const bool scales = chooses_pc(config) ? tall : !spec_is_unpreconditioned(&config->tree);
    candidates->why = tall ? "the matrix has more rows than columns, so x minimises the residual"
                      : scales
                          ? "the matrix has fewer rows than columns, so x is one of those that fit"
                          : "the matrix has fewer rows than columns, so x is the shortest of those that fit, or the "
                            "nearest to a guess";
    const bool is_direct = spec_is(&config->tree, "method", "direct");
    if (!is_direct)
        add(candidates, problem, "lsqr", scales ? "jacobi" : "none", STRENGTH_CHEAP);
    if (is_direct || (chooses_all(problem) && direct_is_available(problem)))
        add(candidates, problem, "direct", "", STRENGTH_DIRECT);
    if (!is_direct && tall)
        add(candidates, problem, "lsqr", scales ? "none" : "jacobi", STRENGTH_LAST_RESORT);
    return LAMINA_OK;
}

/* A block method saves iterations but makes twice the passes over the vectors, so the matrix must outweigh them. */
static const char *cg_for(const Problem *problem, int32_t nrhs) {
    enum { LEAST_ROW = 20 };
    return nrhs > 1 && problem->matrix->nonzeros >= LEAST_ROW * problem->matrix->rows.total ? "block-cg" : "cg";
}

static void add_cheap(Candidates *candidates, const Problem *problem, const char *pc) {
    const Traits *traits = problem->traits;
    if (!traits->nearly_symmetric) {
        candidates->why = traits->dominant ? "the matrix is not symmetric, and its diagonal dominates"
                                           : "the matrix is not symmetric";
        if (traits->complex_symmetric &&
            (chooses_pc(problem->config) || named_pc_has(problem, PROPERTY_DIAGONAL | PROPERTY_UNCONJUGATED))) {
            candidates->why = "the matrix is complex symmetric";
            add(candidates, problem, "cocg", pc, STRENGTH_CHEAP);
        }
        /* A strong preconditioner is worth more than the passes over a basis. BiCGStab stalls near the imaginary axis.
         */
        if (named_pc_has(problem, PROPERTY_LOWERS_ERROR) || problem->features->is_outweighed)
            add(candidates, problem, "gmres", pc, STRENGTH_CHEAP);
        add(candidates, problem, "bicgstab", pc, STRENGTH_CHEAP);
        add(candidates, problem, "gmres", pc, STRENGTH_CHEAP);
        return;
    }
    candidates->why = "the matrix is symmetric, but its diagonal is not of one sign";
    if (traits_have_one_sign(traits)) {
        candidates->why = !traits->shown.symmetric
                              ? "the matrix is symmetric but for rounding, and its diagonal has one sign"
                          : traits->dominant ? "the matrix is symmetric, and its diagonal has one sign and dominates"
                                             : "the matrix is symmetric and its diagonal has one sign";
        add(candidates, problem, cg_for(problem, candidates->nrhs), pc, STRENGTH_CHEAP);
        add(candidates, problem, cg_for(problem, candidates->nrhs), "ilu", STRENGTH_CHOLESKY);
    }
    /* Made for an indefinite matrix, incomplete Cholesky factors are mostly their shift, and a cycle is indefinite. */
    add(candidates, problem, named_pc_has(problem, PROPERTY_STRONG) ? "gmres" : "minres", pc, STRENGTH_CHEAP);
}

static void start_with(Candidates *candidates, int32_t index, const char *why) {
    const Candidate first = {.spec = candidates->items[index].spec, .strength = candidates->items[index].strength};
    memmove(candidates->items + 1, candidates->items, (size_t)index * sizeof first);
    candidates->items[0] = first;
    candidates->why = why;
}

bool candidates_weigh_multigrid(const Problem *problem) {
    if (features_are_coupled(problem->features))
        return chooses_pc(problem->config) && coupled_trees(problem).count > 0 &&
               (schema_method_properties(&problem->config->tree) & (PROPERTY_TAKES_NO_PC | PROPERTY_NEEDS_DIAGONAL)) ==
                   0;
    const bool can_split = chooses_method(problem->config) && problem->matrix->field_count == 0;
    return problem->features->suits_multigrid && chooses_pc(problem->config) &&
           (can_split || !traits_have_border(problem->traits)) &&
           (schema_method_properties(&problem->config->tree) & (PROPERTY_TAKES_NO_PC | PROPERTY_NEEDS_DIAGONAL)) == 0;
}

/* `more` has keys and values in turn, and then NULL. */
static void add_tree(Candidates *candidates, const Problem *problem, const char *method, const char *pc,
                     const char *const *more, Strength strength) {
    const int32_t index = candidates->count;
    const OpSpec *named = &problem->config->tree;
    OpSpec spec = spec_from(*named, chooses_method(problem->config) ? method : spec_get(named, "method").text, pc);
    for (; *more != NULL; more += 2)
        (void)spec_set(&spec, more[0], more[1]);
    candidates->items[index] = (Candidate){.spec = spec, .strength = strength};
    candidates->count += !has_spec(candidates, &spec);
}

/* Scalar levels for each field are far cheaper than those of whole nodes, whose blocks are mostly zeros. */
static void add_multigrid_by_fields(Candidates *candidates, const Problem *problem) {
    OpSpec spec = spec_from(problem->config->tree, "gmres", "fieldsplit");
    for (int32_t field = 0; field < problem->matrix->field_count; field++) {
        char key[KEY_SIZE];
        text_format(key, sizeof key, "pc.%d.pc", field);
        (void)spec_set(&spec, key, "amg");
    }
    candidates->items[candidates->count++] = (Candidate){.spec = spec, .strength = STRENGTH_MULTIGRID};
}

static bool is_transport(const Problem *problem) {
    const Traits *traits = problem->traits;
    return !traits->nearly_symmetric && !traits->mostly_symmetric && !traits->dominant &&
           !problem->matrix->is_complex && !problem->features->is_markov_chain;
}

/* Smoothing a node's stages together saves up to half of the iterations, but only the host can set that up. */
static void add_levels_for_stages(Candidates *candidates, const Problem *problem) {
    static const char *const by_nodes[] = {"pc.smoother.pc", "block-jacobi", NULL};
    if (job_max(problem->job, !device_is_host(problem->device)) == 0)
        add_tree(candidates, problem, "gmres", "amg", by_nodes, STRENGTH_MULTIGRID);
    else
        add(candidates, problem, "gmres", "amg", STRENGTH_MULTIGRID);
}

/* GMRES can use CG's levels where that finds the matrix indefinite. A smoothed finest prolongator pays where the
 * iterations are many, but not in a solid. Without a dominant diagonal, convection takes a stronger smoother, and only
 * closed streamlines repay a W-cycle. */
static void add_levels(Candidates *candidates, const Problem *problem) {
    static const char *const smoothed[] = {"pc.coarsening", "smoothed-aggregation", NULL};
    static const char *const convective[] = {"pc.coarsening", "aggregation", "pc.smoother.pc", "dilu", NULL};
    static const char *const convective_v[] = {
        "pc.coarsening", "aggregation", "pc.smoother.pc", "dilu", "pc.cycle", "v", NULL};
    static const char *const bordered[] = {"pc.composition", "additive", "pc.0.pc", "amg", "pc.1.pc", "jacobi", NULL};
    const Traits *traits = problem->traits;
    if (problem->features->edges.are_found) {
        add(candidates, problem,
            traits->nearly_symmetric    ? "cg"
            : traits->complex_symmetric ? "cocg"
                                        : "gmres",
            "ams", STRENGTH_MULTIGRID);
        add(candidates, problem, "gmres", "ams", STRENGTH_MULTIGRID);
    } else if (problem->features->has_phases) {
        add(candidates, problem, "cocg", "real-sum", STRENGTH_MULTIGRID);
        add(candidates, problem, "gmres", "real-sum", STRENGTH_MULTIGRID);
    } else if (traits_have_border(traits)) {
        add_tree(candidates, problem, traits->nearly_symmetric ? "minres" : "gmres", "fieldsplit", bordered,
                 STRENGTH_MULTIGRID);
    } else if (traits->nearly_symmetric) {
        add(candidates, problem, "cg", "amg", STRENGTH_MULTIGRID);
        add(candidates, problem, "gmres", "amg", STRENGTH_MULTIGRID);
        if (!problem->features->is_solid)
            add_tree(candidates, problem, "cg", "amg", smoothed, STRENGTH_HEAVY_MULTIGRID);
    } else if (problem->features->has_stages) {
        add_levels_for_stages(candidates, problem);
        add_tree(candidates, problem, "bicgstab", "amg", convective, STRENGTH_HEAVY_MULTIGRID);
    } else if (!is_transport(problem)) {
        add(candidates, problem,
            problem->features->is_solid ? "bicgstab"
            : traits->complex_symmetric ? "cocg"
                                        : "gmres",
            "amg", STRENGTH_MULTIGRID);
        add_tree(candidates, problem, "bicgstab", "amg", convective, STRENGTH_HEAVY_MULTIGRID);
    } else if (problem->features->has_loose_fields && chooses_method(problem->config)) {
        add_multigrid_by_fields(candidates, problem);
        add_tree(candidates, problem, "bicgstab", "amg", convective_v, STRENGTH_HEAVY_MULTIGRID);
        add_tree(candidates, problem, "bicgstab", "amg", convective, STRENGTH_HEAVY_MULTIGRID);
    } else {
        add_tree(candidates, problem, "bicgstab", "amg", convective_v, STRENGTH_MULTIGRID);
        add_tree(candidates, problem, "gmres", "amg", convective_v, STRENGTH_MULTIGRID);
        add_tree(candidates, problem, "bicgstab", "amg", convective, STRENGTH_HEAVY_MULTIGRID);
    }
}

/* It goes first unless the cheap candidate is expected to be quick. What slows multigrid on a symmetric matrix, such as
 * a Poisson's ratio near 1/2, slows Jacobi too, whose steps are its smoother. */
static void add_multigrid(Candidates *candidates, const Problem *problem) {
    const int32_t index = candidates->count;
    const CoupledTrees coupled = coupled_trees(problem);
    for (int32_t i = 0; i < coupled.count && !has_spec(candidates, &coupled.specs[i]); i++)
        candidates->items[candidates->count++] =
            (Candidate){.spec = coupled.specs[i], .strength = i == 0 ? STRENGTH_MULTIGRID : STRENGTH_HEAVY_MULTIGRID};
    if (coupled.count == 0)
        add_levels(candidates, problem);
    const double cheap = cost_of_candidate(problem, &candidates->items[0], candidates->nrhs);
    const double own = cost_of_candidate(problem, &candidates->items[index], candidates->nrhs);
    if (cheap <= own)
        return;
    FOR_EACH_CANDIDATE (candidate, candidates) {
        if (candidate->strength == STRENGTH_CHEAP) {
            candidate->state = CANDIDATE_SET_ASIDE;
            candidate->forecast =
                problem->traits->nearly_symmetric || problem->features->is_solid ? INFINITY : fmax(cheap, 5 * own);
        }
    }
    start_with(candidates, index,
               problem->features->edges.are_found ? maxwell_why(problem)
               : coupled.count > 0                ? coupled.why
               : problem->features->is_solid ? "the matrix looks like a solid, and is large enough to repay the set-up"
               : problem->features->has_stages      ? "the matrix looks like the stages of an implicit Runge-Kutta step"
               : problem->features->is_markov_chain ? "the matrix looks like a Markov chain"
               : is_transport(problem) ? "the matrix looks like transport, and is large enough to repay the set-up"
                                       : "the matrix looks like diffusion, and is large enough to repay the set-up");
}

static void add_last_resorts(Candidates *candidates, const Problem *problem) {
    const OpSpec *named = &problem->config->tree;
    const int64_t restart = setting_in(named, &restart_setting).integer;
    const int64_t longer = smaller(smaller(6 * restart, MAX_RESTART), problem->matrix->rows.total);
    OpSpec factors = spec_from(*named, "gmres", "ilu");
    if (chooses_all(problem) && !direct_is_available(problem))
        factors = last_resorts_add_factors(candidates, problem, factors);
    if (chooses_all(problem) && longer > restart)
        candidates->items[candidates->count++] =
            (Candidate){.spec = with_restart(factors, longer), .strength = STRENGTH_LAST_RESORT};
    add(candidates, problem, "bicgstab", "jacobi", STRENGTH_LAST_RESORT);
    add(candidates, problem, "gmres", "jacobi", STRENGTH_LAST_RESORT);
    /* Dividing by a diagonal that is small beside its row can ruin a well-conditioned matrix. */
    if (!traits_have_constant_diagonal(problem->traits))
        add(candidates, problem, "gmres", "none", STRENGTH_LAST_RESORT);
}

static void add_square(Candidates *candidates, const Problem *problem) {
    const Traits *traits = problem->traits;
    const bool in_blocks = chooses_pc(problem->config) &&
                           !schema_tree_has(&problem->config->tree, PROPERTY_NEEDS_DIAGONAL) &&
                           problem->features->in_blocks;
    const bool needs_matching = chooses_all(problem) && !traits->nearly_symmetric && !in_blocks &&
                                10 * traits->shown.zero_diagonals > problem->matrix->rows.total &&
                                !direct_is_available(problem);
    if (needs_matching)
        add(candidates, problem, "gmres", "ilu", STRENGTH_LU);
    add_cheap(candidates, problem, in_blocks ? "block-jacobi" : "jacobi");
    if (candidates_weigh_multigrid(problem))
        add_multigrid(candidates, problem);
    if (needs_matching) {
        candidates->why = "the matrix is not symmetric, and much of its diagonal is zero";
        switch_set_aside(candidates, &candidates->items[1], INFINITY);
    }
    add(candidates, problem, "gmres", "ilu", STRENGTH_LU);
    if (chooses_all(problem) && direct_is_available(problem))
        add(candidates, problem, "direct", "", STRENGTH_DIRECT);
    add_last_resorts(candidates, problem);
    const int32_t direct = maxwell_is_hinted(problem) ? 0 : direct_place_if_first(problem, candidates);
    if (direct > 0)
        start_with(candidates, direct, "the factors are predicted to cost less than any iteration");
}

/* It takes the place of the last of the last resorts if there is no other. */
static void start_with_kept_factors(Candidates *candidates, const Problem *problem) {
    const OpSpec spec = spec_from(problem->config->tree, "gmres", "direct");
    const bool has_factorised = spec_is(problem->winner, "method", "direct");
    if (!chooses_all(problem) || !(has_factorised ? direct_keeps_factors(problem) : spec_equal(&spec, problem->winner)))
        return;
    candidates->count += candidates->count < MAX_CANDIDATES;
    candidates->items[candidates->count - 1] = (Candidate){.spec = spec, .strength = STRENGTH_LU};
    start_with(candidates, candidates->count - 1,
               "the values change, and as a preconditioner factors can outlast them");
}

Status candidates_create(const Problem *problem, int32_t nrhs, Candidates *candidates) {
    *candidates = (Candidates){.nrhs = nrhs};
    if (!problem_is_square(problem))
        return add_least_squares(candidates, problem);
    if ((schema_method_properties(&problem->config->tree) & PROPERTY_TAKES_NO_PC) != 0)
        add(candidates, problem, "", "", STRENGTH_DIRECT);
    else
        add_square(candidates, problem);
    if (!chooses_method(problem->config))
        candidates->why = chooses_pc(problem->config) && spec_has(&candidates->items[0].spec, "pc")
                              ? "the method is as asked, and auto chose the preconditioner"
                              : "as asked";
    else if (named_pc_has(problem, PROPERTY_NONLINEAR | PROPERTY_NONSYMMETRIC))
        candidates->why = "the preconditioner has an inner iteration, or is not symmetric";
    for (int32_t i = 1; i < candidates->count; i++)
        if (spec_equal(&candidates->items[i].spec, problem->winner))
            start_with(candidates, i, "it solved the last right-hand side");
    start_with_kept_factors(candidates, problem);
    return LAMINA_OK;
}

bool candidates_start_direct(const Problem *problem) {
    Candidates candidates;
    return candidates_create(problem, 1, &candidates) == LAMINA_OK && candidates.items[0].strength == STRENGTH_DIRECT;
}

Status candidates_choose_preconditioner(const Problem *problem, OpSpec *spec) {
    Candidates candidates;
    TRY(candidates_create(problem, 1, &candidates));
    *spec = spec_has(problem->winner, "method") ? *problem->winner : candidates.items[0].spec;
    const KrylovMethod *method = krylov_method_for(spec);
    if (method == NULL || method->requirement != REQUIRE_NOTHING || !problem->traits->nearly_symmetric ||
        !chooses_method(problem->config) || named_pc_has(problem, PROPERTY_NONSYMMETRIC))
        return LAMINA_OK;
    if (chooses_pc(problem->config) && spec_is(spec, "pc", "fieldsplit"))
        (void)spec_set(spec, "pc.composition", "additive");
    *spec = spec_from(*spec, traits_have_one_sign(problem->traits) ? "cg" : "minres", spec_get(spec, "pc").text);
    return LAMINA_OK;
}

bool candidates_may_have(const Config *config, Property property) {
    const char *pc = property == PROPERTY_TAKES_FIELDS ? "fieldsplit" : "amg";
    const OpSpec richest = chooses_pc(config) ? spec_from(config->tree, "gmres", pc) : config->tree;
    return schema_tree_has(&richest, property);
}

void candidates_note_breakdown(Candidates *candidates, const Candidate *broken) {
    FOR_EACH_CANDIDATE (other, candidates)
        if (spec_is(&broken->spec, "method", "cg") && krylov_method_for(&other->spec) != NULL &&
            krylov_method_for(&other->spec)->requirement == REQUIRE_DEFINITE)
            other->state = CANDIDATE_SPENT;
}

void candidates_note_stagnation(Candidates *candidates, const Candidate *stalled) {
    FOR_EACH_CANDIDATE (other, candidates) {
        if (other->strength != stalled->strength || other->state != CANDIDATE_UNTRIED ||
            other->strength == STRENGTH_LAST_RESORT ||
            !spec_is(&other->spec, "pc", spec_get(&stalled->spec, "pc").text))
            continue;
        other->state = stalled->strength == STRENGTH_MULTIGRID ? CANDIDATE_SPENT : CANDIDATE_SET_ASIDE;
        other->forecast = INFINITY;
    }
}

void candidates_for_consistency(const Problem *problem, int32_t nrhs, Candidates *candidates) {
    *candidates = (Candidates){
        .items = {{.spec = spec_from((OpSpec){""}, problem->traits->nearly_symmetric ? "minres" : "lsqr", "none")}},
        .count = 1,
        .nrhs = nrhs,
        .why = "its least residual tells whether there is a solution"};
}

bool candidates_may_test_consistency(const Config *config) {
    return chooses_method(config) && (chooses_pc(config) || spec_is_unpreconditioned(&config->tree));
}

bool spec_is_unpreconditioned(const OpSpec *spec) {
    return spec_is(spec, "pc", "none");
}

OpSpec spec_without_preconditioner(const OpSpec *spec) {
    OpSpec bare = *spec;
    (void)spec_set(&bare, "pc", "none");
    return bare;
}

OpSpec spec_for_other_operator(const OpSpec *spec) {
    return spec_is(spec, "method", "direct") ? spec_from(*spec, "gmres", "direct") : *spec;
}
