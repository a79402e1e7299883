/* Composite operators whose children invert matrices that the set-up makes. Every function is collective. */
#ifndef LAMINA_OP_PARTS_H
#define LAMINA_OP_PARTS_H

#include "op/set_up.h"

/* Gives an initialised matrix, as its `host`, the square `from`, which is 2^exponent times that and has sorted rows of
 * single values. Where the engine is a GPU the rows also stay there, until linop_set_up_parts() has ended. The host
 * then gets no nonzeros if `derivation`, which may be NULL, says how they follow from another matrix. */
Status matrix_adopt_rows(Matrix *matrix, Engine *engine, const ParCsr *from, const Derivation *derivation);

/* The `finish` of such an operator. It builds, and stays pending until its children's matrices are on the devices. */
Status linop_set_up_parts(LinOp *op, BuildFunction *build);

#endif
