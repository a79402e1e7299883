/* Finding whether a matrix's values fit codes or floats. An item is one of a few long parts of them. */

/* The slot that holds these bits, or the empty one where they belong. */
SETUP_FUNCTION uint32_t code_slot(const CodeTable *table, uint64_t bits) {
    uint32_t slot = (uint32_t)((bits * 0x9e3779b97f4a7c15U) >> (64 - CODE_SLOT_BITS));
    while (table->bits[slot] != bits && table->bits[slot] != 0)
        slot = (slot + 1) % CODE_SLOTS;
    return slot;
}

SETUP_FUNCTION int64_t part_begin(const ValueSurvey *with, int64_t part) {
    return with->count * part / with->parts;
}

/* Returns how many `codes` there are with this value's. */
SETUP_FUNCTION uint64_t give_code(CodeTable *table, double *distinct, uint64_t codes, double value) {
    const uint64_t bits = value_bits(value);
    const uint32_t slot = code_slot(table, bits);
    if (table->bits[slot] == bits)
        return codes;
    if (codes < MAX_VALUE_CODES) {
        table->bits[slot] = bits;
        table->code[slot] = (uint8_t)codes;
        distinct[codes] = value;
    }
    return codes + 1;
}

/* Gives codes to a part's values as they come. The tally's `most` is how many it needs, or too many. */
SETUP_KERNEL(collect_values, ValueSurvey) {
    CodeTable *table = with->tables + item;
    double *distinct = with->distinct + item * MAX_VALUE_CODES;
    uint64_t codes = 1;
    for (int64_t i = part_begin(with, item), end = part_begin(with, item + 1); i < end && codes <= MAX_VALUE_CODES;
         i++) {
        codes = give_code(table, distinct, codes, with->values[i]);
        if (with->is_complex && i % 2 == 1)
            codes = give_code(table, distinct, codes, 0 - with->values[i]);
    }
    tally_most(team, codes);
}

/* A device may flush a subnormal float to zero. */
SETUP_FUNCTION bool is_normal_float(double value) {
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX && (double)(float)value == value;
}

/* The tally's `most` is 1 if a float does not hold some scaled value exactly. */
SETUP_KERNEL(find_wide_value, ValueSurvey) {
    int64_t i = part_begin(with, item);
    const int64_t end = part_begin(with, item + 1);
    while (i < end && (with->values[i] == 0 || is_normal_float(with->scale * with->values[i])))
        i++;
    tally_most(team, i < end);
}
