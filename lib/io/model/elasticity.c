/* Linear elasticity with trilinear unit cubes on M^3 free nodes. One more layer of elements joins the nodes at z = 0 to
 * a fixed face at z = -1. An element is named by its lowest corner; corner c lies at (c & 1, c >> 1 & 1, c >> 2). */
#include "io/model/problems.h"
#include "sparse/hints.h"

#include <stdlib.h>

enum { CORNERS = 8, ELEMENT_ROWS = 3 * CORNERS, NEIGHBOURS = 27 };

typedef struct Solid {
    int64_t side;
    double stiffness[ELEMENT_ROWS][ELEMENT_ROWS]; /* of an element whose Young's modulus is 1 */
} Solid;

/* The integral of (d N_a / d x_i) (d N_b / d x_j) over the cube, which is a product of one integral per axis. */
static double gradient_product(int a, int i, int b, int j) {
    double product = 1.0;
    for (int axis = 0; axis < 3; axis++) {
        const double slope_a = (a >> axis & 1) ? 1.0 : -1.0;
        const double slope_b = (b >> axis & 1) ? 1.0 : -1.0;
        if (axis == i && axis == j)
            product *= slope_a * slope_b;
        else if (axis == i || axis == j)
            product *= 0.5 * (axis == i ? slope_a : slope_b);
        else
            product *= slope_a == slope_b ? 1.0 / 3.0 : 1.0 / 6.0;
    }
    return product;
}

static void integrate_element(Solid *solid) {
    const double poisson_ratio = 0.3;
    const double lambda = poisson_ratio / ((1.0 + poisson_ratio) * (1.0 - 2.0 * poisson_ratio));
    const double mu = 0.5 / (1.0 + poisson_ratio);
    for (int row = 0; row < ELEMENT_ROWS; row++) {
        for (int column = 0; column <= row; column++) {
            const int a = row / 3;
            const int b = column / 3;
            double value =
                lambda * gradient_product(a, row % 3, b, column % 3) + mu * gradient_product(a, column % 3, b, row % 3);
            for (int axis = 0; axis < 3 && row % 3 == column % 3; axis++)
                value += mu * gradient_product(a, axis, b, axis);
            solid->stiffness[row][column] = solid->stiffness[column][row] = value;
        }
    }
}

/* The elements come in ascending order from either end of an edge, which makes the matrix exactly symmetric. */
static void sum_elements(const Solid *solid, GridPoint node, int64_t component, double block[NEIGHBOURS][3]) {
    const int64_t side = solid->side;
    for (int64_t corner = CORNERS - 1; corner >= 0; corner--) {
        const GridPoint offset = grid_point(corner, 2);
        const GridPoint element = {node.x - offset.x, node.y - offset.y, node.z - offset.z};
        if (!grid_holds((GridPoint){element.x, element.y, larger(element.z, 0)}, side - 1))
            continue;
        const double modulus = 0.5 + random_unit((uint64_t)SEED_MODULUS, (uint64_t)grid_index(element, side));
        const double *stiffness = solid->stiffness[3 * corner + component];
        const int64_t lowest = NEIGHBOURS / 2 - grid_index(offset, 3);
        for (int64_t other = 0; other < CORNERS; other++)
            for (int j = 0; j < 3; j++)
                block[lowest + grid_index(grid_point(other, 2), 3)][j] += modulus * stiffness[3 * other + j];
    }
}

static int64_t elasticity_row(const void *context, const RowRequest *request) {
    const Solid *solid = context;
    const int64_t side = solid->side;
    const GridPoint node = grid_point(request->row / 3, side);
    double block[NEIGHBOURS][3] = {{0}};
    if (request->needs_values)
        sum_elements(solid, node, request->row % 3, block);
    RowEntry *next = request->entries;
#pragma GCC unroll 27
    for (int k = 0; k < NEIGHBOURS; k++) {
        const GridPoint other = {node.x + k % 3 - 1, node.y + k / 3 % 3 - 1, node.z + k / 9 - 1};
        for (int j = 0; j < 3 && grid_holds(other, side); j++)
            *next++ = (RowEntry){3 * grid_index(other, side) + j, block[k][j]};
    }
    return next - request->entries;
}

/* The translations along x, y and z, then the rotations about those axes through the centre of the free nodes. */
static void write_rigid_motions(const Job *job, int64_t side, const DistVector *motions) {
    const double centre = 0.5 * (double)(side - 1);
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < motions->layout->count; row++) {
        const int64_t global = motions->layout->first + row;
        const GridPoint node = grid_point(global / 3, side);
        const double place[3] = {(double)node.x - centre, (double)node.y - centre, (double)node.z - centre};
        const int32_t component = (int32_t)(global % 3);
        const int32_t next = (component + 1) % 3;
        const int32_t last = (component + 2) % 3;
        *dist_vector_at(motions, row, component, 0) = 1;
        *dist_vector_at(motions, row, 3 + next, 0) = place[last];
        *dist_vector_at(motions, row, 3 + last, 0) = -place[next];
    }
}

static Status supply_near_nullspace(Job *job, int64_t side, DistMatrix *matrix) {
    DistVector motions = {.layout = &matrix->rows, .columns = 6};
    Status status = dist_vector_allocate(job, &motions);
    if (status == LAMINA_OK) {
        write_rigid_motions(job, side, &motions);
        status = dist_matrix_set_near_nullspace(job, matrix, &motions);
    }
    free(motions.values);
    return status;
}

Status model_elasticity(Job *job, int64_t size, DistMatrix *matrix) {
    Solid solid = {.side = size};
    integrate_element(&solid);
    const RowSource source = {.write_row = elasticity_row, .context = &solid, .longest_row = 3 * (int64_t)NEIGHBOURS};
    TRY(dist_matrix_from_source(job, &source, 3 * size * size * size, matrix));
    return supply_near_nullspace(job, size, matrix);
}
