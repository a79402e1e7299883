#include "graph/node_order.h"

#include "base/memory.h"
#include "base/random.h"
#include "graph/locality.h"
#include "graph/node_search.h"
#include "graph/orientation.h"

typedef struct Orderer {
    const NodeOrderRequest *request;
    Job *job;
    const DistMatrix *matrix;
    int32_t rows;
    Engine *engine;
    ParCsr view;
    NodeGroups groups;
    Grouping with;
    const int32_t *is_constraint; /* that of `with` on the host, for the rows; or NULL */
    Permutation *permutation;
} Orderer;

static bool is_constraint(const Orderer *orderer, int32_t row) {
    return orderer->is_constraint != NULL && orderer->is_constraint[row] != 0;
}

/* Also guesses the components. Returns the places that the groups take. */
static int64_t list_members(Orderer *orderer) {
    Engine *engine = orderer->engine;
    Grouping *with = &orderer->with;
    const int64_t rows = orderer->rows;
    with->leader = orderer->groups.leader;
    if (orderer->matrix->fields != NULL)
        with->fields = engine_borrow(engine, orderer->matrix->fields, rows, sizeof *with->fields);
    NEW_ARRAY(engine, with->first, rows + 1);
    NEW_ARRAY(engine, with->component, orderer->matrix->local.columns);
    NEW_ARRAY(engine, with->place, rows);
    rows_list_members(engine, rows, rows, with);
    engine_run(engine, SETUP(order_members, rows, *with));
    return engine_scan(engine, with->first, rows);
}

/* Scalar elements of high order also have twins, along their edges. But there the rows without any are the longest,
 * and a node that has lost unknowns lies at a boundary, where rows are short. */
static bool groups_are_nodes(const Orderer *orderer, int64_t own_places) {
    const Job *job = orderer->job;
    int64_t counts[GROUP_COUNTS] = {0};
    for (Grouping with = orderer->with; with.counted < GROUP_COUNTS; with.counted++)
        counts[with.counted] =
            job_sum(job, (int64_t)engine_tally(orderer->engine, SETUP(weigh_group, orderer->rows, with)).sum);
    const int64_t rows = orderer->matrix->rows.total, places = job_sum(job, own_places);
    const double mean_row = (double)orderer->matrix->nonzeros / (double)rows;
    const bool is_scalar = 100 * counts[COUNT_SHORT_ROWS] > rows &&
                           (double)counts[COUNT_SHORT_NONZEROS] > 1.25 * mean_row * (double)counts[COUNT_SHORT_ROWS];
    return job_max(job, own_places) <= MAX_LOCAL_SIZE && 3 * counts[COUNT_WHOLE_ROWS] > rows &&
           (!orderer->request->pads || (2 * places <= 3 * rows && !is_scalar));
}

static Status place_rows(const Orderer *orderer) {
    const Grouping *with = &orderer->with;
    engine_run(orderer->engine, SETUP(place_members, orderer->rows, *with));
    engine_read(orderer->engine, orderer->permutation->place, with->place,
                orderer->rows * (int64_t)sizeof *with->place);
    return engine_agree(orderer->engine);
}

/* Of all ranks' groups. */
typedef struct Vote {
    int64_t voters;
    int64_t dissent; /* those whose votes differ from their components */
} Vote;

/* The regular groups among the `count` of `list`, or without a list all irregular ones. */
static Status take_vote(Orderer *orderer, const int32_t *list, int32_t count, Vote *vote) {
    Engine *engine = orderer->engine;
    Grouping with = orderer->with;
    with.list = list;
    TRY(par_csr_share(engine, &orderer->view, with.component, sizeof *with.component));
    const uint64_t tally = engine_tally(engine, SETUP(vote_components, count, with)).sum;
    vote->voters = job_sum(orderer->job, (int64_t)(tally % (UINT64_C(1) << VOTER_BITS)));
    vote->dissent = job_sum(orderer->job, (int64_t)(tally >> VOTER_BITS));
    return engine_agree(engine);
}

