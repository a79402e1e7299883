/* Approximate Schur complements. An item is a row of the whole matrix, unless it says otherwise. */

SETUP_KERNEL(mark_constraints, SchurRows) {
    double diagonal = 0;
    double size = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        diagonal = with->a.column[entry] == item ? with->a.value[entry] : diagonal;
        size += fabs(with->a.value[entry]);
    }
    with->marks[item] = IS_FIXED(diagonal, size) ? FIXED_MARK : IS_CONSTRAINT(with->test, diagonal, size);
}

/* Of the nearest row in this direction that is not fixed: FIXED_MARK if there is none, and 0 if it is far. */
SETUP_FUNCTION int32_t nearest_mark(const SchurRows *with, int64_t row, int32_t step) {
    enum { FARTHEST = 1024 };
    for (int32_t k = 0; k < FARTHEST; k++, row += step) {
        if (row < 0 || row >= with->a.count)
            return FIXED_MARK;
        if (with->marks[row] != FIXED_MARK)
            return with->marks[row];
    }
    return 0;
}

/* A fixed row could go with either field. It is a constraint only among constraints, which leaves K its whole nodes. */
SETUP_KERNEL(assign_fixed_rows, SchurRows) {
    const int32_t before = nearest_mark(with, item, -1), after = nearest_mark(with, item, 1);
    with->field[item] = before != 0 && after != 0 && (before == 1 || after == 1);
}

SETUP_FUNCTION bool is_primal(const SchurRows *with, int64_t column) {
    return with->field[column] != with->constraint;
}

/* A row without a weight gets an infinite one, which leaves it out. */
SETUP_KERNEL(weigh_primal_row, SchurRows) {
    double diagonal = 0;
    double sum = 0;
    double size = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const double value = is_primal(with, with->a.column[entry]) ? with->a.value[entry] : 0;
        diagonal = with->a.column[entry] == item ? value : diagonal;
        sum += value;
        size += fabs(value);
    }
    const double weight = diagonal != 0 ? diagonal : size;
    with->weight[item] = fabs(weight) > DBL_MIN ? with->factor * weight : (double)INFINITY;
    if (with->reaction != NULL)
        with->reaction[item] = fabs(sum) < fabs(weight) ? fabs(sum / weight) : 1;
}

/* The mean over a row's neighbours, which evens out the nodes of an element. The tally's sum has that of the rows that
 * are not fixed, in REACTION_UNITS. */
SETUP_KERNEL(average_reaction, SchurRows) {
    double sum = 0;
    double size = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t column = with->a.column[entry];
        const double magnitude = is_primal(with, column) ? fabs(with->a.value[entry]) : 0;
        sum += magnitude * with->reaction[column];
        size += magnitude;
    }
    const double mean = size > 0 ? sum / size : 1;
    with->second_weight[item] = mean;
    team->tally.sum += is_primal(with, item) && !IS_FIXED(with->weight[item] / with->factor, size) && mean <= 1
                           ? (uint64_t)(mean * REACTION_UNITS)
                           : 0;
}

SETUP_KERNEL(weigh_by_reaction, SchurRows) {
    with->second_weight[item] = with->factor * (with->second_weight[item] + with->least_reaction) * with->weight[item];
}

/* The rows of [-weight^-1 G; I], which [B C] turns into the Schur complement. */
SETUP_KERNEL(extend_constraints, SchurRows) {
    const bool fills = with->to.column != NULL, is_own = !is_primal(with, item);
    int64_t next = fills ? with->to.begin[item] : 0;
    if (is_own && fills) {
        with->to.column[next] = with->place[item];
        with->to.value[next] = 1;
    }
    for (int64_t entry = with->a.begin[item]; !is_own && entry < with->a.begin[item + 1]; entry++) {
        const int32_t column = with->a.column[entry];
        if (is_primal(with, column) || with->a.value[entry] == 0)
            continue;
        if (fills) {
            with->to.column[next] = with->place[column];
            with->to.value[next] = -with->a.value[entry] / with->weight[item];
        }
        next++;
    }
    if (!fills)
        with->to.begin[item] = next + is_own;
}

