/* The settings as the help and the man page list them. */
#ifndef LAMINA_APP_SESSION_ENTRIES_H
#define LAMINA_APP_SESSION_ENTRIES_H

#include <stdio.h>

typedef void (*EntryWriter)(FILE *out, const char *flag, const char *value, const char *meaning);

extern const char nested_settings_help[];

void entries_of_settings(FILE *out, EntryWriter write);

void entry_of_setting(FILE *out, EntryWriter write, const char *key);

/* The settings that only a child has, or that mean something else there, and then each child. */
void entries_of_children(FILE *out, EntryWriter write);

#endif
