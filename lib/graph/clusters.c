/* Clusters grow from random seeds, a layer of neighbours at a time. */
#include "graph/clusters.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "sparse/assembly/assemble.h"
#include "sparse/assembly/rows.h"

#include <string.h>

enum { SAMPLED_NODES = 32 /* of a cluster, on average */, MOST_LAYERS = 48, NO_LABEL = -1 };

typedef struct Grower {
    HostOperator *a;
    int32_t side;
    double *label;
    double *next;
    int64_t clusters;
    uint64_t stride; /* one node in so many is sampled, and one sample in SAMPLED_NODES is a seed */
} Grower;

static uint64_t draw_for(const Grower *grower, int32_t row) {
    return random_mix((uint64_t)(grower->a->matrix->rows.first + row));
}

static void label_node(const Grower *grower, double *labels, int32_t row, double label) {
    for (int32_t i = 0; i < grower->side; i++)
        labels[row + i] = label;
}

/* Starts a cluster at one in `spacing` of the nodes that have none. */
static void sow(Grower *grower, uint64_t spacing) {
    const Job *job = grower->a->job;
    const int32_t rows = grower->a->matrix->rows.count;
    int64_t seeds = 0;
    for (int32_t row = 0; row < rows; row += grower->side)
        seeds += grower->label[row] == NO_LABEL && draw_for(grower, row) % spacing == 0;
    int64_t next = grower->clusters + job_sum_before(job, seeds);
    for (int32_t row = 0; row < rows; row += grower->side)
        if (grower->label[row] == NO_LABEL && draw_for(grower, row) % spacing == 0)
            label_node(grower, grower->label, row, (double)next++);
    grower->clusters += job_sum(job, seeds);
}

static double label_at(const Grower *grower, int64_t entry) {
    return host_factor(grower->a, grower->label, entry);
}

/* That of some neighbour in another cluster, looking from a random one on. */
static double other_label(const Grower *grower, int32_t row) {
    const Csr *csr = &grower->a->matrix->local;
    const int64_t first = csr->row_begin[row], length = csr->row_begin[row + grower->side] - first;
    const int64_t start = length > 0 ? (int64_t)((draw_for(grower, row) >> 32) % (uint64_t)length) : 0;
    for (int64_t k = start; k < start + length; k++) {
        const double label = label_at(grower, first + (k < length ? k : k - length));
        if (label != NO_LABEL && label != grower->label[row])
            return label;
    }
    return NO_LABEL;
}

static bool grow_one_layer(const Grower *grower) {
    const Job *job = grower->a->job;
    const int32_t rows = grower->a->matrix->rows.count;
    int64_t joined = 0;
    host_fetch_ghosts(grower->a, grower->label);
#pragma omp parallel for reduction(+ : joined) num_threads(job->threads)
    for (int32_t row = 0; row < rows; row += grower->side) {
        label_node(grower, grower->next, row,
                   grower->label[row] != NO_LABEL ? grower->label[row] : other_label(grower, row));
        joined += grower->next[row] != grower->label[row];
    }
    memcpy(grower->label, grower->next, (size_t)rows * sizeof *grower->label);
    return job_sum(job, joined) > 0;
}

static Status list_contacts(const Grower *grower, EntrySet *set) {
    enum { BATCH = 3 * 256 };
    Job *job = grower->a->job;
    const Csr *csr = &grower->a->matrix->local;
    Entry batch[BATCH];
    int64_t count = 0;
    TRY(entry_set_create(job, grower->clusters, grower->clusters, 0, set));
    for (int32_t row = 0; row < csr->rows; row += grower->side) {
        if (draw_for(grower, row) % grower->stride != 0)
            continue;
        const int64_t own = (int64_t)grower->label[row], other = (int64_t)other_label(grower, row);
        const int64_t nonzeros = csr->row_begin[row + grower->side] - csr->row_begin[row];
        batch[count++] = (Entry){own, own, (double)grower->stride * (double)nonzeros};
        if (other != NO_LABEL) {
            batch[count++] = (Entry){own, other, 1};
            batch[count++] = (Entry){other, own, 1};
        }
        if (count + 3 > BATCH) {
            TRY(entry_set_append(&job->error, set, 0, batch, count));
            count = 0;
        }
    }
    return entry_set_append(&job->error, set, 0, batch, count);
}

static Status make_graph(Grower *grower, DistMatrix *graph) {
    Job *job = grower->a->job;
    const Layout *rows = &grower->a->matrix->rows;
    for (int32_t row = 0; row < rows->count; row++)
        grower->label[row] = NO_LABEL;
    sow(grower, SAMPLED_NODES * grower->stride);
    for (int32_t layer = 0; layer < MOST_LAYERS && grow_one_layer(grower);)
        layer++;
    sow(grower, 1);
    if (2 * grower->clusters > rows->total / grower->side)
        return LAMINA_OK;
    host_fetch_ghosts(grower->a, grower->label);
    EntrySet set;
    int64_t duplicates = 0;
    Status status = job_agree(job, list_contacts(grower, &set));
    if (status == LAMINA_OK)
        status = dist_matrix_assemble(job, &set, NULL, graph, &duplicates);
    entry_set_destroy(&set);
    return status;
}

