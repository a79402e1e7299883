#include "config/spelling.h"

#include "base/integer.h"
#include "base/text.h"

#include <string.h>

static int folded(char letter) {
    if (letter == '-' || letter == '.')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* After each letter of `name`, edits[j] turns the letters so far into the first j of `key`. */
size_t spelling_edits(const char *name, const char *key) {
    const size_t length = strnlen(key, KEY_SIZE);
    int64_t rows[3][KEY_SIZE + 1] = {{0}};
    int64_t *edits = rows[0];
    for (size_t j = 0; j <= length; j++)
        edits[j] = (int64_t)j;
    for (size_t i = 1; name[i - 1] != '\0'; i++) {
        const int64_t *last = edits, *before_last = rows[(i + 1) % 3];
        edits = rows[i % 3];
        edits[0] = (int64_t)i;
        for (size_t j = 1; j <= length; j++) {
            edits[j] =
                smaller(last[j - 1] + (folded(name[i - 1]) != folded(key[j - 1])), smaller(last[j], edits[j - 1]) + 1);
            if (i > 1 && j > 1 && folded(name[i - 1]) == folded(key[j - 2]) &&
                folded(name[i - 2]) == folded(key[j - 1]))
                edits[j] = smaller(edits[j], before_last[j - 2] + 1);
        }
    }
    /* A name that stops short, such as "max_iter", is near however many letters it leaves out. */
    enum { CUT_SHORT = 2 };
    int64_t fewest = edits[length];
    for (size_t j = 0; j < length; j++)
        fewest = smaller(fewest, edits[j] + CUT_SHORT);
    return (size_t)fewest;
}

bool spelling_matches(const char *name, const char *key) {
    while (*name != '\0' && folded(*name) == folded(*key))
        name++, key++;
    return *name == *key;
}

bool spelling_begins(const char *name, const char *prefix) {
    while (*prefix != '\0' && folded(*name) == folded(*prefix))
        name++, prefix++;
    return *prefix == '\0';
}

SpecValue spelling_nearest(const char *name, const char *choices) {
    SpecValue nearest = {""};
    size_t fewest = strlen(name) / 3 + 1;
    for (const char *next = choices; *next != '\0'; next += *next == '|') {
        const size_t length = strcspn(next, "|");
        SpecValue word;
        text_format(word.text, sizeof word.text, "%.*s", (int)length, next);
        const size_t edits = strcmp(registry_synonym(name), word.text) == 0 ? 0 : spelling_edits(name, word.text);
        nearest = edits < fewest ? word : nearest;
        fewest = edits < fewest ? edits : fewest;
        next += length;
    }
    return nearest;
}
