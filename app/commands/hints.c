#include "commands/hints.h"

#include "session/report.h"

typedef struct HintFile {
    FlagId flag;
    lamina_hint hint;
    lamina_status (*set)(lamina_matrix *matrix, const lamina_vector *vector); /* or NULL */
    const char *label;                                                        /* in the summary */
    const char *column; /* what one is called there, if there may be several */
    const char *key;    /* in the report */
    const char *taker;  /* for advice */
} HintFile;

static const HintFile files[] = {
    {FLAG_NEAR_NULLSPACE, LAMINA_HINT_NEAR_NULLSPACE, lamina_matrix_set_near_nullspace, "near-null", "vector",
     "near_nullspace", "--pc amg"},
    {FLAG_COORDINATES, LAMINA_HINT_COORDINATES, lamina_matrix_set_coordinates, "coordinates", NULL, "coordinates",
     "--pc amg"},
    {FLAG_FIELDS, LAMINA_HINT_FIELDS, lamina_matrix_set_fields, "fields", NULL, "fields", "--pc fieldsplit"},
    {FLAG_GRADIENT, LAMINA_HINT_GRADIENT, NULL, "gradient", NULL, "gradient", "--pc ams"}};

static lamina_status blame(Session *session, lamina_status status, const char *what) {
    return status == LAMINA_OK
               ? status
               : lamina_context_agree(session->context, status,
                                      format_line("%s: %s", what, lamina_context_message(session->context)).text);
}

static lamina_status read_vector(Session *session, const HintFile *hint, const char *file) {
    lamina_vector *vector = NULL;
    TRY(lamina_vector_load(session->matrix, hint->flag == FLAG_COORDINATES ? LAMINA_NODAL : LAMINA_SOLUTION, file,
                           &vector));
    const int32_t columns = lamina_vector_describe(vector).columns;
    const lamina_status status = hint->set(session->matrix, vector);
    lamina_vector_destroy(vector);
    TRY(blame(session, status, file));
    if (hint->column != NULL)
        terminal_row(&session->terminal, hint->label, "%s, %s", file, format_counted(columns, hint->column).text);
    else
        terminal_row(&session->terminal, hint->label, "%s", file);
    return LAMINA_OK;
}

/* The gradient is first given alone, so that each file is blamed for its own faults. */
static lamina_status read_gradient(Session *session, const HintFile *hint, const char *file) {
    const char *points = session->options->given[FLAG_COORDINATES];
    lamina_matrix *gradient = NULL;
    lamina_vector *coordinates = NULL;
    TRY(lamina_matrix_load(session->context, file, &gradient));
    const int64_t vertices = lamina_matrix_describe(gradient)->columns;
    lamina_status status = blame(session, lamina_matrix_set_gradient(session->matrix, gradient, NULL), file);
    if (status == LAMINA_OK && points != NULL)
        status = blame(session, lamina_vector_load(gradient, LAMINA_SOLUTION, points, &coordinates),
                       "--coordinates needs a row for each column of the gradient");
    if (status == LAMINA_OK && points != NULL)
        status = blame(session, lamina_matrix_set_gradient(session->matrix, gradient, coordinates), points);
    lamina_vector_destroy(coordinates);
    lamina_matrix_destroy(gradient);
    TRY(status);
    terminal_row(&session->terminal, hint->label, "%s, %s", file, format_counted(vertices, "column").text);
    if (points != NULL)
        terminal_row(&session->terminal, "coordinates", "%s", points);
    return LAMINA_OK;
}

static lamina_status read_file(Session *session, const HintFile *hint, const char *file) {
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    const char *flag = flags[hint->flag].name;
    if (info->rows != info->columns) /* before the file's length can be blamed */
        return lamina_context_agree(session->context, LAMINA_BAD_INPUT,
                                    format_line("%s: --%s needs a square matrix; leave it out", file, flag).text);
    TRY(hint->set != NULL ? read_vector(session, hint, file) : read_gradient(session, hint, file));
    if (!lamina_config_takes_hint(session->config, hint->hint))
        terminal_log(&session->terminal, LAMINA_LOG_WARNING,
                     format_line("--%s is unused: only %s takes it", flag, hint->taker).text);
    return LAMINA_OK;
}

/* Beside a gradient, the coordinates are those of its vertices, and are read with it. */
lamina_status hints_read(Session *session) {
    const char *const *given = session->options->given;
    if (given[FLAG_BLOCK_SIZE] != NULL)
        TRY(lamina_matrix_set_block_size(session->matrix, options_count(session->options, FLAG_BLOCK_SIZE, INT32_MAX)));
    for (const HintFile *hint = files; hint < files + COUNT_OF(files); hint++)
        if (given[hint->flag] != NULL && (hint->flag != FLAG_COORDINATES || given[FLAG_GRADIENT] == NULL))
            TRY(read_file(session, hint, given[hint->flag]));
    return LAMINA_OK;
}

void hints_report(Session *session) {
    for (const HintFile *hint = files; hint < files + COUNT_OF(files); hint++)
        report_text(session, hint->key, session->options->given[hint->flag]);
}
