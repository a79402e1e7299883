#include "commands/picture.h"

#include "common/pattern.h"

#include <string.h>

/* A character is twice as tall as it is wide, so a square cell takes two. With the labels that is 78 columns. */
enum { MOST_CELLS = 32, CELL_WIDTH = 2 };

static void draw_border(Terminal *terminal, const char *label, int32_t width) {
    char dashes[CELL_WIDTH * MOST_CELLS + 1] = "";
    terminal_row(terminal, label, "+%s+", (char *)memset(dashes, '-', (size_t)width * CELL_WIDTH));
}

static void draw(Terminal *terminal, const Pattern *pattern, int64_t fullest) {
    const int32_t height = pattern->height, width = pattern->width;
    draw_border(terminal, "pattern", width);
    for (int32_t row = 0; row < height; row++) {
        char text[CELL_WIDTH * MOST_CELLS + 1] = "";
        for (int32_t at = 0; at < CELL_WIDTH * width; at++)
            text[at] = " .:+#"[pattern_shade(pattern->counts[row * width + at / CELL_WIDTH], fullest)];
        terminal_row(terminal, "", "|%s|", text);
    }
    draw_border(terminal, "", width);
}

lamina_status picture_show(Session *session) {
    Terminal *terminal = &session->terminal;
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    int wanted = terminal->verbosity != VERBOSITY_QUIET; /* ranks may differ in that */
    MPI_Bcast(&wanted, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!wanted || info->entries == 0)
        return LAMINA_OK;
    Pattern pattern;
    pattern_shape(&pattern, info, MOST_CELLS, 1);
    TRY(lamina_matrix_pattern(session->matrix, pattern.height, pattern.width, pattern.counts));
    terminal_gap(terminal);
    const int64_t fullest = pattern_fullest(&pattern);
    draw(terminal, &pattern, fullest);
    if (info->rows > MOST_CELLS || info->columns > MOST_CELLS)
        terminal_row(terminal, "", "a cell is up to %s x %s; the fullest has %s %s, and #+:. fall by fours",
                     format_count(pattern.cell_rows).text, format_count(pattern.cell_columns).text,
                     format_count(fullest).text, fullest == 1 ? "nonzero" : "nonzeros");
    return LAMINA_OK;
}
