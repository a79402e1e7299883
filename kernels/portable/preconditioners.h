/* The preconditioners that are not fused into a method's own kernels. */

/* z = r / d */
KERNEL(jacobi) {
    BEGIN_KERNEL;
    WRITES(real, z, 0);
    READS(real, r, 1);
    READS(real, d, 2);
    FOR_EACH_ROW (i)
        z[i] = r[i] / d[i];
}

/* z = B r for `columns` columns. Row i of the block diagonal B has `items` values, `count` apart, of which the first
 * multiplies r[block_start[i]]. The row's block ends where a shorter one is padded with zeros. */
TUNED_KERNEL(block_jacobi, 4) {
    BEGIN_KERNEL;
    WRITES(real, z, 0);
    READS(real, r, 1);
    READS(real, inverse, 2);
    READS(int32_t, block_start, 3);
    for (int32_t column = 0; column < parameters.columns; column++) {
        const int64_t base = (int64_t)column * parameters.pitch;
        FOR_EACH_ROW (i) {
            real sum = 0;
            for (int32_t k = 0; k < parameters.items; k++) {
                const int32_t from = block_start[i] + k < parameters.count ? block_start[i] + k : block_start[i];
                sum += inverse[(int64_t)k * parameters.count + (int64_t)i] * r[base + from];
            }
            z[base + (int64_t)i] = sum;
        }
    }
}

/* y = weight d r: the first step from x = 0, which needs no SpMV. */
KERNEL(chebyshev_step) {
    BEGIN_KERNEL;
    WRITES(real, y, 0);
    READS(real, r, 1);
    READS(real, d, 2);
    FOR_EACH_ROW (i)
        y[i] = (real)parameters.weight * d[i] * r[i];
}

/* y = x + weight d y: a later step, where that is not fused with the SpMV that left the residual in y. */
KERNEL(smoothing_step) {
    BEGIN_KERNEL;
    WRITES(real, y, 0);
    READS(real, d, 1);
    READS(real, x, 2);
    FOR_EACH_ROW (i)
        y[i] = x[i] + (real)parameters.weight * d[i] * y[i];
}

/* Runs `items` levels of a substitution (lib/precond/ilu/substitution.h), from level `first` on. Task t sets slot
 * `held` + t. More than one level needs FLAG_ONE_GROUP, whose threads then wait for one another between levels. */
TUNED_KERNEL(substitute, 4) {
    BEGIN_KERNEL;
    GLOBAL real *slots = OPERAND(real, 0);
    READS(int32_t, level_begin, 1);
    READS(int32_t, task_begin, 2);
    READS(int32_t, source, 3);
    READS(real, factor, 4);
    if (HAS_FLAG(FLAG_ONE_GROUP) && GROUP_ID > 0)
        return;
    const int32_t threads = HAS_FLAG(FLAG_ONE_GROUP) ? GROUP_SIZE : GROUP_COUNT * GROUP_SIZE;
    for (int32_t level = parameters.first; level < parameters.first + parameters.items; level++) {
        const int32_t end = level_begin[level + 1];
        for (int32_t task = level_begin[level] + GROUP_ID * GROUP_SIZE + LOCAL_ID; task < end; task += threads) {
            const int32_t last = task_begin[task + 1];
            real sum = 0;
            for (int32_t term = task_begin[task]; term < last; term++)
                sum += factor[term] * slots[source[term]];
            slots[parameters.held + task] = sum;
        }
        GROUP_FENCE();
    }
}