static Status test_guess(Orderer *orderer, bool *holds) {
    enum { SAMPLES = 1024 };
    const Layout *rows = &orderer->matrix->rows;
    const int64_t stride = rows->total / SAMPLES + 1;
    int32_t groups[SAMPLES];
    int32_t count = 0;
    for (int64_t first = rows->first - rows->first % stride; first < rows->first + rows->count; first += stride) {
        const int64_t group = first + (int64_t)(random_mix((uint64_t)first) % (uint64_t)stride) - rows->first;
        if (group >= 0 && group < rows->count)
            groups[count++] = (int32_t)group;
    }
    Vote vote = {0};
    const int32_t *list = engine_upload(orderer->engine, groups, count, sizeof *groups);
    const Status status = take_vote(orderer, list, count, &vote);
    engine_free(orderer->engine, list);
    *holds = 4 * vote.dissent <= vote.voters;
    return status;
}

/* On the host, on a copy in the order of the guess. */
static Status orient_regular_groups(Orderer *orderer, Renumbering *copy) {
    Engine *engine = orderer->engine;
    const Grouping *with = &orderer->with;
    const int32_t block_size = with->block_size, rows = orderer->rows, *place = orderer->permutation->place;
    const int32_t *leader = engine_download(engine, with->leader, rows, sizeof *leader);
    const int64_t *begin = engine_download(engine, with->begin, (int64_t)rows + 1, sizeof *begin);
    int32_t *components = engine_download(engine, with->component, rows, sizeof *components);
    int32_t *orientation = NEW_HOST_ARRAY(engine, orientation, rows);
    Status status = place_rows(orderer);
    status =
        status == LAMINA_OK ? renumbering_create_in_place(orderer->request->a, orderer->permutation, copy) : status;
    for (int32_t row = 0; status == LAMINA_OK && row < rows; row++)
        orientation[place[row] / block_size] = is_constraint(orderer, row) ? OUTSIDE_NODES
                                               : begin[leader[row] + 1] - begin[leader[row]] == block_size
                                                   ? NOT_ORIENTED
                                                   : NEVER_ORIENTED;
    status = status == LAMINA_OK ? orientation_spread(orderer->job, &copy->matrix, orientation) : status;
    for (int32_t row = 0; status == LAMINA_OK && row < rows; row++) {
        const int32_t found = orientation[place[row] / block_size];
        for (int32_t component = 0; found >= 0 && component < block_size; component++)
            if (ORIENTED(found, component) == place[row] % block_size)
                components[row] = component;
    }
    engine_write(engine, with->component, components, rows * (int64_t)sizeof *components);
    ENGINE_FREE_ALL(engine, leader, begin, components, orientation);
    return status;
}

/* They first hear only their regular neighbours, and then one another too. */
static Status vote_in_irregular_groups(Orderer *orderer) {
    enum { MOST_SWEEPS = 6 };
    Vote vote = {.dissent = 1};
    engine_run(orderer->engine, SETUP(forget_components, orderer->rows, orderer->with));
    for (int32_t sweep = 0; sweep < MOST_SWEEPS && vote.dissent > 0; sweep++) {
        TRY(take_vote(orderer, NULL, orderer->rows, &vote));
        engine_run(orderer->engine, SETUP(take_votes, orderer->rows, orderer->with));
    }
    return LAMINA_OK;
}

static Status find_components(Orderer *orderer) {
    bool holds = true;
    if (orderer->with.block_size <= MAX_ORIENTED_SIZE)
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

static Status close_gaps(Job *job, int32_t rows, Permutation *permutation) {
    int32_t *taken = NULL; /* the places up to each one */
    const Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, taken, permutation->rows));
    if (status == LAMINA_OK) {
        for (int32_t row = 0; row < rows; row++)
            taken[permutation->place[row]] = 1;
        for (int32_t place = 1; place < permutation->rows; place++)
            taken[place] += taken[place - 1];
        for (int32_t row = 0; row < rows; row++)
            permutation->place[row] = taken[permutation->place[row]] - 1;
    }
    free(taken);
    permutation->rows = rows;
    permutation->node_rows = 0;
    return status;
}

typedef enum Section { SECTION_EMPTY, SECTION_NODES, SECTION_FIXED, SECTION_CONSTRAINTS, SECTIONS } Section;

typedef struct SectionPlace {
    Section section;
    int32_t first;
} SectionPlace;

/* So far each constraint, and each fixed unknown without twins, has a node to itself. They close up behind the true
 * nodes, so that the constraints begin after a whole number of nodes. `places` has a zeroed one for each node. */
