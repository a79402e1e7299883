/* How many columns two rows have in common. */
#include "setup/arguments/nodes.h"

/* Of two ascending lists. */
SETUP_FUNCTION int32_t count_shared(const int32_t *one, const int32_t *one_end, const int32_t *other,
                                    const int32_t *other_end) {
    int32_t shared = 0;
    for (; one < one_end; one++) {
        while (other < other_end && *other < *one)
            other++;
        shared += other < other_end && *other == *one;
    }
    return shared;
}

/* The columns that only one of the rows has. */
SETUP_FUNCTION int32_t count_differing(Rows a, int64_t row, int32_t other) {
    const int32_t *one = a.column + a.begin[row], *one_end = a.column + a.begin[row + 1];
    const int32_t *two = a.column + a.begin[other], *two_end = a.column + a.begin[other + 1];
    return (int32_t)((one_end - one) + (two_end - two)) - 2 * count_shared(one, one_end, two, two_end);
}
