#include "io/read/reading.h"

#include <stdlib.h>

Status reading_accept(const Reading *reading, const char *path, Shape shape) {
    Job *job = reading->job;
    if (reading->matrix == NULL)
        return reading->vector != NULL ? shape_check_vector(&job->error, path, &shape, reading->vector) : LAMINA_OK;
    TRY(shape_check_matrix(&job->error, path, &shape));
    waking_begin(reading->waking, shape.is_complex ? 2 * shape.rows : shape.rows);
    return LAMINA_OK;
}

Status reading_begin(Reading *reading, const char *path, Shape shape) {
    TRY(reading_accept(reading, path, shape));
    return listing_create(reading->job, path, shape, &reading->main);
}

void reading_destroy(Reading *reading) {
    listing_destroy(&reading->main);
    listing_destroy(&reading->rhs);
    listing_destroy(&reading->guess);
    free(reading->labels.label);
}
