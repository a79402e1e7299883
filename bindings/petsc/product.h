/* A Mat's product as Lamina's matrix-free operator. */
#ifndef LAMINA_BINDINGS_PETSC_PRODUCT_H
#define LAMINA_BINDINGS_PETSC_PRODUCT_H

#include <petscmat.h>

#include <stdbool.h>

typedef struct Product {
    Mat mat; /* borrowed */
    bool is_transposed;
    Vec x, y; /* made when first needed */
} Product;

/* A lamina_operator_function for a Product. It returns PETSc's error. */
int product_apply(void *product, const double *x, double *y);

PetscErrorCode product_clear(Product *product);

#endif
