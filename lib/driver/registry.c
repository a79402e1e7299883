/* Every type of operator that the settings can name, in the order that the help lists them. */
#include "config/spelling.h"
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

const char *registry_synonym(const char *name) {
    static const char *const synonyms[][2] = {{"lu", "direct"},     {"cholesky", "direct"}, {"ldlt", "direct"},
                                              {"mumps", "direct"},  {"cudss", "direct"},    {"preonly", "direct"},
                                              {"bcgs", "bicgstab"}, {"boomeramg", "amg"},   {"hypre", "amg"},
                                              {"multigrid", "amg"}, {"asm", "schwarz"},     {"ras", "schwarz"},
                                              {"icc", "ilu"},       {"ilut", "ilu"},        {"diagonal", "jacobi"}};
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (spelling_matches(name, synonyms[i][0]))
            return synonyms[i][1];
    return "";
}
