#include "io/read/workspace.h"

#include "base/text.h"

enum { NONE = -1 };

/* The variables that could serve a purpose. */
typedef struct Choice {
    int32_t count;
    int32_t last;
    int32_t named; /* as is usual for that purpose */
    char names[160];
} Choice;

Status workspace_add(Error *error, Workspace *workspace, const char *name, Packed packed) {
    if (workspace->count == MOST_VARIABLES)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: the variables are past the limit of %d; save the system by itself",
                    workspace->path, MOST_VARIABLES);
    Variable *variable = &workspace->variable[workspace->count];
    *variable = (Variable){.rows = packed.rows, .columns = packed.columns, .is_sparse = packed.scheme != SCHEME_DENSE};
    text_format(variable->name, sizeof variable->name, "%s", name);
    workspace->packed[workspace->count++] = packed;
    return LAMINA_OK;
}

static const char *last_name(const Variable *variable) {
    const char *dot = strrchr(variable->name, '.');
    return dot != NULL ? dot + 1 : variable->name;
}

static void consider(const Workspace *workspace, int32_t index, const char *usual_name, Choice *choice) {
    const Variable *variable = &workspace->variable[index];
    const size_t length = strlen(choice->names);
    text_format(choice->names + length, sizeof choice->names - length, "%s%s", length > 0 ? ", " : "", variable->name);
    choice->count++;
    choice->last = index;
    if (usual_name != NULL && strcmp(last_name(variable), usual_name) == 0)
        choice->named = choice->named == NONE ? index : NONE - 1; /* two structs have one */
}

static Status settle(Job *job, const Workspace *workspace, const Choice *choice, const char *usual_name,
                     int32_t *index) {
    *index = choice->named >= 0 ? choice->named : choice->last;
    if (choice->count == 1 || choice->named >= 0)
        return LAMINA_OK;
    if (choice->count == 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the file holds no numeric array of one or two dimensions; save the matrix or vector itself",
                    workspace->path);
    return FAIL(&job->error, LAMINA_BAD_INPUT, "%s: the file holds %s; save the one that you want by itself%s%s",
                workspace->path, choice->names, usual_name != NULL ? ", or name it " : "",
                usual_name != NULL ? usual_name : "");
}

static Status read_variable(Reading *reading, const Workspace *workspace, int32_t index, int64_t length,
                            Listing *listing) {
    Job *job = reading->job;
    char path[sizeof listing->path];
    text_format(path, sizeof path, workspace->count > 1 ? "%s(%s)" : "%s", workspace->path,
                workspace->variable[index].name);
    Packed packed = workspace->packed[index];
    if (workspace->unpack != NULL)
        TRY(workspace->unpack(workspace->context, index, &packed));
    Shape shape = packed_shape(&packed);
    if (length > 1 && shape.rows == 1) {
        shape.rows = shape.columns;
        shape.columns = 1;
    }
    if (listing == &reading->main)
        reading->info.field = shape.is_complex                            ? "complex"
                              : element_is_integer(packed.values.element) ? "integer"
                                                                          : "real";
    TRY(listing == &reading->main ? reading_begin(reading, path, shape) : listing_create(job, path, shape, listing));
    return packed_list(job, path, &packed, listing);
}

static bool has_length(const Variable *variable, int64_t length) {
    return variable->rows == length || (variable->rows == 1 && variable->columns == length);
}

static bool in_one_struct(const Variable *one, const Variable *other) {
    const size_t length = (size_t)(last_name(one) - one->name);
    return last_name(other) == other->name + length && strncmp(one->name, other->name, length) == 0;
}

static Status read_rhs(Reading *reading, const Workspace *workspace, int32_t matrix) {
    const Variable *a = &workspace->variable[matrix];
    const Variable *unused = NULL;
    for (int32_t index = 0; index < workspace->count; index++) {
        const Variable *variable = &workspace->variable[index];
        if (index != matrix && in_one_struct(a, variable) && strcmp(last_name(variable), "b") == 0)
            return read_variable(reading, workspace, index, a->rows, &reading->rhs);
        if (index != matrix && has_length(variable, a->rows) && (variable->rows == 1 || variable->columns == 1))
            unused = variable;
    }
    if (unused != NULL)
        job_log(reading->job, LAMINA_LOG_WARNING,
                "%s: %s is passed over, as only a vector named b comes with the matrix; -b with this file reads it",
                workspace->path, unused->name);
    return LAMINA_OK;
}

/* The sparse ones and any A are the candidates; failing those, the arrays that are no vectors; failing those, all. */
static Status read_matrix(Reading *reading, const Workspace *workspace) {
    Choice choice = {.named = NONE};
    for (int laxity = 0; laxity < 3 && choice.count == 0; laxity++) {
        for (int32_t index = 0; index < workspace->count; index++) {
            const Variable *variable = &workspace->variable[index];
            const bool is_wide = variable->rows > 1 && variable->columns > 1;
            if (laxity == 2 ||
                (is_wide && (laxity == 1 || variable->is_sparse || strcmp(last_name(variable), "A") == 0)))
                consider(workspace, index, "A", &choice);
        }
    }
    int32_t matrix = NONE;
    TRY(settle(reading->job, workspace, &choice, "A", &matrix));
    const char *name = workspace->variable[matrix].name;
    if (choice.count > 1 && strcmp(name, "Problem.A") != 0)
        job_log(reading->job, LAMINA_LOG_WARNING, "%s: of %s, the matrix is taken to be %s", workspace->path,
                choice.names, name);
    TRY(read_variable(reading, workspace, matrix, 0, &reading->main));
    return read_rhs(reading, workspace, matrix);
}

/* The candidates are those that fit, the matrix apart; failing those, all. */
static Status read_vector(Reading *reading, const Workspace *workspace) {
    const int64_t length = reading->vector != NULL ? vector_length(reading->vector) : INT64_MAX;
    const char *usual_name = reading->role.name;
    Choice choice = {.named = NONE};
    for (int laxity = 0; laxity < 2 && choice.count == 0; laxity++) {
        for (int32_t index = 0; index < workspace->count; index++) {
            const Variable *variable = &workspace->variable[index];
            if (laxity == 1 || (has_length(variable, length) && variable->rows != variable->columns))
                consider(workspace, index, usual_name, &choice);
        }
    }
    int32_t vector = NONE;
    TRY(settle(reading->job, workspace, &choice, usual_name, &vector));
    if (workspace->count > 1 && choice.named < 0)
        job_log(reading->job, LAMINA_LOG_WARNING, "%s: the vector is taken to be %s, which alone has %s rows",
                workspace->path, workspace->variable[vector].name, text_count(length).text);
    return read_variable(reading, workspace, vector, length, &reading->main);
}

Status workspace_read(Reading *reading, const Workspace *workspace) {
    reading->info.symmetry = "general";
    reading->triangle = TRIANGLE_LITERAL;
    return reading->matrix != NULL ? read_matrix(reading, workspace) : read_vector(reading, workspace);
}
