/* New values on a pattern that stays. */

SETUP_FUNCTION int32_t number_of_tag(float tag) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &tag, sizeof bits);
    return (int32_t)(bits - FIRST_TAG_BITS);
}

/* An item is a nonzero. */
SETUP_KERNEL(tag_nonzero, Tagging) {
    const uint32_t bits = FIRST_TAG_BITS + (uint32_t)item;
    float tag = 0;
    __builtin_memcpy(&tag, &bits, sizeof tag);
    with->rows.value[item] = tag;
}

/* An item is a row of tags. Those of eliminated unknowns go, and the equilibration becomes a factor for each. */
SETUP_KERNEL(condition_tags, Tagging) {
    const bool is_scaled = with->factors != NULL && (with->source == NULL || with->source[item] != PADDING_ROW);
    FOR_EACH_BLOCK (entry, with->rows, item) {
        const int32_t column = with->rows.column[entry];
        if (is_scaled)
            with->factors[number_of_tag((float)with->rows.value[entry])] =
                1 / with->row_divisors[item] / (with->column_divisors != NULL ? with->column_divisors[column] : 1);
        if (with->is_cleared != NULL && (with->is_cleared[item] | with->is_cleared[column]) != 0)
            with->rows.value[entry] = 0;
    }
}

SETUP_FUNCTION int64_t first_real_of_slice(const Refilling *with, SliceHeader header) {
    return ((int64_t)header.payload * PAYLOAD_UNIT + SLICE_LIST_BYTES(header)) / (with->single ? 4 : 8);
}

/* An item is a slice that was packed from tags. */
SETUP_KERNEL(collect_tags, Refilling) {
    const SliceHeader header = with->slices[item];
    const int64_t first = first_real_of_slice(with, header);
    FOR_EACH_LANE (k, SLICE_SLOTS(header) * with->planes)
        with->tags[first + k] =
            with->single ? ((const float *)with->to)[first + k] : (float)((const double *)with->to)[first + k];
}

SETUP_FUNCTION double value_of_tag(const Refilling *with, float tag) {
    if (tag >= 0)
        return 0;
    const int32_t entry = number_of_tag(tag);
    return with->scale * (with->factors != NULL ? with->from[entry] * with->factors[entry] : with->from[entry]);
}

SETUP_KERNEL(refill_slice, Refilling) {
    const SliceHeader header = with->slices[item];
    const int64_t first = first_real_of_slice(with, header);
    FOR_EACH_LANE (k, SLICE_SLOTS(header) * with->planes)
        store_real(with->to, first + k, value_of_tag(with, with->tags[first + k]), with->single);
}

SETUP_KERNEL(refill_value, Refilling) {
    ((double *)with->to)[item] = value_of_tag(with, with->tags[item]);
}

/* An item is one of the caller's rows, which has one lane if it may repeat a column. The tally's `most` is the
 * complement of the first row with a value or a sum that is not finite. */
SETUP_KERNEL(place_values, Placing) {
    const int32_t block_size = with->is_complex ? 2 : 1, length = row_length(with->to, block_size * item);
    const int64_t begin = with->to.begin[block_size * item], first = with->caller.begin[item];
    double *to = with->to.value;
    FOR_EACH_LANE (k, block_size * length)
        to[begin + k] = 0;
    team_sync(team);
    FOR_EACH_LANE (k, row_length(with->caller, item)) {
        const int32_t column = with->caller.column[first + k];
        const int64_t in_turn = begin + (int64_t)block_size * k, end = begin + length;
        const int64_t at =
            in_turn < end && with->to.column[in_turn] == column ? in_turn : find_column(with->to, begin, end, column);
        to[at] += with->caller.value[block_size * (first + k)];
        if (with->is_complex) {
            to[at + length] += with->caller.value[2 * (first + k) + 1];
            to[at + 1] = 0 - to[at + length];
            to[at + length + 1] = to[at];
        }
        if (!(fabs(to[at]) <= DBL_MAX && fabs(to[at + block_size - 1]) <= DBL_MAX))
            tally_most(team, ~(uint64_t)item);
    }
}
