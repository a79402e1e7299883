/* Measuring a slice, and choosing its narrowest index. */

/* Whether pattern offset `offset` plus at most `reach` takes `row` to `column`. */
SETUP_FUNCTION bool reaches(int32_t offset, int32_t reach, int32_t row, int32_t column) {
    return (uint64_t)((int64_t)column - row - offset) <= (uint64_t)reach;
}

/* Each nonzero takes the first slot that reaches it, which finds an assignment whenever there is one. Most rows need
 * every slot, and then no test waits for the last. */
SETUP_FUNCTION bool row_fits(Rows rows, int32_t row, const int32_t *pattern, int32_t length, int32_t reach) {
    const Strand strand = whole_row(rows, row);
    int32_t placed = 0;
    if (strand.count == length) {
        for (int32_t j = 0; j < length; j++)
            placed += reaches(pattern[j], reach, row, strand_column(rows, strand, j));
        return placed == length;
    }
    for (int32_t j = 0; j < length && placed < strand.count; j++)
        placed += reaches(pattern[j], reach, row, strand_column(rows, strand, placed));
    return placed == strand.count;
}

/* Adds a row's offsets to an ascending pattern. Returns the new length, or 0 if that would pass `limit`. */
SETUP_FUNCTION int32_t merge_offsets(Rows rows, int32_t row, int32_t *pattern, int32_t length, int32_t limit) {
    const Strand strand = whole_row(rows, row);
    int32_t merged = length + strand.count;
    for (int32_t j = 0, k = 0; j < length && k < strand.count;) {
        const int32_t old = pattern[j], added = strand_column(rows, strand, k) - row;
        merged -= old == added;
        j += old <= added;
        k += added <= old;
    }
    if (merged > limit)
        return 0;
    for (int32_t j = length - 1, k = strand.count - 1, to = merged - 1; k >= 0; to--) {
        const int32_t old = j >= 0 ? pattern[j] : INT32_MIN, added = strand_column(rows, strand, k) - row;
        pattern[to] = old > added ? old : added;
        j -= old >= added;
        k -= added >= old;
    }
    return merged;
}

/* The length of the union of the rows' offsets, or 0 if that passes `limit`. */
SETUP_FUNCTION int32_t find_diagonals(Rows rows, SliceHeader header, int32_t limit, int32_t *pattern) {
    int32_t length = 0;
    for (int32_t row = header.first_row; row < header.first_row + header.rows; row++) {
        if (row_fits(rows, row, pattern, length, 0))
            continue;
        length = merge_offsets(rows, row, pattern, length, limit);
        if (length == 0)
            break;
    }
    return length;
}

/* Ranges of a byte, centred on the offsets of the longest row. */
SETUP_FUNCTION bool find_near_pattern(Rows rows, SliceHeader header, int32_t longest_row, int32_t *pattern) {
    const Strand longest = whole_row(rows, longest_row);
    for (int32_t j = 0; j < header.length; j++)
        pattern[j] = strand_column(rows, longest, j) - longest_row - UINT8_MAX / 2;
    for (int32_t row = header.first_row; row < header.first_row + header.rows; row++)
        if (!row_fits(rows, row, pattern, header.length, UINT8_MAX))
            return false;
    return true;
}

/* Padding is multiplied too, so every slot of all 64 positions must reach a column that the slice may read. */
SETUP_FUNCTION bool padding_is_readable(const Tiling *with, PlannedSlice slice, int32_t length, int32_t reach) {
    const int32_t *pattern = with->patterns + slice.start;
    const int64_t row = slice.header.first_row;
    return pattern[0] + row + reach >= 0 &&
           pattern[length - 1] + row + SLICE_ROWS <= (slice.boundary ? with->columns : with->owned_columns);
}

SETUP_FUNCTION bool steps_fit(const Tiling *with, Rows rows, PlannedSlice slice, const Team *team) {
    FOR_EACH_LANE (p, slice.header.rows) {
        const Strand strand = strand_at(with, rows, slice, p);
        int32_t previous = slice.header.base;
        if (strand.count == 0 || strand_column(rows, strand, strand.count - 1) - previous <= UINT16_MAX)
            continue;
        for (int32_t j = 0; j < strand.count; j++) {
            if (strand_column(rows, strand, j) - previous > UINT16_MAX)
                return false;
            previous = strand_column(rows, strand, j);
        }
    }
    return true;
}

