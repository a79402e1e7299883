/* Telling cards apart, and what Linux knows of one that its runtime does not tell. */
#ifndef LAMINA_COMMON_PCI_H
#define LAMINA_COMMON_PCI_H

#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A device's `part`, from the 16 bytes of its UUID. */
static inline uint64_t pci_part_of(const void *uuid) {
    uint64_t words[2];
    memcpy(words, uuid, sizeof words);
    return random_bits(words[0], words[1]);
}

/* The number in one of the card's files in sysfs; -1 if there is none. */
static inline int64_t pci_number(const char *pci_address, const char *attribute) {
    char text[256];
    (void)snprintf(text, sizeof text, "/sys/bus/pci/devices/%s/%s", pci_address, attribute);
    FILE *file = fopen(text, "r");
    if (file == NULL)
        return -1;
    const int64_t number = fgets(text, sizeof text, file) != NULL ? strtoll(text, NULL, 10) : -1;
    (void)fclose(file);
    return number;
}

#endif
