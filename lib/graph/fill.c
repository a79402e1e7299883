/* Gilbert, Ng and Peyton's row counts. A row of the factor is the union of the paths in the elimination tree from the
 * row's earlier neighbours up to it. Taken in postorder, each path is new as far as it meets the one before. */
#include "graph/fill.h"

#include "base/memory.h"

/* A node is a pivot's number. One more, the last, is the parent of all roots. */
typedef struct Node {
    int32_t parent;
    int32_t set;  /* towards the node that stands for its set */
    int32_t size; /* of its subtree */
    int32_t depth;
    int32_t cursor;   /* the end of the places in the postorder that its children have yet to take */
    int32_t previous; /* where the last path of its row began; at first itself */
} Node;

typedef struct Tree {
    const Csr *sides[2];
    const int32_t *order;
    int32_t *place; /* the reverse of `order` */
    int32_t *postorder;
    Node *nodes;
    int32_t count;
} Tree;

static int32_t find_set(Node *nodes, int32_t k) {
    while (nodes[k].set != k) {
        nodes[k].set = nodes[nodes[k].set].set;
        k = nodes[k].set;
    }
    return k;
}

static void adopt_neighbours(const Tree *tree, const Csr *side, int32_t k) {
    Node *nodes = tree->nodes;
    FOR_EACH_ENTRY (entry, side, tree->order[k]) {
        const int32_t other = tree->place[side->column[entry]], root = other < k ? find_set(nodes, other) : k;
        if (root != k) {
            nodes[root].parent = nodes[root].set = k;
            nodes[k].size += nodes[root].size;
        }
    }
}

static void build_tree(const Tree *tree) {
    Node *nodes = tree->nodes;
    for (int32_t k = 0; k < tree->count; k++)
        tree->place[tree->order[k]] = k;
    for (int32_t k = 0; k < tree->count; k++) {
        nodes[k] = (Node){.parent = tree->count, .set = k, .size = 1, .previous = k};
        adopt_neighbours(tree, tree->sides[0], k);
        adopt_neighbours(tree, tree->sides[1], k);
    }
    nodes[tree->count] = (Node){.set = tree->count, .cursor = tree->count};
    for (int32_t k = tree->count - 1; k >= 0; k--) {
        Node *node = &nodes[k], *parent = &nodes[node->parent];
        node->set = k;
        node->depth = parent->depth + 1;
        node->cursor = parent->cursor - 1;
        parent->cursor -= node->size;
        tree->postorder[node->cursor] = k;
    }
}

/* What the paths from k add to the rows of its later neighbours. */
static int64_t add_paths(const Tree *tree, const Csr *side, int32_t k) {
    Node *nodes = tree->nodes;
    int64_t added = 0;
    FOR_EACH_ENTRY (entry, side, tree->order[k]) {
        const int32_t row = tree->place[side->column[entry]];
        if (row > k) {
            added += nodes[k].depth - nodes[find_set(nodes, nodes[row].previous)].depth;
            nodes[row].previous = k;
        }
    }
    return added;
}

static Status count_rows(Error *error, Tree *tree, int64_t *nonzeros) {
    TRY(ALLOCATE(error, tree->place, tree->count));
    TRY(ALLOCATE(error, tree->postorder, tree->count));
    TRY(ALLOCATE(error, tree->nodes, (int64_t)tree->count + 1));
    build_tree(tree);
    *nonzeros = 0;
    for (int32_t i = 0; i < tree->count; i++) {
        const int32_t k = tree->postorder[i];
        *nonzeros += add_paths(tree, tree->sides[0], k);
        *nonzeros += add_paths(tree, tree->sides[1], k);
        tree->nodes[k].set = tree->nodes[k].parent;
    }
    return LAMINA_OK;
}

Status fill_count(Error *error, const Csr *csr, const Csr *transposed, const int32_t *order, int64_t *nonzeros) {
    Tree tree = {.sides = {csr, transposed}, .order = order, .count = csr->rows};
    const Status status = count_rows(error, &tree, nonzeros);
    free(tree.place);
    free(tree.postorder);
    free(tree.nodes);
    return status;
}
