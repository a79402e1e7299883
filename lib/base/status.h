/* How a failure travels: the function that meets it writes the message, and each caller passes the status up. */
#ifndef LAMINA_BASE_STATUS_H
#define LAMINA_BASE_STATUS_H

#include "base/macros.h"
#include "lamina/solve_types.h"

#include <stddef.h>

typedef lamina_status Status;
typedef lamina_error Error;

/* Returns from the calling function if `call` fails. A function that owns something hands the fallible work to a
 * second one and cleans up after it, which keeps one clean-up path. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const Status tried_ = (call);                                                                                  \
        if (tried_ != LAMINA_OK)                                                                                       \
            return tried_;                                                                                             \
    } while (0)

/* Writes the message, with control characters escaped so that it stays one line of plain text. */
void error_write(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Writes the message and yields `status`. */
#define FAIL(error, status, ...) (error_write(error, __VA_ARGS__), (status))

#endif
