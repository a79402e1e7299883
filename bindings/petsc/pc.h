/* The plug-in that gives a PETSc program `-pc_type lamina`. It calls the public interface only. Every function is
 * collective. */
#ifndef LAMINA_PLUGIN_PC_H
#define LAMINA_PLUGIN_PC_H

#include "lamina/lamina.h"

#include <petscksp.h>

/* A call of Lamina's that fails becomes an error of PETSc's. */
#define CALL_LAMINA(pc, context, call)                                                                                 \
    PetscCheck((call) == LAMINA_OK, PetscObjectComm((PetscObject)(pc)), PETSC_ERR_LIB, "Lamina: %s",                   \
               lamina_context_message(context))

typedef struct Settings {
    lamina_config *config;
    double rtol, atol; /* these three as in `config` */
    int64_t max_iterations;
    bool has_rtol; /* the user has set it */
} Settings;

/* The defaults and the LAMINA_* variables. */
PetscErrorCode settings_create(PC pc, Settings *settings);
/* Between PetscOptionsBegin() and its end. */
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *OptionItems;
#else
typedef PetscOptionItems OptionItems;
#endif
PetscErrorCode settings_read(PC pc, OptionItems PetscOptionsObject, lamina_context *context, Settings *settings);

/* A rank's rows of a Mat, and what else decides whether a solver can take them as new values. */
typedef struct Pattern {
    PetscInt rows;
    PetscInt block_size;
    PetscInt modes;
    int64_t *offsets;
    PetscInt *columns;
} Pattern;

/* A Mat as Lamina holds it. */
typedef struct System {
    Pattern pattern;
    lamina_matrix *matrix;
    lamina_solver *solver;
    bool is_current; /* false also where the Mat has a value that is not finite */
    bool is_symmetric;
    int64_t builds, updates;
} System;

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, Mat mat, System *system);
PetscErrorCode system_clear(System *system);

/* How well an application must solve. */
typedef struct Goal {
    double aim;          /* the rtol that Lamina gets */
    double need;         /* the relative residual, as it stands or by rows, above which the application has failed */
    double atol;         /* one that meets it has not */
    double hope;         /* the share of the outer b above which a part outside the range ends the solve */
    bool takes_floor;    /* nor has one that is as exact as rounding allows */
    bool gets_residuals; /* each input is the outer method's residual, so a small one needs few digits */
} Goal;

/* Local. `ksp` is NULL where none has announced its solve. */
PetscErrorCode goal_choose(KSP ksp, const Settings *settings, Goal *goal);

#endif
