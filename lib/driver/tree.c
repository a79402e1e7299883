#include "driver/tree.h"

#include "auto/stand_ins.h"
#include "driver/devices.h"
#include "krylov/type.h"
#include "op/allocation.h"

#include <stdlib.h>

Status tree_take_matrix(Solver *solver) {
    Tree *tree = &solver->tree;
    const System *system = &solver->system;
    const ReuseKind reuse = solver->config.reuse;
    const bool keeps_memos = solver->reuse.keeps_memos || reuse == REUSE_STRUCTURE;
    tree->context = (Context){solver->job, &solver->device, &solver->config, solver->job->node_ranks,
                              keeps_memos ? &solver->reuse.memos : NULL};
    tree->plan.device = &solver->device;
    matrix_init(&tree->matrix, &tree->context, system->host->matrix->rows.count, system->exponent);
    matrix_borrow(&tree->matrix, system->host, &system->traits);
    return solver_is_square(solver) ? LAMINA_OK : matrix_make_transposed(&tree->matrix);
}

static void release(Tree *tree, bool keeps_layers) {
    if (tree->plan.device != NULL)
        memory_plan_release(&tree->plan, keeps_layers);
    memory_plan_clear(&tree->plan);
}

/* The solver's matrices come first, and stay in the plan whichever operators need them. */
static void declare_matrices(Tree *tree, MemoryPlan *plan) {
    memory_plan_clear(plan);
    declare_matrix(plan, &tree->matrix);
    if (tree->matrix.transposed != NULL)
        declare_matrix(plan, tree->matrix.transposed);
}

/* Leaves only the layers of the matrices on the device. */
static void release_operators(Tree *tree) {
    release(tree, true);
    if (tree->has_devices)
        declare_matrices(tree, &tree->plan);
}

void tree_drop_matrix(Solver *solver) {
    Tree *tree = &solver->tree;
    upload_close(&tree->upload);
    release(tree, false);
    tree->is_direct_stale = tree->direct != NULL;
    tree->is_stale = tree->iterative != NULL;
    if (tree->iterative != NULL)
        krylov_multiply_by(tree->iterative, &tree->matrix);
    matrix_destroy(&tree->matrix);
}

void tree_destroy(Solver *solver) {
    tree_drop_matrix(solver);
    linop_destroy(solver->tree.iterative);
    linop_destroy(solver->tree.direct);
    solver->tree.iterative = solver->tree.direct = NULL;
}

typedef struct Needs {
    Tree *tree;
    Krylov *stand_in; /* a method without an operator, or NULL for the tree's */
} Needs;

static void declare_needs(void *user) {
    const Needs *needs = user;
    Tree *tree = needs->tree;
    declare_matrices(tree, &tree->plan);
    if (needs->stand_in != NULL)
        krylov_declare_own(needs->stand_in, &tree->plan);
    else
        linop_declare(tree->iterative, &tree->plan);
}

static Status place(Solver *solver, Krylov *stand_in, int32_t nrhs, bool only_matrices) {
    Tree *tree = &solver->tree;
    TRY(devices_plan_memory(solver, &(PlanRequest){declare_needs, &(Needs){tree, stand_in}, nrhs, only_matrices}));
    tree->packed_bytes = tree->matrix.stored.packed.payload_bytes;
    tree->single = job_max(solver->job, solver->device.single) != 0;
    return LAMINA_OK;
}

/* A device that has no room for the vectors of the leanest method is passed over. */
Status tree_open_devices(Solver *solver) {
    if (solver->tree.has_devices)
        return LAMINA_OK;
    const OpSpec spec = spec_for_spmv(solver_is_square(solver));
    Krylov stand_in;
    Status status = job_agree(solver->job, krylov_init(&stand_in, &spec, &solver->tree.matrix));
    if (status == LAMINA_OK)
        status = place(solver, &stand_in, 1, true);
    release_operators(&solver->tree);
    free(stand_in.vectors);
    return status;
}

static bool shrink(Tree *tree) {
    LinOp *root = tree->iterative;
    const bool shrunk = root->type->shrink != NULL && root->type->shrink(root);
    declare_needs(&(Needs){.tree = tree});
    return shrunk;
}

/* Only a method that `auto` chose makes do with less. Returns whether it had to. */
static bool shrink_to_fit(Solver *solver) {
    Tree *tree = &solver->tree;
    int64_t own = 0;
    if (!chooses_method(&solver->config) || !tree->has_devices)
        return false;
    declare_needs(&(Needs){.tree = tree});
    while (!memory_plan_fits(&tree->plan, tree->nrhs, 0) && shrink(tree))
        own++;
    const int64_t most = job_max(solver->job, own);
    for (; own < most; own++)
        (void)shrink(tree);
    return most > 0;
}

