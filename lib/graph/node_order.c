#include "graph/node_order.h"

#include "base/memory.h"
#include "base/random.h"
#include "graph/locality.h"
#include "graph/node_search.h"
#include "graph/orientation.h"
#include "sparse/convert.h"

/* A group is known by its leader's row. It is regular if it is exactly one node. */
typedef struct Orderer {
    const NodeOrderRequest *request;
    Job *job;
    const DistMatrix *matrix;
    int32_t rows;
    int32_t block_size;
    Engine engine;
    ParCsr view;
    NodeGroups groups;
    int32_t *begin; /* of each group in `member` */
    int32_t *member;
    int32_t *component; /* for each column */
    int32_t *voted;
    int32_t *list; /* of the groups that vote */
    Permutation *permutation;
} Orderer;

static int32_t group_size(const Orderer *orderer, int32_t group) {
    return orderer->begin[group + 1] - orderer->begin[group];
}

static void list_members(const Orderer *orderer) {
    const int32_t *leader = orderer->groups.leader;
    int32_t *begin = orderer->begin;
    for (int32_t row = 0; row < orderer->rows; row++)
        begin[leader[row]]++;
    for (int32_t group = 0; group < orderer->rows; group++)
        begin[group + 1] += begin[group];
    for (int32_t row = orderer->rows - 1; row >= 0; row--)
        orderer->member[--begin[leader[row]]] = row;
}

/* Scalar elements of high order also have twins, along their edges. But there the rows without any are the longest,
 * and a node that has lost unknowns lies at a boundary, where rows are short. */
static bool groups_are_nodes(const Orderer *orderer) {
    enum { PLACES, WHOLE, SHORT, SHORT_NONZEROS, COUNTS };
    int64_t counts[COUNTS] = {0};
    for (int32_t group = 0; group < orderer->rows; group++) {
        const int32_t size = group_size(orderer, group);
        if (size == 0)
            continue;
        const int64_t length = csr_row_length(&orderer->matrix->local, orderer->member[orderer->begin[group]]);
        const int32_t rest = length > 1 ? size % orderer->block_size : 0;
        counts[PLACES] += round_up(size, orderer->block_size);
        counts[WHOLE] += size - size % orderer->block_size;
        counts[SHORT] += rest;
        counts[SHORT_NONZEROS] += rest * length;
    }
    const bool fits = job_max(orderer->job, counts[PLACES]) <= MAX_LOCAL_SIZE;
    MPI_Allreduce(MPI_IN_PLACE, counts, COUNTS, MPI_INT64_T, MPI_SUM, orderer->job->comm);
    const int64_t rows = orderer->matrix->rows.total;
    const double mean_row = (double)orderer->matrix->nonzeros / (double)rows;
    const bool is_scalar =
        100 * counts[SHORT] > rows && (double)counts[SHORT_NONZEROS] > 1.25 * mean_row * (double)counts[SHORT];
    return fits && 3 * counts[WHOLE] > rows &&
           (!orderer->request->pads || (2 * counts[PLACES] <= 3 * rows && !is_scalar));
}

/* In the order of the user's fields, and then of the rows. An irregular group's are only a stopgap. */
static void guess_components(const Orderer *orderer) {
    const double *fields = orderer->matrix->fields;
#pragma omp parallel for num_threads(orderer->job->threads)
    for (int32_t group = 0; group < orderer->rows; group++) {
        const int32_t size = group_size(orderer, group), *rows = orderer->member + orderer->begin[group];
        for (int32_t k = 0; k < size; k++) {
            int32_t place = k;
            for (int32_t other = 0; fields != NULL && size == orderer->block_size && other < size; other++)
                place += other < k ? -(fields[rows[other]] > fields[rows[k]]) : fields[rows[other]] < fields[rows[k]];
            orderer->component[rows[k]] = place % orderer->block_size;
        }
    }
}

