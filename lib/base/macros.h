/* Macros that depend on nothing. */
#ifndef LAMINA_BASE_MACROS_H
#define LAMINA_BASE_MACROS_H

#include <stdint.h> /* which tells whether the C library is GNU's */

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* On x86, fma() is otherwise a call. Each copy gives the same bits. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define WITH_FAST_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_FAST_FMA
#endif
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
