/* The nonzeros of a matrix that follows from another, made where and when they are needed. Everything is local. */
#ifndef LAMINA_SPARSE_DERIVATION_H
#define LAMINA_SPARSE_DERIVATION_H

#include "sparse/rows.h"

/* Fills `with.to`, which has its beginnings and its room. */
void rows_permute(Engine *engine, Permuting with, int64_t nonzeros);

/* Fills `to`, which has its beginnings and its room, with the real equivalent of the host's `numbers`, which lie as
 * those of `csr` do. Without their columns it leaves those alone. */
void rows_expand(Engine *engine, const Csr *csr, ComplexNumbers numbers, Rows to);

/* The rows of any Csr on an engine, as single values. The host borrows what it has already. */
Rows rows_of_csr(Engine *engine, const Csr *csr);

/* Whether `csr` follows from `ancestor`, in any number of steps, or is that. */
bool csr_follows_from(const Csr *csr, const Csr *ancestor);
/* Its rows from those of that ancestor, which are freed. */
Rows rows_derive(Engine *engine, const Csr *csr, const Csr *ancestor, Rows rows);

/* Gives a deferred or complex matrix its arrays on the host. One that is only divided borrows its columns. */
Status csr_complete(Job *job, const Csr *csr);

/* A vector in the new order of a permuted matrix, with 0 as padding, and back. */
void derivation_apply(const Job *job, const Derivation *by, const double *old, double *own);
void derivation_undo(const Job *job, const Derivation *by, const double *own, double *old);

#endif
