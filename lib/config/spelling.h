/* How near a typed name is to a known one. Case is ignored, and '_', '-' and '.' count as one. */
#ifndef LAMINA_CONFIG_SPELLING_H
#define LAMINA_CONFIG_SPELLING_H

#include "config/spec.h"

bool spelling_matches(const char *name, const char *key);
bool spelling_begins(const char *name, const char *prefix);

/* Levenshtein's distance, where swapping two neighbours is one edit too. */
size_t spelling_edits(const char *name, const char *key);

/* Of choices such as "auto|cg|gmres". It is empty if none is near. */
SpecValue spelling_nearest(const char *name, const char *choices);

/* The name of the type of operator that other solvers call `name`, or "". The registry defines it. */
const char *registry_synonym(const char *name);

#endif