/* A group's rows of one component go to its nodes in turn. */
static void place_rows(const Orderer *orderer) {
    const int32_t block_size = orderer->block_size;
    int32_t first = 0;
    for (int32_t group = 0; group < orderer->rows; group++) {
        int32_t taken[MAX_BLOCK_SIDE] = {0};
        for (int32_t k = orderer->begin[group]; k < orderer->begin[group + 1]; k++) {
            const int32_t component = orderer->component[orderer->member[k]];
            orderer->permutation->place[orderer->member[k]] = first + block_size * taken[component]++ + component;
        }
        for (int32_t left = group_size(orderer, group); left > 0; left -= block_size)
            first += block_size;
    }
    orderer->permutation->rows = first;
    orderer->permutation->node_rows = block_size;
}

/* Of the first `count` groups of the list: on how many of them all ranks' votes differ from the components. */
static Status vote(Orderer *orderer, int32_t count, int64_t *dissent) {
    Engine *engine = &orderer->engine;
    TRY(par_csr_share(engine, &orderer->view, orderer->component, sizeof *orderer->component));
    const ComponentVote with = {orderer->view.rows, orderer->block_size, orderer->groups.leader, orderer->begin,
                                orderer->member,    orderer->list,       orderer->component,     orderer->voted};
    *dissent = job_sum(orderer->job, (int64_t)engine_tally(engine, SETUP(vote_components, count, with)).sum);
    return engine_agree(engine);
}

static Status test_guess(Orderer *orderer, bool *holds) {
    enum { SAMPLES = 1024 };
    const Layout *rows = &orderer->matrix->rows;
    const int64_t stride = rows->total / SAMPLES + 1;
    int32_t count = 0;
    for (int64_t first = rows->first - rows->first % stride; first < rows->first + rows->count; first += stride) {
        const int64_t group = first + (int64_t)(random_mix((uint64_t)first) % (uint64_t)stride) - rows->first;
        if (group >= 0 && group < rows->count && group_size(orderer, (int32_t)group) == orderer->block_size)
            orderer->list[count++] = (int32_t)group;
    }
    int64_t dissent = 0;
    TRY(vote(orderer, count, &dissent));
    *holds = 4 * dissent <= job_sum(orderer->job, count);
    return LAMINA_OK;
}

/* On a copy in the order of the guess. */
static Status orient_regular_groups(Orderer *orderer, Renumbering *copy) {
    const int32_t block_size = orderer->block_size, *place = orderer->permutation->place;
    int32_t *orientation = orderer->voted;
    place_rows(orderer);
    TRY(renumbering_create_in_place(orderer->request->a, orderer->permutation, copy));
    for (int32_t row = 0; row < orderer->rows; row++)
        orientation[place[row] / block_size] =
            group_size(orderer, orderer->groups.leader[row]) == block_size ? NOT_ORIENTED : NEVER_ORIENTED;
    TRY(orientation_spread(orderer->job, &copy->matrix, orientation));
    for (int32_t row = 0; row < orderer->rows; row++) {
        const int32_t found = orientation[place[row] / block_size];
        for (int32_t component = 0; found >= 0 && component < block_size; component++)
            if (ORIENTED(found, component) == place[row] % block_size)
                orderer->component[row] = component;
    }
    return LAMINA_OK;
}

/* They first hear only their regular neighbours, and then one another too. */
static Status vote_in_irregular_groups(Orderer *orderer) {
    enum { MOST_SWEEPS = 6 };
    int32_t count = 0;
    for (int32_t group = 0; group < orderer->rows; group++) {
        const int32_t size = group_size(orderer, group);
        if (size == 0 || size == orderer->block_size || size > MAX_GROUP_ROWS)
            continue;
        orderer->list[count++] = group;
        for (int32_t k = orderer->begin[group]; k < orderer->begin[group + 1]; k++)
            orderer->component[orderer->member[k]] = NO_COMPONENT;
    }
    int64_t dissent = 1;
    for (int32_t sweep = 0; sweep < MOST_SWEEPS && dissent > 0; sweep++) {
        TRY(vote(orderer, count, &dissent));
        for (const int32_t *group = orderer->list; group < orderer->list + count; group++)
            for (int32_t k = orderer->begin[*group]; k < orderer->begin[*group + 1]; k++)
                orderer->component[orderer->member[k]] = orderer->voted[orderer->member[k]];
    }
    return LAMINA_OK;
}

