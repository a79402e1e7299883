#include "io/market/quick.h"

#include "base/integer.h"
#include "base/platform.h"
#include "io/text/number.h"

#include <math.h>

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline const char *skip_blanks(const char *at) {
    while (is_blank(*at))
        at++;
    return at;
}

/* Reads up to 18 digits, the first eight in one word. No digits read as a number that is no index. */
static inline const char *quick_index(const char *at, uint64_t *index) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030U;
    const uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U; /* bytes above 9 */
    int digits = others != 0 ? __builtin_ctzll(others) / 8 : 8;
    word = digits > 0 ? word << (64 - 8 * digits) : 0;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ffU;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffffU;
    word = word * (10000 * UINT64_C(0x100000000) + 1) >> 32;
    for (; digits >= 8 && digits < 18 && at[digits] >= '0' && at[digits] <= '9'; digits++)
        word = 10 * word + (uint64_t)(at[digits] - '0');
    *index = digits > 0 ? word : UINT64_MAX;
    return at + digits;
}

/* Returns where the number ends, or NULL. */
static inline const char *quick_number(const char *at, const char *end, double *value) {
    const char *number = skip_blanks(at);
    at = number_read(number, end, value);
    return at != number && isfinite(*value) ? at : NULL;
}

/* Passes the first character between two numbers, or returns NULL. */
static inline const char *quick_gap(const char *at, char separator) {
    return (separator != 0 ? *at == separator : is_blank(*at)) ? at + 1 : NULL;
}

/* Returns the start of the next line, or NULL. `imaginary` is NULL unless the file is complex. */
static inline __attribute__((always_inline)) const char *quick_line(const MarketHeader *header, const char *at,
                                                                    const char *end, char separator, Entry *entry,
                                                                    double *imaginary) {
    at = skip_blanks(at);
    if (!header->shape.dense) {
        uint64_t row = 0;
        uint64_t column = 0;
        at = quick_gap(quick_index(at, &row), separator);
        if (at == NULL)
            return NULL;
        at = quick_index(skip_blanks(at), &column);
        row -= (uint64_t)header->base;
        column -= (uint64_t)(header->base + header->column_shift);
        if (row >= (uint64_t)header->shape.rows || column >= (uint64_t)header->shape.columns)
            return NULL;
        *entry = (Entry){(int64_t)row, (int64_t)column, 1.0};
    }
    if (imaginary != NULL || header->field != MARKET_PATTERN) {
        at = header->shape.dense ? at : quick_gap(at, separator);
        at = at != NULL ? quick_number(at, end, &entry->value) : NULL;
        if (at != NULL && imaginary != NULL)
            at = is_blank(*at) ? quick_number(at + 1, end, imaginary) : NULL;
        if (at == NULL)
            return NULL;
    }
    while (*at != '\n' && (is_blank(*at) || *at == '\r'))
        at++;
    return *at == '\n' ? at + 1 : NULL;
}

static inline bool plainly_in_triangle(int mirror, const Entry *entry, Sides *sides) {
    const bool below = entry->row > entry->column;
    const bool above = entry->row < entry->column;
    if ((below && sides->above > 0) || (above && sides->below > 0) || (mirror < 0 && !below && !above))
        return false;
    sides->below += below;
    sides->above += above;
    return true;
}

static inline bool spoils_diagonal(const MarketHeader *header, int64_t ordinal, const Entry *entry, double imaginary) {
    if (!header->shape.hermitian || imaginary == 0.0)
        return false;
    const Entry place = header->shape.dense ? market_array_place(header, ordinal) : *entry;
    return place.row == place.column;
}

/* Compiled once for each kind of file, so that plain ones pay nothing for the others. The copies stay in registers. */
static inline __attribute__((always_inline)) void take_plain_lines(const MarketHeader *shared, LineCounts *tally,
                                                                   Slice *lines, LineBatch *batch, bool is_complex,
                                                                   char separator) {
    const MarketHeader header = *shared;
    const int mirror = header.shape.dense ? 0 : header.shape.mirror;
    Sides sides = tally->sides;
    const char *at = lines->begin;
    Entry *const first = batch->entry + batch->count;
    const Entry *full = first + clamp(header.shape.entries - tally->items, 0, BATCH_ENTRIES - batch->count);
    Entry *entry = first;
    for (; entry < full && at < lines->end; entry++) {
        double *imaginary = is_complex ? &batch->imaginary[entry - batch->entry] : NULL;
        const char *next = quick_line(&header, at, lines->end, separator, entry, imaginary);
        if (next == NULL || (is_complex && spoils_diagonal(shared, tally->items + (entry - first), entry, *imaginary)))
            break;
        if (mirror != 0 && !plainly_in_triangle(mirror, entry, &sides))
            break;
        at = next;
    }
    tally->lines += entry - first;
    tally->items += entry - first;
    tally->sides = sides;
    tally->points += tally->points == 0 && slice_holds((Slice){lines->begin, at}, '.');
    lines->begin = at;
    batch->count = entry - batch->entry;
}

void market_take_quickly(const MarketHeader *header, LineCounts *tally, Slice *lines, LineBatch *batch) {
    if ((header->vector && !header->shape.dense) || header->base < 0 || header->base + header->column_shift < 0 ||
        (header->bare && header->shape.columns > 1) || market_has_index(header) || header->labelled ||
        tally->commas > 0)
        return;
    const bool is_separated = header->separator != 0 && !header->bare;
    if (is_separated && header->shape.is_complex)
        return;
    if (header->shape.is_complex)
        take_plain_lines(header, tally, lines, batch, true, 0);
    else if (is_separated)
        take_plain_lines(header, tally, lines, batch, false, header->separator);
    else
        take_plain_lines(header, tally, lines, batch, false, 0);
}
