/* The only code that sees matio. */
#include "io/matlab/matio/module.h"

#include <matio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct MatFile {
    mat_t *mat;
    matvar_t *loaded;
};

/* matio reports some faults only to its log, and goes on. */
static _Thread_local char complaint[160];

static void note(int level, char *message) { /* NOLINT(readability-non-const-parameter): matio's */
    if (complaint[0] == '\0' && (level & (MATIO_LOG_LEVEL_ERROR | (MATIO_LOG_LEVEL_CRITICAL))) != 0)
        (void)snprintf(complaint, sizeof complaint, "%.*s", (int)strcspn(message, "\n"), message);
}

static const char *outcome(bool succeeded, const char *otherwise) {
    return complaint[0] != '\0' ? complaint : succeeded ? NULL : otherwise;
}

static bool is_numeric(const matvar_t *variable) {
    return variable != NULL && variable->name != NULL && variable->rank == 2 && variable->dims != NULL &&
           variable->dims[0] <= UINT32_MAX && variable->dims[1] <= UINT32_MAX && variable->class_type >= MAT_C_SPARSE &&
           variable->class_type <= (variable->isLogical ? MAT_C_SPARSE : MAT_C_UINT64);
}

static bool is_single_struct(const matvar_t *variable) {
    return variable->class_type == MAT_C_STRUCT && variable->name != NULL && variable->data != NULL &&
           variable->rank == 2 && variable->dims[0] == 1 && variable->dims[1] == 1;
}

/* `count` goes on past the most. */
static void list(const char *holder, const matvar_t *variable, Variable *variables, int32_t *count) {
    if (!is_numeric(variable) || variable->name[0] == '\0' || (*count)++ >= MOST_VARIABLES)
        return;
    Variable *listed = &variables[*count - 1];
    *listed = (Variable){.rows = (int64_t)variable->dims[0],
                         .columns = (int64_t)variable->dims[1],
                         .is_sparse = variable->class_type == MAT_C_SPARSE};
    (void)snprintf(listed->name, sizeof listed->name, "%s%s%s", holder, holder[0] != '\0' ? "." : "", variable->name);
}

static const char *open_file(const char *path, MatFile **opened, Variable *variables, int32_t *count) {
    MatFile *file = *opened = calloc(1, sizeof *file);
    if (file == NULL)
        return "out of host memory";
    complaint[0] = '\0';
    (void)Mat_LogInitFunc("lamina", note);
    file->mat = Mat_Open(path, MAT_ACC_RDONLY);
    *count = 0;
    for (matvar_t *variable = NULL; file->mat != NULL && (variable = Mat_VarReadNextInfo(file->mat)) != NULL;) {
        list("", variable, variables, count);
        for (unsigned field = 0; is_single_struct(variable) && field < Mat_VarGetNumberOfFields(variable); field++)
            list(variable->name, Mat_VarGetStructFieldByIndex(variable, field, 0), variables, count);
        Mat_VarFree(variable);
    }
    if (*count > MOST_VARIABLES)
        return "it has too many variables";
    return outcome(file->mat != NULL, "matio does not open it");
}

static Element element_of(enum matio_types type) {
    const bool is_real = type == MAT_T_SINGLE || type == MAT_T_DOUBLE;
    const bool is_signed = type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;
    return (Element){is_real     ? ELEMENT_REAL
                     : is_signed ? ELEMENT_SIGNED
                                 : ELEMENT_UNSIGNED,
                     (int32_t)Mat_SizeOf(type), HOST_IS_BIG_ENDIAN};
}

static bool describe(const matvar_t *variable, MatArray arrays[MAT_ARRAYS]) {
    const Element element = element_of(variable->data_type), index = element_of(MAT_T_UINT32);
    if (element.bytes == 0)
        return false;
    MatArray values = {variable->data, (int64_t)variable->nbytes / element.bytes, element};
    for (int k = 0; k < MAT_ARRAYS; k++)
        arrays[k] = (MatArray){.count = -1};
    if (variable->class_type == MAT_C_SPARSE) {
        const mat_sparse_t *sparse = variable->data;
        if (sparse == NULL)
            return false;
        values = (MatArray){sparse->data, sparse->ndata, element};
        arrays[MAT_COLUMN_POINTERS] = (MatArray){sparse->jc, sparse->njc, index};
        arrays[MAT_ROW_INDICES] = (MatArray){sparse->ir, sparse->nir, index};
    }
    arrays[MAT_REAL_PARTS] = values;
    if (variable->isComplex && values.data != NULL) {
        const mat_complex_split_t *parts = values.data;
        arrays[MAT_REAL_PARTS].data = parts->Re;
        arrays[MAT_IMAGINARY_PARTS] = (MatArray){parts->Im, values.count, element};
    }
    for (int k = 0; k < MAT_ARRAYS; k++)
        if (arrays[k].count > 0 && arrays[k].data == NULL)
            return false;
    return true;
}

static const char *load(MatFile *file, const Variable *wanted, MatArray arrays[MAT_ARRAYS]) {
    char name[sizeof wanted->name];
    const size_t length = strcspn(wanted->name, ".");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, wanted->name);
    complaint[0] = '\0';
    if (file->loaded == NULL || strcmp(file->loaded->name, name) != 0) {
        Mat_VarFree(file->loaded);
        file->loaded = Mat_VarRead(file->mat, name);
    }
    const matvar_t *variable = file->loaded;
    if (variable != NULL && wanted->name[length] != '\0')
        variable =
            is_single_struct(variable) ? Mat_VarGetStructFieldByName(file->loaded, wanted->name + length + 1, 0) : NULL;
    const bool is_as_listed = is_numeric(variable) && (variable->class_type == MAT_C_SPARSE) == wanted->is_sparse;
    return outcome(is_as_listed && describe(variable, arrays), "matio does not read its values");
}

static void close_file(MatFile *file) {
    if (file == NULL)
        return;
    Mat_VarFree(file->loaded);
    if (file->mat != NULL)
        (void)Mat_Close(file->mat);
    free(file);
}

__attribute__((visibility("default")))
const MatReader lamina_mat_reader = {MAT_READER_VERSION, open_file, load, close_file};
