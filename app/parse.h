/* Reading the command line. */
#ifndef LAMINA_APP_PARSE_H
#define LAMINA_APP_PARSE_H

#include "session/options.h"

/* Local. The caller destroys `options`, also after a failure, which still leaves --report and --html in `given`. */
lamina_status options_parse(Options *options, int argc, char **argv);

#endif
