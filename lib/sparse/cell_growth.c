#include "sparse/cell_growth.h"

#include "sparse/labels.h"

static int64_t sum_over(const Engine *engine, const ParCsr *across, int64_t own) {
    return across != NULL ? job_sum(engine->job, own) : own;
}

/* Returns the cells that the marked nodes make, `cell_nodes` at a time. */
static int32_t number_marked(Engine *engine, const ParCsr *across, CellSearch with, int32_t cell_nodes) {
    engine_run(engine, SETUP(mark_cell_nodes, with.graph.count, with));
    const int64_t cells = divide_up(engine_scan(engine, with.marks, with.graph.count), cell_nodes);
    with.first_cell += across != NULL ? (int32_t)job_sum_before(engine->job, cells) : 0;
    engine_run(engine, SETUP(number_cells, with.graph.count, with));
    return (int32_t)sum_over(engine, across, cells);
}

int32_t cells_grow(Engine *engine, ParCsr *across, CellSearch *with) {
    enum { MOST_SWEEPS = 24 };
    const int32_t own = with->graph.count;
    with->nodes = across != NULL ? par_csr_columns(across) : own;
    with->first_node = across != NULL ? (uint32_t)across->columns->first : 0;
    NEW_ARRAY(engine, with->marks, (int64_t)own + 1);
    NEW_ARRAY(engine, with->cell, with->nodes);
    NEW_ARRAY(engine, with->next, own);
    CellSearch sowing = *with;
    sowing.cell = with->next;
    int32_t count = number_marked(engine, across, sowing, 1);
    int64_t left = sum_over(engine, across, own) - count;
    labels_start(engine, across, with->cell, with->next, own);
    for (int64_t sweep = 0, joined = count; sweep < MOST_SWEEPS && joined > 0 && left > 0; sweep++) {
        joined = sum_over(engine, across, (int64_t)engine_tally(engine, SETUP(grow_cells, own, *with)).sum);
        left -= joined;
        labels_update(engine, across, with->cell, with->next, own);
    }
    if (left > 0) {
        sowing.spacing = 0;
        sowing.first_cell = count;
        count += number_marked(engine, across, sowing, STRAY_CELL_NODES);
        labels_update(engine, across, with->cell, with->next, own);
    }
    ENGINE_FREE_ALL(engine, with->marks, with->next);
    return count;
}
