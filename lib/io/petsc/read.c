/* A real sparse matrix is read in rows. Anything else is listed entry by entry. */
#include "io/petsc/petsc.h"

#include "base/real.h"
#include "io/petsc/format.h"
#include "io/petsc/rows.h"

#include <math.h>

enum { LISTED_AT_ONCE = 1024 };

/* The row and column of each entry of the batch. */
static Status find_places(ShareBatch *batch, Entry *entries) {
    const Share *share = batch->share;
    const Shape *shape = &share->object->shape;
    if (shape->dense) {
        for (int64_t k = 0, entry = share->first + batch->begin; k < batch->count; k++, entry++)
            entries[k] = (Entry){entry / shape->columns, entry % shape->columns, 0};
        return LAMINA_OK;
    }
    TRY(batch_read_columns(batch));
    int64_t row = batch_row(batch, 0);
    for (int64_t k = 0; k < batch->count; k++) {
        while (share->row_begin[row - share->rows.first + 1] <= batch->begin + k)
            row++;
        entries[k] = (Entry){row, petsc_get_integer(batch->raw, k, share->object->index_bytes), 0};
    }
    return LAMINA_OK;
}

static Status list_few(ShareBatch *batch, void *context) {
    const Listing *listing = context;
    const bool is_complex = listing->shape.is_complex;
    const int width = batch->share->object->value_bytes / (is_complex ? 2 : 1);
    Entry entries[LISTED_AT_ONCE] = {0};
    double imaginary[LISTED_AT_ONCE];
    int64_t kept = 0;
    TRY(find_places(batch, entries));
    TRY(batch_read_values(batch));
    for (int64_t k = 0; k < batch->count; k++) {
        if (entries[k].column < 0 || entries[k].column >= listing->shape.columns)
            return batch_refuse_column(batch, k, entries[k].column);
        entries[k].value = petsc_get_real(batch->raw, is_complex ? 2 * k : k, width);
        imaginary[k] = is_complex ? petsc_get_real(batch->raw, 2 * k + 1, width) : 0;
        if (!isfinite(entries[k].value) || !isfinite(imaginary[k]))
            return batch_refuse_value(batch, k);
        entries[kept] = entries[k];
        imaginary[kept] = imaginary[k];
        /* As in a Matrix Market array, a zero of a dense object is no entry, unless it is negative. */
        kept += !listing->shape.dense || (bits_of(entries[k].value) | bits_of(imaginary[k])) != 0;
    }
    return listing_append(&batch->error, listing, batch->thread, entries, imaginary, kept);
}

static Status read_object(Reading *reading, Store *store, const PetscObject *object, Listing *listing) {
    Share share;
    Status status = share_create(store, object, &share);
    if (status == LAMINA_OK)
        status = listing != NULL ? share_visit(&share, LISTED_AT_ONCE, list_few, listing)
                                 : petsc_read_rows(&share, reading->waking, reading->matrix, &reading->info.duplicates);
    share_destroy(&share);
    return status;
}

static Status read_objects(Reading *reading, Store *store) {
    const char *path = store->input->path;
    Survey survey;
    TRY(petsc_survey(store, &survey));
    const Shape shape = survey.object[0].shape;
    reading->info.format = "PETSc binary";
    reading->info.field = shape.is_complex ? "complex" : "real";
    reading->info.symmetry = shape_symmetry_name(&shape);
    const bool in_rows = reading->matrix != NULL && !shape.dense;
    TRY(in_rows ? reading_accept(reading, path, shape) : reading_begin(reading, path, shape));
    TRY(read_object(reading, store, &survey.object[0], in_rows ? NULL : &reading->main));
    for (int k = 1; k < survey.count; k++) {
        Listing *listing = k == 1 ? &reading->rhs : &reading->guess;
        TRY(listing_create(reading->job, path, survey.object[k].shape, listing));
        TRY(read_object(reading, store, &survey.object[k], listing));
    }
    return LAMINA_OK;
}

Status petsc_read(Reading *reading, Input *input) {
    Store store = {.job = reading->job, .input = input};
    const Status status = read_objects(reading, &store);
    store_destroy(&store);
    return status;
}
