#include "sparse/upload.h"

#include "sparse/derivation.h"

bool upload_pays(const Job *job, int64_t nonzeros) {
    enum { LEAST_NONZEROS = 1 << 20, PER_THREAD = 1 << 18 };
    return nonzeros >= larger(LEAST_NONZEROS, (int64_t)PER_THREAD * job->threads);
}

bool upload_has_room(const Device *device, const Csr *csr, int64_t room) {
    enum { BYTES_PER_NONZERO = 40, BYTES_PER_ROW = 32 };
    const int64_t bytes = BYTES_PER_NONZERO * csr_nonzeros(csr) + BYTES_PER_ROW * (int64_t)csr->rows;
    return config_lets_matrix_reside(device->config, bytes) && bytes <= smaller(room, device_largest_buffer(device));
}

void upload_open(Upload *upload, Device *device, const Csr *csr, int64_t room) {
    if (!upload_pays(device->job, csr_nonzeros(csr)) || !engine_runs_on_gpu(device) ||
        !upload_has_room(device, csr, room))
        return;
    upload_close(upload);
    upload->source = csr;
    transfer_expect(device, csr_nonzeros(csr) * (int64_t)sizeof *csr->value);
    engine_open(&upload->engine, device->job, device, true, csr_nonzeros(csr));
    upload->rows = rows_of_csr(&upload->engine, csr);
    if (!engine_works(&upload->engine))
        upload_close(upload);
}

void upload_open_from(Upload *upload, const Engine *engine, const Csr *csr, Rows rows, double scale) {
    Device *device = engine->device;
    if (engine_is_host(engine) || !upload_has_room(device, csr, usage_left(&device->memory) / 2))
        return;
    upload->source = csr;
    engine_open(&upload->engine, engine->job, device, true, csr_nonzeros(csr));
    upload->rows = rows_copy(&upload->engine, rows, csr_nonzeros(csr), scale);
    if (!engine_works(&upload->engine))
        upload_close(upload);
}

void upload_hold(Upload *upload, Job *job, const Csr *csr) {
    if (upload->source != NULL && csr_follows_from(csr, upload->source)) {
        upload->rows = rows_derive(&upload->engine, csr, upload->source, upload->rows);
        upload->source = csr;
        if (engine_works(&upload->engine))
            return;
    }
    upload_close(upload);
    upload->source = csr;
    engine_open_host(&upload->engine, job);
    upload->rows = rows_of_csr(&upload->engine, csr);
}

ParCsr upload_view(Upload *upload, Job *job, const DistMatrix *matrix) {
    upload_hold(upload, job, &matrix->local);
    ParCsr view = {.rows = upload->rows, .nonzeros = csr_nonzeros(&matrix->local)};
    par_csr_borrow_columns(&view, dist_matrix_numbering(matrix));
    return view;
}

void upload_end_view(Upload *upload, ParCsr *view) {
    view->rows = (Rows){0};
    par_csr_destroy(&upload->engine, view);
}

Status upload_attempt(Upload *upload, const Job *job, Status (*step)(void *user), void *user) {
    const Status status = step(user);
    if (status == LAMINA_OK || job_max(job, upload_is_on_gpu(upload)) == 0)
        return status;
    upload_close(upload);
    return step(user);
}

void upload_close(Upload *upload) {
    if (upload->source != NULL)
        engine_close(&upload->engine);
    *upload = (Upload){0};
}
