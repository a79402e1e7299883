/* The square part of the matrix that one rank factorises. */
#ifndef LAMINA_PRECOND_ILU_SUBDOMAIN_H
#define LAMINA_PRECOND_ILU_SUBDOMAIN_H

#include "sparse/host_operator.h"

/* Collective: 2^exponent A on the rank's own unknowns and, if `*overlap`, on its ghosts too, whose rows their owners
 * send. `*overlap` is cleared where those rows would dwarf some rank's own. Zeros are left out, and rows are not
 * sorted. The caller destroys `subdomain`, also after a failure. */
Status subdomain_create(HostOperator *a, int32_t exponent, bool *overlap, Csr *subdomain);

#endif
