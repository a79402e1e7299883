/* One setting, and the kinds of value that it can hold. */
#ifndef LAMINA_CONFIG_SETTING_H
#define LAMINA_CONFIG_SETTING_H

#include "base/status.h"
#include "config/spec.h"

#include <jansson.h>

#define JSON_BIT(type) (1U << (type))

typedef struct Setting Setting;

/* `field` is where the setting's value is held. */
typedef struct SettingType {
    Status (*parse)(const Setting *setting, const char *text, void *field, Error *error); /* keeps it on failure */
    json_t *(*to_json)(const Setting *setting, const void *field);
    unsigned json_types; /* a JSON_BIT for each that a file may give; the value then goes through `parse` as text */
    const char *in_json; /* those types, in words */
} SettingType;

struct Setting {
    const char *key;  /* with a dot between nested names */
    size_t offset;    /* of its member in a Config */
    size_t size;      /* of that; 0 for a setting of an OpSpec */
    bool shared;      /* it steers collective steps, so every rank needs the same value */
    bool basic;       /* one of the few that most users need */
    bool detail;      /* a part of `dispatch`, which stands for it in the help and prints it */
    bool only_nested; /* at the top of the tree a member of Config has its key */
    const SettingType *type;
    const char *values; /* for the help: a placeholder or the choices */
    const char *initial;
    const char *help;
    double low;               /* of a number */
    double high;              /* of a number */
    int64_t step;             /* of an integer, which must be a multiple of it */
    const char *const *words; /* of a choice: indexed by the enum, then NULL */
};

enum { BYTES_AUTO = -1, MAX_ORDINALS = 256, MAX_WEIGHTS = 256 };
#define NUMBER_AUTO LAMINA_RTOL_AUTO

/* Indexed by rank within the node; a single ordinal serves every rank. Empty when unset. */
typedef struct OrdinalList {
    int32_t count;
    int32_t ordinal[MAX_ORDINALS];
} OrdinalList;

/* Indexed by rank, and repeated as often as needed. Empty when unset. */
typedef struct WeightList {
    int64_t count;
    double weight[MAX_WEIGHTS];
} WeightList;

extern const SettingType boolean_type;     /* bool */
extern const SettingType integer_type;     /* int64_t */
extern const SettingType real_type;        /* double */
extern const SettingType auto_number_type; /* double, or NUMBER_AUTO; whole if it has a `step` */
extern const SettingType text_type;        /* an array of char */
extern const SettingType choice_type;      /* an enum */
extern const SettingType name_type;        /* SpecValue: one of the words in `values` */
extern const SettingType ordinals_type;    /* OrdinalList */
extern const SettingType weights_type;     /* WeightList */
extern const SettingType bytes_type;       /* int64_t; takes auto where `low` is BYTES_AUTO */

#define MULTIPLE(unit, least, most) .type = &integer_type, .values = "N", .step = (unit), .low = (least), .high = (most)
#define INTEGER(least, most) MULTIPLE(1, least, most)
#define REAL(least, most) .type = &real_type, .values = "X", .low = (least), .high = (most)
#define INTEGER_OR_AUTO(least, most)                                                                                   \
    .type = &auto_number_type, .values = "N|auto", .step = 1, .low = (least), .high = (most), .initial = "auto"
#define REAL_OR_AUTO(least, most)                                                                                      \
    .type = &auto_number_type, .values = "X|auto", .low = (least), .high = (most), .initial = "auto"
#define ONE_OF(names) .type = &name_type, .values = (names)

/* Room for the value of any setting of an OpSpec. */
typedef union SpecField {
    int64_t integer;
    double real;
    SpecValue name;
} SpecField;

/* A setting's value in a node, or its default. */
SpecField setting_in(const OpSpec *node, const Setting *setting);

/* The same for one that may be `auto`. */
static inline double setting_or(const OpSpec *node, const Setting *setting, double if_auto) {
    const double number = setting_in(node, setting).real;
    return number == NUMBER_AUTO ? if_auto : number;
}

/* json_dumps() with the fewest digits that read back exactly: 1e-6 rather than 9.9999999999999995e-7. */
char *dump_shortest(const json_t *value, size_t flags);

#endif
