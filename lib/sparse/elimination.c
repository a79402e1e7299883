/* Finding a matrix's constraints, and the rows of the matrix that is left. */
#include "sparse/constraints.h"

#include "base/memory.h"
#include "sparse/assembly/assemble.h"
#include "sparse/symmetrisation.h"

#include <math.h>

typedef struct Eliminator {
    Constraints *constraints;
    Job *job;
    const DistMatrix *matrix;
    const Traits *traits;
    Engine *engine;
    ParCsr view;
    RowRoles with;
    int32_t *role;   /* for each column, on the host */
    double diagonal; /* for the eliminated rows: no larger than any other, and of the same sign */
    bool declines;   /* the same on all ranks after each step */
} Eliminator;

static bool takes_multipliers(const DistMatrix *matrix, const Traits *traits) {
    return traits->multiplier_rows > 0 && !matrix->is_complex && 5 * traits->multiplier_rows <= matrix->rows.total;
}

static int64_t wrong_signs(const Traits *traits) {
    return smaller(traits->shown.positive_diagonals, traits->shown.negative_diagonals);
}

/* Plain identity rows harm only the symmetry. */
static bool harm_more(const DistMatrix *matrix, const Traits *traits) {
    return takes_multipliers(matrix, traits) || traits->penalty_rows > 0 || wrong_signs(traits) > 0;
}

bool constraints_are_likely(const DistMatrix *matrix, const Traits *traits) {
    const int64_t multipliers = takes_multipliers(matrix, traits) ? traits->multiplier_rows : 0;
    if (matrix->rows.total != matrix->columns.total || traits->shown.empty_rows > 0 ||
        wrong_signs(traits) > traits->fixed_rows || traits->shown.zero_diagonals > multipliers + MAX_BORDER_ROWS ||
        3 * traits->fixed_rows > 2 * matrix->rows.total)
        return false;
    return harm_more(matrix, traits) ||
           (traits->fixed_rows > 0 && !traits->nearly_symmetric && !traits->complex_symmetric);
}

static void decline_if(Eliminator *e, bool condition) {
    e->declines = job_max(e->job, condition) != 0;
}

/* In a saddle point the units alone may make a row's couplings small. */
static Status find_roles(Eliminator *e) {
    Engine *engine = e->engine;
    const bool is_saddle = e->diagonal != 0;
    e->with = (RowRoles){.rows = e->view.rows,
                         .has_multipliers = !is_saddle && takes_multipliers(e->matrix, e->traits),
                         .least_penalty = 1e6 * fabs(e->diagonal)};
    NEW_ARRAY(engine, e->with.role, par_csr_columns(&e->view));
    const Tally free_rows = engine_tally(engine, SETUP(find_roles, e->view.rows.count, e->with));
    TRY(par_csr_share(engine, &e->view, e->with.role, sizeof *e->with.role));
    engine_note(engine, ALLOCATE(&e->job->error, e->role, par_csr_columns(&e->view)));
    engine_read(engine, e->role, e->with.role, par_csr_columns(&e->view) * (int64_t)sizeof *e->role);
    TRY(engine_agree(engine));
    if (is_saddle)
        return LAMINA_OK;
    const bool has_positive = job_max(e->job, (int64_t)(free_rows.sum & UINT32_MAX)) > 0;
    const uint64_t bits = ~free_rows.most;
    double least = INFINITY;
    if (free_rows.sum > 0)
        memcpy(&least, &bits, sizeof least);
    e->diagonal = (has_positive ? -1 : 1) * job_max_real(e->job, -least);
    e->declines = has_positive == (job_max(e->job, (int64_t)(free_rows.sum >> 32)) > 0);
    return LAMINA_OK;
}

/* Every unknown of a tie has the multiplier in its row, so the slaves are among the rows that this finds. Their
 * neighbours are not, until the slaves have their roles. */
