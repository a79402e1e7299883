/* How a CPU's SpMM is launched on a panel: a copy of x in which a row's right-hand sides lie side by side, so that a
 * nonzero meets them with whole registers. Some launches interleave x, and later ones multiply slices by that. */
#ifndef LAMINA_CPU_PANELS_H
#define LAMINA_CPU_PANELS_H

#include "portable/spmv_operands.h"

enum {
    PANEL_UNIT = 8,          /* a panel's width is a multiple of this */
    LEAST_PANEL_COLUMNS = 3, /* with fewer that have not stopped, the slices take them in turn */
    MOST_WINDOW = 16384      /* positions that a list reaches */
};

/* In the place of buffers that the SpMM does not need. In the second, each group has room for the
 * interleaved products of one window of sorted rows, which are at most `value` rows. */
enum { BUFFER_PANEL = BUFFER_OPERANDS + SPMV_SPLIT_ROWS, BUFFER_WINDOWS = BUFFER_PARTIALS };

/* Beside the KernelFlags. */
enum PanelFlag {
    FLAG_INTERLEAVE = 1 << 16, /* `count` rows of x from `first` on, and nothing else */
    FLAG_PANEL = 1 << 17       /* they all have been */
};

#endif
