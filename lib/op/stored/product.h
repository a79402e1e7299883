/* Multiplying by a rank's matrix. A resident matrix is just the case with no cold layers. */
#ifndef LAMINA_OP_STORED_PRODUCT_H
#define LAMINA_OP_STORED_PRODUCT_H

#include "op/stored/matrix.h"
#include "op/stored/panel.h"

/* y = A x, or as the KernelFlags say. With FLAG_SMOOTH, `diagonal` holds inverses, which all columns share. */
typedef struct Product {
    Buffer x;
    Buffer y;
    Buffer w; /* with the pitch of y */
    Buffer diagonal;
    int32_t flags;
    float weight;   /* of FLAG_SMOOTH */
    bool ungated;   /* also for right-hand sides that have stopped */
    bool rounds;    /* the matrix's doubles to floats */
    Buffer scalars; /* stored_multiply() fills in the rest */
    Buffer partials;
    Buffer piece_sums;
    Panel panel;
    int32_t nrhs; /* with more than one, it forms no sums */
} Product;

/* A product is the interior, which reads no ghost, and then the boundary. Where issuing the interior keeps the host
 * busy, `meanwhile` is called now and then; it may be NULL. */
void product_issue_interior(DeviceMatrix *matrix, const Product *product, void (*meanwhile)(void *user), void *user);
void product_issue_boundary(DeviceMatrix *matrix, const Product *product);

/* Turns the y of a product with FLAG_RESIDUAL into that of one with FLAG_SMOOTH. */
void product_issue_smoothing(const DeviceMatrix *matrix, const Product *product);

/* to[i] = x[index[i]] */
void product_gather(Device *device, StreamId stream, Buffer to, Buffer x, Buffer index, int32_t count, int32_t columns);

#endif