static Status fetch_changed_rows(Eliminator *e) {
    Engine *engine = e->engine;
    Constraints *constraints = e->constraints;
    Csr *before = &constraints->before;
    const int32_t rows = e->view.rows.count;
    RowChoice choice = {.from = e->view.rows, .marks = NEW_ARRAY(engine, e->with.marks, (int64_t)rows + 1)};
    engine_run(engine, SETUP(mark_constrained_rows, rows, e->with));
    const int32_t count = (int32_t)engine_scan(engine, choice.marks, rows);
    NEW_ARRAY(engine, choice.list, count);
    engine_run(engine, SETUP(list_marked_rows, rows, choice));
    Rows selected;
    const int64_t nonzeros = rows_select(engine, choice, count, &selected);
    free(constraints->changed);
    csr_destroy(before);
    engine_note(engine, ALLOCATE(&e->job->error, constraints->changed, count));
    engine_note(engine, csr_create(&e->job->error, count, par_csr_columns(&e->view), nonzeros, before));
    before->owned_columns = rows;
    engine_read(engine, constraints->changed, choice.list, count * (int64_t)sizeof *choice.list);
    engine_read(engine, before->row_begin, selected.begin, (count + 1) * (int64_t)sizeof *selected.begin);
    engine_read(engine, before->column, selected.column, nonzeros * (int64_t)sizeof *selected.column);
    engine_read(engine, before->value, selected.value, nonzeros * (int64_t)sizeof *selected.value);
    rows_free(engine, &selected);
    engine_free(engine, choice.list);
    engine_free(engine, choice.marks);
    return engine_agree(engine);
}

static int64_t global_of(const Eliminator *e, int32_t column) {
    return dist_matrix_global_column(e->matrix, column);
}

static Status gather_ties(Eliminator *e) {
    Constraints *constraints = e->constraints;
    const Csr *before = &constraints->before;
    Entry *own = NEW_HOST_ARRAY(e->engine, own, csr_nonzeros(before));
    TRY(engine_agree(e->engine));
    int64_t count = 0;
    bool ties_multipliers = false;
    for (int32_t k = 0; k < before->rows; k++) {
        const int32_t row = constraints->changed[k];
        if (e->role[row] != ROW_MULTIPLIER)
            continue;
        FOR_EACH_ENTRY (entry, before, k) {
            if (before->value[entry] == 0)
                continue;
            const int32_t role = e->role[before->column[entry]];
            const int64_t column = global_of(e, before->column[entry]);
            own[count++] = (Entry){global_of(e, row), role == ROW_FIXED ? ~column : column, before->value[entry]};
            ties_multipliers = ties_multipliers || role == ROW_MULTIPLIER;
        }
    }
    decline_if(e, ties_multipliers);
    const Status status = e->declines ? LAMINA_OK : ties_create(e->job, own, count, &constraints->ties);
    engine_free(e->engine, own);
    e->declines = constraints->ties.count == 0;
    return status;
}

static Status find_slaves(Eliminator *e) {
    const Ties *ties = &e->constraints->ties;
    TRY(fetch_changed_rows(e));
    TRY(gather_ties(e));
    for (int32_t place = 0; place < ties->slaves; place++) {
        const int32_t tie = ties->order[place];
        const int32_t slave = columns_local(dist_matrix_numbering(e->matrix), ties->unknown[ties->items[tie].slave]);
        if (slave != NO_COLUMN)
            e->role[slave] = tie + 1;
    }
    engine_write(e->engine, e->with.role, e->role, par_csr_columns(&e->view) * (int64_t)sizeof *e->role);
    return LAMINA_OK;
}

static void find_mirrors(const Eliminator *e) {
    const Constraints *constraints = e->constraints;
    const Csr *before = &constraints->before;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(e->job->threads)
    for (int32_t k = 0; k < before->rows; k++) {
        const int32_t tie = constraints->role[k] - 1;
        for (int64_t entry = before->row_begin[k]; tie >= 0 && entry < before->row_begin[k + 1]; entry++)
            if (global_of(e, before->column[entry]) == constraints->ties.items[tie].multiplier)
                constraints->mirror[tie] = before->value[entry] / constraints->ties.items[tie].pivot;
    }
    MPI_Allreduce(MPI_IN_PLACE, constraints->mirror, constraints->ties.count, MPI_DOUBLE, MPI_SUM, e->job->comm);
}

/* Each multiplier's column must be a multiple of its row. And what a penalty row neglects must not come back enlarged
 * through its column. */
