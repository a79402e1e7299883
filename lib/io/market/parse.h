/* One thread's stretch of the entries of a Matrix Market file. */
#ifndef LAMINA_IO_MARKET_PARSE_H
#define LAMINA_IO_MARKET_PARSE_H

#include "io/market/line.h"
#include "io/read/reading.h"
#include "io/text/span.h"

typedef enum ParseGoal {
    PARSE_COUNT, /* the lines and items, without reading them */
    PARSE_CHECK, /* read them and keep nothing */
    PARSE_STORE
} ParseGoal;

typedef struct Parser {
    const char *path;
    const MarketHeader *header;
    const Reading *reading;
    int list;     /* of its listings, to append to */
    char *buffer; /* SPAN_BUFFER bytes */
    Span span;
    atomic_bool taken; /* by a thread */
    LineCounts start;  /* what precedes the span, as far as that is known */
    LineCounts tally;  /* what precedes its end, or the fault */
    Status status;
    Error error;
} Parser;

/* Stops at the first fault and sets `status`. Line numbers and the places of values without indices are right if
 * `start` was. */
void market_parse(Parser *parser, ParseGoal goal);

#endif
