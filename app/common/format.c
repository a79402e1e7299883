#include "common/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(1) static Phrase phrase(const char *format, ...) {
    Phrase out;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

Phrase format_count(int64_t count) {
    Phrase groups = {""};
    for (; count >= 1000; count /= 1000)
        groups = phrase(",%03" PRId64 "%s", count % 1000, groups.text);
    return phrase("%" PRId64 "%s", count, groups.text);
}

Phrase format_counted(int64_t count, const char *noun) {
    return phrase("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}

static Phrase three_digits(double amount, const char *unit) {
    return phrase("%.*f %s", (amount < 99.95) + (amount < 9.995), amount, unit);
}

Phrase format_bytes(int64_t bytes) {
    if (bytes < 1024)
        return phrase("%" PRId64 " B", bytes);
    const int power = ilogb((double)bytes) / 10;
    return three_digits(ldexp((double)bytes, -10 * power), phrase("%ciB", "KMGTPE"[power - 1]).text);
}

Phrase format_seconds(double seconds) {
    if (seconds < 0.9995e-3)
        return three_digits(seconds * 1e6, "us");
    if (seconds < 0.9995)
        return three_digits(seconds * 1e3, "ms");
    if (seconds < 99.95)
        return three_digits(seconds, "s");
    const double whole = round(seconds);
    if (whole < 3600)
        return phrase("%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    return phrase("%.0f h %.0f min", floor(whole / 3600), floor(fmod(whole, 3600) / 60));
}

static Line escaped(const char *text, bool ascii_only) {
    Line out = {""};
    char *next = out.text;
    for (; *text != '\0' && next + sizeof "\\xNN" <= out.text + sizeof out.text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte > 0x7f ? ascii_only : byte < ' ' || byte == 0x7f)
            next += snprintf(next, sizeof "\\xNN", "\\x%02x", byte);
        else
            *next++ = *text;
    }
    return out;
}

Line format_line_from(const char *format, va_list arguments) {
    Line raw;
    (void)vsnprintf(raw.text, sizeof raw.text, format, arguments);
    return escaped(raw.text, false);
}

Line format_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Line line = format_line_from(format, arguments);
    va_end(arguments);
    return line;
}

Line format_method(const char *method, int32_t restart, const char *preconditioner) {
    const Phrase cycle = restart > 0 ? phrase("(%d)", restart) : (Phrase){""};
    if (preconditioner == NULL)
        return format_line("%s%s", method, cycle.text);
    return format_line("%s%s with %s", method, cycle.text,
                       strcmp(preconditioner, "none") == 0 ? "no preconditioner" : preconditioner);
}

Line format_ascii(const char *text) {
    return escaped(text, true);
}
