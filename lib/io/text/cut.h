/* Whether the last number of a text that lacks its final newline has lost characters. Only the format of the numbers
 * before it can show that. */
#ifndef LAMINA_IO_TEXT_CUT_H
#define LAMINA_IO_TEXT_CUT_H

#include "io/text/place.h"
#include "io/text/words.h"

typedef struct Extent {
    int64_t least;
    int64_t most;
} Extent;

/* What the numbers seen so far have in common. It starts out zeroed. */
typedef struct NumberFormat {
    int64_t numbers;
    Extent whole;       /* digits before the point */
    Extent fraction;    /* digits after it, or -1 without one */
    Extent exponent;    /* digits, or -1 without one */
    Extent significant; /* digits */
    bool pads_fraction; /* with a zero at its end */
    bool pads_exponent; /* with a zero at its start */
    bool below_one;     /* some digits other than 0 follow "0." */
} NumberFormat;

/* `seen` counts the values that `extent` covers so far. */
void extent_widen(Extent *extent, int64_t seen, int64_t value);

void cut_note_number(NumberFormat *format, Slice word);

typedef enum Cut { CUT_UNSEEN, CUT_POSSIBLE, CUT_EVIDENT } Cut;

/* It is evident where `last` is only the start of a number in a format that is evidently fixed. */
Cut cut_classify(const NumberFormat *format, Slice last);

Status cut_refuse(Place place, Slice last);

#endif
