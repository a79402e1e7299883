#include "product.h"

static PetscErrorCode multiply(Product *product, const double *x, double *y) {
    PetscInt count = 0;
    PetscScalar *factors = NULL;
    const PetscScalar *results = NULL;
    if (product->x == NULL)
        PetscCall(MatCreateVecs(product->mat, &product->x, &product->y));
    PetscCall(VecGetLocalSize(product->x, &count));
    PetscCall(VecGetArray(product->x, &factors));
    PetscCall(PetscArraycpy(factors, x, (size_t)count));
    PetscCall(VecRestoreArray(product->x, &factors));
    PetscCall((product->is_transposed ? MatMultTranspose : MatMult)(product->mat, product->x, product->y));
    PetscCall(VecGetArrayRead(product->y, &results));
    PetscCall(PetscArraycpy(y, results, (size_t)count));
    return VecRestoreArrayRead(product->y, &results);
}

int product_apply(void *product, const double *x, double *y) {
    return (int)multiply(product, x, y);
}

PetscErrorCode product_clear(Product *product) {
    PetscCall(VecDestroy(&product->x));
    return VecDestroy(&product->y);
}