/* Some operators are made from their matrices on the devices, and may then have children of the same kind. */
static Status settle(Solver *solver) {
    Tree *tree = &solver->tree;
    LinOp *root = tree->iterative;
    const int32_t restart = krylov_of(root)->restart;
    bool is_short = false;
    while (job_max(solver->job, linop_is_pending(root)) != 0) {
        TRY(tree_open_devices(solver));
        is_short = shrink_to_fit(solver) || is_short;
        TRY(place(solver, NULL, tree->nrhs, true));
        TRY(linop_finish(root));
        release_operators(tree);
    }
    if (shrink_to_fit(solver) || is_short)
        job_log(solver->job, LAMINA_LOG_INFO, "%s restarts every %d iterations, not %d: no more vectors fit",
                root->type->schema.name, krylov_of(root)->restart, restart);
    return place(solver, NULL, tree->nrhs, false);
}

static LinOpRequest root_request(Solver *solver, const OpSpec *spec) {
    return (LinOpRequest){.context = &solver->tree.context,
                          .spec = *spec,
                          .matrix = &solver->tree.matrix,
                          .sign = traits_sign(&solver->system.traits),
                          .is_root = true};
}

static Status make_iterative(Solver *solver, const OpSpec *spec, bool is_same) {
    Tree *tree = &solver->tree;
    LinOpRequest request = root_request(solver, spec);
    if (is_same) {
        tree->iterative->request = request;
        krylov_reset(tree->iterative);
        return linop_update(tree->iterative);
    }
    request.spare = tree->iterative;
    if (tree->is_stale)
        linop_destroy_children(request.spare);
    const Status status = linop_create(&request, &tree->iterative);
    linop_destroy(request.spare);
    return status;
}

bool tree_holds(const Tree *tree, const OpSpec *spec, int32_t nrhs) {
    return tree->iterative != NULL && tree->nrhs == nrhs && spec_equal(&tree->iterative->request.spec, spec);
}

Status tree_multiply_by(Solver *solver, Matrix *a) {
    Tree *tree = &solver->tree;
    release_operators(tree);
    krylov_multiply_by(tree->iterative, a);
    return place(solver, NULL, tree->nrhs, false);
}

static Status prepare_iterative(Solver *solver, const OpSpec *spec, int32_t nrhs) {
    Tree *tree = &solver->tree;
    const bool is_same = tree_holds(tree, spec, nrhs);
    if (is_same && !tree->is_stale) {
        krylov_reset(tree->iterative);
        return LAMINA_OK;
    }
    release_operators(tree);
    Status status = make_iterative(solver, spec, is_same);
    tree->is_stale = false;
    tree->nrhs = nrhs;
    if (status == LAMINA_OK)
        status = settle(solver);
    if (status != LAMINA_OK) {
        release_operators(tree);
        linop_destroy(tree->iterative);
        tree->iterative = NULL;
    }
    return status;
}

/* It may work on the devices, though it takes its vectors on the host. */
static Status prepare_direct(Solver *solver, const OpSpec *spec) {
    Tree *tree = &solver->tree;
    const LinOpRequest request = root_request(solver, spec);
    TRY(tree_open_devices(solver));
    if (tree->direct == NULL)
        return linop_create(&request, &tree->direct);
    tree->direct->request = request;
    const Status status = tree->is_direct_stale ? linop_update(tree->direct) : LAMINA_OK;
    tree->is_direct_stale = false;
    if (status != LAMINA_OK) {
        linop_destroy(tree->direct);
        tree->direct = NULL;
    }
    return status;
}

Status tree_prepare(Solver *solver, const OpSpec *spec, int32_t nrhs, LinOp **root) {
    Tree *tree = &solver->tree;
    const bool iterates = krylov_method_for(spec) != NULL;
    if (iterates && tree->direct != NULL && schema_of_pc(spec) == &tree->direct->type->schema) {
        linop_destroy(tree->direct); /* or there would be two sets of factors */
        tree->direct = NULL;
    }
    if (!iterates)
        upload_close(&tree->upload);
    else if (tree->direct != NULL && tree->direct->type->shrink != NULL)
        (void)tree->direct->type->shrink(tree->direct);
    TRY(iterates ? prepare_iterative(solver, spec, nrhs) : prepare_direct(solver, spec));
    *root = iterates ? tree->iterative : tree->direct;
    return LAMINA_OK;
}

Status tree_fit_nrhs(Solver *solver, const OpSpec *spec, int32_t *nrhs) {
    Tree *tree = &solver->tree;
    MemoryPlan plan = {.device = &solver->device};
    Krylov stand_in;
    Status status =
        krylov_method_for(spec)->requirement == REQUIRE_NORMAL ? matrix_make_transposed(&tree->matrix) : LAMINA_OK;
    TRY(status);
    status = job_agree(solver->job, krylov_init(&stand_in, spec, &tree->matrix));
    if (status == LAMINA_OK) {
        declare_matrices(tree, &plan);
        krylov_declare_own(&stand_in, &plan);
        if (tree->iterative != NULL && !tree->is_stale)
            linop_declare(krylov_of(tree->iterative)->pc, &plan);
        while (*nrhs > 1 && !memory_plan_fits(&plan, *nrhs, 0))
            --*nrhs;
        *nrhs = (int32_t)-job_max(solver->job, -*nrhs);
    }
    memory_plan_clear(&plan);
    free(stand_in.vectors);
    return status;
}
