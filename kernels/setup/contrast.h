/* How far a matrix's coefficients jump. An item is a row. */

#define STRONG_SHARE 0.01

SETUP_FUNCTION double scale_of_row(const ContrastSearch *with, int64_t row) {
    return with->scales != NULL ? with->scales[row] : with->level;
}

/* Whether a row has a good diagonal and annihilates constants, as those inside a region do. The constraints of a
 * saddle point have the other sign, and other units. */
SETUP_FUNCTION bool is_interior(const ContrastSearch *with, int64_t row) {
    const double largest = scale_of_row(with, row);
    double sum = 0;
    double diagonal = 0;
    bool has_sign = true;
    FOR_EACH_BLOCK (entry, with->rows, row) {
        const int32_t column = entry_column(with->rows, row, entry);
        sum += entry_value(with->rows, row, entry);
        diagonal += (column | (with->block_size - 1)) == (row | (with->block_size - 1))
                        ? fabs(entry_value(with->rows, row, entry))
                        : 0;
        has_sign = column == row ? with->sign * entry_value(with->rows, row, entry) >= 0 : has_sign;
    }
    return has_sign && LEAST_CONTRAST * fabs(sum) <= largest && 4 * diagonal >= largest;
}

/* Of a nonzero beside its row's largest; 0 if there is none, or if the row is not this rank's. */
SETUP_FUNCTION double share_of(const ContrastSearch *with, int32_t row, int64_t column) {
    if (row >= with->rows.count)
        return 0;
    const Rows rows = with->rows;
    const int64_t begin = rows.begin[row], end = rows.begin[row + 1], parts = has_complex_numbers(rows) ? 2 : 1;
    const int64_t first = parts == 2 ? number_of_entry(rows, row, begin) : begin, part = column & (parts - 1);
    const int64_t found = find_column(rows, first, first + (end - begin) / parts, (int32_t)(column - part));
    const int64_t at = begin + parts * (found - first) + part;
    return at < end && entry_column(rows, row, at) == column
               ? fabs(entry_value(rows, row, at)) / scale_of_row(with, row)
               : 0;
}

/* A coupling may also be weak in one direction by chance, and then a neighbour bridges it; or by convection, and then
 * the strong ones are one-sided too. */
SETUP_FUNCTION bool is_interface(const ContrastSearch *with, int64_t row, int32_t soft) {
    bool has_mutual = false;
    FOR_EACH_BLOCK (entry, with->rows, row) {
        const int32_t neighbour = entry_column(with->rows, row, entry);
        if (neighbour == row || fabs(entry_value(with->rows, row, entry)) < STRONG_SHARE * scale_of_row(with, row))
            continue;
        if (neighbour >= with->rows.count || share_of(with, neighbour, soft) >= STRONG_SHARE)
            return false;
        has_mutual = has_mutual || share_of(with, neighbour, row) >= STRONG_SHARE;
    }
    return has_mutual;
}

/* Whatever scales the rows have been given, a coupling across an interface is weak for the stiff side alone. */
SETUP_FUNCTION double jump_at(const ContrastSearch *with, int64_t row) {
    const double largest = scale_of_row(with, row);
    double jump = 1;
    FOR_EACH_BLOCK (entry, with->rows, row) {
        const int32_t column = entry_column(with->rows, row, entry);
        const double magnitude = fabs(entry_value(with->rows, row, entry));
        if (magnitude == 0 || LEAST_CONTRAST * magnitude > largest)
            continue;
        const double back = share_of(with, column, row), ratio = back / (magnitude / largest);
        if (back >= STRONG_SHARE && ratio > raised_to(jump, LEAST_CONTRAST) && is_interior(with, row) &&
            is_interface(with, row, column))
            jump = ratio;
    }
    return jump;
}

typedef struct Couplings {
    double strongest;
    double weakest; /* but for zeros */
    int32_t weakest_column;
} Couplings;

SETUP_FUNCTION Couplings couplings_of(Rows rows, int64_t row) {
    Couplings couplings = {0, INFINITY, 0};
    FOR_EACH_BLOCK (entry, rows, row) {
        const double magnitude = entry_column(rows, row, entry) != row ? fabs(entry_value(rows, row, entry)) : 0;
        couplings.strongest = raised_to(couplings.strongest, magnitude);
        if (magnitude > 0 && magnitude < couplings.weakest) {
            couplings.weakest = magnitude;
            couplings.weakest_column = entry_column(rows, row, entry);
        }
    }
    return couplings;
}

/* Beside an interface lie rows without a weak coupling. Anisotropy leaves none. */
SETUP_FUNCTION bool borders_on_bulk(Rows rows, int64_t row) {
    FOR_EACH_BLOCK (entry, rows, row) {
        const int32_t neighbour = entry_column(rows, row, entry);
        if (neighbour < rows.count && fabs(entry_value(rows, row, entry)) >= STRONG_SHARE &&
            couplings_of(rows, neighbour).weakest >= STRONG_SHARE)
            return true;
    }
    return false;
}

/* Scaling a symmetric matrix to a unit diagonal leaves both sides of an interface weak, by the root of the jump. */
SETUP_FUNCTION double scaled_jump_at(const ContrastSearch *with, int64_t row) {
    const Couplings couplings = couplings_of(with->rows, row);
    const double root = couplings.strongest / couplings.weakest;
    const bool is_jump = root * root >= LEAST_CONTRAST && is_interface(with, row, couplings.weakest_column) &&
                         borders_on_bulk(with->rows, row);
    return is_jump ? fmin(root * root, 1 / DBL_EPSILON) : 1;
}

/* The tally's `most` is the bits of the largest figure, or the complement of those of the least. */
SETUP_KERNEL(find_contrast, ContrastSearch) {
    enum { LONGEST_ROW = 1000 };
    if (with->kind == CONTRAST_MOST_INTERIOR || with->kind == CONTRAST_LEAST_INTERIOR) {
        const uint64_t bits = value_bits(with->scales[item]), key = with->kind == CONTRAST_MOST_INTERIOR ? bits : ~bits;
        if (key > team->tally.most && is_interior(with, item))
            tally_most(team, key);
    } else if (row_length(with->rows, item) <= LONGEST_ROW) {
        tally_most(team, value_bits(with->kind == CONTRAST_JUMP ? jump_at(with, item) : scaled_jump_at(with, item)));
    }
}
