/* The near-null vectors of the finest level. An item is a node. */
#include "setup/own_block.h"

/* The tally's sum counts the nodes whose components are coupled through a neighbour, and above bit 32 those beside a
 * clamp. Its `most` tells whether one is nearly incompressible. */
SETUP_FUNCTION void examine_node(const Rotations *with, int64_t node, int32_t block_size, Team *team) {
    int32_t mask = 0;
    bool is_coupled = false;
    const double *own = NULL;
    double sums[MAX_BLOCK_SIZE] = {0};
    FOR_EACH_BLOCK (entry, with->a, node) {
        const bool is_own = with->a.column[entry] == node;
        const double *block = with->a.value + entry * block_size * block_size;
        own = is_own ? block : own;
        for (int32_t i = 0; i < block_size; i++) {
            sums[i] += block[i * block_size + i];
            for (int32_t j = 0; j < block_size; j++) {
                mask |= (block[i * block_size + j] != 0 && !(is_own && i == j)) << i;
                is_coupled |= !is_own && i != j && 100 * fabs(block[i * block_size + j]) > fabs(block[0]);
            }
        }
    }
    with->free[node] = mask;
    const bool is_whole = mask == (1 << block_size) - 1 && own != NULL;
    bool is_clamped = is_whole;
    for (int32_t i = 0; is_clamped && i < block_size; i++)
        is_clamped = fabs(sums[i]) > 1e-3 * fabs(own[i * block_size + i]);
    team->tally.sum += is_coupled + ((uint64_t)is_clamped << 32);
    if (is_whole && (block_size == 2 || block_size == 3))
        tally_most(team, is_nearly_incompressible(own, block_size));
}

SETUP_KERNEL(find_free_components, Rotations) {
    if (with->a.height == 3)
        examine_node(with, item, 3, team);
    else
        examine_node(with, item, with->a.height, team);
}

/* Component i of the turn about an axis. A plane has only the third axis. */
SETUP_FUNCTION double turned(const double *point, int32_t dimensions, int32_t axis, int32_t i) {
    if (i >= dimensions)
        return i - dimensions == (dimensions == 2 ? 0 : axis) ? 1 : 0;
    return i == axis ? 0 : (i == (axis + 1) % 3 ? -1 : 1) * point[3 - axis - i];
}

/* Without `dimensions`, a constant for each component. With them the translations and the rotations, where any
 * components past the displacements are angles. */
SETUP_KERNEL(place_modes, Rotations) {
    const int32_t block_size = with->a.height, dimensions = with->dimensions, mask = with->free[item];
    const int32_t shifts = dimensions > 0 ? dimensions : block_size;
    int32_t source = 0;
    while (with->by_unknown && source + 1 < block_size && (mask >> source & 1) == 0)
        source++;
    double point[3] = {0, 0, 0};
    for (int32_t k = 0; k < dimensions; k++)
        point[k] = with->by_unknown
                       ? with->points[((int64_t)with->axes[k] * with->a.count + item) * block_size + source]
                       : with->points[item * block_size + k];
    for (int32_t i = 0; i < block_size; i++) {
        for (int32_t k = 0; k < with->count; k++) {
            const double value = k < shifts ? i == k : turned(point, dimensions, dimensions == 2 ? 2 : k - shifts, i);
            with->modes[(item * block_size + i) * with->count + k] = (mask >> i & 1) != 0 ? value : 0;
        }
    }
}

/* Of the nodes that annihilate the translations, the tally's sum counts those that resist a rotation, and above bit 32
 * those that resist the shear which differs from it by a sign. All on a surface do that. */
SETUP_KERNEL(test_rotations, Rotations) {
    enum { SHIFT, TURN, SHEAR, KINDS };
    const int32_t block_size = with->a.height, count = with->count, dimensions = with->dimensions;
    double residual[KINDS] = {0, 0, 0};
    double size[SHEAR] = {0, 0};
    const double *own = with->modes + item * block_size * count;
    for (int32_t k = 0; k < count * block_size; k++) {
        const int32_t i = k / count, mode = k % count, kind = mode < dimensions ? SHIFT : TURN;
        const int32_t flipped = dimensions == 2 ? 0 : (mode + 1) % 3;
        double sum = 0;
        double shear = 0;
        FOR_EACH_BLOCK (entry, with->a, item) {
            const double *other = with->modes + (int64_t)with->a.column[entry] * block_size * count;
            for (int32_t j = 0; j < block_size; j++) {
                const double step =
                    other[j * count + mode] - (kind == TURN && j < dimensions ? own[j * count + mode] : 0);
                const double term = block_at(with->a, entry)[i * block_size + j] * step;
                sum += term;
                shear += j == flipped ? -term : term;
                size[kind] += fabs(term);
            }
        }
        residual[kind] += fabs(sum);
        residual[SHEAR] += kind == TURN ? fabs(shear) : 0;
    }
    if (residual[SHIFT] <= 1e-2 * size[SHIFT])
        team->tally.sum +=
            (residual[TURN] > 0.01 * size[TURN]) + ((uint64_t)(residual[SHEAR] > 0.01 * size[TURN]) << 32);
}

