/* A history of residuals as lines on a logarithmic scale. */
#ifndef LAMINA_APP_PAGE_CURVE_H
#define LAMINA_APP_PAGE_CURVE_H

#include "page/html.h"
#include "page/values.h"

typedef struct Curve {
    const json_t *history;
    int64_t first; /* the iteration of its first value */
    int64_t last;
    int top; /* the powers of ten at the edges */
    int bottom;
    int decades;   /* from one label to the next */
    bool has_zero; /* which lies on the lower edge, below every other value */
    bool has_lost; /* a value that is not finite */
} Curve;

/* The scale also takes in the report's target and final residual. */
Curve curve_create(const json_t *report);

/* In percent, from the left and from the top. */
double curve_x(const Curve *curve, int64_t iteration);
double curve_y(const Curve *curve, double residual);

/* Draws the iterations `from` to `to` into an <svg>. Where they are more than can be told apart, each narrow strip
 * keeps its ends and its extremes, so that the picture is the same. */
void curve_draw(FILE *out, const Curve *curve, int64_t from, int64_t to);

#endif
