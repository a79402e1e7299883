/* For a program that keeps matrices, vectors, settings or checkpoints in files. The rules at the head of solve.h
 * hold here too. */
#ifndef LAMINA_FILES_H
#define LAMINA_FILES_H

#include "lamina/files_types.h"
#include "lamina/solve.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Loading. ---- */

/* `source` is a file, "-" for rank 0's standard input, or a model problem such as "gen:poisson7:100". */
lamina_status lamina_matrix_load(lamina_context *context, const char *source, lamina_matrix **matrix);
/* lamina_matrix_load(), during which the GPU that a solver with these settings would take is started. The matrix
 * may hold a little of its memory until the first solver is created. */
lamina_status lamina_matrix_load_for(lamina_context *context, const char *source, const lamina_config *config,
                                     lamina_matrix **matrix);
/* lamina_matrix_load_for(), for a file that does not declare its symmetry: "general" takes the entries as they are, and
 * "symmetric", "hermitian" or "skew-symmetric" mirrors its one triangle. `symmetry` and `config` may be NULL. */
lamina_status lamina_matrix_load_as(lamina_context *context, const char *source, const char *symmetry,
                                    const lamina_config *config, lamina_matrix **matrix);
/* Has the file's columns, and is complex if the file or the matrix is. */
lamina_status lamina_vector_load(lamina_matrix *matrix, lamina_vector_role role, const char *path,
                                 lamina_vector **vector);
/* The right-hand side or the guess that came in the matrix's file, where lamina_matrix_info says that there is one. */
lamina_status lamina_vector_load_included(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector);
/* Replaces the values with those of a file that has as many columns. A real file may fill a complex vector. */
lamina_status lamina_vector_read(lamina_vector *vector, const char *path);
/* lamina_config_from_json() from a file. Rank 0 reads it for every rank that gives the same path; a rank may give
 * another, or NULL. */
lamina_status lamina_config_load(lamina_context *context, lamina_config *config, const char *path);

/* ---- Saving. Every value reads back exactly, and a file appears whole or not at all. The end of its name, in any
 * letter case, gives the format: .mtx, .mtx.gz, .mtx.bz2, .mtx.xz or .mtx.zst for Matrix Market, or .petsc. ---- */

/* For a .petsc file only. */
typedef struct lamina_save_options {
    const lamina_vector *rhs;   /* follows the matrix; may be NULL */
    const lamina_vector *guess; /* follows the right-hand side; may be NULL */
    int32_t index_bits;         /* 32, 64, or 0 for 32 unless the sizes need 64 */
} lamina_save_options;

/* Refuses a name that gives no format. */
lamina_status lamina_output_format(lamina_context *context, const char *path, bool *is_petsc);
/* `options` may be NULL. In a .petsc file, a matrix of one column and no right-hand side becomes a Vec. */
lamina_status lamina_matrix_save(const lamina_matrix *matrix, const char *path, const lamina_save_options *options);
/* Fails if lamina_vector_save() would refuse the name or could not write there, and leaves nothing behind. */
lamina_status lamina_output_check_vector(lamina_context *context, const char *path);
/* Also writes .npy, .mat, .csv and .txt, and under a name that gives no format, a Matrix Market array. The name of a
 * format that is not written, such as x.h5, is refused. */
lamina_status lamina_vector_save(const lamina_vector *vector, const char *path);

/* lamina_vector_save(), but once the new file is whole, the one that it replaces is renamed NAME.previous, and an older
 * one of that name NAME.previous.N. On rank 0 `previous` gets the name; it is empty where nothing was kept. */
lamina_status lamina_vector_save_keeping(const lamina_vector *vector, const char *path, lamina_path *previous);

/* ---- Output files of the caller's own, with the same guarantee. ---- */

/* Fails if `path` could not be written, and leaves nothing behind. */
lamina_status lamina_output_check(lamina_context *context, const char *path);
/* Writes rank 0's text. */
lamina_status lamina_output_write(lamina_context *context, const char *path, const char *text, size_t length);
/* Local: renames the file at `path` as lamina_vector_save_keeping() would, and writes none in its place. */
lamina_status lamina_output_set_aside(const char *path, lamina_path *previous, lamina_error *error);

/* ---- Checkpoints. ---- */

/* For the solves that follow. If the file exists, a solve takes x from it; one that is damaged or of another system is
 * LAMINA_BAD_INPUT, and leaves x undefined. A solve that is stopped early fills `result`, and is LAMINA_CHECKPOINTED,
 * or without a path LAMINA_NOT_CONVERGED. Local. */
void lamina_solver_set_checkpointing(lamina_solver *solver, const lamina_checkpointing *checkpointing);
/* For when x is safe: removes the file, if there is one. One that does not belong to the A and b of the last solve
 * stays, and is LAMINA_BAD_INPUT. */
lamina_status lamina_solver_remove_checkpoint(lamina_solver *solver);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
