#include "sparse/submatrix.h"

#include "base/memory.h"

static bool is_among(int32_t field, const int32_t *chosen, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (chosen[i] == field)
            return true;
    return false;
}

/* Without a `list` it only counts them. */
static int32_t list_members(const int32_t *field, int64_t begin, int64_t end, const int32_t *chosen,
                            int32_t chosen_count, int32_t *list) {
    int32_t members = 0;
    for (int64_t i = begin; i < end; i++) {
        if (!is_among(field[i], chosen, chosen_count))
            continue;
        if (list != NULL)
            list[members] = (int32_t)i;
        members++;
    }
    return members;
}

Status index_set_of_fields(Job *job, const int32_t *field, int32_t count, const int32_t *chosen, int32_t chosen_count,
                           IndexSet *set) {
    enum { PARTS = 64 };
    int32_t first[PARTS + 1] = {0};
    *set = (IndexSet){0};
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++)
        first[part + 1] = list_members(field, share_begin(count, part, PARTS), share_begin(count, part + 1, PARTS),
                                       chosen, chosen_count, NULL);
    for (int part = 0; part < PARTS; part++)
        first[part + 1] += first[part];
    TRY(job_agree(job, ALLOCATE(&job->error, set->local, first[PARTS])));
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++)
        list_members(field, share_begin(count, part, PARTS), share_begin(count, part + 1, PARTS), chosen, chosen_count,
                     set->local + first[part]);
    return layout_create(job, first[PARTS], &set->layout);
}

void index_set_destroy(IndexSet *set) {
    layout_destroy(&set->layout);
    free(set->local);
    *set = (IndexSet){0};
}

/* Turns the ghosts' places at their owners into places here, and lists the ghosts that have one. */
static void place_ghosts(Engine *engine, const ParCsr *matrix, int32_t *place, ParCsr *submatrix) {
    const HaloPlan *plan = &matrix->plan;
    const Layout *layout = submatrix->columns;
    if (!engine_note(engine, ALLOCATE(&engine->job->error, submatrix->ghost, matrix->ghosts)))
        return;
    int32_t *of_ghosts = engine_download(engine, place + matrix->columns->count, matrix->ghosts, sizeof *place);
    if (!engine_works(engine))
        return;
    for (const Neighbour *owner = plan->sources; owner != NULL && owner < plan->sources + plan->source_count; owner++) {
        for (int32_t ghost = owner->first; ghost < owner->first + owner->count; ghost++) {
            if (of_ghosts[ghost] == 0)
                continue;
            submatrix->ghost[submatrix->ghosts++] = layout->begin[owner->rank] + of_ghosts[ghost] - 1;
            of_ghosts[ghost] = layout->count + submatrix->ghosts;
        }
    }
    engine_write(engine, place + matrix->columns->count, of_ghosts, matrix->ghosts * (int64_t)sizeof *place);
    engine_free(engine, of_ghosts);
}

Status par_csr_submatrix(Engine *engine, ParCsr *matrix, const IndexSet *rows, const IndexSet *columns,
                         ParCsr *submatrix) {
    submatrix->columns = &columns->layout;
    RowChoice choice = {.from = matrix->rows,
                        .list = engine_upload(engine, columns->local, columns->layout.count, sizeof *columns->local)};
    NEW_ARRAY(engine, choice.place, par_csr_columns(matrix));
    engine_clear(engine, choice.place, matrix->columns->count * (int64_t)sizeof *choice.place);
    engine_run(engine, SETUP(invert_list, columns->layout.count, choice));
    engine_free(engine, choice.list);
    TRY(par_csr_share(engine, matrix, choice.place, sizeof *choice.place));
    place_ghosts(engine, matrix, choice.place, submatrix);
    choice.list = engine_upload(engine, rows->local, rows->layout.count, sizeof *rows->local);
    submatrix->nonzeros = rows_select(engine, choice, rows->layout.count, &submatrix->rows);
    engine_free(engine, choice.list);
    engine_free(engine, choice.place);
    return engine_agree(engine);
}

Status dist_matrix_restrict_near_nullspace(Job *job, const DistMatrix *matrix, const IndexSet *rows,
                                           DistMatrix *submatrix) {
    const int32_t count = rows->layout.count;
    if (matrix->near_nullspace_size > 0)
        TRY(job_agree(job,
                      ALLOCATE(&job->error, submatrix->near_nullspace, (int64_t)matrix->near_nullspace_size * count)));
    if (matrix->dimensions > 0)
        TRY(job_agree(job, ALLOCATE(&job->error, submatrix->coordinates, (int64_t)matrix->dimensions * count)));
    submatrix->dimensions = matrix->dimensions;
    for (int64_t axis = 0; axis < matrix->dimensions; axis++)
        for (int32_t row = 0; row < count; row++)
            submatrix->coordinates[axis * count + row] =
                matrix->coordinates[axis * matrix->rows.count + rows->local[row]];
    Edges edges = {.count = count, .columns = matrix->edges.columns, .vertices = matrix->edges.vertices};
    const Status status =
        edges.columns > 0 ? ALLOCATE(&job->error, edges.values, (int64_t)edges.columns * count) : LAMINA_OK;
    submatrix->edges = edges;
    TRY(job_agree(job, status));
    for (int32_t column = 0; column < edges.columns; column++)
        for (int32_t row = 0; row < count; row++)
            edges_column(&edges, column)[row] = edges_column(&matrix->edges, column)[rows->local[row]];
    for (int32_t mode = 0; mode < matrix->near_nullspace_size; mode++) {
        double *kept = submatrix->near_nullspace + (int64_t)submatrix->near_nullspace_size * count;
        bool is_zero = true;
        for (int32_t row = 0; row < count; row++) {
            kept[row] = dist_matrix_hint(matrix, mode)[rows->local[row]];
            is_zero = is_zero && kept[row] == 0;
        }
        submatrix->near_nullspace_size += job_max(job, !is_zero) != 0;
    }
    return LAMINA_OK;
}
