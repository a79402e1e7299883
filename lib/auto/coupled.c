#include "auto/coupled.h"

#include "krylov/type.h"

/* `settings` has keys and values in turn, and then NULL. */
static void set_all(OpSpec *spec, const char *const *settings) {
    for (; *settings != NULL; settings += 2)
        (void)spec_set(spec, settings[0], settings[1]);
}

#define SET(spec, ...) set_all(spec, (const char *const[]){__VA_ARGS__, NULL})

/* What the user has named stands. */
static OpSpec tree_with(const Problem *problem, const char *pc, const char *restart) {
    OpSpec spec = problem->config->tree;
    if (chooses_method(problem->config))
        SET(&spec, "method", "gmres");
    if (!spec_has(&spec, restart_setting.key))
        SET(&spec, restart_setting.key, restart);
    SET(&spec, "pc", pc);
    schema_prune(&spec);
    return spec;
}

static OpSpec split_with(const Problem *problem, const char *schur, const char *restart) {
    OpSpec spec = tree_with(problem, "fieldsplit", restart);
    SET(&spec, "pc.schur", schur, "pc.0.pc", "amg", "pc.1.pc", "amg");
    if (spec_is(&spec, "method", "minres"))
        SET(&spec, "pc.composition", "additive");
    return spec;
}

static const char *const long_restart = "200";

/* The iteration is so regular that a short basis loses nothing. If it is slow, K may be elliptic after all, in a
 * hierarchical basis. */
static CoupledTrees for_mass_matrix(const Problem *problem) {
    const bool is_symmetric = problem->features->saddle.skewness < 0.05;
    CoupledTrees trees = {
        {split_with(problem, "simple", is_symmetric ? "10" : ""), split_with(problem, "diagonal", long_restart)},
        2,
        "the matrix is a saddle point whose first block is like a mass matrix"};
    SET(&trees.specs[0], "pc.0.pc", "jacobi");
    if (!spec_has(&trees.specs[0], "pc.composition"))
        SET(&trees.specs[0], "pc.composition", "symmetric");
    SET(&trees.specs[1], "pc.1.pc", "jacobi");
    return trees;
}

/* The skewness is about half of a cell's Peclet number. */
static CoupledTrees for_convection(const Problem *problem) {
    const double skewness = problem->features->saddle.skewness;
    CoupledTrees trees = {{split_with(problem, "pcd", ""), split_with(problem, "pcd", long_restart)},
                          2,
                          "the matrix is a saddle point with convection"};
    if (skewness < 0.1)
        SET(&trees.specs[0], "pc.0.pc.coarsening", "smoothed-aggregation", "pc.0.pc.smoother.pc", "dilu");
    else if (skewness > 0.33)
        SET(&trees.specs[0], "pc.0.pc.cycle", "v", "pc.0.pc.smoother.pc", "dilu");
    SET(&trees.specs[1], "pc.0.pc.smoother.pc", "dilu");
    return trees;
}

/* Smoothing the finest prolongator repays its set-up only in two dimensions, or for short rows. */
static CoupledTrees for_elliptic(const Problem *problem) {
    const SaddlePoint *saddle = &problem->features->saddle;
    const bool is_relaxed = saddle->storage > 0.1 || saddle->diffusion > 10;
    const char *schur = is_relaxed ? "diagonal" : "cahouet-chabard";
    CoupledTrees trees = {{split_with(problem, schur, ""), split_with(problem, schur, long_restart)},
                          2,
                          is_relaxed ? "the matrix is a saddle point with a second block, as in poroelasticity"
                                     : "the matrix is a saddle point like that of Stokes flow"};
    for (OpSpec *spec = trees.specs; spec < trees.specs + trees.count; spec++) {
        if (spec > trees.specs || saddle->row_length <= (is_relaxed ? 30 : 18) ||
            problem->features->growth.dimensions <= 2)
            SET(spec, "pc.0.pc.coarsening", "smoothed-aggregation");
        if (is_relaxed && saddle->diffusion < 1)
            SET(spec, "pc.1.pc", "jacobi");
    }
    return trees;
}

static CoupledTrees for_reservoir(const Problem *problem) {
    CoupledTrees trees = {{tree_with(problem, "cpr", ""), tree_with(problem, "cpr", long_restart)},
                          2,
                          "the matrix looks like a reservoir's"};
    SET(&trees.specs[0], "pc.pressure.pc.coarsening", "mixed-aggregation");
    SET(&trees.specs[1], "pc.pressure.pc.smoother.pc", "dilu");
    return trees;
}

CoupledTrees coupled_trees(const Problem *problem) {
    const SaddlePoint *saddle = &problem->features->saddle;
    const KrylovMethod *named = chooses_method(problem->config) ? NULL : krylov_method_for(&problem->config->tree);
    const Requirement requirement = named != NULL ? named->requirement : REQUIRE_NOTHING;
    const bool is_skew = saddle->skewness > 0.005;
    if (problem->features->is_reservoir && requirement == REQUIRE_NOTHING)
        return for_reservoir(problem);
    if (!saddle->is_found || (requirement != REQUIRE_NOTHING && (requirement != REQUIRE_POSITIVE || is_skew)))
        return (CoupledTrees){0};
    return !saddle->is_elliptic ? for_mass_matrix(problem) : is_skew ? for_convection(problem) : for_elliptic(problem);
}

void coupled_name_wrong_fields(const Problem *problem) {
    if (problem->features->saddle.has_wrong_fields && chooses_pc(problem->config))
        job_log(problem->job, LAMINA_LOG_WARNING,
                "the matrix is a saddle point whose constraints are not the highest field, which makes this slow; "
                "renumber the fields, or leave them out");
}
