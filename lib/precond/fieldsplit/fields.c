#include "precond/fieldsplit/fields.h"

#include "base/memory.h"
#include "base/text.h"
#include "graph/nodes.h"
#include "graph/saddle_point.h"
#include "op/allocation.h"

_Static_assert((int)MAX_FIELDS == (int)MAX_NUMBERED_CHILDREN, "each field can be given its settings");

static Status refuse_unused_settings(const LinOp *op, int32_t count) {
    for (int32_t unused = count; unused < MAX_FIELDS; unused++)
        if (spec_child(&op->request.spec, text_count(unused).text).text[0] != '\0')
            return FAIL(&linop_job(op)->error, LAMINA_BAD_INPUT,
                        "there are settings under %spc.%d, but the fields are numbered from 0 to %d", op->request.key,
                        unused, count - 1);
    return LAMINA_OK;
}

static Status refuse_single_field(const LinOp *op) {
    return FAIL(&linop_job(op)->error, LAMINA_BAD_INPUT,
                "%spc fieldsplit needs the field of each unknown, and the matrix has no constraints and no nodes of "
                "several; %s",
                op->request.key,
                op->request.key[0] != '\0'
                    ? "--fields FILE gives them, but reaches no coarse level and no part of another split"
                    : "give --fields FILE");
}

static Status number_fields(LinOp *op, Engine *engine, ParCsr *a, bool in_two, Fields *fields) {
    Job *job = linop_job(op);
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    const int32_t unit = dist_matrix_rows_per_unknown(matrix), rows = matrix->rows.count;
    ConstraintTest test;
    const bool has_constraints =
        matrix->field_count == 0 && constraint_test_find(job, matrix, &op->request.matrix->traits, &test);
    const int32_t count = matrix->field_count > 0 ? matrix->field_count
                          : has_constraints       ? 2
                                                  : block_size_find(job, matrix) / unit;
    if (count == 1 && matrix->field_count == 0)
        return refuse_single_field(op);
    if (count == 1 && in_two)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%spc.schur needs two fields, and all unknowns are of one",
                    op->request.key);
    fields->count = in_two ? 2 : count;
    TRY(refuse_unused_settings(op, fields->count));
    int32_t *on_engine = NEW_ARRAY(engine, on_engine, par_csr_columns(a));
    if (has_constraints) {
        constraints_mark(engine, a->rows, test, on_engine);
    } else {
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < rows; row++) {
            const int32_t field = matrix->field_count > 0 ? (int32_t)matrix->fields[row] : row / unit % count;
            fields->field[row] = in_two ? field == count - 1 : field;
        }
        engine_write(engine, on_engine, fields->field, rows * (int64_t)sizeof *on_engine);
    }
    TRY(par_csr_share(engine, a, on_engine, sizeof *on_engine));
    engine_read(engine, fields->field, on_engine, par_csr_columns(a) * (int64_t)sizeof *on_engine);
    engine_free(engine, on_engine);
    return engine_agree(engine);
}

/* Vector kernels want each field to begin aligned. */
static void place_rows(const Job *job, const ParCsr *a, Fields *fields) {
    enum { ALIGNMENT = 64 };
    int32_t *joined = fields->place_in_joined.host;
    int32_t next_ghost[MAX_FIELDS] = {0};
    for (Field *field = fields->items; field < fields->items + fields->count; field++) {
        const IndexSet *set = &field->rows;
        next_ghost[field - fields->items] = set->layout.count;
        field->index = KEPT(set->local, set->layout.count);
        field->offset = fields->joined.length;
        fields->joined.length += (int32_t)round_up(set->layout.count, ALIGNMENT);
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < set->layout.count; row++) {
            fields->place[set->local[row]] = row;
            joined[set->local[row]] = field->offset + row;
        }
    }
    for (int32_t column = a->rows.count; column < par_csr_columns(a); column++)
        fields->place[column] = next_ghost[fields->field[column]]++;
}

static Status make_room(Job *job, const ParCsr *a, Fields *fields) {
    int32_t *joined = NULL;
    TRY(ALLOCATE(&job->error, joined, a->rows.count));
    fields->place_in_joined = KEPT(joined, a->rows.count);
    TRY(ALLOCATE(&job->error, fields->field, par_csr_columns(a)));
    memory_touch(fields->field, par_csr_columns(a) * (int64_t)sizeof *fields->field, job->threads);
    return ALLOCATE(&job->error, fields->place, par_csr_columns(a));
}

Status fields_create(LinOp *op, Engine *engine, ParCsr *a, bool in_two, Fields *fields) {
    Job *job = linop_job(op);
    TRY(job_agree(job, make_room(job, a, fields)));
    TRY(number_fields(op, engine, a, in_two, fields));
    for (int32_t number = 0; number < fields->count; number++) {
        TRY(index_set_of_fields(job, fields->field, a->rows.count, &number, 1, &fields->items[number].rows));
        TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, fields->items[number].blocks, fields->count)));
    }
    place_rows(job, a, fields);
    return LAMINA_OK;
}

void fields_destroy(Device *device, Fields *fields) {
    for (Field *field = fields->items; field < fields->items + fields->count; field++) {
        for (int32_t column = 0; field->blocks != NULL && column < fields->count; column++)
            matrix_destroy(&field->blocks[column]);
        free(field->blocks);
        index_set_destroy(&field->rows);
    }
    free(fields->field);
    free(fields->place);
    kept_destroy(device, &fields->place_in_joined);
    *fields = (Fields){0};
}
