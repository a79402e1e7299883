/* Moving arrays of any length between each rank and rank 0, which holds the whole. */
#ifndef LAMINA_COMM_WHOLE_VECTOR_H
#define LAMINA_COMM_WHOLE_VECTOR_H

#include "comm/layout.h"

/* In pieces that MPI can count. */
void send_bytes(const Job *job, int to, const void *from, int64_t bytes);
void receive_bytes(const Job *job, int from, void *to, int64_t bytes);

/* Collective. Only rank 0 has `whole`. */
void vector_gather(const Job *job, const Layout *rows, const double *own, double *whole);
void vector_scatter(const Job *job, const Layout *rows, const double *whole, double *own);

#endif
