#include "sparse/labels.h"

#include "sparse/exchange.h"

void labels_start(Engine *engine, ParCsr *across, int32_t *labels, const int32_t *next, int32_t rows) {
    engine_gather(engine, labels, next, NULL, rows, sizeof *labels);
    if (across != NULL)
        engine_note(engine, par_csr_share(engine, across, labels, sizeof *labels));
}

/* One end of an exchange of changes, on the host. */
typedef struct ChangeList {
    Neighbour *peers;
    int32_t *counts; /* for each of them */
    LabelChange *changes;
    int64_t total;
} ChangeList;

/* With room for one count each. */
static ChangeList list_peers(Engine *engine, const Neighbour *peers, int count) {
    ChangeList list = {0};
    NEW_HOST_ARRAY(engine, list.peers, count);
    NEW_HOST_ARRAY(engine, list.counts, count);
    for (int i = 0; i < count && engine_works(engine); i++)
        list.peers[i] = (Neighbour){peers[i].rank, i, 1};
    return list;
}

static void lay_out_changes(ChangeList *list, int peers) {
    list->total = 0;
    for (int i = 0; i < peers; list->total += list->counts[i++])
        list->peers[i] = (Neighbour){list->peers[i].rank, (int32_t)list->total, list->counts[i]};
}

/* Their indices count from the first send to each target. */
static void find_changes(Engine *engine, const HaloPlan *plan, Relabelling with, ChangeList *out) {
    const int64_t chunks = divide_up(with.sends, CHANGE_CHUNK);
    NEW_ARRAY(engine, with.changed, chunks);
    NEW_ARRAY(engine, with.first, chunks + 1);
    engine_run(engine, SETUP(mark_changed_labels, chunks, with));
    const int64_t total = engine_scan(engine, with.first, chunks);
    NEW_ARRAY(engine, with.changes, total);
    engine_run(engine, SETUP(list_changed_labels, chunks, with));
    out->changes = engine_download(engine, with.changes, total, sizeof *with.changes);
    ENGINE_FREE_ALL(engine, with.changed, with.first, with.changes);
    for (int64_t i = 0, next = 0; i < plan->target_count && engine_works(engine); i++) {
        const int64_t first = next;
        const Neighbour target = plan->targets[i];
        for (; next < total && out->changes[next].index < target.first + target.count; next++)
            out->changes[next].index -= target.first;
        out->counts[i] = (int32_t)(next - first);
    }
}

static Status trade_changes(Engine *engine, const ParCsr *across, ChangeList *out, ChangeList *in) {
    const HaloPlan *plan = &across->plan;
    const HaloPlan peers = {in->peers, plan->source_count, out->peers, .target_count = plan->target_count};
    TRY(exchange_items(engine, &peers, out->counts, in->counts, sizeof *in->counts));
    lay_out_changes(out, plan->target_count);
    lay_out_changes(in, plan->source_count);
    NEW_HOST_ARRAY(engine, in->changes, in->total);
    TRY(exchange_items(engine, &peers, out->changes, in->changes, sizeof *in->changes));
    for (int i = 0; i < plan->source_count; i++)
        for (int32_t k = 0; k < in->counts[i]; k++)
            in->changes[in->peers[i].first + k].index += across->rows.count + plan->sources[i].first;
    return LAMINA_OK;
}

static void update_ghosts(Engine *engine, const ParCsr *across, Relabelling with) {
    const HaloPlan *plan = &across->plan;
    ChangeList out = list_peers(engine, plan->targets, plan->target_count);
    ChangeList in = list_peers(engine, plan->sources, plan->source_count);
    find_changes(engine, plan, with, &out);
    engine_note(engine, trade_changes(engine, across, &out, &in));
    with.changes = engine_borrow(engine, in.changes, in.total, sizeof *in.changes);
    engine_run(engine, SETUP(take_changed_label, in.total, with));
    ENGINE_FREE_ALL(engine, out.peers, out.counts, out.changes, in.peers, in.counts, in.changes,
                    with.changes != in.changes ? with.changes : NULL);
}

void labels_update(Engine *engine, const ParCsr *across, int32_t *labels, const int32_t *next, int32_t rows) {
    if (across != NULL && engine->job->ranks > 1)
        update_ghosts(engine, across, (Relabelling){labels, next, across->send_index, .sends = across->plan.sends});
    engine_gather(engine, labels, next, NULL, rows, sizeof *labels);
}
