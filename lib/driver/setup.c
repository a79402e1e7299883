#include "driver/setup.h"

#include "auto/candidates.h"
#include "auto/coupled.h"
#include "auto/direct_rule.h"
#include "auto/maxwell.h"
#include "comm/halo/transport.h"
#include "driver/conditioning.h"
#include "driver/describe.h"
#include "driver/explain.h"
#include "driver/permutation.h"
#include "driver/reuse.h"
#include "driver/tree.h"

#include <stdlib.h>

Status solver_list_candidates(Solver *solver, int32_t nrhs, Candidates *candidates) {
    LinOp *root = NULL;
    TRY(candidates_create(PROBLEM_OF(solver), nrhs, candidates));
    const Candidate *direct = direct_to_estimate(PROBLEM_OF(solver), candidates);
    if (direct != NULL && tree_prepare(solver, &direct->spec, 1, &root) == LAMINA_OK)
        TRY(candidates_create(PROBLEM_OF(solver), nrhs, candidates));
    return LAMINA_OK;
}

/* The devices are set up for the first candidate that runs on them, or else for the SpMV alone. Factors that the user
 * did not ask for wait for the solve, which can do without them, as it can without such multigrid. */
static Status set_up(Solver *solver) {
    Candidates candidates;
    LinOp *root = NULL;
    if (candidates_weigh_multigrid(PROBLEM_OF(solver))) /* which takes the kind of device and the packed size */
        TRY(tree_open_devices(solver));
    TRY(solver_list_candidates(solver, 1, &candidates));
    direct_name_missing(PROBLEM_OF(solver), &candidates);
    coupled_name_wrong_fields(PROBLEM_OF(solver));
    maxwell_name_missing(PROBLEM_OF(solver));
    explain_doubts(solver);
    const Candidate *first = &candidates.items[candidates.items[0].strength == STRENGTH_LU];
    const Status status = tree_prepare(solver, &first->spec, 1, &root);
    if (status != LAMINA_OK)
        return first->strength == STRENGTH_MULTIGRID || (first->strength == STRENGTH_DIRECT && candidates.count > 1)
                   ? job_agree(solver->job, device_status(&solver->device))
                   : status;
    TreeView unshown;
    describe_tree(solver, root, &unshown);
    return tree_open_devices(solver);
}

Status solver_begin(HostOperator *host, const Config *config, Solver *solver) {
    *solver = (Solver){
        .job = host->job, .config = *config, .system = {.given = host, .checked = host, .contrast = 1, .host = host}};
    return config_agree(solver->job, config);
}

Status solver_set_up(Solver *solver, const Traits *traits) {
    solver_take_traits(solver, traits);
    describe_unused_settings(solver);
    TRY(permutation_choose(solver));
    TRY(tree_take_matrix(solver));
    TRY(set_up(solver));
    upload_close(&solver->tree.upload);
    describe_devices(solver);
    return LAMINA_OK;
}

void solver_destroy(Solver *solver) {
    tree_destroy(solver);
    reuse_destroy(solver);
    transport_close(&solver->device);
    device_close(&solver->device);
    conditioning_undo(solver);
    renumbering_free(solver->system.renumbering);
    free(solver->last.history.values);
    free(solver->applied.vectors);
}
