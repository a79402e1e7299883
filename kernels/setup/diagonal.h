/* What smoothing needs: the inverse diagonal, and the top of the spectrum. An item is one row of a node. */

/* Smaller shares of a row's magnitude are rounding, as where a null vector has become one coarse unknown. */
#define LEAST_DIAGONAL 1e-13

/* The tally's `most` is Gershgorin's bound on the spectrum of D^-1 A, in 1024ths. */
SETUP_KERNEL(invert_diagonal, Diagonal) {
    const int32_t block_size = with->a.height, node = (int32_t)item / block_size, place = (int32_t)item % block_size;
    double diagonal = 0;
    double sum = 0;
    FOR_EACH_BLOCK (entry, with->a, node) {
        const double *values = with->a.value + (entry * block_size + place) * block_size;
        for (int32_t j = 0; j < block_size; j++)
            sum += fabs(values[j]);
        diagonal = with->a.column[entry] == node ? values[place] : diagonal;
    }
    if (with->sets_magnitude)
        with->magnitude[item] = sum;
    const double divisor = with->by_row_sum && 2 * fabs(diagonal) < sum ? copysign(sum / 2, diagonal) : diagonal;
    const bool is_live = fabs(divisor) > LEAST_DIAGONAL * with->magnitude[item] && fabs(divisor) > DBL_MIN;
    with->inverse[item] = is_live ? 1 / divisor : 0;
    const double bound = 1024 * sum * fabs(with->inverse[item]);
    tally_most(team, bound < 1e18 ? (uint64_t)bound + 1 : UINT64_C(1) << 60);
}

SETUP_KERNEL(carry_magnitudes, Magnitudes) {
    const Rows r = with->restriction;
    const int32_t place = (int32_t)item % r.height;
    double sum = 0;
    FOR_EACH_BLOCK (entry, r, (int32_t)item / r.height) {
        for (int32_t j = 0; j < r.width; j++) {
            const double value = block_at(r, entry)[place * r.width + j];
            sum += value * value * with->fine[(int64_t)r.column[entry] * r.width + j];
        }
    }
    with->coarse[item] = sum;
}

/* Lanczos's method for D^-1 A, in the inner product of |D|. `scale` times `current` has norm 1. */

SETUP_FUNCTION void tally_product(Team *team, double one, double other, double inverse) {
    const double term = inverse != 0 ? one * other / fabs(inverse) : 0;
    team->tally.sum += fabs(term) < 1e4 ? (uint64_t)(int64_t)(term * TALLY_UNITS) : 0;
}

SETUP_KERNEL(lanczos_start, Lanczos) {
    const double size = sqrt(fabs(with->inverse[item]));
    with->current[item] = (scramble((uint32_t)(with->first_row + item) + 1) & 1) != 0 ? size : -size;
    with->other[item] = 0;
}

/* other = D^-1 A v - factor other, with the sum other.v */
SETUP_KERNEL(lanczos_multiply, Lanczos) {
    const int32_t block_size = with->a.height;
    double sum = 0;
    if (block_size == 1) {
        FOR_EACH_BLOCK (entry, with->a, item)
            sum += with->a.value[entry] * with->current[with->a.column[entry]];
    } else {
        const int32_t place = (int32_t)item % block_size;
        FOR_EACH_BLOCK (entry, with->a, (int32_t)item / block_size) {
            const double *values = with->a.value + (entry * block_size + place) * block_size;
            double part = 0;
            for (int32_t j = 0; j < block_size; j++)
                part += values[j] * with->current[(int64_t)with->a.column[entry] * block_size + j];
            sum += part;
        }
    }
    const double next = with->scale * sum * with->inverse[item] - with->factor * with->other[item];
    with->other[item] = next;
    tally_product(team, next, with->scale * with->current[item], with->inverse[item]);
}

/* other -= factor v, with the sum other.other */
SETUP_KERNEL(lanczos_subtract, Lanczos) {
    const double next = with->other[item] - with->factor * with->scale * with->current[item];
    with->other[item] = next;
    tally_product(team, next, next, with->inverse[item]);
}