static void check_columns(Eliminator *e) {
    const Constraints *constraints = e->constraints;
    const Csr *before = &constraints->before;
    const Ties *ties = &constraints->ties;
    int64_t mirrored = 0;
    bool is_wrong = false;
#pragma omp parallel for reduction(+ : mirrored) reduction(| : is_wrong) num_threads(e->job->threads)
    for (int32_t k = 0; k < before->rows; k++) {
        const int32_t row = constraints->changed[k];
        const double diagonal = fabs(csr_value_at(before, k, row));
        FOR_EACH_ENTRY (entry, before, k) {
            const int32_t role = e->role[before->column[entry]];
            const double value = before->value[entry];
            if (value == 0 || e->role[row] == ROW_FIXED)
                continue;
            is_wrong |=
                role == ROW_FIXED && e->traits->penalty_rows > 0 && diagonal > 0 && fabs(value) > 100 * diagonal;
            if (role != ROW_MULTIPLIER)
                continue;
            const int32_t tie = ties_find(ties, global_of(e, before->column[entry]));
            if (ties->items[tie].slave == TIE_IS_REDUNDANT)
                continue;
            const double expected = constraints->mirror[tie] * ties_coefficient(ties, tie, global_of(e, row));
            is_wrong |= !(fabs(value - expected) <= 1e-12 * fabs(value));
            mirrored++;
        }
    }
    int64_t wanted = 0;
    for (int32_t place = 0; place < ties->slaves; place++)
        FOR_EACH_ENTRY (entry, &ties->c, ties->order[place])
            wanted += !ties->is_fixed[ties->c.column[entry]];
    decline_if(e, job_sum(e->job, mirrored) != wanted || is_wrong);
}

/* What stands for an unknown in the matrix that is left. */
typedef struct Masters {
    const Master *begin;
    const Master *end;
} Masters;

static Masters masters_of(const Eliminator *e, int32_t column, Master *itself) {
    const Ties *ties = &e->constraints->ties;
    const int32_t role = e->role[column];
    *itself = (Master){global_of(e, column), 1};
    if (role <= 0)
        return (Masters){itself, itself + (role == ROW_FREE)};
    return (Masters){ties->masters + ties->items[role - 1].first_master,
                     ties->masters + ties->items[role - 1].end_master};
}

typedef struct Batch {
    const EntrySet *set; /* NULL to count only */
    int list;
    Entry entries[256];
    int64_t count;
    Error error;
    Status status;
} Batch;

static void flush(Batch *batch, int64_t count) {
    if (batch->set != NULL && batch->status == LAMINA_OK)
        batch->status = entry_set_append(&batch->error, batch->set, batch->list, batch->entries, count);
}

static void emit(Batch *batch, Entry entry) {
    const int64_t room = COUNT_OF(batch->entries);
    batch->entries[batch->count++ % room] = entry;
    if (batch->count % room == 0)
        flush(batch, room);
}

/* The diagonal is always there, which tells the amendment that the row has changed. */
static void emit_row(const Eliminator *e, int32_t k, Batch *batch) {
    const Csr *before = &e->constraints->before;
    const int32_t row = e->constraints->changed[k];
    Master own_row, own_column;
    const Masters rows = masters_of(e, row, &own_row);
    if (e->role[row] != ROW_FREE || csr_value_at(before, k, row) == 0)
        emit(batch, (Entry){own_row.unknown, own_row.unknown, e->role[row] != ROW_FREE ? e->diagonal : 0});
    if (e->role[row] != ROW_FREE && e->matrix->is_complex)
        emit(batch, (Entry){own_row.unknown, own_row.unknown ^ 1, own_row.unknown % 2 == 0 ? -0.0 : 0.0});
    FOR_EACH_ENTRY (entry, before, k) {
        const Masters columns = masters_of(e, before->column[entry], &own_column);
        for (const Master *i = rows.begin; i < rows.end; i++)
            for (const Master *j = columns.begin; j < columns.end; j++)
                emit(batch, (Entry){i->unknown, j->unknown, i->weight * j->weight * before->value[entry]});
    }
}

