/* How a GPU's threads share the rows and add up their values. For the sums, a dialect defines
 *
 *     SHUFFLE_DOWN(value, distance)  the value of the lane that far above, among the 32 of a slice
 *     LANE_TOTALS(name)              declares local memory for one real from each 32 lanes of a group
 *
 * or, where it has no shuffle, a LANE_SUM of its own in place of the first. */
#ifndef LAMINA_PORTABLE_GROUPS_H
#define LAMINA_PORTABLE_GROUPS_H

/* Unsigned, so that a backward sweep ends as it passes zero. */
#define FOR_EACH_ROW(i)                                                                                                \
    for (uint32_t i = first_row(PASS_ARGUMENTS); i < (uint32_t)parameters.count; i += row_step(PASS_ARGUMENTS))
#define FOR_EACH_PAIR_SUMMING(i, a, b)                                                                                 \
    for (uint32_t i = first_row(PASS_ARGUMENTS); i < (uint32_t)parameters.count; i += 2 * row_step(PASS_ARGUMENTS))
#define PARTNER(i) ((i) + row_step(PASS_ARGUMENTS) < (uint32_t)parameters.count ? (i) + row_step(PASS_ARGUMENTS) : (i))
#define GROUP_SUM(value) group_sum(PASS_ARGUMENTS, value)

DEVICE_FUNCTION uint32_t row_step(KERNEL_ARGUMENTS) {
    const uint32_t threads = (uint32_t)GROUP_COUNT * (uint32_t)GROUP_SIZE;
    return (PARAMETERS.flags & FLAG_BACKWARD) != 0 ? 0 - threads : threads;
}

DEVICE_FUNCTION uint32_t first_row(KERNEL_ARGUMENTS) {
    const uint32_t thread = (uint32_t)GROUP_ID * (uint32_t)GROUP_SIZE + (uint32_t)LOCAL_ID;
    const uint32_t rows = (uint32_t)PARAMETERS.count;
    if ((PARAMETERS.flags & FLAG_BACKWARD) == 0 || thread >= rows)
        return thread;
    return rows - 1 - (rows - 1 - thread) % ((uint32_t)GROUP_COUNT * (uint32_t)GROUP_SIZE);
}

#ifdef SHUFFLE_DOWN
#define LANE_SUM(value) lane_sum(PASS_ARGUMENTS, value)

DEVICE_FUNCTION real lane_sum(__attribute__((unused)) KERNEL_ARGUMENTS, real value) {
    UNROLLED
    for (int32_t distance = SLICE_LANES / 2; distance > 0; distance /= 2)
        value += SHUFFLE_DOWN(value, distance);
    return value;
}
#endif

DEVICE_FUNCTION real group_sum(KERNEL_ARGUMENTS, real value) {
    LANE_TOTALS(lane_sums);
    value = LANE_SUM(value);
    if (LOCAL_ID % SLICE_LANES == 0)
        lane_sums[LOCAL_ID / SLICE_LANES] = value;
    GROUP_BARRIER();
    if (LOCAL_ID < SLICE_LANES) {
        value = lane_sums[0];
        for (int32_t i = 1; i < GROUP_SIZE / SLICE_LANES; i++)
            value += lane_sums[i];
    }
    GROUP_BARRIER();
    return value;
}

#endif