/* INDEX_FULL where there is none. Diagonals may lengthen the slice. */
SETUP_FUNCTION int32_t index_by_pattern(const Tiling *with, Rows rows, PlannedSlice *slice, int32_t longest) {
    SliceHeader *header = &slice->header;
    if (!has_patterns(with) || with->patterns == NULL || SLICE_ROW_KIND(*header) != ROWS_CONSECUTIVE ||
        header->length == 0)
        return INDEX_FULL;
    int32_t *pattern = with->patterns + slice->start;
    const int32_t diagonals = find_diagonals(rows, *header, pattern_limit(with, header->length), pattern);
    if (diagonals > 0 && padding_is_readable(with, *slice, diagonals, 0)) {
        header->length = (uint16_t)diagonals;
        return INDEX_DIAGONAL;
    }
    const bool is_near = find_near_pattern(rows, *header, header->first_row + longest, pattern) &&
                         padding_is_readable(with, *slice, header->length, UINT8_MAX);
    return is_near ? INDEX_NEAR : INDEX_FULL;
}

SETUP_FUNCTION int32_t at_least(int32_t count, int32_t limit) {
    return count > limit ? count : limit;
}

SETUP_FUNCTION void find_extent(const Tiling *with, Rows rows, PlannedSlice slice, SliceExtent *all, const Team *team) {
    SliceExtent own = {0, 0, 0, 0, 0, 0};
    FOR_EACH_LANE (p, slice.header.rows) {
        const Strand strand = strand_at(with, rows, slice, p);
        if (strand.count == 0)
            continue;
        own.longest = at_least(own.longest, strand.count * SLICE_ROWS + SLICE_ROWS - 1 - p);
        own.nonzeros += strand.count;
        own.below_top = at_least(own.below_top, INT32_MAX - strand_column(rows, strand, 0));
        own.end = at_least(own.end, strand_column(rows, strand, strand.count - 1) + 1);
    }
    team_raise(&all->longest, own.longest);
    team_count(&all->nonzeros, own.nonzeros);
    team_raise(&all->below_top, own.below_top);
    team_raise(&all->end, own.end);
    team_sync(team);
}

SETUP_FUNCTION void measure_rows(const Tiling *with, Rows rows, PlannedSlice *planned, const Team *team) {
    SliceExtent *all = (SliceExtent *)(void *)team->scratch;
    PlannedSlice slice = *planned;
    find_extent(with, rows, slice, all, team);
    slice.boundary = all->end > with->owned_columns;
    slice.header.length = (uint16_t)(all->longest / SLICE_ROWS);
    slice.header.base = all->nonzeros > 0 ? INT32_MAX - all->below_top : 0;
    int32_t width = INDEX_FULL;
    if (team->lane == 0) {
        width = index_by_pattern(with, rows, &slice, SLICE_ROWS - 1 - all->longest % SLICE_ROWS);
        all->has_pattern = width != INDEX_FULL;
    }
    team_sync(team);
    const bool may_step = with->options.index_compression && all->nonzeros > 0 && !all->has_pattern;
    if (may_step && all->end - 1 - slice.header.base > UINT16_MAX && !steps_fit(with, rows, slice, team))
        team_raise(&all->has_long_step, 1);
    team_sync(team);
    if (team->lane == 0) {
        const SliceExtent none = {0, 0, 0, 0, 0, 0};
        slice.header.kind =
            (uint8_t)(slice.header.kind | (may_step && !all->has_long_step ? (int32_t)INDEX_STEP : width));
        slice.padding = (uint16_t)(slice.header.length * SLICE_ROWS - all->nonzeros);
        *planned = slice;
        *all = none;
    }
    team_sync(team);
}

/* Completes a slice, but for the places of its payload and its pattern. Its scratch is a SliceExtent. */
SETUP_KERNEL(measure_slice, Tiling) {
    WITH_ROWS(measure_rows, with->slices + item, team);
}

/* An item is a single value, at every HUB_SAMPLE_STRIDE. */
/* The tally's sum times LEAST_HUB_HITS bounds the hits of the columns that have so many. */
SETUP_KERNEL(sample_columns, Tiling) {
    const Rows rows = with->from;
    const int64_t value = item * HUB_SAMPLE_STRIDE;
    int32_t *hits =
        with->hits + (has_complex_numbers(rows)
                          ? rows.column[value / 4] + value % 2
                          : (int64_t)rows.column[value / block_area(rows)] * rows.width + value % rows.width);
    team->tally.sum += take_turn(hits) + 1 >= LEAST_HUB_HITS;
}
