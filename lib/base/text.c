#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

ShortText text_count(int64_t count) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    ShortText out = {{0}};
    size_t used = 0;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

ShortText text_bytes(int64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    const int decimals = unit == 0 || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
    ShortText out;
    text_format(out.text, sizeof out.text, "%.*f %s", decimals, amount, units[unit]);
    return out;
}

void text_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out, size, format, arguments);
    va_end(arguments);
}

static void escape(char *out, size_t size, const char *text, bool ascii_only) {
    enum { ESCAPE_LENGTH = 4 };
    size_t used = 0;
    for (; *text != '\0' && used + ESCAPE_LENGTH < size; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte > 0x7f ? ascii_only : byte < ' ' || byte == 0x7f) {
            text_format(out + used, size - used, "\\x%02x", byte);
            used += ESCAPE_LENGTH;
        } else {
            out[used++] = *text;
        }
    }
    out[used] = '\0';
}

void text_escape(char *out, size_t size, const char *text) {
    escape(out, size, text, false);
}

void text_escape_to_ascii(char *out, size_t size, const char *text) {
    escape(out, size, text, true);
}
