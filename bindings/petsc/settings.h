/* Lamina's settings as PETSc's options. Both functions are collective. */
#ifndef LAMINA_BINDINGS_PETSC_SETTINGS_H
#define LAMINA_BINDINGS_PETSC_SETTINGS_H

#include <lamina/solve.h>
#include <petscksp.h>

typedef struct Settings {
    lamina_config *config;
    double rtol, atol; /* these three as in `config` */
    int64_t max_iterations;
    bool is_linear; /* an application is one of Lamina's preconditioner, and no solve */
    bool has_pc;    /* the user has named it */
    bool has_rtol;  /* the user has set it */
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

#endif