/* Larger clusters would save little more time, and fewer would unbalance the parts. */
static uint64_t stride_for(const HostOperator *a, int32_t node_rows) {
    enum { RANK_CLUSTERS = 250, MOST = 8 };
    return (uint64_t)clamp(a->matrix->rows.total / node_rows / a->job->ranks / RANK_CLUSTERS / SAMPLED_NODES, 1, MOST);
}

Status clusters_create(HostOperator *a, int32_t node_rows, Clusters *clusters) {
    Job *job = a->job;
    *clusters = (Clusters){0};
    TRY(job_agree(job, ALLOCATE(&job->error, clusters->label, a->matrix->rows.count)));
    Grower grower = {.a = a, .side = node_rows, .label = clusters->label, .stride = stride_for(a, node_rows)};
    Status status = job_agree(job, ALLOCATE(&job->error, grower.next, a->matrix->rows.count));
    if (status == LAMINA_OK)
        status = make_graph(&grower, &clusters->graph);
    free(grower.next);
    return status;
}

void clusters_destroy(Clusters *clusters) {
    free(clusters->label);
    dist_matrix_destroy(&clusters->graph);
    *clusters = (Clusters){0};
}

/* The label of over half of the node's nonzeros, by Boyer and Moore's vote, or else its own. */
static double majority_label(const Grower *grower, int32_t row) {
    const int64_t *begin = grower->a->matrix->local.row_begin + row;
    double leader = grower->label[row];
    int64_t lead = 0;
    for (int64_t entry = begin[0]; entry < begin[grower->side]; entry++) {
        leader = lead == 0 ? label_at(grower, entry) : leader;
        lead += label_at(grower, entry) == leader ? 1 : -1;
    }
    int64_t votes = 0;
    for (int64_t entry = begin[0]; entry < begin[grower->side] && leader != grower->label[row]; entry++)
        votes += label_at(grower, entry) == leader;
    return 2 * votes > begin[grower->side] - begin[0] ? leader : grower->label[row];
}

/* The clusters' own outlines are ragged. Only the nodes that lay on one at first take part. `outline` has
 * room for the rows. */
static void smooth_outlines(const Grower *grower, int32_t *outline) {
    enum { ROUNDS = 6 };
    const int32_t rows = grower->a->matrix->rows.count;
    int32_t count = 0;
    host_fetch_ghosts(grower->a, grower->label);
#pragma omp parallel for num_threads(grower->a->job->threads)
    for (int32_t row = 0; row < rows; row += grower->side)
        outline[row] = other_label(grower, row) != NO_LABEL;
    for (int32_t row = 0; row < rows; row += grower->side)
        if (outline[row])
            outline[count++] = row;
    for (int32_t round = 0; round < ROUNDS; round++) {
        if (round > 0)
            host_fetch_ghosts(grower->a, grower->label);
#pragma omp parallel for num_threads(grower->a->job->threads)
        for (int32_t i = 0; i < count; i++)
            grower->next[i] = majority_label(grower, outline[i]);
        for (int32_t i = 0; i < count; i++)
            label_node(grower, grower->label, outline[i], grower->next[i]);
    }
}

/* A product with the matrix that has a one in each row, at its cluster. */
typedef struct Membership {
    int64_t *begin;
    int64_t *column;
    double *of_rows; /* the ones, and then the product */
    double *of_clusters;
    DistMatrix matrix;
    HostOperator host;
} Membership;

static Status list_members(Error *error, const Clusters *clusters, const int32_t *of_clusters, int32_t rows,
                           Membership *members) {
    TRY(ALLOCATE_ZEROED(error, members->begin, (int64_t)rows + 1));
    TRY(ALLOCATE(error, members->column, rows));
    TRY(ALLOCATE(error, members->of_rows, rows));
    TRY(ALLOCATE(error, members->of_clusters, clusters->graph.rows.count));
    for (int32_t row = 0; row < rows; row++) {
        members->begin[row + 1] = row + 1;
        members->column[row] = (int64_t)clusters->label[row];
        members->of_rows[row] = 1;
    }
    for (int32_t cluster = 0; cluster < clusters->graph.rows.count; cluster++)
        members->of_clusters[cluster] = of_clusters[cluster];
    return LAMINA_OK;
}

Status clusters_hand_down(HostOperator *a, int32_t node_rows, Clusters *clusters, const int32_t *of_clusters,
                          int32_t *of_rows) {
    Job *job = a->job;
    const int32_t rows = a->matrix->rows.count;
    Membership members = {0};
    Status status = job_agree(job, list_members(&job->error, clusters, of_clusters, rows, &members));
    const OwnRows own = {rows, clusters->graph.rows.count, members.begin, members.column, members.of_rows};
    if (status == LAMINA_OK)
        status = dist_matrix_from_rows(job, &own, &members.matrix);
    if (status == LAMINA_OK)
        status = host_operator_create(job, &members.matrix, &members.host);
    if (status == LAMINA_OK) {
        host_multiply(&members.host, members.of_clusters, members.of_rows);
        smooth_outlines(&(Grower){.a = a, .side = node_rows, .label = members.of_rows, .next = clusters->label},
                        of_rows);
    }
    for (int32_t row = 0; row < rows && status == LAMINA_OK; row++)
        of_rows[row] = (int32_t)members.of_rows[row];
    host_operator_destroy(&members.host);
    dist_matrix_destroy(&members.matrix);
    free(members.begin);
    free(members.column);
    free(members.of_rows);
    free(members.of_clusters);
    return status;
}
