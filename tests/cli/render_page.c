/* Usage: render_page REPORT.json
 * Prints the page of a report, with an empty pattern. A test can so draw runs that it could not make. */
#include "page/page.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    json_t *report = argc == 2 ? json_load_file(argv[1], 0, NULL) : NULL;
    json_int_t rows = 0, columns = 0;
    char *page = NULL;
    if (json_unpack(report, "{s{sI sI}}", "matrix", "rows", &rows, "columns", &columns) == 0) {
        Pattern pattern;
        pattern_shape(&pattern, &(lamina_matrix_info){.rows = rows, .columns = columns}, PATTERN_MOST_CELLS,
                      PAGE_LEAST_CELLS);
        page = page_render(report, &pattern, NULL);
    }
    const bool printed = page != NULL && fputs(page, stdout) >= 0;
    free(page);
    json_decref(report);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