static Status find_components(Orderer *orderer) {
    guess_components(orderer);
    if (!orderer->request->is_elliptic)
        return LAMINA_OK;
    bool holds = true;
    if (orderer->block_size <= MAX_ORIENTED_SIDE)
        TRY(test_guess(orderer, &holds));
    if (!holds) {
        job_log(orderer->job, LAMINA_LOG_DETAIL,
                "the nodes' components are in no one order, and are found from the values");
        Renumbering *copy = NULL;
        Status status = job_agree(orderer->job, ALLOCATE_ZEROED(&orderer->job->error, copy, 1));
        if (status == LAMINA_OK)
            status = orient_regular_groups(orderer, copy);
        renumbering_free(copy);
        TRY(status);
    }
    return vote_in_irregular_groups(orderer);
}

static Status close_gaps(Orderer *orderer) {
    Permutation *permutation = orderer->permutation;
    int64_t *before = NEW_ARRAY(&orderer->engine, before, (int64_t)permutation->rows + 1);
    engine_clear(&orderer->engine, before, permutation->rows * (int64_t)sizeof *before);
    TRY(engine_agree(&orderer->engine));
    for (int32_t row = 0; row < orderer->rows; row++)
        before[permutation->place[row]] = 1;
    engine_scan(&orderer->engine, before, permutation->rows);
    TRY(engine_agree(&orderer->engine));
    for (int32_t row = 0; row < orderer->rows; row++)
        permutation->place[row] = (int32_t)before[permutation->place[row]];
    permutation->rows = orderer->rows;
    permutation->node_rows = 0;
    return LAMINA_OK;
}

static Status order_rows(Orderer *orderer) {
    Engine *engine = &orderer->engine;
    Job *job = orderer->job;
    Permutation *permutation = orderer->permutation;
    TRY(node_groups_find(job, orderer->matrix, orderer->block_size, false, &orderer->groups));
    NEW_ARRAY(engine, orderer->begin, (int64_t)orderer->rows + 1);
    NEW_ARRAY(engine, orderer->member, orderer->rows);
    NEW_ARRAY(engine, orderer->component, orderer->matrix->local.columns);
    NEW_ARRAY(engine, orderer->voted, orderer->rows);
    NEW_ARRAY(engine, orderer->list, orderer->rows);
    engine_clear(engine, orderer->begin, ((int64_t)orderer->rows + 1) * (int64_t)sizeof *orderer->begin);
    TRY(engine_agree(engine));
    list_members(orderer);
    if (!groups_are_nodes(orderer))
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, permutation->place, orderer->rows)));
    TRY(find_components(orderer));
    place_rows(orderer);
    if (orderer->request->for_locality)
        TRY(job_agree(job, locality_order(job, &orderer->matrix->local, orderer->block_size, permutation)));
    const bool has_gaps = job_sum(job, permutation->rows) > orderer->matrix->rows.total;
    return has_gaps && !orderer->request->pads ? close_gaps(orderer) : LAMINA_OK;
}

Status node_order_create(const NodeOrderRequest *request, Permutation *permutation) {
    const DistMatrix *matrix = request->a->matrix;
    *permutation = (Permutation){0};
    Orderer orderer = {.request = request,
                       .job = request->a->job,
                       .matrix = matrix,
                       .rows = matrix->rows.count,
                       .block_size = request->block_size,
                       .permutation = permutation};
    engine_open_host(&orderer.engine, orderer.job);
    orderer.view = par_csr_view(&orderer.engine, matrix);
    const Status status = order_rows(&orderer);
    node_groups_destroy(&orderer.groups);
    par_csr_destroy(&orderer.engine, &orderer.view);
    engine_close(&orderer.engine);
    return status;
}
