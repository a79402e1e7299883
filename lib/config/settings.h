/* The settings table. A new setting is a member of Config and a row in settings.c; a new kind of value is a
 * SettingType in values.c. Flags, variables, JSON and help follow from the rows. */
#ifndef LAMINA_CONFIG_SETTINGS_H
#define LAMINA_CONFIG_SETTINGS_H

#include "config/config.h"

#include <jansson.h>

enum { KEY_SIZE = 96 };

#define JSON_BIT(type) (1U << (type))

typedef struct Setting Setting;

/* `field` is the setting's member of a Config. */
typedef struct SettingType {
    Status (*parse)(const Setting *setting, const char *text, void *field, Error *error); /* keeps it on failure */
    json_t *(*to_json)(const Setting *setting, const void *field);
    unsigned json_types; /* a JSON_BIT for each that a file may give; the value then goes through `parse` as text */
    const char *in_json; /* those types, in words */
} SettingType;

struct Setting {
    const char *key; /* the member's name, with a dot between nested names */
    size_t offset;
    size_t size;
    bool shared; /* it steers collective steps, so every rank needs the same value */
    bool basic;  /* one of the few that most users need */
    bool detail; /* a part of `dispatch`, which stands for it in the help and prints it */
    const SettingType *type;
    const char *values; /* for the help: a placeholder or the choices */
    const char *initial;
    const char *help;
    double low;               /* of a number */
    double high;              /* of a number */
    int64_t step;             /* of an integer, which must be a multiple of it */
    const char *const *words; /* of a choice: indexed by the enum, then NULL */
};

extern const SettingType boolean_type;   /* bool */
extern const SettingType integer_type;   /* int64_t */
extern const SettingType real_type;      /* double */
extern const SettingType tolerance_type; /* double, or RTOL_AUTO */
extern const SettingType text_type;      /* an array of char */
extern const SettingType choice_type;    /* an enum */
extern const SettingType ordinals_type;  /* OrdinalList */
extern const SettingType weights_type;   /* WeightList */
extern const SettingType bytes_type;     /* int64_t; takes auto where `low` is BYTES_AUTO */
extern const SettingType dispatch_type;  /* Config.dispatch */

/* NULL past the table's end. */
const Setting *setting_at(size_t index);

/* The setting whose key is the fewest edits away from `name`. Case is ignored, and '_', '-' and '.' count as one. */
const Setting *setting_nearest(const char *name, size_t *edits);

/* Parses `text` into the setting's member. */
Status setting_apply(Config *config, const Setting *setting, const char *text, Error *error);
/* Fails, naming the nearest key. */
Status setting_refuse_unknown(const char *name, Error *error);

/* Puts `value` under a dotted key, and takes it over, also on failure. */
bool nested_insert(json_t *object, const char *key, json_t *value);
/* json_dumps() with the fewest digits that read back exactly: 1e-6 rather than 9.9999999999999995e-7. */
char *dump_shortest(const json_t *value, size_t flags);
/* Applies the members of `value`, whose own key is `group`: "" for a whole file. */
Status settings_read_group(Config *config, const char *group, json_t *value, Error *error);

#endif
