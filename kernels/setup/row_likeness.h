/* The columns that only one of two rows has. */
#include "setup/arguments/nodes.h"

SETUP_FUNCTION int32_t count_differing(Rows a, int64_t row, int32_t other) {
    int64_t next = a.begin[other];
    int32_t shared = 0;
    for (int64_t entry = a.begin[row]; entry < a.begin[row + 1]; entry++) {
        while (next < a.begin[other + 1] && a.column[next] < a.column[entry])
            next++;
        shared += next < a.begin[other + 1] && a.column[next] == a.column[entry];
    }
    return (int32_t)(a.begin[row + 1] - a.begin[row] + a.begin[other + 1] - a.begin[other]) - 2 * shared;
}
