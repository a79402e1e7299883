/* When a matrix's constraints are eliminated before the methods see it. */
#ifndef LAMINA_AUTO_ELIMINATION_RULE_H
#define LAMINA_AUTO_ELIMINATION_RULE_H

#include "auto/features.h"
#include "config/config.h"

/* Local, for the user's matrix and its traits. */
bool elimination_is_wanted(const Config *config, const DistMatrix *matrix, const Traits *traits,
                           const Features *features);

#endif