static Status emit_rows(const Eliminator *e, const EntrySet *set, int64_t *total) {
    const int32_t rows = e->constraints->before.rows, lists = e->job->threads;
    Status status = LAMINA_OK;
#pragma omp parallel for num_threads(lists)
    for (int list = 0; list < lists; list++) {
        Batch batch = {.set = set, .list = list};
        for (int64_t k = share_begin(rows, list, lists); k < share_begin(rows, list + 1, lists); k++)
            emit_row(e, (int32_t)k, &batch);
        flush(&batch, batch.count % (int64_t)COUNT_OF(batch.entries));
#pragma omp critical
        {
            *total += batch.count;
            if (batch.status != LAMINA_OK) {
                status = batch.status;
                e->job->error = batch.error;
            }
        }
    }
    return status;
}

/* A few stored zeros cost less than a new pattern. */
static bool may_keep_pattern(const Eliminator *e) {
    enum { NONZEROS_PER_CHANGED = 8 };
    return e->constraints->ties.count == 0 && !e->matrix->is_complex &&
           NONZEROS_PER_CHANGED * job_sum(e->job, csr_nonzeros(&e->constraints->before)) <= e->matrix->nonzeros;
}

static Status make_what_is_left(Eliminator *e) {
    enum { FEW_NONZEROS = 1 << 22 };
    const DistMatrix *matrix = e->matrix;
    Amended *left = &e->constraints->left;
    if (may_keep_pattern(e)) {
        amended_clear(e->constraints->a, e->role, e->diagonal, left);
        e->role = NULL;
        return LAMINA_OK;
    }
    int64_t nonzeros = 0;
    TRY(emit_rows(e, NULL, &nonzeros));
    e->declines = job_sum(e->job, nonzeros) > larger(matrix->nonzeros / 2, FEW_NONZEROS);
    if (e->declines)
        return LAMINA_OK;
    EntrySet set = {0};
    Status status = job_agree(e->job, entry_set_create(e->job, matrix->rows.total, matrix->columns.total, 0, &set));
    status = status == LAMINA_OK ? job_agree(e->job, emit_rows(e, &set, &nonzeros)) : status;
    if (status == LAMINA_OK)
        status = dist_matrix_assemble_onto(e->job, &set, &matrix->rows, &matrix->columns, &left->amendment);
    entry_set_destroy(&set);
    return status == LAMINA_OK ? amended_create(e->job, matrix, left) : status;
}

static Status make_room(const Eliminator *e) {
    Constraints *constraints = e->constraints;
    const int64_t rows = constraints->before.rows, ties = constraints->ties.count;
    TRY(ALLOCATE(&e->job->error, constraints->role, rows));
    for (int32_t k = 0; k < rows; k++)
        constraints->role[k] = e->role[constraints->changed[k]];
    TRY(ALLOCATE_ZEROED(&e->job->error, constraints->mirror, ties));
    return ALLOCATE(&e->job->error, constraints->scratch, rows + ties + constraints->ties.c.columns);
}

static Status eliminate(Eliminator *e) {
    TRY(find_roles(e));
    if (!e->declines && e->with.has_multipliers)
        TRY(find_slaves(e));
    if (e->declines)
        return LAMINA_OK;
    TRY(fetch_changed_rows(e));
    TRY(job_agree(e->job, make_room(e)));
    find_mirrors(e);
    check_columns(e);
    return e->declines ? LAMINA_OK : make_what_is_left(e);
}

Status constraints_eliminate(HostOperator *a, const Traits *traits, double saddle_diagonal, Upload *upload,
                             Constraints *constraints) {
    *constraints = (Constraints){0};
    if (saddle_diagonal == 0 && !harm_more(a->matrix, traits) &&
        symmetrisation_probe(a->job, a->matrix) == SYMMETRY_RULED_OUT)
        return LAMINA_OK;
    *constraints = (Constraints){.a = a, .fixed_rows = traits->fixed_rows};
    Eliminator e = {.constraints = constraints,
                    .job = a->job,
                    .matrix = a->matrix,
                    .traits = traits,
                    .diagonal = saddle_diagonal,
                    .engine = &upload->engine,
                    .view = upload_view(upload, a->job, a->matrix)};
    const Status status = eliminate(&e);
    engine_free(e.engine, e.with.role);
    free(e.role);
    upload_end_view(upload, &e.view);
    if (status != LAMINA_OK || e.declines)
        constraints_destroy(constraints);
    return status;
}
