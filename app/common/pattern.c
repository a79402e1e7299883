#include "common/pattern.h"

#include <math.h>

static int32_t cells_for(int64_t length, int64_t longest, int32_t most, int32_t least) {
    const double in_proportion = most * (double)length / (double)longest;
    return (int32_t)lround(fmax(1, fmin((double)length, fmax(least, in_proportion))));
}

void pattern_shape(Pattern *pattern, const lamina_matrix_info *info, int32_t most, int32_t least) {
    const int64_t longest = info->rows > info->columns ? info->rows : info->columns;
    const int32_t height = cells_for(info->rows, longest, most, least);
    const int32_t width = cells_for(info->columns, longest, most, least);
    *pattern = (Pattern){.height = height,
                         .width = width,
                         .cell_rows = (info->rows + height - 1) / height,
                         .cell_columns = (info->columns + width - 1) / width};
}

int64_t pattern_fullest(const Pattern *pattern) {
    int64_t fullest = 0;
    for (int32_t cell = 0; cell < pattern->height * pattern->width; cell++)
        fullest = pattern->counts[cell] > fullest ? pattern->counts[cell] : fullest;
    return fullest;
}

int pattern_shade(int64_t count, int64_t fullest) {
    int shade = count > 0 ? PATTERN_SHADES : 0;
    for (; shade > 1 && 4 * count <= fullest; shade--)
        count *= 4;
    return shade;
}
