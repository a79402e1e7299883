/* In each round every thread gathers a tray of entries that belong elsewhere, the trays are sorted by owner into one
 * buffer, and the ranks exchange. The trays bound the memory, and keep each message within MPI's 32-bit counts. */
#include "sparse/assembly/route.h"

#include "base/memory.h"
#include "comm/counts.h"

enum { TRAY_ENTRIES = 1 << 14 };

typedef struct Tray {
    int64_t block; /* the next entry of the list to look at */
    int64_t index;
    int64_t count;
    uint64_t *words;
    int *owner;
    int *place; /* per rank: first a count, then where its next entry goes in the outgoing buffer */
} Tray;

typedef struct Router {
    Job *job;
    const EntrySet *set;
    const Layout *rows;
    Tray *tray; /* one for each list */
    uint64_t *outgoing;
    int *send_count; /* per rank, in entries */
    int *receive_count;
    MPI_Request *request;
    EntryBlock arrived;
    int64_t arrived_capacity;
} Router;

static Status router_allocate(Router *router) {
    Error *error = &router->job->error;
    const int64_t ranks = router->job->ranks;
    const int64_t tray_words = TRAY_ENTRIES * entry_words(router->set->wide);
    TRY(ALLOCATE_ZEROED(error, router->tray, router->set->lists));
    for (int list = 0; list < router->set->lists; list++) {
        TRY(ALLOCATE(error, router->tray[list].words, tray_words));
        TRY(ALLOCATE(error, router->tray[list].owner, TRAY_ENTRIES));
        TRY(ALLOCATE(error, router->tray[list].place, ranks));
    }
    TRY(ALLOCATE(error, router->outgoing, router->set->lists * tray_words));
    TRY(ALLOCATE(error, router->send_count, ranks));
    TRY(ALLOCATE(error, router->receive_count, ranks));
    router->request = memory_allocate(error, 2 * ranks, sizeof(MPI_Request));
    return router->request != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE;
}

static void router_destroy(Router *router) {
    for (int list = 0; router->tray != NULL && list < router->set->lists; list++) {
        free(router->tray[list].words);
        free(router->tray[list].owner);
        free(router->tray[list].place);
    }
    free(router->tray);
    free(router->outgoing);
    free(router->send_count);
    free(router->receive_count);
    free(router->request);
    free(router->arrived.words);
}

static void gather_from_block(const EntrySet *set, IndexRange own, const EntryBlock *block, Tray *tray) {
    const bool wide = set->wide;
    const int mirror = set->mirror;
    uint64_t *restrict words = tray->words;
    int64_t index = tray->index;
    int64_t count = tray->count;
    for (; index < block->count && count + 2 <= TRAY_ENTRIES; index++) {
        const Entry entry = entry_unpack(block->words, index, wide);
        if (!range_holds(own, entry.row))
            entry_pack(words, count++, wide, entry);
        if (entry_has_image(entry, mirror) && !range_holds(own, entry.column))
            entry_pack(words, count++, wide, entry_image(entry, mirror));
    }
    tray->index = index;
    tray->count = count;
}

static void fill_tray(const Router *router, const EntryList *list, Tray *tray) {
    const IndexRange own = {router->rows->first, router->rows->first + router->rows->count};
    tray->count = 0;
    for (; tray->block < list->blocks; tray->block++, tray->index = 0) {
        const EntryBlock *block = &list->block[tray->block];
        if (range_covers(own, block->rows) && (router->set->mirror == 0 || range_covers(own, block->columns)))
            continue;
        gather_from_block(router->set, own, block, tray);
        if (tray->index < block->count)
            break;
    }
}

static void address_tray(const Layout *rows, bool wide, const Tray *tray) {
    memset(tray->place, 0, (size_t)rows->ranks * sizeof *tray->place);
    int owner = 0;
    for (int64_t k = 0; k < tray->count; k++) {
        const int64_t row = entry_unpack(tray->words, k, wide).row;
        if (!range_holds((IndexRange){rows->begin[owner], rows->begin[owner + 1]}, row))
            owner = layout_owner(rows, row);
        tray->owner[k] = owner;
        tray->place[owner]++;
    }
}

/* Returns the number of entries. */
static int pack_outgoing(const Router *router) {
    const EntrySet *set = router->set;
#pragma omp parallel for num_threads(router->job->threads)
    for (int list = 0; list < set->lists; list++) {
        fill_tray(router, &set->list[list], &router->tray[list]);
        address_tray(router->rows, set->wide, &router->tray[list]);
    }
    int total = 0;
    for (int rank = 0; rank < router->job->ranks; rank++) {
        router->send_count[rank] = 0;
        for (int list = 0; list < set->lists; list++) {
            const int count = router->tray[list].place[rank];
            router->tray[list].place[rank] = total;
            router->send_count[rank] += count;
            total += count;
        }
    }
#pragma omp parallel for num_threads(router->job->threads)
    for (int list = 0; list < set->lists; list++) {
        const Tray tray = router->tray[list];
        const bool wide = set->wide;
        for (int64_t k = 0; k < tray.count; k++)
            entry_pack(router->outgoing, tray.place[tray.owner[k]]++, wide, entry_unpack(tray.words, k, wide));
    }
    return total;
}

static Status make_room(Router *router) {
    EntryBlock *arrived = &router->arrived;
    arrived->count = 0;
    for (int rank = 0; rank < router->job->ranks; rank++)
        arrived->count += router->receive_count[rank];
    if (arrived->count <= router->arrived_capacity)
        return LAMINA_OK;
    free(arrived->words);
    router->arrived_capacity = arrived->count + arrived->count / 2;
    return ALLOCATE(&router->job->error, arrived->words, router->arrived_capacity * entry_words(router->set->wide));
}

static void exchange(const Router *router) {
    const Job *job = router->job;
    const int words = (int)entry_words(router->set->wide);
    uint64_t *incoming = router->arrived.words;
    const uint64_t *outgoing = router->outgoing;
    int requests = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        const int receives = router->receive_count[rank] * words;
        const int sends = router->send_count[rank] * words;
        if (receives > 0) {
            MPI_Irecv(incoming, receives, MPI_UINT64_T, rank, TAG_ENTRIES, job->comm, &router->request[requests++]);
            incoming += receives;
        }
        if (sends > 0)
            MPI_Isend(outgoing, sends, MPI_UINT64_T, rank, TAG_ENTRIES, job->comm, &router->request[requests++]);
        outgoing += sends;
    }
    for (int request = 0; request < requests; request++)
        MPI_Wait(&router->request[request], MPI_STATUS_IGNORE);
}

static Status run_rounds(Router *router, EntryReceiver *receive, void *context) {
    Job *job = router->job;
    TRY(job_agree(job, router_allocate(router)));
    while (job_max(job, pack_outgoing(router)) > 0) {
        counts_trade(job, router->send_count, router->receive_count, router->request);
        TRY(job_agree(job, make_room(router)));
        exchange(router);
        receive(context, &router->arrived);
    }
    return LAMINA_OK;
}

Status route_entries(Job *job, const EntrySet *set, const Layout *rows, EntryReceiver *receive, void *context) {
    if (job->ranks == 1)
        return LAMINA_OK;
    Router router = {.job = job, .set = set, .rows = rows};
    const Status status = run_rounds(&router, receive, context);
    router_destroy(&router);
    return status;
}
