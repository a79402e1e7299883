/* A distributed matrix of small dense blocks, on the engines. Functions that return a status are collective. */
#ifndef LAMINA_SPARSE_PAR_CSR_H
#define LAMINA_SPARSE_PAR_CSR_H

#include "comm/halo_plan.h"
#include "device/engine.h"

/* As in a DistMatrix, the owned columns come first and then the ghosts. Everything counts in blocks. */
typedef struct ParCsr {
    Rows rows;
    int64_t entries;       /* this rank's */
    bool is_renamed;       /* another matrix with only `column` its own, which may repeat within a row */
    const Layout *columns; /* borrowed */
    int64_t *ghost;        /* on the host, ascending; from malloc's family */
    int32_t ghosts;
    HaloPlan plan;       /* made when it is first needed */
    int32_t *send_index; /* the plan's, on the engine */
} ParCsr;

void par_csr_destroy(Engine *engine, ParCsr *matrix);

static inline int32_t par_csr_columns(const ParCsr *matrix) {
    return matrix->columns->count + matrix->ghosts;
}

static inline int64_t par_csr_mean_row(const ParCsr *matrix) {
    return divide_up(matrix->entries, larger(matrix->rows.count, 1));
}

/* Rows with room for their lengths. */
Rows rows_begin(Engine *engine, int32_t count, int32_t height, int32_t width);
/* Turns the lengths into beginnings, and makes room for the entries, whose number it returns. */
int64_t rows_make_room(Engine *engine, Rows *rows);
void rows_free(Engine *engine, Rows *rows);

/* Local: gives `matrix` the same columns and ghosts. */
void par_csr_take_columns(Engine *engine, ParCsr *matrix, const Layout *columns, const int64_t *ghost, int32_t ghosts);

Status par_csr_plan(Engine *engine, ParCsr *matrix);

/* Fills the ghosts' part of an array that has an item, of whole words, for each column. */
Status par_csr_share(Engine *engine, ParCsr *matrix, void *items, size_t item_bytes);

/* The same for an array of `width` reals for each owned column, which it replaces with a longer one. */
Status par_csr_extend(Engine *engine, ParCsr *matrix, double **reals, int32_t width);

/* Ranges of one buffer, a rank's each. */
typedef struct Post {
    const Neighbour *parts;
    int count;
    void *items;
} Post;

/* Sends and receives host memory. */
Status posts_trade(Engine *engine, Post outgoing, Post incoming, size_t item_bytes);

#endif
