#include "amg/coarsening.h"

#include "sparse/product.h"
#include "sparse/transpose.h"

#include <string.h>

void transfers_destroy(Engine *engine, Transfers *transfers) {
    par_csr_destroy(engine, &transfers->p);
    par_csr_destroy(engine, &transfers->r);
    aggregates_destroy(engine, &transfers->aggregates);
    transfers->unit_column = NULL;
}

Status transfers_coarsen(Engine *engine, Stage *fine, int64_t most_terms, Stage *coarse, Transfers *transfers) {
    TRY(par_csr_transpose(engine, &transfers->p, &fine->nodes, &transfers->r));
    const Galerkin factors = {&transfers->r, &fine->a, &transfers->p, transfers->unit_column, most_terms};
    return par_csr_galerkin(engine, &factors, &coarse->a);
}

static Status form_galerkin(Engine *engine, Stage *fine, double damping, int64_t most_terms, Stage *coarse,
                            Transfers *transfers) {
    const Aggregates *aggregates = &transfers->aggregates;
    par_csr_destroy(engine, &transfers->p);
    par_csr_destroy(engine, &transfers->r);
    par_csr_destroy(engine, &coarse->a);
    TRY(stage_prolongator(engine, fine, aggregates, damping, coarse, &transfers->p));
    transfers->unit_column = aggregates_are_prolongator(fine, damping) ? aggregates->aggregate : NULL;
    return transfers_coarsen(engine, fine, most_terms, coarse, transfers);
}

/* An unsmoothed prolongator gives too small a correction, except under strong convection, whose errors are not smooth.
 */
static double gain_of_unsmoothed(const CoarseningRequest *request, int32_t index) {
    if (request->is_definite)
        return index == 0 ? 1.8 : 1.45;
    return request->is_dominant ? 1.45 : index == 0 ? 1.2 : 1;
}

/* In a graph with long rows a smoothed prolongator fills the coarse matrix, and is given up. */
static Status form_coarse_matrix(const CoarseningMethod *method, const CoarseningRequest *request, int32_t index,
                                 Stage *fine, Stage *coarse, Transfers *transfers) {
    enum { TERMS_PER_BLOCK = 16 };
    Engine *engine = request->engine;
    const int64_t blocks = larger(job_sum(engine->job, fine->a.nonzeros), request->finest_blocks / 4);
    transfers->gain = 1;
    if (index >= method->first_smoothed)
        TRY(form_galerkin(engine, fine, 1.45 / fine->lambda_max, TERMS_PER_BLOCK * blocks, coarse, transfers));
    if (coarse->a.rows.begin != NULL && job_sum(engine->job, coarse->a.nonzeros) <= 2 * blocks)
        return LAMINA_OK;
    transfers->gain = gain_of_unsmoothed(request, index);
    return form_galerkin(engine, fine, 0, INT64_MAX / 2, coarse, transfers);
}

static Status aggregate(const CoarseningMethod *method, const CoarseningRequest *request, int32_t index, Stage *fine,
                        Stage *coarse, Transfers *transfers) {
    const float usual = fine->a.rows.height > 1 ? 0.1F : 0.2F;
    const bool gathers_all = index > 0 && fine->nodes.total * fine->a.rows.height <= request->last_shared_rows;
    const AggregateRequest wanted = {request->threshold == NUMBER_AUTO ? usual : (float)request->threshold,
                                     request->is_definite && request->threshold == NUMBER_AUTO &&
                                         fine->near_nullspace_size == 1,
                                     request->rank_rows / fine->near_nullspace_size,
                                     gathers_all ? INT64_MAX : request->gathered_rows / fine->near_nullspace_size};
    TRY(stage_aggregate(request->engine, fine, wanted, &coarse->nodes, &transfers->aggregates));
    const int64_t rows = coarse->nodes.total * fine->near_nullspace_size;
    if (rows == 0)
        transfers->obstacle = "no row has a strong nonzero that opposes its diagonal";
    else if (rows > request->coarse_rows && 5 * rows > 4 * fine->nodes.total * fine->a.rows.height)
        transfers->obstacle = "the aggregates are too small, or have too many near-null vectors each";
    else
        TRY(form_coarse_matrix(method, request, index, fine, coarse, transfers));
    return LAMINA_OK;
}

Status transfers_finish(Engine *engine, Transfers *transfers, Stage *fine, Stage *coarse) {
    aggregates_free_arrays(engine, &transfers->aggregates);
    transfers->unit_column = NULL;
    TRY(par_csr_extend(engine, &transfers->r, &fine->magnitude, fine->a.rows.height));
    NEW_ARRAY(engine, coarse->magnitude, stage_unknowns(coarse));
    engine_run(engine, SETUP(carry_magnitudes, stage_unknowns(coarse),
                             {transfers->r.rows, fine->magnitude, coarse->magnitude}));
    return LAMINA_OK;
}

enum { UNSMOOTHED, SMOOTHED_BELOW_FINEST, SMOOTHED, METHODS };

static const CoarseningMethod methods[METHODS] = {[UNSMOOTHED] = {"aggregation", aggregate, LAMINA_MOST_LEVELS},
                                                  [SMOOTHED_BELOW_FINEST] = {"mixed-aggregation", aggregate, 1},
                                                  [SMOOTHED] = {"smoothed-aggregation", aggregate, 0}};

const Setting coarsening_setting = {.key = "pc.coarsening",
                                    ONE_OF("auto|aggregation|mixed-aggregation|smoothed-aggregation"),
                                    .initial = "auto",
                                    .help = "amg: whether prolongators are smoothed: none, all but the finest, or all"};

/* Smoothing the finest prolongator would treble the set-up, and save no time in the solve. Under convection, smoothing
 * any makes the coarse matrices unstable. */
const CoarseningMethod *coarsening_for(const OpSpec *node, bool is_definite) {
    const SpecValue name = setting_in(node, &coarsening_setting).name;
    for (const CoarseningMethod *method = methods; method < methods + METHODS; method++)
        if (strcmp(method->name, name.text) == 0)
            return method;
    return &methods[is_definite ? SMOOTHED_BELOW_FINEST : UNSMOOTHED];
}
