/* The auxiliary spaces of edge elements: their transfers, and their matrices on the vertices. */

SETUP_KERNEL(fill_gradient, Incidence) {
    const bool fills = with->gradient.column != NULL;
    int64_t next = fills ? with->gradient.begin[item] : 0;
    const int32_t *ends = with->ends + 2 * item;
    const bool head_is_first =
        ends[0] != NO_VERTEX && ends[1] != NO_VERTEX && with->place[ends[1]] < with->place[ends[0]];
    for (int32_t turn = 0; turn < 2; turn++) {
        const int32_t side = head_is_first ? 1 - turn : turn, vertex = ends[side];
        if (vertex != NO_VERTEX && fills) {
            with->gradient.column[next] = with->place[vertex];
            with->gradient.value[next] = side == 0 ? -with->weight[item] : with->weight[item];
        }
        next += vertex != NO_VERTEX;
    }
    if (!fills)
        with->gradient.begin[item] = next;
}

/* Here `vectors` has an axis after the other. */
SETUP_KERNEL(interleave_axes, EdgeWeighing) {
    for (int64_t axis = 0; axis < with->axes; axis++)
        with->to[item * with->axes + axis] = with->vectors[axis * with->from.count + item];
}

/* Multiplies a row of the gradient, and its edge's vector in `to`, by the one real that `vectors` has for it here. */
SETUP_KERNEL(change_edge_units, EdgeWeighing) {
    FOR_EACH_BLOCK (entry, with->from, item)
        with->from.value[entry] *= with->vectors[item];
    for (int32_t axis = 0; axis < with->axes; axis++)
        with->to[item * with->axes + axis] *= with->vectors[item];
}

/* The values that interpolate one component of a field from the vertices to the edges, or with `by_column` those of the
 * transpose. Without `vectors` they take the mean of a scalar. */
SETUP_KERNEL(interpolate_component, EdgeWeighing) {
    FOR_EACH_BLOCK (entry, with->from, item) {
        const int64_t edge = with->by_column ? with->from.column[entry] : item;
        with->to[entry] = with->vectors != NULL ? with->vectors[edge * with->axes + with->axis] / 2 : 0.5;
    }
}

SETUP_FUNCTION double dot_of_edges(const EdgeWeighing *with, int64_t one, int64_t other) {
    double sum = 0;
    for (int32_t axis = 0; axis < with->axes; axis++)
        sum += with->vectors[one * with->axes + axis] * with->vectors[other * with->axes + axis];
    return sum;
}

/* Multiplies each nonzero by the dot product of its two edges. */
SETUP_KERNEL(weigh_by_edges, EdgeWeighing) {
    const int64_t first = with->from.begin[item];
    FOR_EACH_LANE (k, row_length(with->from, item))
        with->to[first + k] = with->from.value[first + k] * dot_of_edges(with, item, with->from.column[first + k]);
    if (team->lane == 0 && dot_of_edges(with, item, item) > 0)
        with->magnitude[item] *= dot_of_edges(with, item, item);
}

/* The tally's `most` is the largest diagonal of the wrong sign, which shows how far rounding reaches. Its sum counts
 * those that are within the `noise`. */
SETUP_KERNEL(measure_noise, Regularising) {
    FOR_EACH_BLOCK (entry, with->a, item) {
        if (with->a.column[entry] != item)
            continue;
        const double opposed = -with->sign * with->a.value[entry];
        team->tally.sum += -opposed <= with->noise * with->magnitude[item];
        if (opposed > 0)
            tally_most(team, (uint64_t)(fmin(opposed / with->magnitude[item], 1.0) * NOISE_UNITS));
    }
}

/* A vertex without energy gets its magnitude for a diagonal, which all but leaves it out. The tally's sum counts the
 * others. */
SETUP_KERNEL(regularise_diagonal, Regularising) {
    const double magnitude = with->magnitude[item];
    FOR_EACH_BLOCK (entry, with->a, item) {
        if (with->a.column[entry] != item)
            continue;
        const double energy = with->sign * with->a.value[entry];
        const bool is_live = energy > with->noise * magnitude;
        with->a.value[entry] =
            with->sign * (is_live ? energy * (1 + with->shift) + with->noise * magnitude : magnitude);
        team->tally.sum += is_live;
    }
}
