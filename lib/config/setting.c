/* Each kind of value from text, and to JSON. */
#include "config/setting.h"

#include "base/text.h"
#include "config/spelling.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static Status refuse(const Setting *setting, const char *expected, const char *text, Error *error) {
    return FAIL(error, LAMINA_BAD_INPUT, "%s must be %s, not \"%.200s\"", setting->key, expected, text);
}

static Status refuse_word(const Setting *setting, const char *text, Error *error) {
    const SpecValue nearest = spelling_nearest(text, setting->values);
    if (nearest.text[0] == '\0')
        return refuse(setting, setting->values, text, error);
    return FAIL(error, LAMINA_BAD_INPUT, "%s must be %s, not \"%.200s\"; the nearest is %s", setting->key,
                setting->values, text, nearest.text);
}

/* Reads a decimal point whatever locale the calling program has set. */
static bool read_number(const char *text, double *number, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0)
        return false;
    *number = strtod_l(text, end, plain);
    freelocale(plain);
    return *end != text;
}

static bool read_number_in_range(const Setting *setting, const char *text, double *number) {
    char *end = NULL;
    return read_number(text, number, &end) && *end == '\0' && *number >= setting->low && *number <= setting->high;
}

static Status parse_boolean(const Setting *setting, const char *text, void *field, Error *error) {
    const bool is_true = strcasecmp(text, "true") == 0;
    if (!is_true && strcasecmp(text, "false") != 0)
        return refuse(setting, "true or false", text, error);
    *(bool *)field = is_true;
    return LAMINA_OK;
}

static json_t *boolean_to_json(const Setting *setting, const void *field) {
    (void)setting;
    return json_boolean(*(const bool *)field);
}

/* Goes through a double, so that 1e6 is a million. */
static Status parse_integer(const Setting *setting, const char *text, void *field, Error *error) {
    double number = 0;
    if (read_number_in_range(setting, text, &number) && fmod(number, (double)setting->step) == 0) {
        *(int64_t *)field = (int64_t)number;
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    if (setting->step == 1)
        text_format(expected, sizeof expected, "a whole number from %.9g to %.9g", setting->low, setting->high);
    else
        text_format(expected, sizeof expected, "a multiple of %s from %g to %g", text_count(setting->step).text,
                    setting->low, setting->high);
    return refuse(setting, expected, text, error);
}

static json_t *integer_to_json(const Setting *setting, const void *field) {
    (void)setting;
    return json_integer(*(const int64_t *)field);
}

/* A letter alone is a power of 1024, as Slurm has it. 0 for an unknown unit. */
static double bytes_in(const char *unit) {
    static const char *const prefixes[] = {"K", "M", "G", "T"};
    if (*unit == '\0' || strcasecmp(unit, "B") == 0)
        return 1;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncasecmp(unit, prefixes[i], 1) != 0)
            continue;
        if (unit[1] == '\0' || strcasecmp(unit + 1, "iB") == 0)
            return pow(1024, (double)i + 1);
        return strcasecmp(unit + 1, "B") == 0 ? pow(1000, (double)i + 1) : 0;
    }
    return 0;
}

