#include "device/waking.h"

#include "device/early_upload.h"
#include "device/select.h"

/* The runtimes that keep what they have started after a device is closed, in the order that `auto` tries them. */
static const BackendKind lasting[] = {BACKEND_CUDA, BACKEND_ROCM};

/* Among several devices the ranks have yet to choose, and a context on the wrong one would hold its memory. */
static void *wake(void *context) {
    Waking *waking = context;
    char reason[BACKEND_REASON_SIZE];
    const Backend *backend = NULL;
    int32_t devices = 0;
    for (size_t k = 0; k < COUNT_OF(lasting) && devices == 0; k++)
        if (selection_allows(waking->config, waking->rows, lasting[k]))
            devices = registry_find(lasting[k], &backend, reason);
    DeviceProperties properties;
    if (devices == 1)
        backend->describe(0, &properties);
    BackendContext *opened = devices == 1 ? backend->open(0, 1, reason) : NULL;
    if (opened != NULL)
        backend->close(opened);
    waking->woken = opened != NULL ? backend : NULL;
    return NULL;
}

void waking_begin(Waking *waking, int64_t rows) {
    if (waking == NULL)
        return;
    bool allowed = false;
    for (size_t k = 0; k < COUNT_OF(lasting); k++)
        allowed |= selection_allows(waking->config, rows, lasting[k]);
    if (waking->begun || !allowed)
        return;
    waking->rows = rows;
    waking->begun = pthread_create(&waking->thread, NULL, wake, waking) == 0;
}

EarlyUpload *waking_begin_upload(Waking *waking, int32_t sharers, const int32_t *columns, const double *values,
                                 int64_t nonzeros) {
    if (waking == NULL || !waking->begun || !config_lets_matrix_reside(waking->config, INT64_MAX))
        return NULL;
    return waking->early = early_upload_begin(&waking->woken, sharers, columns, values, nonzeros);
}

void waking_finish(Waking *waking) {
    if (waking->begun)
        pthread_join(waking->thread, NULL);
    waking->begun = false;
}
