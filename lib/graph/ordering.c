/* Minimum degree, with the bounds on the degrees of Amestoy, Davis and Duff.
 *
 * An eliminated node becomes an element, which stands for the clique of its members. So a variable's list, of elements
 * and variables, never grows. Variables with equal lists merge and are eliminated together. */
#include "graph/ordering.h"

#include "base/integer.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { NONE = -1 };
typedef enum Role { VARIABLE, ELEMENT, GONE } Role;

typedef struct Node {
    int64_t list; /* a variable's is in `lists`, an element's in `members` */
    int64_t mark;
    int32_t length;
    Role role;
    int32_t weight; /* the unknowns merged in a variable, or held by an element's members */
    int32_t degree; /* for an element, the weight of its members outside the newest one */
    int32_t next;   /* in the bucket of its degree or, while it is in none, of its hash */
    int32_t previous;
    int32_t follower; /* the next unknown merged in the same variable */
    int32_t last_follower;
    int32_t hash;
} Node;

typedef struct Graph {
    int32_t size;
    Node *nodes;
    int32_t *lists;
    int32_t *members;
    int64_t members_used;
    int64_t members_room;
    int32_t *by_degree;
    int32_t *by_hash;
    int32_t least_degree;
    int64_t mark;
    int32_t *order;
    int32_t ordered;
    int32_t dense; /* these come last */
} Graph;

static void enter_bucket(Graph *g, int32_t v) {
    Node *node = &g->nodes[v];
    node->previous = NONE;
    node->next = g->by_degree[node->degree];
    if (node->next != NONE)
        g->nodes[node->next].previous = v;
    g->by_degree[node->degree] = v;
    g->least_degree = (int32_t)smaller(g->least_degree, node->degree);
}

static void leave_bucket(Graph *g, const Node *node) {
    if (node->next != NONE)
        g->nodes[node->next].previous = node->previous;
    *(node->previous != NONE ? &g->nodes[node->previous].next : &g->by_degree[node->degree]) = node->next;
}

static void add_neighbours(Graph *g, const Csr *csr, int32_t v) {
    Node *node = &g->nodes[v];
    FOR_EACH_ENTRY (entry, csr, v) {
        Node *other = &g->nodes[csr->column[entry]];
        if (other->role == VARIABLE && other->mark != g->mark)
            g->lists[node->list + node->length++] = csr->column[entry];
        other->mark = g->mark;
    }
}

static void build_graph(Graph *g, const Csr *csr, const Csr *transposed) {
    const double dense = 32 + 20 * sqrt(g->size);
    for (int32_t v = 0; v < g->size; v++) {
        g->nodes[v] = (Node){.weight = 1, .follower = NONE, .last_follower = v};
        g->by_degree[v] = g->by_hash[v] = NONE;
        if ((double)csr_row_length(csr, v) + csr_row_length(transposed, v) > dense) {
            g->nodes[v].role = GONE;
            g->order[g->size - ++g->dense] = v;
        }
    }
    int64_t used = 0;
    for (int32_t v = 0; v < g->size; v++) {
        Node *node = &g->nodes[v];
        if (node->role == GONE)
            continue;
        node->list = used;
        node->mark = ++g->mark;
        add_neighbours(g, csr, v);
        add_neighbours(g, transposed, v);
        used += node->degree = node->length;
        enter_bucket(g, v);
    }
}

/* The living elements hold no more members than the graph had edges. */
static void make_room(Graph *g) {
    if (g->members_used + g->size <= g->members_room)
        return;
    g->members_used = 0;
    for (int32_t k = 0; k < g->ordered; k++) {
        Node *element = &g->nodes[g->order[k]];
        if (element->role != ELEMENT)
            continue;
        memmove(g->members + g->members_used, g->members + element->list, (size_t)element->length * sizeof *g->members);
        element->list = g->members_used;
        g->members_used += element->length;
    }
}

static int32_t add_member(Graph *g, int32_t v) {
    Node *node = &g->nodes[v];
    if (node->role != VARIABLE || node->mark == g->mark)
        return 0;
    node->mark = g->mark;
    leave_bucket(g, node);
    g->members[g->members_used++] = v;
    return node->weight;
}

/* The pivot takes in its elements. Its members are left with the current mark. */
static void become_element(Graph *g, Node *pivot) {
    const int64_t first = g->members_used;
    int32_t weight = 0;
    pivot->mark = ++g->mark;
    for (const int32_t *id = g->lists + pivot->list; id < g->lists + pivot->list + pivot->length; id++) {
        Node *other = &g->nodes[*id];
        weight += add_member(g, *id);
        for (int32_t i = 0; other->role == ELEMENT && i < other->length; i++)
            weight += add_member(g, g->members[other->list + i]);
        other->role = other->role == ELEMENT ? GONE : other->role;
    }
    *pivot = (Node){.list = first, .length = (int32_t)(g->members_used - first), .role = ELEMENT, .weight = weight};
}

