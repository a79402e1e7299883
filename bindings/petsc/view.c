#include "view.h"

#include "call.h"
#include "plugin.h"

#include <lamina/tools.h>
#include <petsc/private/pcimpl.h>

#include <stdlib.h>

static PetscErrorCode view_system(PC pc, PetscViewer viewer) {
    const Plugin *plugin = pc->data;
    const System *system = &plugin->system;
    lamina_rank_info *ranks = NULL;
    CALL_LAMINA(pc, plugin->context, lamina_solver_ranks(system->solver, &ranks));
    const lamina_rank_info first = ranks != NULL ? *ranks : (lamina_rank_info){0};
    free(ranks);
    PetscCall(PetscViewerASCIIPrintf(viewer, "  first rank: %s (%s), threads %d\n", first.backend, first.name,
                                     first.threads));
    if (plugin->settings.is_linear)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  applied as a linear preconditioner\n"));
    else if (plugin->source == SOURCE_OPERATOR)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  built from the operator, not the second matrix\n"));
    else if (system->product.mat != NULL)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  matrix-free operator, %s a matrix to precondition from\n",
                                         system->matrix != NULL ? "with" : "without"));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  block size %" PetscInt_FMT ", near-null vectors %" PetscInt_FMT "\n",
                                     system->pattern.block_size, system->pattern.near_nullspace_size));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  fields %" PetscInt_FMT ", coordinates %" PetscInt_FMT ", vertices of a gradient %" PetscInt_FMT "\n",
        system->hints.fields, system->hints.dimensions, system->hints.vertices));
    return PetscViewerASCIIPrintf(viewer,
                                  "  builds %" PetscInt64_FMT ", updates %" PetscInt64_FMT
                                  ", applications %" PetscInt64_FMT ", iterations %" PetscInt64_FMT "\n",
                                  (PetscInt64)system->builds, (PetscInt64)system->updates,
                                  (PetscInt64)plugin->applications, (PetscInt64)plugin->iterations);
}

PetscErrorCode plugin_view(PC pc, PetscViewer viewer) {
    const Plugin *plugin = pc->data;
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text)
        return 0;
    PetscCall(PetscViewerASCIIPrintf(viewer, "  Lamina %s\n", LAMINA_VERSION));
    if (plugin->system.solver != NULL)
        PetscCall(view_system(pc, viewer));
    if (plugin->last[0] != '\0')
        PetscCall(PetscViewerASCIIPrintf(viewer, "  last solve: %s\n", plugin->last));
    for (int32_t i = 0; i < plugin->tree_size; i++) {
        const lamina_operator *op = &plugin->tree[i];
        PetscCall(PetscViewerASCIIPrintf(viewer, "    %*s%s %s%s%s\n", 2 * op->depth, "", op->key, op->type,
                                         op->detail[0] != '\0' ? ": " : "", op->detail));
    }
    return 0;
}
