/* What a node's own block tells of a solid. The host includes this too. */

SETUP_FUNCTION double trace_of(const double *block, int32_t block_size) {
    double sum = 0;
    for (int32_t i = 0; i < block_size; i++)
        sum += block[i * block_size + i];
    return sum;
}

/* In an isotropic solid no eigenvalue of a node's own block has less of the trace than mu / (lambda + 4 mu). */
SETUP_FUNCTION bool is_nearly_incompressible(const double *k, int32_t block_size) {
    const double trace = trace_of(k, block_size), shift = 0.04;
    const double a = k[0] / trace - shift, b = k[1] / trace, c = k[block_size + 1] / trace - shift;
    if (block_size == 2 || a <= 0 || a * c <= b * b)
        return a <= 0 || a * c <= b * b;
    const double d = k[2] / trace, e = k[5] / trace, f = k[8] / trace - shift;
    return a * (c * f - e * e) - b * (b * f - e * d) + d * (b * e - c * d) <= 0;
}
