/* Constraints. An item is a row. */

/* The tally's sum counts the free rows with a positive diagonal, and above bit 32 those with a negative one. Its `most`
 * is the complement of the bits of their least magnitude. */
SETUP_KERNEL(find_roles, RowRoles) {
    double diagonal = 0;
    double coupling = 0;
    FOR_EACH_BLOCK (entry, with->rows, item) {
        const bool is_own = with->rows.column[entry] == item;
        diagonal = is_own ? with->rows.value[entry] : diagonal;
        coupling += is_own ? 0 : fabs(with->rows.value[entry]);
    }
    const int32_t role = coupling > 0 && fabs(diagonal) < with->least_penalty
                             ? (int32_t)ROW_FREE
                             : role_of_row(diagonal, coupling, row_length(with->rows, item));
    with->role[item] = role == ROW_MULTIPLIER && !with->has_multipliers ? (int32_t)ROW_FREE : role;
    if (role != ROW_FREE || diagonal == 0)
        return;
    team->tally.sum += diagonal > 0 ? 1 : UINT64_C(1) << 32;
    tally_most(team, ~value_bits(fabs(diagonal)));
}

SETUP_KERNEL(mark_constrained_rows, RowRoles) {
    int32_t roles = with->role[item];
    FOR_EACH_BLOCK (entry, with->rows, item)
        roles |= with->role[with->rows.column[entry]];
    with->marks[item] = roles != ROW_FREE;
}

SETUP_KERNEL(amend_row, Amending) {
    const bool is_amended = row_length(with->amendment, item) > 0;
    const Rows from = is_amended ? with->amendment : with->from;
    const int64_t first = from.begin[item], to = with->to.begin[item];
    FOR_EACH_LANE (k, row_length(from, item)) {
        const int32_t column = from.column[first + k], ghost = column - with->owned_columns;
        with->to.column[to + k] = is_amended || ghost < 0 ? column : with->ghost_place[ghost];
        with->to.value[to + k] = from.value[first + k];
    }
}

SETUP_KERNEL(clear_couplings, Clearing) {
    const Rows rows = with->rows;
    const int64_t first = rows.begin[item];
    FOR_EACH_LANE (k, row_length(rows, item))
        with->to[first + k] =
            CLEARED_VALUE(with->is_cleared, with->diagonal, item, rows.column[first + k], rows.value[first + k]);
}
