/* Aggregates: roots that lie more than two strong links apart, each with the nodes that are linked to it most. Every
 * choice follows from global numbers, so it is the same on any number of ranks. */

/* A nonzero's link is 0 if it is weak. Else it holds its weight beside the row's heaviest, and whether it is strong
 * for the other node too. */
enum { LINK_WEIGHT = 127, LINK_MUTUAL = 128 };

/* Between these two lie the keys of the nodes that may yet become roots. */
#define KEY_OUT 0U
#define KEY_ROOT UINT32_MAX

/* A block's norm. Between single unknowns, only a nonzero that opposes the diagonal's sign makes errors alike. */
SETUP_FUNCTION float weight_of(Rows a, int64_t entry, bool negative_diagonal) {
    if (a.height == 1)
        return (float)(negative_diagonal ? a.value[entry] : -a.value[entry]);
    double sum = 0;
    for (int32_t k = 0; k < block_area(a); k++)
        sum += block_at(a, entry)[k] * block_at(a, entry)[k];
    return (float)sqrt(sum);
}

/* `heaviest` has the diagonal's sign. It is 0 where smoothing alone will do. In a stretched cell, large nonzeros of the
 * diagonal's sign cancel opposing ones of about their size, which then are not strong. */
SETUP_KERNEL(find_heaviest, Coarsening) {
    float diagonal = 0;
    float sum = 0;
    float highest = 0;
    float lowest = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const bool is_own = with->a.column[entry] == item;
        const float weight = weight_of(with->a, entry, false), other = is_own ? 0 : weight;
        diagonal = is_own ? weight : diagonal;
        sum += fabsf(other);
        highest = other > highest ? other : highest;
        lowest = other < lowest ? other : lowest;
    }
    const float heaviest = with->a.height == 1 && diagonal > 0 ? lowest : highest;
    const float alike = with->a.height == 1 && diagonal > 0 ? highest : -lowest;
    const float share = heaviest != 0 && with->follows_stretch ? fminf(1.2F * alike / fabsf(heaviest), 0.7F) : 0;
    with->heaviest[item] = 5 * sum > fabsf(diagonal) ? heaviest : 0;
    with->least[item] = fmaxf(with->threshold, share) * fabsf(with->heaviest[item]);
}

SETUP_KERNEL(find_links, Coarsening) {
    const float heaviest = fabsf(with->heaviest[item]);
    const float steps = heaviest > 0 ? (LINK_WEIGHT - 1) / heaviest : 0;
    int32_t all = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t other = with->a.column[entry];
        const float weight = weight_of(with->a, entry, with->heaviest[item] < 0), share = steps * weight;
        int32_t link = 0;
        if (other != item && share > 0 && weight >= with->least[item] && share < LINK_WEIGHT)
            link = (1 + (int32_t)share) | (weight >= with->least[other] ? LINK_MUTUAL : 0);
        with->link[entry] = (uint8_t)link;
        all |= link;
    }
    const uint32_t key = scramble((uint32_t)(with->first + item)) % (KEY_ROOT - 1) + 1;
    with->key[item] = (all & LINK_MUTUAL) != 0 ? key : KEY_OUT;
    with->near[item] = KEY_OUT + 1;
}

SETUP_FUNCTION bool is_open(uint32_t key) {
    return key != KEY_OUT && key != KEY_ROOT;
}

SETUP_FUNCTION uint32_t highest_nearby(const Coarsening *with, const uint32_t *keys, int64_t node) {
    uint32_t highest = keys[node];
    FOR_EACH_BLOCK (entry, with->a, node) {
        const uint32_t key = keys[with->a.column[entry]] & (0U - (uint32_t)(with->link[entry] / LINK_MUTUAL));
        highest = key > highest ? key : highest;
    }
    return highest;
}

SETUP_KERNEL(spread_keys, Coarsening) {
    if (is_open(with->near[item]))
        with->near[item] = highest_nearby(with, with->key, item);
}

/* The tally's sum counts the nodes that stay open. */
SETUP_KERNEL(decide_roots, Coarsening) {
    const uint32_t key = with->key[item];
    if (!is_open(key))
        return;
    const uint32_t highest = with->near[item] == KEY_ROOT ? KEY_ROOT : highest_nearby(with, with->near, item);
    with->key[item] = highest == KEY_ROOT ? KEY_OUT : highest == key ? KEY_ROOT : key;
    team->tally.sum += is_open(with->key[item]);
}

SETUP_KERNEL(mark_roots, Coarsening) {
    with->marks[item] = with->key[item] == KEY_ROOT;
}

SETUP_KERNEL(number_roots, Coarsening) {
    with->aggregate[item] = with->key[item] == KEY_ROOT ? with->first + with->marks[item] : (int64_t)NO_AGGREGATE;
}

/* A node without an aggregate weighs those of its first few neighbours, and joins the heaviest. The tally's sum
 * counts those that find none. */
SETUP_KERNEL(join_aggregates, Coarsening) {
    enum { CANDIDATES = 12 };
    int64_t best = with->joined[item] = with->aggregate[item];
    if (best != NO_AGGREGATE)
        return;
    int64_t candidate[CANDIDATES];
    int64_t weight[CANDIDATES];
    int32_t count = 0;
    int64_t best_score = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int64_t aggregate = with->aggregate[with->a.column[entry]];
        if (with->link[entry] < (with->only_mutual ? LINK_MUTUAL : 1) || aggregate == NO_AGGREGATE)
            continue;
        int32_t k = 0;
        while (k < count && candidate[k] != aggregate)
            k++;
        if (k == CANDIDATES)
            continue;
        candidate[k] = aggregate;
        weight[k] = (k < count ? weight[k] : 0) + (with->link[entry] & LINK_WEIGHT);
        count += k == count;
        const int64_t score = weight[k] << 24 | scramble((uint32_t)aggregate) >> 8;
        best = score > best_score ? aggregate : best;
        best_score = score > best_score ? score : best_score;
    }
    with->joined[item] = best;
    team->tally.sum += best == NO_AGGREGATE;
}

SETUP_KERNEL(localize_aggregates, AggregateNumbers) {
    const int64_t global = with->global[item];
    if (global == NO_AGGREGATE || (global >= with->first && global < with->first + with->owned)) {
        with->local[item] = (int32_t)(global == NO_AGGREGATE ? global : global - with->first);
        return;
    }
    int32_t low = 0;
    for (int32_t high = with->ghosts; high - low > 1;) {
        const int32_t middle = low + (high - low) / 2;
        low = with->ghost[middle] <= global ? middle : low;
        high = with->ghost[middle] <= global ? high : middle;
    }
    with->local[item] = with->owned + low;
}
