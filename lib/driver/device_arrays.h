/* The caller's arrays on a solver's own GPU. A function is collective unless it says otherwise. */
#ifndef LAMINA_DRIVER_DEVICE_ARRAYS_H
#define LAMINA_DRIVER_DEVICE_ARRAYS_H

#include "driver/solver.h"
#include "sparse/assembly/triplets.h"

typedef struct DeviceArray {
    const char *name;
    double *values;
    int64_t count;
} DeviceArray;

/* Refuses arrays that the solver's device cannot reach, and waits for the caller's stream. */
Status device_arrays_accept(Solver *solver, const DeviceArray *arrays, int32_t count, void *stream);

/* A new array on the host, which the caller frees, also after a failure; and the way back. */
Status device_array_download(Solver *solver, DeviceArray array, double **on_host);
Status device_array_upload(Solver *solver, const double *on_host, DeviceArray array);

/* Whether the caller's rows are now `resident` on every rank's GPU. */
bool device_rows_open(Solver *solver);

/* Whether device_rows_place() can sum these triplets, which may be NULL for none: no rank sends any to another. */
bool device_rows_take(const Job *job, const Summation *summation);

/* For rows that are open, and triplets that it takes: gives them the caller's values, which leaves the host's behind.
 * After a failure nothing has changed.
 */
Status device_rows_place(Solver *solver, const Origin *origin, const Summation *summation, bool has_duplicates,
                         const double *values);

/* Local: brings the host's values up to date. */
Status device_rows_fetch(Solver *solver);

#endif
