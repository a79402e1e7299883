#include "graph/node_search.h"

static Status search(Engine *engine, ParCsr *a, NodeSearch with, bool across_ranks) {
    engine_run(engine, SETUP(hash_pattern, with.a.count, with));
    if (across_ranks)
        TRY(par_csr_share(engine, a, with.hash, sizeof *with.hash));
    const Tally lacking = engine_tally(engine, SETUP(find_twins, with.a.count, with));
    if (job_sum(engine->job, (int64_t)lacking.sum) == 0)
        return engine_agree(engine);
    engine_run(engine, SETUP(sketch_pattern, with.a.count, with));
    if (across_ranks) {
        TRY(par_csr_share(engine, a, with.twins, sizeof *with.twins));
        TRY(par_csr_share(engine, a, with.sketch, sizeof *with.sketch));
    }
    engine_run(engine, SETUP(find_alike, with.a.count, with));
    if (with.nearest != NULL)
        engine_run(engine, SETUP(follow_nearest, with.a.count, with));
    return engine_agree(engine);
}

static Status mark_constraints(Engine *engine, const DistMatrix *matrix, ParCsr *a, ConstraintTest test,
                               int32_t *marks) {
    const int32_t rows = a->rows.count;
    if (matrix->field_count > 0) {
        int32_t *named = NEW_HOST_ARRAY(engine, named, rows);
        TRY(engine_agree(engine));
        for (int32_t row = 0; row < rows; row++)
            named[row] = row_is_constraint(matrix, test, row);
        engine_write(engine, marks, named, rows * (int64_t)sizeof *marks);
        engine_free(engine, named);
    } else {
        constraints_mark(engine, a->rows, test, marks);
    }
    return par_csr_share(engine, a, marks, sizeof *marks);
}

Status node_groups_find(Engine *engine, const DistMatrix *matrix, ParCsr *a, NodeRule rule, NodeGroups *groups) {
    const int32_t rows = a->rows.count;
    *groups = (NodeGroups){0};
    if (rule.constraints != NULL)
        TRY(mark_constraints(engine, matrix, a, *rule.constraints,
                             NEW_ARRAY(engine, groups->is_constraint, par_csr_columns(a))));
    NodeSearch with = {.a = a->rows,
                       .first = a->columns->first,
                       .ghost = engine_borrow(engine, a->ghost, a->ghosts, sizeof *a->ghost),
                       .columns = rule.across_ranks ? par_csr_columns(a) : rows,
                       .block_size = rule.block_size,
                       .likeness = rule.is_akin ? ROWS_AKIN : ROWS_ALIKE,
                       .is_constraint = groups->is_constraint,
                       .leader = NEW_ARRAY(engine, groups->leader, rows),
                       .size = NEW_ARRAY(engine, groups->size, rows)};
    NEW_ARRAY(engine, with.hash, with.columns);
    NEW_ARRAY(engine, with.twins, with.columns);
    NEW_ARRAY(engine, with.sketch, with.columns);
    if (rule.is_akin)
        NEW_ARRAY(engine, with.nearest, rows);
    const Status status = search(engine, a, with, rule.across_ranks);
    ENGINE_FREE_ALL(engine, with.ghost, with.hash, with.twins, with.sketch, with.nearest);
    return status;
}

Status node_groups_download(Engine *engine, int32_t rows, NodeGroups *groups) {
    const NodeGroups on_host = {engine_download(engine, groups->leader, rows, sizeof *groups->leader),
                                engine_download(engine, groups->size, rows, sizeof *groups->size), NULL};
    node_groups_destroy(engine, groups);
    *groups = on_host;
    return engine_agree(engine);
}

void node_groups_destroy(Engine *engine, NodeGroups *groups) {
    engine_free(engine, groups->leader);
    engine_free(engine, groups->size);
    engine_free(engine, groups->is_constraint);
    *groups = (NodeGroups){0};
}

int32_t *node_leaders_find(Engine *engine, NodePlaces with, int32_t places) {
    if (with.block_size == 1)
        return NULL;
    NEW_ARRAY(engine, with.leader, with.a.count);
    if (with.place != NULL) {
        engine_clear(engine, NEW_ARRAY(engine, with.filled, places), places * (int64_t)sizeof *with.filled);
        engine_run(engine, SETUP(fill_places, with.a.count, with));
    }
    engine_run(engine, SETUP(find_node_leader, with.a.count, with));
    engine_free(engine, with.filled);
    return with.leader;
}
