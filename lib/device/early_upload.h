/* Sending a matrix's nonzeros to a GPU on a thread of its own, while the rest of its file is still being read. The
 * solver's upload then copies within the device whatever has arrived. Everything is local, and accepts NULL. */
#ifndef LAMINA_DEVICE_EARLY_UPLOAD_H
#define LAMINA_DEVICE_EARLY_UPLOAD_H

#include "device/handle.h"

enum { EARLY_PIECE_NONZEROS = 1 << 19 };

/* Waits on its thread for `*woken` to name a back end, whose only device `sharers` ranks may use. NULL on failure. */
EarlyUpload *early_upload_begin(const Backend *_Atomic const *woken, int32_t sharers, const int32_t *columns,
                                const double *values, int64_t nonzeros);

/* From any thread: these nonzeros will not change. */
void early_upload_offer(EarlyUpload *early, int64_t first, int64_t count);

/* The nonzeros that have arrived so far. */
int64_t early_upload_progress(const EarlyUpload *early);

/* Leaves the rest unsent, and reads the arrays no more. */
void early_upload_stop(EarlyUpload *early);

/* After that: where `device` has the bytes from `offset` in one of the two arrays, or no handle if it has not. Shortens
 * `*bytes` to those for which the answer holds. */
Buffer early_upload_find(const EarlyUpload *early, const Device *device, const void *array, int64_t offset,
                         int64_t *bytes);

/* Once the copies from it have finished. */
void early_upload_destroy(EarlyUpload **early);

#endif
