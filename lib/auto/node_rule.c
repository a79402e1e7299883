#include "auto/node_rule.h"

#include "graph/node_sample.h"
#include "graph/reservoir.h"
#include "graph/stages.h"

/* Cells are of one size too, and their unknowns keep their order. */
typedef enum NodeUse { NODES_UNUSED, NODES_SIDE_BY_SIDE, NODES_OF_ONE_SIZE, NODES_AS_CELLS } NodeUse;

/* Multigrid and block Jacobi save far more than the copy costs, and so do tiles of blocks over Jacobi's many
 * iterations. A small matrix is soon solved without them, and so is a dominant one. */
static NodeUse use_of_nodes(const Problem *problem) {
    enum { ROWS_PER_WELL = 1000 };
    const Config *config = problem->config;
    const DistMatrix *matrix = problem->matrix;
    const OpSpec *tree = &config->tree;
    if (config->reorder == REORDER_NEVER || matrix->node_rows > 0 || matrix->is_complex ||
        problem->features->edges.are_found)
        return NODES_UNUSED;
    const bool is_open =
        config->reorder == REORDER_ALWAYS ||
        ((chooses_pc(config) || (schema_pc_properties(tree) & PROPERTY_DIAGONAL) != 0) && !problem->traits->dominant &&
         matrix->rows.total >= LEAST_MULTIGRID_ROWS && (schema_method_properties(tree) & PROPERTY_TAKES_NO_PC) == 0);
    const bool needs_nodes = schema_tree_has(tree, PROPERTY_TAKES_NEAR_NULLSPACE) ||
                             (schema_tree_has(tree, PROPERTY_TAKES_FIELDS) && matrix->field_count == 0);
    const Traits *traits = problem->traits;
    const bool is_constrained = problem->may_eliminate && !problem->features->saddle.is_found &&
                                (traits->nearly_symmetric || traits->fixed_rows > 0);
    const bool is_far_from_symmetric = !traits->nearly_symmetric && !traits->mostly_symmetric &&
                                       ROWS_PER_WELL * traits->fixed_rows < matrix->rows.total;
    if (spec_is(tree, "pc", "cpr") || (is_open && is_far_from_symmetric))
        return NODES_AS_CELLS;
    if ((needs_nodes && traits_have_one_sign(traits)) ||
        (is_open && (traits->nearly_symmetric || traits->mostly_symmetric) && traits_have_one_sign(traits)) ||
        ((needs_nodes || is_open) && is_constrained))
        return NODES_OF_ONE_SIZE;
    return is_open || needs_nodes || spec_is(tree, "pc", "block-jacobi") ? NODES_SIDE_BY_SIDE : NODES_UNUSED;
}

/* So many nonzeros may vanish that the pattern shows no nodes: a solid's on a regular mesh, and a reservoir's wherever
 * a phase is at rest. */
static Strides find_strides(const Problem *problem, bool may_be_solid) {
    Strides strides = {.size = 1};
    if (!problem->traits->nearly_symmetric && !problem->features->is_reservoir) {
        strides = stages_find_strides(problem->job, problem->matrix);
        strides = strides.size > 1 ? strides : reservoir_find_strides(problem->job, problem->matrix);
    }
    return strides.size == 1 && may_be_solid ? components_find_strides(problem->job, problem->matrix) : strides;
}

/* Between a saddle point's nodes lie its constraints, and nothing else would keep them whole. */
static NodeRoute choose_route(const Problem *problem, NodeSample sample, bool pads, bool for_locality) {
    const SaddlePoint *saddle = &problem->features->saddle;
    const bool may_be_cut = saddle->is_elliptic && sample.block_size > 1 && (problem->job->ranks > 1 || for_locality);
    const bool is_in_order = may_be_cut && saddle->has_constraints_last && !sample.is_apart && !sample.is_shifted;
    if (problem->config->reorder != REORDER_ALWAYS && (saddle->displacements > sample.block_size || is_in_order))
        return ROUTE_KEEP_WHOLE;
    const bool is_irregular = saddle->is_elliptic && saddle->displacements == 0;
    return may_be_cut || (!sample.is_aligned && (is_irregular || pads || sample.is_apart)) ? ROUTE_SEARCH : ROUTE_NONE;
}

static void set_constraints_apart(const Problem *problem, NodePlan *plan) {
    const DistMatrix *matrix = problem->matrix;
    NodeSample primal = {0};
    plan->has_constraints =
        (constraint_test_find(problem->job, matrix, problem->traits, &plan->constraints) || matrix->field_count > 0) &&
        node_sample_take(problem->job, matrix, &plan->constraints, &primal) == LAMINA_OK && primal.block_size > 1 &&
        !primal.is_akin;
    plan->block_size = plan->has_constraints ? primal.block_size : plan->block_size;
    plan->is_elliptic = plan->has_constraints;
}

NodePlan node_rule_plan(const Problem *problem, bool may_pad, bool for_locality) {
    const Traits *traits = problem->traits;
    const SaddlePoint *saddle = &problem->features->saddle;
    const NodeUse use = use_of_nodes(problem);
    NodeSample sample = {0};
    if (use == NODES_UNUSED || node_sample_take(problem->job, problem->matrix, NULL, &sample) != LAMINA_OK)
        return (NodePlan){.strides = {.size = 1}};
    const bool is_faint = sample.block_size == 1 || sample.is_akin;
    if (sample.is_akin && (use != NODES_OF_ONE_SIZE || saddle->is_found))
        sample = (NodeSample){.block_size = 1, .is_aligned = true};
    NodePlan plan = {.strides = find_strides(problem, use == NODES_OF_ONE_SIZE && is_faint),
                     .is_akin = sample.is_akin,
                     .block_size = sample.block_size,
                     .is_elliptic =
                         use != NODES_AS_CELLS && !saddle->is_found &&
                         (traits->nearly_symmetric || traits_have_one_sign(traits) || problem->may_eliminate),
                     .pads = may_pad && use != NODES_SIDE_BY_SIDE && !saddle->is_found};
    if (plan.is_akin && plan.strides.size == plan.block_size && !plan.strides.by_component &&
        !components_are_paired(problem->job, problem->matrix, plan.block_size))
        plan.strides = (Strides){.size = 1};
    plan.route = choose_route(problem, sample, plan.pads, for_locality);
    if (plan.route == ROUTE_KEEP_WHOLE)
        plan.block_size = (int32_t)larger(saddle->displacements, sample.block_size);
    if (plan.route == ROUTE_SEARCH && saddle->is_elliptic)
        set_constraints_apart(problem, &plan);
    return plan;
}
