/* The ranks' profiles as one table. */
#ifndef LAMINA_TOOLS_PROFILE_SUMMARY_H
#define LAMINA_TOOLS_PROFILE_SUMMARY_H

#include "device/profile.h"
#include "lamina/tools_types.h"

/* Collective. `totals` has an element for each label, all zero on a rank that does not profile. Fills a row for each
 * label that some rank used, longest first, and returns their number. */
size_t profile_summarize(const Job *job, const LabelTotal *totals, lamina_profile_row rows[LABEL_COUNT]);

#endif
