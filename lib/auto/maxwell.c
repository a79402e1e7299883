#include "auto/maxwell.h"

static bool has_gradient(const DistMatrix *matrix) {
    return matrix->edges.columns > 0;
}

bool maxwell_is_hinted(const Problem *problem) {
    return has_gradient(problem->matrix) && problem->features->edges.are_found && problem->features->suits_multigrid;
}

const char *maxwell_why(const Problem *problem) {
    return has_gradient(problem->matrix) ? "the gradient of edge elements is given"
                                         : "the matrix looks like edge elements, whose gradient it may show";
}

void maxwell_name_missing(const Problem *problem) {
    const EdgeElements *edges = &problem->features->edges;
    const DistMatrix *matrix = problem->matrix;
    if (!chooses_pc(problem->config) || (schema_method_properties(&problem->config->tree) & PROPERTY_TAKES_NO_PC) != 0)
        return;
    if (has_gradient(matrix) && !maxwell_is_hinted(problem))
        job_log(problem->job, LAMINA_LOG_INFO, "the gradient is unused, since the matrix is not definite");
    else if (has_gradient(matrix) && edges_axes(&matrix->edges) == 0)
        job_log(problem->job, LAMINA_LOG_INFO,
                "--coordinates FILE, with a row for each vertex, would make this faster");
    else if (!has_gradient(matrix) && edges->are_found && !edges->are_waves)
        job_log(problem->job, LAMINA_LOG_INFO,
                "the matrix looks like edge elements: --gradient FILE (edges by vertices) and --coordinates FILE (of "
                "the vertices) would make this %s",
                edges->are_tetrahedra ? "faster" : "many times faster on a large mesh");
}