static void put_constraints_last(const Orderer *orderer, SectionPlace *places) {
    Permutation *permutation = orderer->permutation;
    const int32_t block_size = permutation->node_rows, nodes = permutation->rows / block_size;
    for (int32_t row = 0; row < orderer->rows; row++) {
        SectionPlace *node = &places[permutation->place[row] / block_size];
        const bool is_fixed = csr_row_length(&orderer->matrix->local, row) <= 1;
        node->section = node->section != SECTION_EMPTY ? SECTION_NODES
                        : is_constraint(orderer, row)  ? SECTION_CONSTRAINTS
                        : is_fixed                     ? SECTION_FIXED
                                                       : SECTION_NODES;
    }
    int32_t count[SECTIONS] = {0};
    for (const SectionPlace *node = places; node < places + nodes; node++)
        count[node->section]++;
    int32_t next[SECTIONS] = {[SECTION_FIXED] = block_size * count[SECTION_NODES]};
    next[SECTION_CONSTRAINTS] = next[SECTION_FIXED] + (int32_t)round_up(count[SECTION_FIXED], block_size);
    for (SectionPlace *node = places; node < places + nodes; node++) {
        node->first = next[node->section];
        next[node->section] += node->section == SECTION_NODES ? block_size : 1;
    }
    for (int32_t row = 0; row < orderer->rows; row++) {
        const SectionPlace node = places[permutation->place[row] / block_size];
        permutation->place[row] =
            node.first + (node.section == SECTION_NODES ? permutation->place[row] % block_size : 0);
    }
    permutation->rows = next[SECTION_CONSTRAINTS];
}

static Status order_saddle_point(const Orderer *orderer) {
    Job *job = orderer->job;
    Permutation *permutation = orderer->permutation;
    SectionPlace *places = NULL;
    const Status status =
        job_agree(job, ALLOCATE_ZEROED(&job->error, places, permutation->rows / permutation->node_rows));
    if (status == LAMINA_OK)
        put_constraints_last(orderer, places);
    free(places);
    TRY(status);
    const bool is_mostly_padding = 2 * job_sum(job, permutation->rows) > 3 * orderer->matrix->rows.total;
    return is_mostly_padding ? close_gaps(job, orderer->rows, permutation) : LAMINA_OK;
}

static Status order_rows(Orderer *orderer) {
    const NodeOrderRequest *request = orderer->request;
    Job *job = orderer->job;
    Permutation *permutation = orderer->permutation;
    const NodeRule rule = {request->block_size, request->constraints, false, request->is_akin};
    TRY(node_groups_find(orderer->engine, orderer->matrix, &orderer->view, rule, &orderer->groups));
    orderer->with.is_constraint = orderer->groups.is_constraint;
    if (request->constraints != NULL)
        orderer->is_constraint = engine_download(orderer->engine, orderer->groups.is_constraint, orderer->rows,
                                                 sizeof *orderer->is_constraint);
    const int64_t places = list_members(orderer);
    if (!groups_are_nodes(orderer, places))
        return engine_agree(orderer->engine);
    *permutation = (Permutation){.rows = (int32_t)places, .node_rows = request->block_size};
    TRY(job_agree(job, ALLOCATE(&job->error, permutation->place, orderer->rows)));
    if (request->is_elliptic)
        TRY(find_components(orderer));
    TRY(place_rows(orderer));
    if (request->for_locality)
        locality_order(orderer->engine, orderer->view.rows, &orderer->matrix->local, request->block_size, permutation);
    TRY(engine_agree(orderer->engine));
    if (request->constraints != NULL)
        return order_saddle_point(orderer);
    const bool has_gaps = job_sum(job, permutation->rows) > orderer->matrix->rows.total;
    return has_gaps && !request->pads ? close_gaps(job, orderer->rows, permutation) : LAMINA_OK;
}

Status node_order_create(const NodeOrderRequest *request, Permutation *permutation) {
    const DistMatrix *matrix = request->a->matrix;
    *permutation = (Permutation){0};
    Orderer orderer = {.request = request,
                       .job = request->a->job,
                       .matrix = matrix,
                       .rows = matrix->rows.count,
                       .engine = &request->upload->engine,
                       .view = upload_view(request->upload, request->a->job, matrix),
                       .permutation = permutation};
    orderer.with = (Grouping){.a = orderer.view.rows, .block_size = request->block_size};
    const Status status = order_rows(&orderer);
    const Grouping *with = &orderer.with;
    ENGINE_FREE_ALL(orderer.engine, with->fields, with->begin, with->member, with->first, with->component, with->voted,
                    with->place, orderer.is_constraint);
    node_groups_destroy(orderer.engine, &orderer.groups);
    upload_end_view(request->upload, &orderer.view);
    return status;
}
