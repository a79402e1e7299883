/* Every type of operator that the settings can name, in the order that the help lists them. */
#include "op/linop.h"

#define TYPES(X)                                                                                                       \
    X(cg)                                                                                                              \
    X(pipecg)                                                                                                          \
    X(block_cg)                                                                                                        \
    X(cocg)                                                                                                            \
    X(minres)                                                                                                          \
    X(bicgstab)                                                                                                        \
    X(gmres)                                                                                                           \
    X(lsqr)                                                                                                            \
    X(identity)                                                                                                        \
    X(jacobi)                                                                                                          \
    X(block_jacobi)                                                                                                    \
    X(chebyshev)                                                                                                       \
    X(dilu) X(ilu0) X(ilu) X(amg) X(ams) X(real_sum) X(schwarz) X(fieldsplit) X(cpr) X(inverse) X(direct) X(petsc)

#define DECLARE(name) extern const LinOpType name##_type;
#define LIST(name) &name##_type,

TYPES(DECLARE)

const OpSchema *registry_schema(size_t index) {
    static const LinOpType *const types[] = {TYPES(LIST)};
    return index < COUNT_OF(types) ? &types[index]->schema : NULL;
}