static void measure_elements(Graph *g, const Node *variable) {
    for (const int32_t *id = g->lists + variable->list; id < g->lists + variable->list + variable->length; id++) {
        Node *element = &g->nodes[*id];
        if (element->role != ELEMENT)
            continue;
        element->degree = (element->mark == g->mark ? element->degree : element->weight) - variable->weight;
        element->mark = g->mark;
    }
}

/* Drops what the pivot now stands for, and leaves in `degree` a bound on the weight reached outside it. */
static void prune(Graph *g, int32_t v, int32_t pivot) {
    Node *node = &g->nodes[v];
    int32_t *list = g->lists + node->list;
    int32_t length = 0;
    int64_t outside = 0;
    uint32_t hash = 0;
    for (int32_t i = 0; i < node->length; i++) {
        Node *other = &g->nodes[list[i]];
        if (list[i] != pivot && other->role == ELEMENT && other->degree == 0)
            other->role = GONE;
        if (list[i] == pivot || other->role == GONE || (other->role == VARIABLE && other->mark == g->mark))
            continue;
        outside += other->role == ELEMENT ? other->degree : other->weight;
        hash += (uint32_t)list[i];
        list[length++] = list[i];
    }
    list[length] = pivot;
    node->length = length + 1;
    node->degree = (int32_t)smaller(node->degree + (int64_t)node->weight, outside);
    node->hash = (int32_t)(hash % (uint32_t)g->size);
    node->next = g->by_hash[node->hash];
    g->by_hash[node->hash] = v;
}

static bool has_marked_list(const Graph *g, const Node *node) {
    for (int32_t i = 0; i < node->length; i++)
        if (g->nodes[g->lists[node->list + i]].mark != g->mark)
            return false;
    return true;
}

static void merge_twins(Graph *g, int32_t hash) {
    for (int32_t v = g->by_hash[hash]; v != NONE && g->nodes[v].next != NONE; v = g->nodes[v].next) {
        Node *node = &g->nodes[v];
        if (node->role == GONE)
            continue;
        g->mark++;
        for (int32_t i = 0; i < node->length; i++)
            g->nodes[g->lists[node->list + i]].mark = g->mark;
        for (int32_t w = node->next; w != NONE; w = g->nodes[w].next) {
            Node *twin = &g->nodes[w];
            if (twin->role == GONE || twin->length != node->length || !has_marked_list(g, twin))
                continue;
            twin->role = GONE;
            node->weight += twin->weight;
            g->nodes[node->last_follower].follower = w;
            node->last_follower = twin->last_follower;
        }
    }
    g->by_hash[hash] = NONE;
}

/* Returns the entries that it adds to the factor. */
static double eliminate(Graph *g, int32_t p) {
    Node *pivot = &g->nodes[p];
    const double pivots = pivot->weight;
    make_room(g);
    leave_bucket(g, pivot);
    for (int32_t v = p; v != NONE; v = g->nodes[v].follower)
        g->order[g->ordered++] = v;
    become_element(g, pivot);
    const int32_t *members = g->members + pivot->list;
    for (int32_t i = 0; i < pivot->length; i++)
        measure_elements(g, &g->nodes[members[i]]);
    for (int32_t i = 0; i < pivot->length; i++)
        prune(g, members[i], p);
    for (int32_t i = 0; i < pivot->length; i++)
        merge_twins(g, g->nodes[members[i]].hash);
    for (int32_t i = 0; i < pivot->length; i++) {
        Node *node = &g->nodes[members[i]];
        if (node->role == GONE)
            continue;
        node->degree = (int32_t)(smaller(node->degree + (int64_t)pivot->weight, g->size - g->ordered) - node->weight);
        enter_bucket(g, members[i]);
    }
    return pivots * (pivot->weight + g->dense + (pivots - 1) / 2);
}

static Status order_all(Error *error, Graph *g, const Csr *csr, const Csr *transposed, double *triangle) {
    g->members_room = 4 * csr_nonzeros(csr) + g->size;
    TRY(ALLOCATE(error, g->nodes, g->size));
    TRY(ALLOCATE(error, g->lists, 2 * csr_nonzeros(csr)));
    TRY(ALLOCATE(error, g->members, g->members_room));
    TRY(ALLOCATE(error, g->by_degree, g->size));
    TRY(ALLOCATE(error, g->by_hash, g->size));
    build_graph(g, csr, transposed);
    *triangle = 0.5 * g->dense * g->dense;
    while (g->ordered + g->dense < g->size) {
        while (g->by_degree[g->least_degree] == NONE)
            g->least_degree++;
        *triangle += eliminate(g, g->by_degree[g->least_degree]);
    }
    return LAMINA_OK;
}

Status ordering_by_degree(Error *error, const Csr *csr, const Csr *transposed, int32_t *order, double *triangle) {
    Graph graph = {.size = csr->rows};
    graph.order = order;
    const Status status = order_all(error, &graph, csr, transposed, triangle);
    free(graph.nodes);
    free(graph.lists);
    free(graph.members);
    free(graph.by_degree);
    free(graph.by_hash);
    return status;
}
