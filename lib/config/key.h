/* Finding a setting by a name that may be spelt as a key, a flag or a variable, or misspelt. */
#ifndef LAMINA_CONFIG_KEY_H
#define LAMINA_CONFIG_KEY_H

#include "config/setting.h"

typedef struct KeyMatch {
    const Setting *setting;
    char key[KEY_SIZE]; /* in full, with the children that lead to it */
    size_t edits;       /* from the name to that */
} KeyMatch;

/* The setting whose key is the fewest edits away from `name`. Case is ignored, and '_', '-' and '.' count as one. */
KeyMatch key_match(const char *name);

/* Whether it lies under the top node's `pc`. */
bool key_is_nested(const char *key);

/* The key of a setting that other solvers call `name`, or NULL. */
const char *key_for_synonym(const char *name);

/* Fails, naming the nearest key. */
Status key_refuse(const char *name, Error *error);

#endif
