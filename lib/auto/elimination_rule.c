#include "auto/elimination_rule.h"

#include "config/schema.h"
#include "sparse/constraints.h"

/* Jacobi needs none of it, and under convection there is no symmetry to regain. */
static bool helps_saddle_point(const Traits *traits, const SaddlePoint *saddle) {
    return saddle->is_elliptic && (traits->penalty_rows > 0 ||
                                   (traits->fixed_rows > 0 && !traits->nearly_symmetric && saddle->skewness < 1e-3));
}

/* A factorisation takes the matrix as it is, and so does a field split unless it is of a border. */
bool elimination_is_wanted(const Config *config, const DistMatrix *matrix, const Traits *traits,
                           const Features *features) {
    if (!config->eliminate_constraints || (schema_method_properties(&config->tree) & PROPERTY_TAKES_NO_PC) != 0)
        return false;
    if (features->saddle.is_found)
        return helps_saddle_point(traits, &features->saddle);
    const bool has_border = matrix->field_count == 0 && traits->shown.zero_diagonals > traits->multiplier_rows;
    return (has_border || !schema_tree_has(&config->tree, PROPERTY_TAKES_FIELDS)) &&
           constraints_are_likely(matrix, traits);
}
