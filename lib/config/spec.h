/* A tree of linear operators, as settings.
 *
 * A node is a solver: `method` names its Krylov method, if it has one, `pc` its preconditioner, and the rest are their
 * settings. A preconditioner's children are nodes under its key, so `pc.0.pc` is the preconditioner of field 0. */
#ifndef LAMINA_CONFIG_SPEC_H
#define LAMINA_CONFIG_SPEC_H

#include <stdbool.h>
#include <stddef.h>

enum { SPEC_SIZE = 1024, KEY_SIZE = 96, VALUE_SIZE = 32 };

/* Plain data: "key=value" for what is not left to its default, sorted by key, with spaces between and zeros after. */
typedef struct OpSpec {
    char text[SPEC_SIZE];
} OpSpec;

typedef struct SpecValue {
    char text[VALUE_SIZE];
} SpecValue;

typedef struct SpecEntry {
    char key[KEY_SIZE];
    SpecValue value;
} SpecEntry;

/* Reads the entry at `*place`, which starts at 0, and moves on. False after the last. */
bool spec_next(const OpSpec *spec, size_t *place, SpecEntry *entry);

/* Empty if the key is not there. */
SpecValue spec_get(const OpSpec *spec, const char *key);
bool spec_is(const OpSpec *spec, const char *key, const char *value);
bool spec_has(const OpSpec *spec, const char *key);
bool spec_equal(const OpSpec *one, const OpSpec *other);

/* An empty value removes the key. False, with nothing changed, if there is no room. */
bool spec_set(OpSpec *spec, const char *key, const char *value);

/* The settings under "pc.`name`.", without that prefix. */
OpSpec spec_child(const OpSpec *node, const char *name);

/* As flags of the program. */
void spec_write_flags(const OpSpec *spec, char *text, size_t size);

#endif
