/* The main of a program whose tests run on any back end: PROGRAM BACKEND [KEY=VALUE ...]
 *
 * The keys are settings, or `only` or `skip` with a pattern for the names of the tests. */
#ifndef LAMINA_TESTS_BACKEND_SUITE_H
#define LAMINA_TESTS_BACKEND_SUITE_H

#include "support/harness.h"

int backend_suite_run(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* The back end and any further settings from the command line, for rig_start(). */
const char *settings_under_test(void);

#endif
