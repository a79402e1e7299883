/* The discrete gradient of edge elements as a hint. It is columns with a number for each row, which follow the rows
 * wherever those go. */
#ifndef LAMINA_SPARSE_EDGES_H
#define LAMINA_SPARSE_EDGES_H

#include <stdint.h>

/* The two ends are vertices counted from 1, or 0 for none. The gradient has the weight at the head, and its opposite at
 * the tail. Then comes the edge's vector, an axis a column: the gradient times the coordinates, up to one factor. */
typedef enum EdgeColumn { EDGE_TAIL, EDGE_HEAD, EDGE_WEIGHT, EDGE_VECTOR } EdgeColumn;

typedef struct Edges {
    double *values; /* NULL without a gradient */
    int32_t count;  /* this rank's rows */
    int32_t columns;
    int64_t vertices; /* over all ranks */
} Edges;

static inline double *edges_column(const Edges *edges, int32_t column) {
    return edges->values + (int64_t)column * edges->count;
}

/* 0 without coordinates. */
static inline int32_t edges_axes(const Edges *edges) {
    return edges->columns > EDGE_VECTOR ? edges->columns - EDGE_VECTOR : 0;
}

#endif
