/* Making, changing, checking and printing a Config, all through the settings table. */
#ifndef LAMINA_CONFIG_CONFIGURE_H
#define LAMINA_CONFIG_CONFIGURE_H

#include "config/config.h"

Config config_defaults(void);
bool config_equal(const Config *one, const Config *other);

/* Replaces all the settings with one of LAMINA_PRESETS. */
Status config_preset(Config *config, const char *name, Error *error);

/* Sets one key from text as a user would type it. On failure the settings are unchanged. */
Status config_set(Config *config, const char *key, const char *text, Error *error);

/* Applies the LAMINA_* variables, all or none. */
Status config_read_environment(Config *config, Error *error);

/* Refuses settings that contradict one another. */
Status config_check(const Config *config, Error *error);

/* Collective: config_check() on every rank, and a refusal where ranks differ in a setting of the solver, which would
 * leave them waiting for one another. Each may choose its own device. */
Status config_agree(Job *job, const Config *config);

/* A JSON object of all the settings or the basic ones, which the caller frees, or NULL without memory. */
char *config_to_json(const Config *config, bool basic);

/* Applies a JSON object, all or none. A message begins with `source`. */
Status config_from_json(Config *config, const char *source, const char *text, size_t length, Error *error);

/* Collective: config_from_json() on a file, or nothing where `path` is NULL. Rank 0 reads for all that name its file,
 * which may therefore be a pipe, or lie on its host alone. */
Status config_load(Job *job, Config *config, const char *path);

#endif
