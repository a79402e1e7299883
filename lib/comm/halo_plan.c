#include "comm/halo_plan.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/counts.h"

typedef struct Planner {
    Job *job;
    const Layout *columns;
    const int64_t *ghost;
    HaloPlan *plan;
    int32_t *wanted; /* each ghost's column at its owner */
    int *counts;     /* two for each rank */
    MPI_Request *requests;
} Planner;

/* Ghosts ascend, so each owner's are one run. */
static Status find_sources(Planner *planner) {
    Job *job = planner->job;
    HaloPlan *plan = planner->plan;
    const Layout *columns = planner->columns;
    const int64_t most_sources = smaller(plan->ghosts, job->ranks);
    TRY(ALLOCATE(&job->error, plan->sources, most_sources));
    TRY(ALLOCATE(&job->error, plan->targets, job->ranks));
    TRY(ALLOCATE(&job->error, planner->wanted, plan->ghosts));
    TRY(ALLOCATE_ZEROED(&job->error, planner->counts, 2 * (int64_t)job->ranks));
    planner->requests = memory_allocate(&job->error, most_sources, sizeof(MPI_Request));
    if (planner->requests == NULL)
        return LAMINA_UNAVAILABLE;
    Neighbour *source = NULL;
    for (int32_t ghost = 0; ghost < plan->ghosts; ghost++) {
        const int64_t column = planner->ghost[ghost];
        if (source == NULL || column >= columns->begin[source->rank + 1]) {
            source = &plan->sources[plan->source_count++];
            *source = (Neighbour){layout_owner(columns, column), ghost, 0};
        }
        planner->wanted[ghost] = (int32_t)(column - columns->begin[source->rank]);
        source->count++;
    }
    return LAMINA_OK;
}

static void find_targets(const Planner *planner) {
    const Job *job = planner->job;
    HaloPlan *plan = planner->plan;
    int *asked = planner->counts, *asking = asked + job->ranks;
    for (int i = 0; i < plan->source_count; i++)
        asked[plan->sources[i].rank] = plan->sources[i].count;
    counts_trade(job, asked, asking, planner->requests);
    for (int rank = 0; rank < job->ranks; rank++)
        if (asking[rank] > 0)
            plan->targets[plan->target_count++] = (Neighbour){rank, 0, asking[rank]};
}

static Status lay_out_sends(Job *job, HaloPlan *plan) {
    for (int i = 0; i < plan->target_count; i++) {
        if (plan->targets[i].count > MAX_LOCAL_SIZE - plan->sends)
            return FAIL(&job->error, LAMINA_UNAVAILABLE,
                        "a rank would send more than %s values in each SpMV; renumber the matrix so that "
                        "its nonzeros lie nearer the diagonal",
                        text_count(MAX_LOCAL_SIZE).text);
        plan->targets[i].first = plan->sends;
        plan->sends += plan->targets[i].count;
    }
    return ALLOCATE(&job->error, plan->send_index, plan->sends);
}

static Status make_plan(Planner *planner) {
    Job *job = planner->job;
    HaloPlan *plan = planner->plan;
    TRY(job_agree(job, find_sources(planner)));
    find_targets(planner);
    TRY(job_agree(job, lay_out_sends(job, plan)));
    for (int i = 0; i < plan->source_count; i++)
        MPI_Isend(planner->wanted + plan->sources[i].first, plan->sources[i].count, MPI_INT32_T, plan->sources[i].rank,
                  TAG_HALO_PLAN, job->comm, &planner->requests[i]);
    for (int i = 0; i < plan->target_count; i++)
        MPI_Recv(plan->send_index + plan->targets[i].first, plan->targets[i].count, MPI_INT32_T, plan->targets[i].rank,
                 TAG_HALO_PLAN, job->comm, MPI_STATUS_IGNORE);
    MPI_Waitall(plan->source_count, planner->requests, MPI_STATUSES_IGNORE);
    return LAMINA_OK;
}

Status halo_plan_create(Job *job, const Layout *columns, const int64_t *ghost, int32_t ghosts, HaloPlan *plan) {
    *plan = (HaloPlan){.ghosts = ghosts};
    Planner planner = {.job = job, .columns = columns, .ghost = ghost, .plan = plan};
    const Status status = make_plan(&planner);
    free(planner.wanted);
    free(planner.counts);
    free(planner.requests);
    return status;
}

static Status widen_neighbours(Error *error, const Neighbour *from, int count, int32_t width, Neighbour **to) {
    TRY(ALLOCATE(error, *to, count));
    for (int i = 0; i < count; i++)
        (*to)[i] = (Neighbour){from[i].rank, from[i].first * width, from[i].count * width};
    return LAMINA_OK;
}

Status halo_plan_widen(Error *error, const HaloPlan *plan, int32_t width, HaloPlan *wide) {
    *wide = (HaloPlan){.source_count = plan->source_count,
                       .target_count = plan->target_count,
                       .ghosts = plan->ghosts * width,
                       .sends = plan->sends * width};
    TRY(widen_neighbours(error, plan->sources, plan->source_count, width, &wide->sources));
    TRY(widen_neighbours(error, plan->targets, plan->target_count, width, &wide->targets));
    TRY(ALLOCATE(error, wide->send_index, wide->sends));
    for (int32_t i = 0; i < wide->sends; i++)
        wide->send_index[i] = plan->send_index[i / width] * width + i % width;
    return LAMINA_OK;
}

void halo_plan_destroy(HaloPlan *plan) {
    free(plan->sources);
    free(plan->targets);
    free(plan->send_index);
    *plan = (HaloPlan){0};
}
