/* What the sums of a sample of the rows tell of a matrix's near-null vectors. What is not local is collective, and
 * gives the same on any number of ranks. */
#ifndef LAMINA_GRAPH_COMPONENTS_H
#define LAMINA_GRAPH_COMPONENTS_H

#include "base/job.h"
#include "graph/nodes.h"
#include "sparse/matrix.h"

/* block_size_find(), unless the unknowns of a node are values of one field, as in discontinuous or high-order
 * elements, and the user has declared none. */
int32_t components_count(const Job *job, const DistMatrix *matrix);

/* The same, or more if the row sums show a solid that is numbered node by node and has dropped its zeros. */
int32_t components_count_by_sums(const Job *job, const DistMatrix *matrix);

/* Unknowns that are numbered node by node, or component by component. */
typedef struct Strides {
    int32_t size;
    bool by_component;
    int64_t extra_rows; /* after the last component; each is a node of its own */
} Strides;

/* Of a row that is not one of the extra ones. */
static inline int64_t strides_component(const DistMatrix *matrix, Strides strides, int64_t global) {
    return strides.by_component ? global / ((matrix->rows.total - strides.extra_rows) / strides.size)
                                : global % strides.size;
}

static inline int64_t strides_node(const DistMatrix *matrix, Strides strides, int64_t global) {
    return strides.by_component ? global % ((matrix->rows.total - strides.extra_rows) / strides.size)
                                : global / strides.size;
}

/* A row's nonzeros, by the components of their columns. */
typedef struct ComponentSums {
    int64_t own; /* the row's component */
    double sums[MAX_BLOCK_ROWS];
    double norm;
    double foreign;  /* the magnitudes in other components */
    double heaviest; /* of those */
} ComponentSums;

/* Local. */
void component_sums_add(ComponentSums *row, int64_t component, double value);

/* Local: whether the row couples the components, and annihilates a constant in each. */
bool component_sums_show_solid(const ComponentSums *row, double diagonal);

/* Whether most rows show a solid in these components. */
bool components_are_displacements(const Job *job, const DistMatrix *matrix, Strides strides);

/* Those of a solid, whatever zeros it has dropped; of size 1 if there are none. */
Strides components_find_strides(const Job *job, const DistMatrix *matrix);

/* Of a real matrix with nodes of `size` rows side by side, over all its rows: whether those of each are akin where they
 * are coupled. Removing a few unknowns can spoil that and leave the row sums. */
bool components_are_paired(const Job *job, const DistMatrix *matrix, int32_t size);

/* Whether the vector of ones is as smooth as any: the rows sum to nothing, or to what their diagonal has over opposing
 * nonzeros. */
bool components_keep_ones(const Job *job, const DistMatrix *matrix);

/* Whether some sampled node of a solid, with `size` unknowns side by side, shows a Poisson's ratio of about 0.48 or
 * more. Only a node in few or flat elements can. */
bool components_are_incompressible(const Job *job, const DistMatrix *matrix, int32_t size);

#endif
