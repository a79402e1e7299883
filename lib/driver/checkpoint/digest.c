#include "driver/checkpoint/digest.h"

#include "base/random.h"

#include <string.h>

static uint64_t word_at(const void *words, int64_t index) {
    uint64_t word = 0;
    memcpy(&word, (const char *)words + index * (int64_t)sizeof word, sizeof word);
    return word;
}

uint64_t digest_words(const Job *job, const void *words, int64_t count, int64_t first) {
    uint64_t sum = 0;
#pragma omp parallel for num_threads(job->threads) reduction(+ : sum) if (count > 10000)
    for (int64_t i = 0; i < count; i++)
        sum += random_bits((uint64_t)(first + i), word_at(words, i));
    return sum;
}

uint64_t digest_join(const Job *job, uint64_t own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, job->comm);
    return own;
}

uint64_t digest_matrix(const Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    uint64_t sum = 0;
#pragma omp parallel for num_threads(job->threads) reduction(+ : sum)
    for (int32_t row = 0; row < csr->rows; row++) {
        const uint64_t row_place = (uint64_t)(matrix->rows.first + row) * (uint64_t)matrix->columns.total;
        FOR_EACH_ENTRY (entry, csr, row) {
            const double value = csr_value(csr, row, entry);
            if (value != 0)
                sum += random_bits(row_place + (uint64_t)dist_matrix_global_column(matrix, csr_column(csr, row, entry)),
                                   word_at(&value, 0));
        }
    }
    return digest_join(job, sum);
}
