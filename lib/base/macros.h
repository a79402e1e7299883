/* Macros that depend on nothing. */
#ifndef LAMINA_BASE_MACROS_H
#define LAMINA_BASE_MACROS_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
