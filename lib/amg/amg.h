#ifndef LAMINA_AMG_AMG_H
#define LAMINA_AMG_AMG_H

#include "op/linop.h"

/* Of a cycle with the default settings, for a rank of so many rows. */
Work amg_typical_work(bool is_symmetric, int32_t rows);

#endif