static Status parse_bytes(const Setting *setting, const char *text, void *field, Error *error) {
    const bool takes_auto = setting->low == BYTES_AUTO;
    if (takes_auto && strcasecmp(text, "auto") == 0) {
        *(int64_t *)field = BYTES_AUTO;
        return LAMINA_OK;
    }
    double number = 0;
    char *end = NULL;
    const double unit = read_number(text, &number, &end) ? bytes_in(end + strspn(end, " ")) : 0;
    /* A fraction of a byte is a forgotten unit. */
    if (number >= 0 && number * unit <= setting->high && (unit > 1 || (unit == 1 && number == floor(number)))) {
        *(int64_t *)field = llround(number * unit);
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    text_format(expected, sizeof expected, "%sa size from 0 to %g TB, such as 4096, 512MB or 1.5GiB",
                takes_auto ? "auto or " : "", setting->high / 1e12);
    return refuse(setting, expected, text, error);
}

static json_t *bytes_to_json(const Setting *setting, const void *field) {
    return *(const int64_t *)field == BYTES_AUTO ? json_string("auto") : integer_to_json(setting, field);
}

static Status parse_real(const Setting *setting, const char *text, void *field, Error *error) {
    double number = 0;
    if (read_number_in_range(setting, text, &number)) {
        *(double *)field = number + 0.0; /* -0 becomes 0, since settings are compared bit for bit */
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    if (setting->high == DBL_MAX)
        text_format(expected, sizeof expected, "a finite number, %g or more", setting->low);
    else
        text_format(expected, sizeof expected, "a number from %g to %g", setting->low, setting->high);
    return refuse(setting, expected, text, error);
}

static json_t *real_to_json(const Setting *setting, const void *field) {
    (void)setting;
    return json_real(*(const double *)field);
}

static Status parse_auto_number(const Setting *setting, const char *text, void *field, Error *error) {
    double number = NUMBER_AUTO;
    if (strcasecmp(text, "auto") == 0 ||
        (read_number_in_range(setting, text, &number) && (setting->step == 0 || number == floor(number)))) {
        *(double *)field = number + 0.0;
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    text_format(expected, sizeof expected, "auto or a %snumber from %g to %g", setting->step > 0 ? "whole " : "",
                setting->low, setting->high);
    return refuse(setting, expected, text, error);
}

static json_t *auto_number_to_json(const Setting *setting, const void *field) {
    const double number = *(const double *)field;
    return number == NUMBER_AUTO ? json_string("auto")
           : setting->step > 0   ? json_integer((json_int_t)number)
                                 : json_real(number);
}

static Status parse_name(const Setting *setting, const char *text, void *field, Error *error) {
    for (const char *word = setting->values; *word != '\0'; word += *word == '|') {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(text, word, length) == 0) {
            text_format(field, VALUE_SIZE, "%.*s", (int)length, word);
            return LAMINA_OK;
        }
        word += length;
    }
    return refuse_word(setting, text, error);
}

/* The rest of the field is zeroed, since settings are compared bit for bit. */
static Status parse_text(const Setting *setting, const char *text, void *field, Error *error) {
    json_t *encoded = json_string(text);
    const bool is_utf8 = encoded != NULL;
    json_decref(encoded);
    if (!is_utf8 || strlen(text) >= setting->size)
        return FAIL(error, LAMINA_BAD_INPUT, "%s must be UTF-8 text of at most %zu bytes", setting->key,
                    setting->size - 1);
    (void)strncpy(field, strcasecmp(text, "unset") == 0 ? "" : text, setting->size);
    return LAMINA_OK;
}

static json_t *text_to_json(const Setting *setting, const void *field) {
    (void)setting;
    return json_string(field);
}

static Status parse_choice(const Setting *setting, const char *text, void *field, Error *error) {
    for (int index = 0; setting->words[index] != NULL; index++) {
        if (strcasecmp(text, setting->words[index]) == 0) {
            *(int *)field = index;
            return LAMINA_OK;
        }
    }
    return refuse_word(setting, text, error);
}

static json_t *choice_to_json(const Setting *setting, const void *field) {
    return json_string(setting->words[*(const int *)field]);
}

static bool read_ordinals(const char *text, OrdinalList *list) {
    while (list->count < MAX_ORDINALS) {
        char *end = NULL;
        const long long ordinal = strtoll(text, &end, 10);
        if (end == text || ordinal < 0 || ordinal > INT32_MAX)
            return false;
        list->ordinal[list->count++] = (int32_t)ordinal;
        if (*end != ',')
            return *end == '\0';
        text = end + 1;
    }
    return false;
}

static Status parse_ordinals(const Setting *setting, const char *text, void *field, Error *error) {
    OrdinalList list = {0};
    if (strcasecmp(text, "unset") == 0 || read_ordinals(text, &list)) {
        *(OrdinalList *)field = list;
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    text_format(expected, sizeof expected, "a device's number, up to %d of them joined by commas, or unset",
                MAX_ORDINALS);
    return refuse(setting, expected, text, error);
}

static json_t *ordinals_to_json(const Setting *setting, const void *field) {
    (void)setting;
    const OrdinalList *list = field;
    if (list->count <= 1)
        return list->count == 0 ? json_null() : json_integer(list->ordinal[0]);
    json_t *array = json_array();
    for (int32_t i = 0; i < list->count; i++) {
        if (json_array_append_new(array, json_integer(list->ordinal[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static bool read_weights(const Setting *setting, const char *text, WeightList *list) {
    for (char *end = NULL; list->count < MAX_WEIGHTS; text = end + 1) {
        double *weight = &list->weight[list->count++];
        if (!read_number(text, weight, &end) || !(*weight >= setting->low && *weight <= setting->high))
            return false;
        if (*end != ',')
            return *end == '\0';
    }
    return false;
}

static Status parse_weights(const Setting *setting, const char *text, void *field, Error *error) {
    WeightList list = {0};
    if (strcasecmp(text, "unset") == 0 || read_weights(setting, text, &list)) {
        *(WeightList *)field = list;
        return LAMINA_OK;
    }
    char expected[LAMINA_NAME_SIZE];
    text_format(expected, sizeof expected, "up to %d numbers from %g to %g, joined by commas, or unset", MAX_WEIGHTS,
                setting->low, setting->high);
    return refuse(setting, expected, text, error);
}

static json_t *weights_to_json(const Setting *setting, const void *field) {
    (void)setting;
    const WeightList *list = field;
    json_t *array = list->count > 0 ? json_array() : json_null();
    for (int64_t i = 0; i < list->count; i++) {
        if (json_array_append_new(array, json_real(list->weight[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

#define NUMBER_BITS (JSON_BIT(JSON_INTEGER) | JSON_BIT(JSON_REAL))

const SettingType boolean_type = {parse_boolean, boolean_to_json, JSON_BIT(JSON_TRUE) | JSON_BIT(JSON_FALSE),
                                  "true or false"};
const SettingType integer_type = {parse_integer, integer_to_json, NUMBER_BITS, "a number"};
const SettingType real_type = {parse_real, real_to_json, NUMBER_BITS, "a number"};
const SettingType name_type = {parse_name, text_to_json, JSON_BIT(JSON_STRING), "a string"};
const SettingType auto_number_type = {parse_auto_number, auto_number_to_json, NUMBER_BITS | JSON_BIT(JSON_STRING),
                                      "a number or \"auto\""};
const SettingType bytes_type = {parse_bytes, bytes_to_json, NUMBER_BITS | JSON_BIT(JSON_STRING),
                                "a number of bytes, or a string such as \"10GiB\""};
const SettingType text_type = {parse_text, text_to_json, JSON_BIT(JSON_STRING), "a string"};
const SettingType choice_type = {parse_choice, choice_to_json, JSON_BIT(JSON_STRING), "a string"};
const SettingType ordinals_type = {parse_ordinals, ordinals_to_json,
                                   JSON_BIT(JSON_INTEGER) | JSON_BIT(JSON_ARRAY) | JSON_BIT(JSON_NULL),
                                   "a whole number, a list of them, or null"};
const SettingType weights_type = {parse_weights, weights_to_json, JSON_BIT(JSON_ARRAY) | JSON_BIT(JSON_NULL),
                                  "a list of numbers, or null"};

SpecField setting_in(const OpSpec *node, const Setting *setting) {
    const SpecValue given = spec_get(node, setting->key);
    SpecField field = {0};
    Error unused;
    if (setting->type->parse(setting, given.text, &field, &unused) != LAMINA_OK)
        (void)setting->type->parse(setting, setting->initial, &field, &unused);
    return field;
}

char *dump_shortest(const json_t *value, size_t flags) {
    size_t digits = DBL_DIG;
    for (; digits < DBL_DECIMAL_DIG; digits++) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        json_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
        const bool exact = json_equal(value, again);
        json_decref(again);
        free(text);
        if (exact)
            break;
    }
    return json_dumps(value, flags | JSON_REAL_PRECISION(digits));
}
