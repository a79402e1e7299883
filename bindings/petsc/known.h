/* What a program tells PETSc's own preconditioners, and so this one: field splits, coordinates and a discrete gradient.
 * Every function is collective. */
#ifndef LAMINA_BINDINGS_PETSC_KNOWN_H
#define LAMINA_BINDINGS_PETSC_KNOWN_H

#include <petscksp.h>

#include <stdbool.h>

enum { MOST_FIELDS = 16 };

/* A field is an index set, or else some components of each node. */
typedef struct Split {
    IS rows;
    PetscInt *components;
    PetscInt component_count;
} Split;

typedef struct Known {
    Split splits[MOST_FIELDS];
    PetscInt split_count;
    PetscInt block_size;    /* for those, or 0 for the matrix's */
    bool has_used_splits;   /* later ones are then ignored, as by PETSc's field split */
    PetscReal *coordinates; /* point by point */
    PetscInt dimensions;
    PetscInt points; /* this rank's */
    Mat gradient;
    Vec edge_vectors[3];
    bool is_new; /* since the last set-up */
} Known;

/* Answers PETSc's functions for these, until known_close(). The PC's data must begin with its zeroed Known. */
PetscErrorCode known_open(PC pc);
PetscErrorCode known_close(PC pc);

/* The unknowns of a node. */
PetscErrorCode known_block_size(const Known *known, Mat mat, PetscInt *block_size);

/* Forgets it all. */
PetscErrorCode known_clear(Known *known);

#endif
