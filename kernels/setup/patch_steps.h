/* The step in which each lane takes each of its blocks, and the payloads of portable/patch_format.h. */

/* A lane's part of its patch's items. */
typedef struct LaneItems {
    int64_t first;
    int32_t count;
} LaneItems;

SETUP_FUNCTION LaneItems items_of_patch(const Patching *with, int64_t patch) {
    const int64_t first = with->first_item[with->begin[patch]];
    const LaneItems items = {first, (int32_t)(with->first_item[with->begin[patch + 1]] - first)};
    return items;
}

SETUP_FUNCTION LaneItems items_of_lane(LaneItems all, int32_t lanes, int32_t lane) {
    const int64_t first = (int64_t)all.count * lane / lanes;
    const LaneItems items = {all.first + first, (int32_t)((int64_t)all.count * (lane + 1) / lanes - first)};
    return items;
}

/* Finds the end of the row that `next` lies in. */
SETUP_FUNCTION void look_along_row(const PatchItem *items, int32_t count, LaneProgress *lane) {
    lane->split = lane->next;
    for (lane->end = lane->next; lane->end < count && (items[lane->end].index & PATCH_STARTS) == 0; lane->end++)
        if ((items[lane->end].index & PATCH_MIRRORED) != 0)
            lane->split++;
}

SETUP_FUNCTION LaneProgress begin_lane(const Patching *with, int64_t patch, LaneItems own) {
    const int64_t *first_item = with->first_item + with->begin[patch];
    int32_t row = 0;
    for (int32_t count = own_nodes_of(with, patch); count > 1; count -= count / 2)
        row += first_item[row + count / 2] <= own.first ? count / 2 : 0;
    const bool is_within = own.count > 0 && first_item[row] < own.first;
    LaneProgress lane = {0, 0, 0, (uint16_t)(is_within ? row : NO_PATCH_ROW), NO_PATCH_ROW, 0, 0, 0};
    look_along_row(with->items + own.first, own.count, &lane);
    lane.closes = is_within && lane.end == own.count;
    return lane;
}

/* A lane with few blocks left to choose from comes first. */
SETUP_FUNCTION int32_t claim_of(LaneProgress lane, int32_t step, int32_t number) {
    return (step + 1) << 12 | (15 - at_most(lane.end - lane.next, 15)) << 8 | number;
}

SETUP_FUNCTION bool is_taken(const StepScratch *scratch, int32_t node, int32_t step) {
    return scratch->claims[node] >> 12 == step + 1;
}

/* Takes the item `pick`, or at the end of a row whatever follows. */
SETUP_FUNCTION void advance_lane(const Patching *with, LaneItems own, int32_t step, LaneEnds *ends,
                                 LaneProgress *lane) {
    PatchItem *items = with->items + own.first;
    lane->steps = (uint16_t)(step + 1);
    if (lane->next == own.count) {
        ends->closing_step = (uint16_t)step;
        lane->closes = 0;
        return;
    }
    with->step[own.first + lane->next] = (uint16_t)step;
    if (lane->next == lane->end) {
        lane->row = items[lane->next++].index & PATCH_NODE_BITS;
        look_along_row(items, own.count, lane);
        return;
    }
    if (lane->pick != lane->next) {
        const PatchItem picked = items[lane->pick];
        items[lane->pick] = items[lane->next];
        items[lane->next] = picked;
    }
    if (lane->pick == lane->split)
        lane->split++;
    lane->next++;
}

/* Returns whether the lane can go on without asking for a node. Else it has a `target`, or must wait. */
SETUP_FUNCTION bool choose_item(const PatchItem *items, const StepScratch *scratch, int32_t step, bool may_ask,
                                LaneProgress *lane) {
    if (lane->next == lane->end) {
        lane->target = may_ask && lane->row != NO_PATCH_ROW && !is_taken(scratch, lane->row, step)
                           ? lane->row
                           : (uint16_t)NO_PATCH_ROW;
        return lane->row == NO_PATCH_ROW;
    }
    for (lane->pick = may_ask ? lane->next : lane->split; lane->pick < lane->split; lane->pick++) {
        const uint16_t node = items[lane->pick].index & PATCH_NODE_BITS;
        if (!is_taken(scratch, node, step)) {
            lane->target = node;
            return false;
        }
    }
    return lane->split < lane->end;
}

/* Learns whether its last claim has won, and else chooses again. */
SETUP_FUNCTION void take_round(const Patching *with, int64_t patch, LaneItems all, int32_t number, int32_t step,
                               bool may_ask, StepScratch *scratch) {
    LaneProgress lane = scratch->lanes[number];
    if (lane.steps > step)
        return;
    const LaneItems own = items_of_lane(all, PATCH_LANES, number);
    if (lane.next == own.count && lane.closes == 0)
        return;
    const bool has_won = lane.target != NO_PATCH_ROW && scratch->claims[lane.target] == claim_of(lane, step, number);
    lane.target = NO_PATCH_ROW;
    if (has_won || choose_item(with->items + own.first, scratch, step, may_ask, &lane))
        advance_lane(with, own, step, with->ends + patch * PATCH_LANES + number, &lane);
    scratch->lanes[number] = lane;
    team_raise(&scratch->steps, step + 1);
}

/* An item is a patch, with a StepScratch. Choosing and claiming take turns, so the order of the lanes does not matter.
 * The highest claim of a step always wins, so there is an end. */
