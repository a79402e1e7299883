/* From a JSON object to settings. */
#ifndef LAMINA_CONFIG_MEMBERS_H
#define LAMINA_CONFIG_MEMBERS_H

#include "config/config.h"

/* Applies the members of `value`, whose own key is `group`: "" for a whole file. */
Status members_read(Config *config, const char *group, json_t *value, Error *error);

/* Puts `value` under a dotted key, and takes it over, also on failure. A name on the way, such as that of `pc`, becomes
 * the "type" of an object. */
bool members_insert(json_t *object, const char *key, json_t *value);

#endif
