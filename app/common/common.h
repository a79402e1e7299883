/* What every file of the program uses. The program sees the library through its public headers alone. */
#ifndef LAMINA_APP_COMMON_COMMON_H
#define LAMINA_APP_COMMON_COMMON_H

#include <lamina/lamina.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const lamina_status outcome_ = (call);                                                                         \
        if (outcome_ != LAMINA_OK)                                                                                     \
            return outcome_;                                                                                           \
    } while (0)

static inline double ratio(int64_t amount, int64_t count) {
    return count > 0 ? (double)amount / (double)count : 0;
}

#endif