SETUP_KERNEL(schedule_patch, Patching) {
    enum { ROUNDS = 3 };
    StepScratch *scratch = (StepScratch *)(void *)team->scratch;
    const LaneItems all = items_of_patch(with, item);
    FOR_EACH_LANE (node, MOST_PATCH_NODES)
        scratch->claims[node] = 0;
    FOR_EACH_LANE (number, PATCH_LANES) {
        scratch->lanes[number] = begin_lane(with, item, items_of_lane(all, PATCH_LANES, number));
        const LaneEnds ends = {scratch->lanes[number].row, NO_STEP};
        with->ends[item * PATCH_LANES + number] = ends;
    }
    team_sync(team);
    int32_t step = 0;
    for (bool goes_on = true; goes_on; step += goes_on) {
        for (int32_t round = 0; round <= ROUNDS; round++) {
            FOR_EACH_LANE (number, PATCH_LANES)
                take_round(with, item, all, number, step, round < ROUNDS, scratch);
            team_sync(team);
            goes_on = scratch->steps > step;
            FOR_EACH_LANE (number, round < ROUNDS ? PATCH_LANES : 0)
                if (scratch->lanes[number].target != NO_PATCH_ROW)
                    team_raise(scratch->claims + scratch->lanes[number].target,
                               claim_of(scratch->lanes[number], step, number));
            team_sync(team);
        }
    }
    if (team->lane == 0) {
        PATCH_SLOTS(with->patches[item].header) = (step + step % 2) * PATCH_LANES;
        scratch->steps = 0;
    }
    team_sync(team);
}

/* In place of the last, for one lane. */
SETUP_KERNEL(count_slots, Patching) {
    const int32_t count = items_of_patch(with, item).count;
    PATCH_SLOTS(with->patches[item].header) = (count + PATCH_SLOT_UNIT - 1) & -PATCH_SLOT_UNIT;
}

SETUP_FUNCTION int64_t place_in_lanes(int32_t lanes, int32_t lane, int64_t k) {
    return (k / 2 * lanes + lane) * 2 + k % 2;
}

/* With the zeros that round its payload off. */
SETUP_FUNCTION void write_node_list(const Patching *with, int64_t patch, int32_t lane, int32_t *list) {
    const SliceHeader header = with->patches[patch].header;
    const int32_t own = PATCH_OWN_NODES(header), count = PATCH_NODES(header), block_size = FORM_SIZE(with->form);
    const int32_t before = (int32_t)(((const uint8_t *)list - with->payload) % PAYLOAD_UNIT) / 4;
    const int32_t words = ((before + count + PAYLOAD_UNIT / 4 - 1) & -(PAYLOAD_UNIT / 4)) - before;
    for (int32_t k = lane; k < words; k += with->lanes)
        list[k] = k >= count ? 0
                             : block_size * (k < own ? with->member[with->begin[patch] + k]
                                                     : with->halos[patch * with->room + k - own]);
}

SETUP_FUNCTION void write_lane_of(const Patching *with, int32_t block_size, int64_t item) {
    const int32_t lanes = with->lanes, lane = (int32_t)(item % lanes), planes = FORM_PLANES(with->form);
    const int64_t patch = item / lanes;
    const SliceHeader header = with->patches[patch].header;
    const LaneItems own = items_of_lane(items_of_patch(with, patch), lanes, lane);
    const LaneEnds no_ends = {NO_PATCH_ROW, NO_STEP}, ends = lanes > 1 ? with->ends[item] : no_ends;
    uint8_t *values = with->payload + (int64_t)header.payload * PAYLOAD_UNIT;
    uint16_t *indices = (uint16_t *)(values + (int64_t)PATCH_SLOTS(header) * planes * with->value_bytes);
    const int32_t *members = with->member + with->begin[patch];
    int32_t node = ends.first_row != NO_PATCH_ROW ? members[ends.first_row] : 0;
    for (int32_t step = 0, next = 0; step < PATCH_SLOTS(header) / lanes; step++) {
        PatchItem taken = {(uint16_t)(lanes > 1 && step == ends.closing_step ? PATCH_CLOSES : 0), BLOCK_OF_ZEROS};
        double block[MAX_FORM_SIZE * MAX_FORM_SIZE] = {0};
        if (next < own.count && (lanes == 1 || with->step[own.first + next] == step)) {
            taken = with->items[own.first + next++];
            node = (taken.index & PATCH_STARTS) != 0 ? members[taken.index & PATCH_NODE_BITS] : node;
        }
        if (taken.block != BLOCK_OF_ZEROS)
            read_block(with, block_size, node, taken.block, block);
        for (int32_t k = 0; k < block_size * block_size; k++)
            if (k < planes)
                store_real(values, place_in_lanes(lanes, lane, (int64_t)step * planes + k), with->scale * block[k],
                           with->value_bytes == 4);
        indices[place_in_lanes(lanes, lane, step)] = taken.index;
    }
    uint16_t *first_rows = indices + PATCH_SLOTS(header);
    if (lanes > 1)
        first_rows[lane] = ends.first_row;
    write_node_list(with, patch, lane, (int32_t *)(void *)(first_rows + (lanes > 1 ? lanes : 0)));
}

/* An item is a lane of a patch. */
SETUP_KERNEL(write_lane, Patching) {
    WITH_FORM_SIZE(write_lane_of, item);
}
