/* The program's text: a summary of labelled rows, and warnings and errors on standard error. Every rank may call
 * these functions; only rank 0 prints. */
#ifndef LAMINA_APP_TERMINAL_TERMINAL_H
#define LAMINA_APP_TERMINAL_TERMINAL_H

#include "common/format.h"

#include <stdio.h>

enum { LABEL_WIDTH = 12 };

typedef enum Verbosity { VERBOSITY_QUIET = -1, VERBOSITY_NORMAL, VERBOSITY_VERBOSE } Verbosity;

typedef struct Terminal {
    bool speaks; /* rank 0 */
    Verbosity verbosity;
    FILE *rows;  /* a standard stream, or NULL to print none */
    int columns; /* 0 where the output is a log, which gets no control characters */
    bool colour;
    bool transient_shown;
} Terminal;

/* Call it before MPI starts, which changes the environment. It is silent until `speaks` is set. */
Terminal terminal_create(Verbosity verbosity, FILE *rows);

void terminal_row(Terminal *terminal, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* A row whose label is green or red, set off from the rows above. */
void terminal_status(Terminal *terminal, bool good, const char *label, const char *format, ...) PRINTF_LIKE(4);
/* A row that the next output replaces; left out of a log. */
void terminal_transient(Terminal *terminal, const char *label, const char *format, ...) PRINTF_LIKE(3);
void terminal_gap(Terminal *terminal);
/* Printed even under --quiet. */
void terminal_complain(Terminal *terminal, const char *prefix, const char *message);

/* A lamina_log_function, for a Terminal. */
void terminal_log(void *user, lamina_log_level level, const char *line);

/* `width` characters, of which the share `fraction` is filled. */
Phrase terminal_bar(double fraction, int width);

#endif
