#include "trees.h"

#include "base/random.h"
#include "driver/reuse.h"
#include "driver/setup.h"
#include "sparse/hints.h"

#include <stdlib.h>

static int64_t write_row(const void *context, const RowRequest *request) {
    const Grid *grid = context;
    const int64_t side = grid->side, i = request->row;
    const int64_t near[] = {i - side, i % side > 0 ? i - 1 : -1, i, i % side < side - 1 ? i + 1 : -1, i + side};
    const double sign = grid->is_negative ? -1 : 1;
    int64_t length = 0;
    int64_t middle = 0;
    double diagonal = 0;
    for (const int64_t *j = near; j < near + COUNT_OF(near); j++) {
        const double weight = 0.5 + random_unit(grid->seed, (uint64_t)(i * *j + i + *j));
        const double link = sign * weight * (1 + (*j > i ? grid->drift : -grid->drift));
        middle = *j == i ? length : middle;
        diagonal += *j != i ? link : 0;
        if (*j >= 0 && *j < side * side)
            request->entries[length++] = (RowEntry){*j, -link};
    }
    request->entries[middle].value = diagonal;
    return length;
}

static RowSource source_of(const Grid *grid) {
    return (RowSource){.write_row = write_row, .context = grid, .longest_row = 5};
}

static int32_t rows_before(int rank, int ranks, int32_t total) {
    return total * (rank - (ranks > 2 && rank > 1)) / (ranks - (ranks > 2));
}

int32_t grid_field(Grid grid, int64_t row) {
    return row / grid.side == grid.side - 1 ? 2 : 2 * (row % grid.side) >= grid.side;
}

Rig *grid_create(Job *job, Grid grid) {
    const RowSource source = source_of(&grid);
    const int32_t total = grid.side * grid.side;
    const int32_t own = rows_before(job->rank + 1, job->ranks, total) - rows_before(job->rank, job->ranks, total);
    Rig *rig = rig_from_source(job, &source, own);
    const DistVector fields = {.layout = &rig->matrix.rows, .columns = 1, .values = rig->x};
    for (int32_t row = 0; row < own; row++)
        fields.values[row] = grid_field(grid, rig->matrix.rows.first + row);
    assert_ok(job, dist_matrix_set_fields(job, &rig->matrix, &fields));
    return rig;
}

void grid_set_values(Rig *rig, Grid grid) {
    const RowSource source = source_of(&grid);
    assert_ok(rig->job, dist_matrix_refill(rig->job, &source, &rig->matrix, rig->matrix.local.value));
    rig->traits = traits_examine(rig->job, &rig->matrix);
    if (rig->solver != NULL)
        assert_ok(rig->job, reuse_renew(rig->solver, &rig->traits, false));
}
