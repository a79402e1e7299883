/* The matrix: its size, and its pattern with the ranks' shares. */
#include "page/sections.h"

enum { MOST_BOUNDARIES = 32, MOST_SQUARES = 8 };

/* Neighbours in a row are one rectangle. */
static void draw_shade(FILE *out, const Pattern *pattern, int shade, int64_t fullest) {
    static const double opacity[PATTERN_SHADES] = {0.25, 0.45, 0.7, 1};
    html(out, "<path class=\"cells\" opacity=\"%g\" d=\"", opacity[shade - 1]);
    for (int row = 0; row < pattern->height; row++) {
        const int64_t *counts = pattern->counts + (ptrdiff_t)row * pattern->width;
        for (int column = 0; column < pattern->width; column++) {
            const int first = column;
            while (column < pattern->width && pattern_shade(counts[column], fullest) == shade)
                column++;
            if (column > first)
                html(out, "M%d %dH%dv1H%dz", first, row, column, first);
        }
    }
    html(out, "\"/>\n");
}

static size_t ranks_per_band(const json_t *report) {
    return (json_array_size(json_object_get(report, "devices")) + MOST_BOUNDARIES - 1) / MOST_BOUNDARIES;
}

/* In a square matrix a rank owns the same elements of x as rows, so what lies outside its own square needs the halo. */
static void draw_boundaries(FILE *out, const json_t *report, const Pattern *pattern) {
    const json_t *devices = json_object_get(report, "devices"), *matrix = json_object_get(report, "matrix");
    const int64_t rows = count_at(matrix, "rows");
    const double label_height = 7 * fmax(1, (double)pattern->width / pattern->height); /* percent, on a phone */
    const size_t stride = ranks_per_band(report);
    const bool few = json_array_size(devices) <= MOST_SQUARES; /* more lines would hide the nonzeros */
    double free_from = 0;
    int64_t row = 0;
    for (size_t rank = 0; rank < json_array_size(devices); rank++) {
        const double at = percent((double)row, (double)rows);
        const int64_t own = count_at(json_array_get(devices, rank), "rows");
        row += own;
        if (rank % stride != 0)
            continue;
        if (rank > 0)
            html(out, "<line class=\"boundary\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\" opacity=\"%g\"/>", at, at,
                 few ? 1 : 0.5);
        if (rank > 0 && few && rows == count_at(matrix, "columns"))
            html(out, "<line class=\"boundary\" y2=\"100%%\" x1=\"%.2f%%\" x2=\"%.2f%%\" opacity=\".4\"/>", at, at);
        if (own == 0 || at < free_from)
            continue;
        html(out, "<text class=\"boundary\" x=\"100%%\" dx=\"5\" y=\"%.2f%%\" dy=\"10\">%s%d</text>\n", at,
             json_array_size(devices) <= 100 ? "rank " : "", (int)rank);
        free_from = at + label_height;
    }
}

static void draw_pattern(FILE *out, const json_t *report, const Pattern *pattern, const char *title, bool with_ranks) {
    /* A side of a few rows or columns is stretched to where it can be seen. */
    const double aspect = fmin(fmax((double)pattern->width / pattern->height, 0.25), 4);
    const int64_t fullest = pattern_fullest(pattern);
    html(out,
         "<figure><h3>%s</h3><div class=\"grid\" style=\"aspect-ratio:%g;max-width:%grem\">"
         "<svg role=\"img\" aria-label=\"Where the nonzeros lie\">"
         "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n",
         title, aspect, 24 * fmin(aspect, 1), pattern->width, pattern->height);
    for (int shade = 1; shade <= PATTERN_SHADES; shade++)
        draw_shade(out, pattern, shade, fullest);
    html(out, "</svg>\n");
    if (with_ranks && count_at(report, "ranks") > 1)
        draw_boundaries(out, report, pattern);
    html(out, "</svg></div>\n<figcaption>");
    if (pattern->cell_rows > 1 || pattern->cell_columns > 1)
        html(out,
             "A cell is up to %s × %s. The fullest has %s %s, and each fainter shade stands for a quarter as many.",
             format_count(pattern->cell_rows).text, format_count(pattern->cell_columns).text,
             format_count(fullest).text, fullest == 1 ? "nonzero" : "nonzeros");
    else
        html(out, "A cell is one nonzero.");
    if (with_ranks && ranks_per_band(report) > 1)
        html(out, " A line is drawn every %d ranks, and the numbers are ranks.", (int)ranks_per_band(report));
    html(out, "</figcaption></figure>\n");
}

static void write_facts(FILE *out, const json_t *report, bool by_graph) {
    const json_t *matrix = json_object_get(report, "matrix"), *partition = json_object_get(report, "partition");
    const bool several = count_at(report, "ranks") > 1;
    const int64_t nonzeros = count_at(matrix, "entries");
    html(out, "<dl class=\"facts\">\n<dt>Size</dt><dd>%s × %s, %s %s</dd>\n<dt>Kind</dt><dd>%s, %s %s</dd>\n",
         format_count(count_at(matrix, "rows")).text, format_count(count_at(matrix, "columns")).text,
         format_count(nonzeros).text, nonzeros == 1 ? "nonzero" : "nonzeros", text_at(matrix, "format"),
         text_at(matrix, "field"), text_at(matrix, "symmetry"));
    html(out, "<dt>Rows</dt><dd>%s%s</dd>\n",
         !several   ? "all on one rank"
         : by_graph ? "partitioned by their graph, so a rank's rows are not consecutive in the file"
                    : "shared out in the file's order",
         json_is_true(json_object_get(partition, "reordered")) ? "; reordered within each rank" : "");
    const int64_t halo = count_at(partition, "halo_bytes"), given = count_at(partition, "given_halo_bytes");
    if (several)
        html(out, "<dt>Halo</dt><dd>%s in each SpMV%s</dd>\n", format_bytes(halo).text,
             halo != given ? format_line(", from %s as loaded", format_bytes(given).text).text : "");
    html(out, "</dl>\n");
}

void page_matrix(FILE *out, const json_t *report, const Pattern *given, const Pattern *permuted) {
    const bool by_graph = says(json_object_get(report, "partition"), "method", "graph");
    html(out, "<section id=\"matrix\">\n<h2>Matrix</h2>\n");
    write_facts(out, report, by_graph);
    html(out, "<div class=\"patterns\">\n");
    draw_pattern(out, report, given, "In the file's order", !by_graph);
    if (permuted != NULL)
        draw_pattern(out, report, permuted, "In the solver's order", true);
    html(out, "</div>\n</section>\n");
}
