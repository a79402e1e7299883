#include "graph/node_search.h"

#include "base/memory.h"
#include "sparse/convert.h"

static Status search(Engine *engine, ParCsr *a, NodeSearch with, bool across_ranks) {
    NEW_ARRAY(engine, with.hash, with.columns);
    NEW_ARRAY(engine, with.twins, with.columns);
    engine_run(engine, SETUP(hash_pattern, with.a.count, with));
    if (across_ranks)
        TRY(par_csr_share(engine, a, with.hash, sizeof *with.hash));
    const Tally lacking = engine_tally(engine, SETUP(find_twins, with.a.count, with));
    if (job_sum(engine->job, (int64_t)lacking.sum) == 0)
        return engine_agree(engine);
    NEW_ARRAY(engine, with.sketch, with.columns);
    engine_run(engine, SETUP(sketch_pattern, with.a.count, with));
    if (across_ranks) {
        TRY(par_csr_share(engine, a, with.twins, sizeof *with.twins));
        TRY(par_csr_share(engine, a, with.sketch, sizeof *with.sketch));
    }
    engine_run(engine, SETUP(find_alike, with.a.count, with));
    return engine_agree(engine);
}

Status node_groups_find(Job *job, const DistMatrix *matrix, int32_t block_size, bool across_ranks, NodeGroups *groups) {
    const Csr *csr = &matrix->local;
    *groups = (NodeGroups){0};
    TRY(job_agree(job, ALLOCATE(&job->error, groups->leader, csr->rows)));
    TRY(job_agree(job, ALLOCATE(&job->error, groups->size, csr->rows)));
    Engine engine;
    engine_open_host(&engine, job);
    ParCsr a = par_csr_view(&engine, matrix);
    const NodeSearch with = {.a = a.rows,
                             .first = matrix->rows.first,
                             .ghost = matrix->ghost,
                             .columns = across_ranks ? csr->columns : csr->rows,
                             .block_size = block_size,
                             .leader = groups->leader,
                             .size = groups->size};
    const Status status = search(&engine, &a, with, across_ranks);
    par_csr_destroy(&engine, &a);
    engine_close(&engine);
    return status;
}

void node_groups_destroy(NodeGroups *groups) {
    free(groups->leader);
    free(groups->size);
    *groups = (NodeGroups){0};
}