/* The block as it would be had no component been fixed: blocks inside a body are symmetric, and their diagonals have
 * about one size. `sums` gathers what is really there. */
SETUP_FUNCTION void restore_block(const double *block, int32_t block_size, int32_t rows, int32_t columns,
                                  double *restored, double *sums) {
    double trace = 0;
    int32_t known = 0;
    for (int32_t i = 0; i < block_size; i++) {
        trace += (rows & columns) >> i & 1 ? block[i * block_size + i] : 0;
        known += (rows & columns) >> i & 1;
    }
    for (int32_t i = 0; i < block_size; i++) {
        for (int32_t j = 0; j < block_size; j++) {
            const bool is_there = (rows >> i & columns >> j & 1) != 0, has_mirror = (rows >> j & columns >> i & 1) != 0;
            sums[i * block_size + j] += is_there ? block[i * block_size + j] : 0;
            restored[i * block_size + j] = is_there              ? block[i * block_size + j]
                                           : has_mirror          ? block[j * block_size + i]
                                           : i == j && known > 0 ? trace / known
                                                                 : 0;
        }
    }
}

/* L = tr(K) I - K' gives a field the energy that K gives the rotations about all axes which have that field for their
 * coordinates. `blend` adds tr(K) I less a multiple of K's skew part, which is what remains of it without mu. */
SETUP_FUNCTION void store_conformal(const Rotations *with, const double *k, int32_t block_size, int32_t rows,
                                    int32_t columns, double *l) {
    const double trace = (1 + with->blend) * trace_of(k, block_size), skew = with->blend / (block_size - 1);
    for (int32_t i = 0; i < block_size; i++)
        for (int32_t j = 0; j < block_size; j++)
            l[i * block_size + j] = (rows >> i & columns >> j & 1) == 0
                                        ? 0
                                        : (i == j ? trace : 0) - k[j * block_size + i] -
                                              skew * (k[i * block_size + j] - k[j * block_size + i]);
}

/* Beside a roller, or with a little mass, the restored row is balanced again. Beside a clamp, where no component's is,
 * it stays as it is. */
SETUP_FUNCTION void form_conformal_row(const Rotations *with, int64_t node, int32_t block_size) {
    const int32_t rows = with->free[node], area = block_size * block_size;
    double own[9] = {0};
    double sums[9] = {0};
    double excess[9] = {0};
    int64_t diagonal = -1;
    FOR_EACH_BLOCK (entry, with->a, node) {
        const int32_t columns = with->free[with->a.column[entry]];
        double k[9];
        restore_block(with->a.value + entry * area, block_size, rows, columns, k, sums);
        store_conformal(with, k, block_size, rows, columns, with->conformal + entry * area);
        diagonal = with->a.column[entry] == node ? entry : diagonal;
        for (int32_t i = 0; i < area; i++) {
            excess[i] += k[i];
            own[i] = diagonal == entry ? k[i] : own[i];
        }
    }
    int32_t balanced = rows;
    for (int32_t i = 0; i < area; i++) {
        const double share = i / block_size == i % block_size ? 1e-3 : 1e-6; /* mass lies on the diagonal alone */
        balanced &= fabs(sums[i]) > share * fabs(trace_of(own, block_size)) ? ~(1 << i % block_size) : -1;
    }
    for (int32_t i = 0; i < area; i++)
        own[i] -= (excess[i] + excess[i % block_size * block_size + i / block_size]) / 2;
    if (diagonal >= 0 && balanced != 0)
        store_conformal(with, own, block_size, rows, rows, with->conformal + diagonal * area);
}

SETUP_KERNEL(form_conformal, Rotations) {
    if (with->a.height == 3)
        form_conformal_row(with, item, 3);
    else
        form_conformal_row(with, item, 2);
}

/* The node's part of the squared gradient of `points`, in the units of the matrix's mean diagonal. */
SETUP_KERNEL(measure_gradient, Rotations) {
    const int32_t block_size = with->a.height;
    const double *own = with->points + item * block_size;
    double sum = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const double *other = with->points + (int64_t)with->a.column[entry] * block_size;
        double square = 0;
        for (int32_t k = 0; k < block_size; k++)
            square += (other[k] - own[k]) * (other[k] - own[k]);
        sum -= trace_of(block_at(with->a, entry), block_size) * square;
    }
    with->modes[item] = sum / (2 * block_size);
}
