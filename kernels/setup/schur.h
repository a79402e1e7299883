/* Approximate Schur complements. An item is a row of the whole matrix, unless it says otherwise. */

typedef struct RowWeight {
    double diagonal;
    double size;
    bool is_coupled;
} RowWeight;

SETUP_FUNCTION RowWeight weight_of_row(Rows rows, int64_t row) {
    RowWeight weight = {0, 0, false};
    FOR_EACH_BLOCK (entry, rows, row) {
        weight.diagonal = rows.column[entry] == row ? rows.value[entry] : weight.diagonal;
        weight.size += fabs(rows.value[entry]);
        weight.is_coupled = weight.is_coupled || (rows.column[entry] != row && rows.value[entry] != 0);
    }
    return weight;
}

/* The tally's `most` is one more than the last row of K. */
SETUP_KERNEL(mark_constraints, SchurRows) {
    const RowWeight row = weight_of_row(with->a, item);
    with->field[item] =
        !row.is_coupled && row.size > 0 ? FIXED_MARK : IS_CONSTRAINT(with->test, row.diagonal, row.size);
    tally_most(team, with->field[item] == 0 ? (uint64_t)item + 1 : 0);
}

/* Its `most` is the complement of the first constraint's row. */
SETUP_KERNEL(find_first_constraint, SchurRows) {
    tally_most(team, with->field[item] == 1 ? ~(uint64_t)item : 0);
}

SETUP_KERNEL(assign_fixed_rows, SchurRows) {
    if (with->field[item] == FIXED_MARK)
        with->field[item] = item >= with->first_constraint;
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

/* The tally counts the positive diagonals of the rows that are not fixed, and above bit 32 the negative ones. Its
 * `most` has the bits of the largest of all. */
SETUP_KERNEL(survey_schur, SchurRows) {
    const RowWeight row = weight_of_row(with->schur, item);
    if (row.diagonal != 0 && !IS_FIXED(row.diagonal, row.size))
        team->tally.sum += row.diagonal > 0 ? 1 : UINT64_C(1) << 32;
    tally_most(team, value_bits(fabs(row.diagonal)));
}

SETUP_KERNEL(count_diagonals, SchurRows) {
    team->tally.sum += weight_of_row(with->schur, item).diagonal != 0;
}

/* A fixed row takes the sign of the others, which multigrid needs. */
SETUP_FUNCTION double schur_diagonal(const SchurRows *with, int64_t item) {
    const RowWeight row = weight_of_row(with->schur, item);
    const bool is_opposed = IS_FIXED(row.diagonal, row.size) && with->sign * row.diagonal < 0;
    return row.diagonal == 0 ? with->spare : is_opposed ? -row.diagonal : row.diagonal;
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
    const double own = weight_of_row(with->own, item).diagonal, whole = schur_diagonal(with, item);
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
