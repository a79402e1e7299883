#include "sparse/vector.h"

#include "base/memory.h"
#include "comm/host_vector.h"

#include <math.h>

Status dist_vector_allocate(Job *job, DistVector *vector) {
    const int64_t count = (int64_t)dist_vector_real_columns(vector) * vector->layout->count;
    TRY(job_agree(job, ALLOCATE(&job->error, vector->values, count)));
    memory_zero(vector->values, count * (int64_t)sizeof *vector->values, job->threads);
    return LAMINA_OK;
}

double dist_vector_norm(const Job *job, const DistVector *vector, int32_t column) {
    double norm = 0;
    for (int32_t part = 0; part < dist_vector_width(vector); part++)
        norm = hypot(norm, host_norms(job, dist_vector_at(vector, 0, column, part), vector->layout->count).euclidean);
    return norm;
}
