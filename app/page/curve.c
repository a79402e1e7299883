#include "page/curve.h"

enum { STRIPS = 800, MOST_LABELS = 8 };

static double value_at(const Curve *curve, int64_t iteration) {
    return iteration >= curve->first ? number_of(json_array_get(curve->history, (size_t)(iteration - curve->first)))
                                     : NAN;
}

static void widen(double value, double *least, double *most) {
    if (value > 0) {
        *least = fmin(*least, value);
        *most = fmax(*most, value);
    }
}

Curve curve_create(const json_t *report) {
    Curve curve = {.history = json_object_get(report, "history"), .last = count_at(report, "iterations")};
    /* A checkpoint holds the history of only the right-hand sides that were running. */
    curve.first = (int64_t)fmax(0, (double)(curve.last + 1 - (int64_t)json_array_size(curve.history)));
    double least = INFINITY, most = 0;
    widen(number_at(report, "target"), &least, &most);
    widen(number_at(report, "residual"), &least, &most);
    curve.has_zero = number_at(report, "residual") == 0;
    for (int64_t i = curve.first; i <= curve.last; i++) {
        const double value = value_at(&curve, i);
        widen(value, &least, &most);
        curve.has_zero |= value == 0;
        curve.has_lost |= isnan(value);
    }
    curve.top = most > 0 ? (int)ceil(log10(most) - 1e-9) : 0;
    const int lowest = most > 0 ? (int)floor(log10(least) - 0.1) : -1;
    curve.decades = (curve.top - lowest + MOST_LABELS - 1) / MOST_LABELS;
    const int labels = (curve.top - lowest + curve.decades - 1) / curve.decades;
    curve.bottom = curve.has_zero ? curve.top - (labels + 1) * curve.decades : lowest;
    return curve;
}

double curve_x(const Curve *curve, int64_t iteration) {
    return percent((double)iteration, (double)curve->last);
}

double curve_y(const Curve *curve, double residual) {
    return residual > 0 ? percent(curve->top - log10(residual), curve->top - curve->bottom) : 100;
}

/* The iterations in it, each -1 if there is none. */
typedef struct Strip {
    int64_t kept[4]; /* the first finite value, the two extremes in order, and the last */
    int64_t lost;
} Strip;

static Strip scan(const Curve *curve, int64_t from, int64_t to) {
    int64_t first = -1, last = -1, low = -1, high = -1, lost = -1;
    for (int64_t i = from; i <= to; i++) {
        const double value = value_at(curve, i);
        if (isnan(value)) {
            lost = i;
            continue;
        }
        if (first < 0)
            first = low = high = i;
        low = value < value_at(curve, low) ? i : low;
        high = value > value_at(curve, high) ? i : high;
        last = i;
    }
    return (Strip){{first, low < high ? low : high, low < high ? high : low, last}, lost};
}

static int64_t strip_end(const Curve *curve, int64_t from, int64_t to) {
    const int64_t end = from + curve->last / STRIPS;
    return end < to ? end : to;
}

void curve_draw(FILE *out, const Curve *curve, int64_t from, int64_t to) {
    from = from > curve->first ? from : curve->first;
    html(out, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\"><path class=\"curve\" d=\"");
    int64_t drawn = -1; /* where the pen is, or -1 if it is lifted */
    for (int64_t at = from; at <= to; at = strip_end(curve, at, to) + 1) {
        const Strip strip = scan(curve, at, strip_end(curve, at, to));
        for (size_t k = 0; k < COUNT_OF(strip.kept); k++) {
            const int64_t i = strip.kept[k];
            if (i <= drawn)
                continue;
            /* A line of no length shows a point that stands alone. */
            html(out, drawn < 0 ? "M%.2f %.2fh0" : "L%.2f %.2f", curve_x(curve, i), curve_y(curve, value_at(curve, i)));
            drawn = i;
        }
        drawn = strip.lost > drawn ? -1 : drawn;
    }
    html(out, "\"/></svg>\n");
    for (int64_t at = from; curve->has_lost && at <= to; at = strip_end(curve, at, to) + 1) {
        const int64_t lost = scan(curve, at, strip_end(curve, at, to)).lost;
        if (lost >= 0)
            html(out, "<text class=\"lost\" x=\"%.2f%%\" y=\"12\" text-anchor=\"middle\">×</text>\n",
                 curve_x(curve, lost));
    }
}
