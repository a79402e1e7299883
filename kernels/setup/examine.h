/* A matrix's summary, from those of ever fewer parts. */
#include "setup/row_summary.h"

SETUP_KERNEL(examine_rows, Examination) {
    RowSummary total = empty_summary();
    for (int64_t row = item; row < with->count; row += with->parts)
        add_row(&total, with, 1, row);
    with->to[item] = total;
}

SETUP_KERNEL(merge_summaries, Examination) {
    RowSummary total = empty_summary();
    for (int64_t part = item; part < with->count; part += with->parts)
        add_summary(&total, &with->from[part]);
    with->to[item] = total;
}
