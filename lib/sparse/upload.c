#include "sparse/upload.h"

bool upload_pays(const Job *job, const Csr *csr) {
    enum { LEAST_NONZEROS = 1 << 20, PER_THREAD = 1 << 18 };
    return csr_nonzeros(csr) >= larger(LEAST_NONZEROS, (int64_t)PER_THREAD * job->threads);
}

static bool has_room(const Device *device, const Csr *csr, int64_t room) {
    enum { BYTES_PER_NONZERO = 40, BYTES_PER_ROW = 32 };
    const Config *config = device->config;
    const int64_t bytes = BYTES_PER_NONZERO * csr_nonzeros(csr) + BYTES_PER_ROW * (int64_t)csr->rows;
    return config->memory_strategy != MEMORY_UNIFIED && config->memory_strategy != MEMORY_STREAMING &&
           (config->hot_tier_bytes == BYTES_AUTO || bytes <= config->hot_tier_bytes) &&
           bytes <= smaller(room, device_largest_buffer(device));
}

void upload_open(Upload *upload, Device *device, const Csr *csr, int64_t room) {
    if (!upload_pays(device->job, csr) || !engine_runs_on_gpu(device) || !has_room(device, csr, room))
        return;
    upload->source = csr;
    engine_open(&upload->engine, device->job, device, true, csr_nonzeros(csr));
    upload->rows = rows_upload(&upload->engine, csr_as_rows(csr), csr_nonzeros(csr));
    if (!engine_works(&upload->engine))
        upload_close(upload);
}

void upload_close(Upload *upload) {
    if (upload->source != NULL)
        engine_close(&upload->engine);
    *upload = (Upload){0};
}
