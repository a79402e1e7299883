/* The discrete gradient of edge elements on tetrahedra, from their matrix alone. Smoothing leaves of a random vector a
 * gradient, whose values sum to zero round each triangle. So a few such probes show the triangles, and those show which
 * edges meet at a vertex: its star. */

SETUP_KERNEL(draw_probes, Filtering) {
    const uint32_t seed = scramble((uint32_t)(with->first_row + item) + 1);
    for (int32_t k = 0; k < PROBES; k++)
        with->other[item].x[k] = with->current[item].x[k] =
            (float)(scramble(seed + 0x9e3779b9U * (uint32_t)k) >> 8) / (1 << 23) - 1;
}

SETUP_KERNEL(filter_probes, Filtering) {
    Probe sum = {{0}}, own = with->current[item];
    const Probe last = with->other[item];
    const double inverse = with->inverse_diagonal[item];
    FOR_EACH_BLOCK (entry, with->a, item) {
        const float value = (float)(with->a.value[entry] * inverse);
        const Probe near = with->current[with->a.column[entry]];
        for (int32_t k = 0; k < PROBES; k++)
            sum.x[k] += value * near.x[k];
    }
    for (int32_t k = 0; k < PROBES; k++)
        own.x[k] += with->momentum * (own.x[k] - last.x[k]) - with->step * sum.x[k];
    with->other[item] = own;
}

SETUP_FUNCTION float probe_dot(Probe one, Probe other) {
    float halves[PROBES / 2];
    for (int32_t k = 0; k < PROBES / 2; k++)
        halves[k] = one.x[k] * other.x[k] + one.x[k + PROBES / 2] * other.x[k + PROBES / 2];
    return (halves[0] + halves[2]) + (halves[1] + halves[3]);
}

/* One edge's row. Bits stand for the places in it. */
typedef struct Neighbours {
    const StarSearch *with;
    const int32_t *column;
    const double *value;
    int32_t count;
    int32_t own;
    float square[MAX_EDGE_ROW];
    float tolerance; /* of a squared misfit, beside the least square in it */
    bool looks_far;  /* for a triangle's third edge, whose nonzero in this row may have been dropped as zero */
} Neighbours;

typedef enum Relation { EDGES_APART, EDGES_MEET, EDGES_PARALLEL } Relation;

SETUP_FUNCTION bool closes_triangle(const Neighbours *n, Probe gap, float gap_square, float least, int32_t third,
                                    float square) {
    const float misfit = gap_square + square - 2 * fabsf(probe_dot(gap, n->with->probes[third]));
    return misfit < n->tolerance * (square < least ? square : least);
}

/* Two edges meet if they both leave a vertex of a triangle, or both enter it. They are parallel if they join one vertex
 * to a boundary, on which a gradient's potential is constant. */
SETUP_FUNCTION Relation relate(const Neighbours *n, int32_t i, int32_t j, bool are_opposed) {
    const Probe *probes = n->with->probes;
    const Probe other = probes[n->column[j]];
    const float least = n->square[i] < n->square[j] ? n->square[i] : n->square[j], sign = are_opposed ? -1.0F : 1.0F;
    Probe gap = probes[n->column[i]];
    for (int32_t k = 0; k < PROBES; k++)
        gap.x[k] -= sign * other.x[k];
    const float square = probe_dot(gap, gap);
    if (square < n->tolerance * least)
        return EDGES_PARALLEL;
    for (int32_t k = 0; k < n->count; k++)
        if (closes_triangle(n, gap, square, least, n->column[k], n->square[k]) && k != i && k != j)
            return EDGES_MEET;
    const int32_t far = n->column[j] < n->with->a.count ? n->column[j] : n->column[i];
    if (!n->looks_far || far >= n->with->a.count)
        return EDGES_APART;
    FOR_EACH_BLOCK (entry, n->with->a, far) {
        const int32_t third = n->with->a.column[entry];
        if (third != n->column[i] && third != n->column[j] &&
            closes_triangle(n, gap, square, least, third, probe_dot(probes[third], probes[third])))
            return EDGES_MEET;
    }
    return EDGES_APART;
}

SETUP_FUNCTION bool has_bit(uint32_t bits, int32_t place) {
    return (bits >> place & 1) != 0;
}

/* The edges that meet the row's own, in groups that meet one another. */
typedef struct Meeting {
    uint32_t met;
    uint32_t parallel;
    uint32_t opposed;
    uint32_t doubled; /* those that are parallel to another of them */
} Meeting;

SETUP_FUNCTION Meeting find_meeting(const Neighbours *n) {
    Meeting found = {0, 0, 0, 0};
    for (int32_t j = 0; j < n->count; j++) {
        for (uint32_t turn = 0; turn < 2 && j != n->own; turn++) {
            const Relation relation = relate(n, n->own, j, turn == 1);
            if (relation == EDGES_APART)
                continue;
            found.met |= (uint32_t)(relation == EDGES_MEET) << j;
            found.parallel |= (uint32_t)(relation == EDGES_PARALLEL) << j;
            found.opposed |= turn << j;
            break;
        }
    }
    return found;
}

