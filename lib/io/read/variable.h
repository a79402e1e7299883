/* What a file of named arrays tells of one. This is plain data, which the matio module sees too. */
#ifndef LAMINA_IO_READ_VARIABLE_H
#define LAMINA_IO_READ_VARIABLE_H

#include <stdbool.h>
#include <stdint.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

enum { MOST_VARIABLES = 256 };

typedef enum ElementKind { ELEMENT_SIGNED, ELEMENT_UNSIGNED, ELEMENT_REAL, ELEMENT_COMPLEX } ElementKind;

typedef struct Element {
    ElementKind kind;
    int32_t bytes; /* 1, 2, 4 or 8; of each part of a complex number */
    bool big_endian;
} Element;

typedef struct Variable {
    char name[128]; /* STRUCT.FIELD for a field */
    int64_t rows;
    int64_t columns;
    bool is_sparse;
} Variable;

#endif