/* A one in the column of the constraint that the row feels most. A fixed row gets none. */
SETUP_KERNEL(join_constraint, SchurRows) {
    double strongest = 0;
    double size = 0;
    double diagonal = 0;
    int32_t chosen = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t column = with->a.column[entry];
        const double magnitude = fabs(with->a.value[entry]);
        const bool is_stronger = !is_primal(with, column) && magnitude > strongest;
        chosen = is_stronger ? column : chosen;
        strongest = is_stronger ? magnitude : strongest;
        size += magnitude;
        diagonal = column == item ? magnitude : diagonal;
    }
    const bool joins = is_primal(with, item) && strongest > 0 && !IS_FIXED(diagonal, size);
    if (with->to.column == NULL) {
        with->to.begin[item] = joins;
    } else if (joins) {
        with->to.column[with->to.begin[item]] = with->place[chosen];
        with->to.value[with->to.begin[item]] = 1;
    }
}

/* From here on an item is a row of one field. */

SETUP_FUNCTION double diagonal_of(Rows rows, int64_t row) {
    const int64_t entry = find_column(rows, rows.begin[row], rows.begin[row + 1], (int32_t)row);
    return entry < rows.begin[row + 1] && rows.column[entry] == row ? rows.value[entry] : 0;
}

/* The tally counts the positive diagonals, and above bit 32 the negative ones. Its `most` has the largest's bits. */
SETUP_KERNEL(survey_schur, SchurRows) {
    const double diagonal = diagonal_of(with->schur, item);
    team->tally.sum += diagonal > 0 ? 1 : diagonal < 0 ? UINT64_C(1) << 32 : 0;
    tally_most(team, value_bits(fabs(diagonal)));
}

/* Only a fixed row can have the other sign. */
SETUP_FUNCTION double schur_diagonal(const SchurRows *with, int64_t row) {
    const double diagonal = diagonal_of(with->schur, row);
    return diagonal != 0 ? copysign(diagonal, with->spare) : with->spare;
}

/* The rows of `own` with the diagonal of `schur`. */
SETUP_KERNEL(place_schur_diagonal, SchurRows) {
    const Rows own = with->own, to = with->to;
    const int64_t begin = own.begin[item], end = own.begin[item + 1];
    const int64_t at = find_column(own, begin, end, (int32_t)item);
    const int64_t added = at == end || own.column[at] != item;
    if (to.column == NULL) {
        to.begin[item] = end - begin + added;
        return;
    }
    const int64_t shift = to.begin[item] - begin;
    for (int64_t entry = begin; entry < end; entry++) {
        to.column[entry + shift + (entry >= at ? added : 0)] = own.column[entry];
        to.value[entry + shift + (entry >= at ? added : 0)] = own.value[entry];
    }
    to.column[at + shift] = (int32_t)item;
    to.value[at + shift] = schur_diagonal(with, item);
}

/* The diagonal that `schur` would have if it had been made with `second_weight`. */
SETUP_KERNEL(reweigh_schur_diagonal, SchurRows) {
    double first = 0;
    double second = 0;
    FOR_EACH_BLOCK (entry, with->a, with->list[item]) {
        const int32_t column = with->a.column[entry];
        const double value = is_primal(with, column) ? with->a.value[entry] : 0;
        first += fabs(value * (value / with->weight[column]));
        second += fabs(value * (value / with->second_weight[column]));
    }
    const double own = diagonal_of(with->own, item), whole = schur_diagonal(with, item);
    const double diagonal = first > 0 ? own + (whole - own) * (second / first) : whole;
    with->vector[item] = diagonal != 0 ? diagonal : whole;
}

/* The rows of `schur` are here lists of K's rows. */
SETUP_KERNEL(sum_weights, SchurRows) {
    double sum = 0;
    FOR_EACH_BLOCK (entry, with->schur, item)
        sum += with->weight[with->schur.column[entry]];
    with->vector[item] = sum != 0 ? sum : (double)INFINITY;
}