/* Takes the group of the first edge out of `met`. */
SETUP_FUNCTION uint32_t take_group(const Neighbours *n, Meeting *meeting) {
    uint32_t group = meeting->met & (0U - meeting->met);
    meeting->met ^= group;
    for (uint32_t done = 0; done != group;) {
        int32_t i = 0;
        while (!has_bit(group & ~done, i))
            i++;
        done |= 1U << i;
        for (int32_t j = 0; j < n->count; j++) {
            if (!has_bit(meeting->met, j))
                continue;
            const Relation relation = relate(n, i, j, has_bit(meeting->opposed, i) != has_bit(meeting->opposed, j));
            group |= (uint32_t)(relation != EDGES_APART) << j;
            meeting->doubled |= (uint32_t)(relation == EDGES_PARALLEL) << j;
        }
        meeting->met &= ~group;
    }
    return group;
}

/* Whether the row all but annihilates a star that has these mates. */
SETUP_FUNCTION bool is_annihilated(const Neighbours *n, uint32_t mates, uint32_t opposed) {
    double sum = n->value[n->own];
    for (int32_t j = 0; j < n->count; j++)
        sum += !has_bit(mates, j) ? 0 : has_bit(opposed, j) ? -n->value[j] : n->value[j];
    return fabs(sum) < 0.02 * fabs(n->value[n->own]);
}

/* Returns how many ends it has found. An edge with parallels has one, which counts for two, and the groups with
 * parallels of their own are at the boundary. */
SETUP_FUNCTION int32_t find_ends(const Neighbours *n, EdgeSides *sides) {
    Meeting meeting = find_meeting(n);
    uint32_t inner = meeting.parallel;
    int32_t found = 0;
    sides->mates[0] = sides->mates[1] = sides->far_end = 0;
    sides->opposed = meeting.opposed;
    while (meeting.met != 0 && found < 2) {
        const uint32_t group = take_group(n, &meeting);
        if (meeting.parallel != 0)
            inner |= (group & meeting.doubled) == 0 ? group : 0;
        else if (is_annihilated(n, group, meeting.opposed))
            sides->mates[found++] = group;
    }
    if (meeting.parallel == 0 || !is_annihilated(n, inner, meeting.opposed))
        return found;
    sides->mates[0] = inner;
    return 2;
}

SETUP_FUNCTION int32_t tag_of(const StarSearch *with, int64_t column) {
    const int64_t global = column < with->a.count ? with->first_row + column : with->ghost[column - with->a.count];
    return (int32_t)(global % INT32_MAX) + 1;
}

SETUP_FUNCTION MateList list_mates(const Neighbours *n, EdgeSides sides) {
    MateList list = {{{0}}};
    for (int32_t end = 0; end < 2; end++)
        for (int32_t j = 0, count = 0; j < n->count && count < LISTED_MATES; j++)
            if (has_bit(sides.mates[end], j))
                list.tags[end][count++] = (has_bit(sides.opposed, j) ? -1 : 1) * tag_of(n->with, n->column[j]);
    return list;
}

/* The usual tolerance may admit a false triangle, or miss a true one. In a conductor the probes have died away. */
SETUP_KERNEL(find_sides, StarSearch) {
    const float tolerances[] = {0.025F, 0.007F, 0.08F, 0.025F}, faint = 1e-3F;
    const int64_t first = with->a.begin[item];
    const int32_t length = row_length(with->a, item);
    Neighbours n = {
        with, with->a.column + first, with->a.value + first, length <= MAX_EDGE_ROW ? length : 0, -1, {0}, 0, false};
    for (int32_t j = 0; j < n.count; j++) {
        n.own = n.column[j] == item ? j : n.own;
        n.square[j] = probe_dot(with->probes[n.column[j]], with->probes[n.column[j]]);
    }
    EdgeSides best = {{0, 0}, 0, 0};
    for (int32_t attempt = 0, most = 0; n.own >= 0 && n.square[n.own] > faint && attempt < 4 && most < 2; attempt++) {
        EdgeSides sides;
        n.tolerance = tolerances[attempt];
        n.looks_far = attempt == 3;
        const int32_t found = find_ends(&n, &sides);
        best = found > most ? sides : best;
        most = found > most ? found : most;
    }
    with->sides[item] = best;
    with->lists[item] = list_mates(&n, best);
}

/* The end that lists this tag, or -1. */
SETUP_FUNCTION int32_t end_listing(const MateList *list, int32_t tag) {
    int32_t found = -1;
    for (int32_t end = 0; end < 2; end++)
        for (int32_t k = 0; k < LISTED_MATES; k++)
            found = list->tags[end][k] == tag ? end : found;
    return found;
}

