#include "comm/host_vector.h"

#include "base/integer.h"
#include "base/random.h"

#include <math.h>

enum { SUM_PARTS = 256, THREADED_COUNT = 1 << 15 };

double power_of_two_near(double magnitude) {
    return magnitude > 0 && isfinite(magnitude) ? ldexp(1, (int)clamp(ilogb(magnitude), -1000, 1000)) : 1;
}

static double add_parts(const Job *job, const double parts[SUM_PARTS]) {
    double sum = 0;
    for (int32_t part = 0; part < SUM_PARTS; part++)
        sum += parts[part];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, job->comm);
    return sum;
}

static inline void add_square(const double *values, const double *divisors, double scale, int64_t i, double *squares,
                              double *largest) {
    const double magnitude = fabs(scale * (divisors != NULL ? values[i] / divisors[i] : values[i]));
    *squares += magnitude * magnitude;
    *largest = magnitude > *largest ? magnitude : *largest;
}

/* In several sums side by side, none of which waits for another. */
static inline Norms sum_part(const double *values, const double *divisors, double scale, int64_t begin, int64_t end) {
    enum { SUMS = 8 };
    double squares[SUMS] = {0};
    double largest[SUMS] = {0};
    for (; begin + SUMS <= end; begin += SUMS) {
#pragma omp simd
        for (int32_t k = 0; k < SUMS; k++)
            add_square(values, divisors, scale, begin + k, &squares[k], &largest[k]);
    }
    Norms all = {0};
    for (; begin < end; begin++)
        add_square(values, divisors, scale, begin, &all.euclidean, &all.largest);
    for (int32_t k = 0; k < SUMS; k++)
        all = (Norms){all.euclidean + squares[k], largest[k] > all.largest ? largest[k] : all.largest};
    return all;
}

/* Of `scale` times the divided values, with the square of the Euclidean norm. */
static Norms sum_squares(const Job *job, const double *values, const double *divisors, int32_t count, double scale) {
    const int32_t used = count > THREADED_COUNT ? SUM_PARTS : 1;
    double parts[SUM_PARTS] = {0};
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t part = 0; part < used; part++) {
        const int64_t begin = share_begin(count, part, used), end = share_begin(count, part + 1, used);
        const Norms own = divisors != NULL ? sum_part(values, divisors, scale, begin, end)
                                           : sum_part(values, NULL, scale, begin, end);
        parts[part] = own.euclidean;
        largest = own.largest > largest ? own.largest : largest;
    }
    const double squares = add_parts(job, parts);
    return (Norms){squares, job_max_real(job, isnan(squares) ? INFINITY : largest)};
}

/* Only values near either end of the range need a second pass. */
Norms host_norms_divided(const Job *job, const double *values, const double *divisors, int32_t count) {
    const Norms plain = sum_squares(job, values, divisors, count, 1);
    if (plain.largest == 0 || isinf(plain.largest))
        return (Norms){plain.largest, plain.largest};
    if (plain.largest > 1e-100 && plain.largest < 1e100)
        return (Norms){sqrt(plain.euclidean), plain.largest};
    const double unit = power_of_two_near(plain.largest);
    return (Norms){unit * sqrt(sum_squares(job, values, divisors, count, 1 / unit).euclidean), plain.largest};
}

void host_add_multiple(const Job *job, double *out, const double *a, double factor, const double *b, int32_t count) {
#pragma omp parallel for if (count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t i = 0; i < count; i++)
        out[i] = a[i] + factor * b[i];
}

void host_scale(const Job *job, double *values, double factor, int32_t count) {
#pragma omp parallel for if (count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t i = 0; i < count; i++)
        values[i] *= factor;
}

void host_divide(const Job *job, double *out, const double *values, const double *divisors, int32_t count) {
#pragma omp parallel for if (count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t i = 0; i < count; i++)
        out[i] = divisors != NULL ? values[i] / divisors[i] : values[i];
}

void host_randomize(const Job *job, const Layout *layout, uint64_t seed, double *values) {
#pragma omp parallel for if (layout->count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t i = 0; i < layout->count; i++)
        values[i] = 2 * random_unit(seed, (uint64_t)(layout->first + i)) - 1;
}

/* Of a[i] b[i], or without `b` of a[i] times `factor`. */
static double sum_products(const Job *job, const double *a, const double *b, double factor, int32_t count) {
    double parts[SUM_PARTS];
#pragma omp parallel for if (count > THREADED_COUNT) num_threads(job->threads)
    for (int32_t part = 0; part < SUM_PARTS; part++) {
        const int64_t end = share_begin(count, part + 1, SUM_PARTS);
        double sum = 0;
        for (int64_t i = share_begin(count, part, SUM_PARTS); i < end; i++)
            sum += a[i] * (b != NULL ? b[i] : factor);
        parts[part] = sum;
    }
    return add_parts(job, parts);
}

double host_dot(const Job *job, const double *a, const double *b, int32_t count) {
    return sum_products(job, a, b, 1, count);
}

double host_mean(const Job *job, const double *values, const Layout *layout) {
    return sum_products(job, values, NULL, 1 / (double)larger(layout->total, 1), layout->count);
}
