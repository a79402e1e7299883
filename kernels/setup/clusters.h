/* The graph of a matrix's cells, and the way from its parts and its order back to the rows. */

/* An item is a chunk of the sends, as in the next. */
SETUP_KERNEL(mark_changed_labels, Relabelling) {
    const int32_t *rows = with->send_index + item * CHANGE_CHUNK;
    uint32_t changed = 0;
    int32_t count = 0;
    for (int32_t k = 0; k < CHANGE_CHUNK && item * CHANGE_CHUNK + k < with->sends; k++) {
        const bool differs = with->next[rows[k]] != with->labels[rows[k]];
        changed |= (uint32_t)differs << k;
        count += differs;
    }
    with->changed[item] = changed;
    with->first[item] = count;
}

SETUP_KERNEL(list_changed_labels, Relabelling) {
    LabelChange *change = with->changes + with->first[item];
    int32_t send = (int32_t)item * CHANGE_CHUNK;
    for (uint32_t changed = with->changed[item]; changed != 0; changed >>= 1, send++) {
        change->index = send;
        change->label = with->next[with->send_index[send]];
        change += changed & 1;
    }
}

SETUP_KERNEL(take_changed_label, Relabelling) {
    with->labels[with->changes[item].index] = with->changes[item].label;
}

/* An item is a sample. It lists a cell again only if it has met several others since. */
SETUP_KERNEL(list_contacts, Contacts) {
    const int64_t first = item * with->stride, last = with->a.count - 1 - first;
    const int64_t row = first + scramble((uint32_t)item + 1) % (last < with->stride ? last + 1 : with->stride);
    const int32_t own = with->cell[row];
    int32_t *list = with->found.column != NULL ? with->found.column + with->found.begin[item] : NULL;
    int32_t count = 2;
    int32_t met[] = {own, own, own};
    FOR_EACH_BLOCK (entry, with->a, row) {
        const int32_t cell = with->cell[with->a.column[entry]];
        if ((cell == own) | (cell == met[0]) | (cell == met[1]) | (cell == met[2]))
            continue;
        met[2] = met[1];
        met[1] = met[0];
        met[0] = cell;
        if (list != NULL)
            list[count] = cell;
        count++;
    }
    if (list == NULL) {
        with->found.begin[item] = count;
        return;
    }
    list[0] = row_length(with->a, row);
    list[1] = own;
}

/* The labels [first, first + count) of one part. */
typedef struct LabelRange {
    uint32_t first;
    uint32_t count;
} LabelRange;

SETUP_FUNCTION bool part_has(LabelRange part, int32_t label) {
    return (uint32_t)label - part.first < part.count;
}

SETUP_FUNCTION int32_t part_of_label(const Outlining *with, int32_t label) {
    int32_t part = 0;
    for (int32_t count = with->parts; count > 1; count -= count / 2)
        part += with->part_begin[part + count / 2] <= label ? count / 2 : 0;
    return part;
}

SETUP_FUNCTION LabelRange labels_beside(const Outlining *with, int32_t label) {
    const int32_t *begin = with->part_begin + part_of_label(with, label);
    const LabelRange part = {(uint32_t)begin[0], (uint32_t)(begin[1] - begin[0])};
    return part;
}

SETUP_FUNCTION int32_t nonzeros_in_part(const Outlining *with, int64_t row, LabelRange part) {
    int32_t count = 0;
    FOR_EACH_BLOCK (entry, with->a, row)
        count += part_has(part, with->label[with->a.column[entry]]);
    return count;
}

/* A label from the part that has most of the row's nonzeros outside its own, by Boyer and Moore's vote. */
SETUP_FUNCTION int32_t rival_label(const Outlining *with, int64_t row, LabelRange own) {
    LabelRange part = own;
    int32_t rival = 0;
    int32_t lead = 0;
    FOR_EACH_BLOCK (entry, with->a, row) {
        const int32_t label = with->label[with->a.column[entry]];
        if (part_has(own, label))
            continue;
        if (lead == 0) {
            rival = label;
            part = labels_beside(with, label);
        }
        lead += part_has(part, label) ? 1 : -1;
    }
    return rival;
}

/* A row goes over to a part that has more of its nonzeros than its own has. Ragged outlines have many ties, and stay
 * ragged unless some rows also go where they lose a little. */
SETUP_KERNEL(smooth_outline, Outlining) {
    const bool is_follower = follows(with->leader, item);
    with->next[item] = with->label[is_follower ? with->leader[item] : item];
    if (is_follower || with->is_inner[item] != 0)
        return;
    const LabelRange own = labels_beside(with, with->label[item]);
    const int32_t kept = nonzeros_in_part(with, item, own), lost = row_length(with->a, item) - kept;
    const uint32_t most_slack = 2 + (uint32_t)((int64_t)(kept + lost) * with->slack / 100);
    const int32_t slack = with->slack > 0 ? (int32_t)(scramble((uint32_t)item + with->salt) % (most_slack + 1)) : 1;
    with->is_inner[item] = lost == 0;
    if (lost == 0 || lost + slack <= kept)
        return;
    const int32_t rival = rival_label(with, item, own);
    if (nonzeros_in_part(with, item, labels_beside(with, rival)) + slack > kept)
        with->next[item] = rival;
}

SETUP_KERNEL(replace_label_by_part, Outlining) {
    with->next[item] = part_of_label(with, with->next[item]);
}

/* An item is a group, whose members came in any order. */
SETUP_KERNEL(order_group, GroupOrder) {
    const int64_t begin = with->begin[item];
    const int32_t count = (int32_t)(with->begin[item + 1] - begin);
    int64_t *keys = with->keys + begin;
    FOR_EACH_LANE (k, count) {
        const int32_t member = with->member[begin + k];
        keys[k] = (int64_t)(with->tie != NULL ? with->tie[member] : 0) << 32 | member;
    }
    team_sync(team);
    team_sort(team, keys, count);
    FOR_EACH_LANE (k, count)
        with->place[keys[k] & INT32_MAX] = (int32_t)begin + k;
}