/* Keeps the mates that list the edge in turn, and gives each end that has any a label of its own. */
SETUP_KERNEL(confirm_sides, StarSearch) {
    EdgeSides sides = with->sides[item];
    const int32_t *column = with->a.column + with->a.begin[item], tag = tag_of(with, item);
    const uint32_t all = sides.mates[0] | sides.mates[1];
    uint32_t confirmed = 0;
    for (int32_t j = 0; j < MAX_EDGE_ROW; j++) {
        const int32_t end =
            has_bit(all, j) ? end_listing(with->lists + column[j], has_bit(sides.opposed, j) ? -tag : tag) : -1;
        confirmed |= (uint32_t)(end >= 0) << j;
        sides.far_end |= (uint32_t)(end == 1) << j;
    }
    for (int32_t end = 0; end < 2; end++) {
        sides.mates[end] &= confirmed;
        with->next[2 * item + end] = sides.mates[end] != 0 ? 2 * (2 * (with->first_row + item) + end) : NO_LABEL;
    }
    with->sides[item] = sides;
}

/* Each end takes the least label of its mates. The tally's sum counts the changes. */
SETUP_KERNEL(spread_ends, StarSearch) {
    const EdgeSides sides = with->sides[item];
    const int32_t *column = with->a.column + with->a.begin[item];
    for (int32_t end = 0; end < 2; end++) {
        int64_t least = with->labels[2 * item + end];
        for (int32_t j = 0; j < MAX_EDGE_ROW && sides.mates[end] >> j != 0; j++) {
            if (!has_bit(sides.mates[end], j))
                continue;
            const int64_t label = with->labels[2 * (int64_t)column[j] + has_bit(sides.far_end, j)];
            least = label / 2 < least / 2 ? label ^ has_bit(sides.opposed, j) : least;
        }
        team->tally.sum += least != with->labels[2 * item + end];
        with->next[2 * item + end] = least;
    }
}

/* The row times a star, over its diagonal. */
SETUP_FUNCTION double pull_of(const StarSearch *with, int64_t row, int64_t star) {
    double sum = 0;
    double diagonal = 0;
    FOR_EACH_BLOCK (entry, with->a, row) {
        const int64_t *labels = with->labels + 2 * (int64_t)with->a.column[entry];
        const int64_t label = labels[0] / 2 == star ? labels[0] : labels[1];
        sum += label / 2 != star ? 0 : label % 2 == 1 ? -with->a.value[entry] : with->a.value[entry];
        diagonal = with->a.column[entry] == row ? with->a.value[entry] : diagonal;
    }
    return diagonal != 0 ? sum / diagonal : 0;
}

/* An edge that lacks an end joins a star that its row would then annihilate, to within the tolerance. No star may have
 * both of its ends. */
SETUP_KERNEL(complete_stars, StarSearch) {
    const int64_t first = with->labels[2 * item], second = with->labels[2 * item + 1];
    const int64_t held = first != NO_LABEL ? first : second;
    int64_t other = first / 2 != second / 2 && held != second ? second : NO_LABEL;
    double best = with->tolerance;
    if (other == NO_LABEL && row_length(with->a, item) <= 2 * MAX_EDGE_ROW) {
        FOR_EACH_BLOCK (entry, with->a, item) {
            for (int32_t end = 0; end < 2; end++) {
                const int64_t star = with->labels[2 * (int64_t)with->a.column[entry] + end] / 2;
                const double pull = star != NO_LABEL / 2 && star != held / 2 ? pull_of(with, item, star) : 0;
                other = fabs(fabs(pull) - 1) < best ? 2 * star + (pull > 0) : other;
                best = fmin(best, fabs(fabs(pull) - 1));
            }
        }
    }
    with->next[2 * item] = held;
    with->next[2 * item + 1] = other;
}

/* For a gradient that has -1 at each edge's first label, and 1 at its second. */
SETUP_KERNEL(sign_ends, StarSearch) {
    FOR_EACH_BLOCK (entry, with->a, item)
        with->a.value[entry] = with->labels[2 * item + (with->a.value[entry] > 0)] % 2 == 1 ? -1 : 1;
}

/* With the matrix G'G, whose nonzeros are positive between stars of opposite signs. Without `labels` it starts them.
 * The tally's sum counts the changes. */
SETUP_KERNEL(spread_signs, StarSearch) {
    int64_t least = with->labels != NULL ? with->labels[item] : 2 * (with->first_row + item);
    if (with->labels != NULL) {
        FOR_EACH_BLOCK (entry, with->a, item) {
            const int64_t label = with->labels[with->a.column[entry]];
            least = label / 2 < least / 2 ? label ^ (with->a.value[entry] > 0) : least;
        }
    }
    team->tally.sum += with->labels == NULL || least != with->labels[item];
    with->next[item] = least;
}

SETUP_KERNEL(turn_stars, StarSearch) {
    FOR_EACH_BLOCK (entry, with->a, item)
        with->a.value[entry] *= with->labels[with->a.column[entry]] % 2 == 1 ? -1 : 1;
}

/* The gradient of the first few probes of the vertices. */
SETUP_KERNEL(difference_probes, Differencing) {
    for (int32_t axis = 0; axis < with->axes; axis++) {
        double sum = 0;
        FOR_EACH_BLOCK (entry, with->gradient, item)
            sum += with->gradient.value[entry] * with->probes[with->gradient.column[entry]].x[axis];
        with->vectors[item * with->axes + axis] = sum;
    }
}
