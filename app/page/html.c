#include "page/html.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of the character at `text` if it is a control (C0, DEL, C1, or of direction: U+202A to U+202E and U+2066
 * to U+2069), else 0. */
static int control_length(const unsigned char *text) {
    if (text[0] < ' ' || text[0] == 0x7f)
        return 1;
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
        return 2;
    const bool embeds = text[0] == 0xe2 && text[1] == 0x80 && text[2] >= 0xaa && text[2] <= 0xae;
    const bool isolates = text[0] == 0xe2 && text[1] == 0x81 && text[2] >= 0xa6 && text[2] <= 0xa9;
    return embeds || isolates ? 3 : 0;
}

static void write_text(FILE *out, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0';) {
        const int hidden = control_length(next);
        for (int i = 0; i < hidden; i++)
            (void)fprintf(out, "\\x%02x", *next++);
        if (hidden > 0)
            continue;
        (void)fprintf(out, strchr("<>&\"'", *next) != NULL ? "&#%d;" : "%c", *next);
        next++;
    }
}

static void write_real(FILE *out, char conversion, int precision, double value) {
    if (conversion == 'e')
        (void)fprintf(out, "%.*e", precision, value);
    else
        (void)fprintf(out, conversion == 'f' ? "%.*f" : "%.*g", precision, value);
}

void html(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *next = format; *next != '\0'; next++) {
        const bool converts = next[0] == '%' && next[1] != '%';
        next += *next == '%';
        if (!converts) {
            (void)fputc(*next, out);
            continue;
        }
        const int precision = *next == '.' ? (int)strtol(next + 1, NULL, 10) : 6;
        next += strspn(next, ".0123456789");
        if (*next == 's')
            write_text(out, va_arg(arguments, const char *));
        else if (*next == 'd')
            (void)fprintf(out, "%d", va_arg(arguments, int));
        else
            write_real(out, *next, precision, va_arg(arguments, double));
    }
    va_end(arguments);
}
