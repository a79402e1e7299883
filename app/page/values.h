/* How the page reads the values of the report. */
#ifndef LAMINA_APP_PAGE_VALUES_H
#define LAMINA_APP_PAGE_VALUES_H

#include "common/format.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

/* NaN for null, as which the report holds whatever is not finite. */
static inline double number_of(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline double number_at(const json_t *object, const char *key) {
    return number_of(json_object_get(object, key));
}

static inline int64_t count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static inline bool says(const json_t *object, const char *key, const char *text) {
    return strcmp(text_at(object, key), text) == 0;
}

static inline double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

/* Of a candidate that ran, or of the report itself. */
static inline Line method_of(const json_t *step) {
    return format_method(text_at(step, "method"), (int32_t)count_at(step, "restart"), text_at(step, "preconditioner"));
}

#endif
