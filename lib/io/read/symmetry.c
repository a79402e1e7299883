#include "io/read/symmetry.h"

#include "base/integer.h"
#include "io/read/relist.h"
#include "sparse/assembly/assemble.h"

static const Shape symmetries[] = {{.mirror = 0}, {.mirror = 1}, {.mirror = 1, .hermitian = true}, {.mirror = -1}};

static const Shape *symmetry_named(const char *name) {
    for (size_t k = 0; k < COUNT_OF(symmetries); k++)
        if (strcmp(name, shape_symmetry_name(&symmetries[k])) == 0)
            return &symmetries[k];
    return NULL;
}

Status symmetry_check_name(Error *error, const char *given) {
    if (given == NULL || symmetry_named(given) != NULL)
        return LAMINA_OK;
    return FAIL(error, LAMINA_BAD_INPUT,
                "the symmetry is general, symmetric, hermitian or skew-symmetric, not \"%.200s\"", given);
}

static bool fold(const void *context, Entry *entry) {
    (void)context;
    *entry = (Entry){larger(entry->row, entry->column), smaller(entry->row, entry->column), 1.0};
    return entry->row != entry->column;
}

/* Whether some entry's mirror image is listed too. If none is, they are one triangle in another order of the unknowns.
 */
static Status find_pairs(Job *job, const Listing *listing, bool *has_pairs) {
    Listing folded = {0};
    DistMatrix matrix = {0};
    int64_t duplicates = 0;
    Status status = relist_copy(job, listing, listing->shape, (EntryMap){fold, NULL}, &folded);
    if (status == LAMINA_OK)
        status = dist_matrix_assemble(job, &folded.set, NULL, &matrix, &duplicates);
    *has_pairs = duplicates > 0;
    dist_matrix_destroy(&matrix);
    listing_destroy(&folded);
    return status;
}

static Status mirror(Reading *reading, const Shape *symmetry, const Extents *extents) {
    Listing *listing = &reading->main;
    const Place place = {&reading->job->error, listing->path, 0};
    Shape shape = listing->shape;
    shape.mirror = symmetry->mirror;
    shape.hermitian = symmetry->hermitian && shape.is_complex;
    if (reading->triangle == TRIANGLE_DOUBTFUL) /* its last rows or columns may show only in the other triangle */
        shape.rows = shape.columns = larger(shape.rows, shape.columns);
    TRY(shape_check_sizes(place, &shape));
    TRY(shape_check_diagonal(place, &shape, (Entry){0, 0, extents->diagonal[0]}, extents->diagonal[1]));
    reading->info.symmetry = shape_symmetry_name(&shape);
    return relist(reading->job, listing, shape, (EntryMap){0});
}

static Status follow_format(Reading *reading, const Extents *extents) {
    Job *job = reading->job;
    const Sides sides = extents->sides;
    if (sides.below + sides.above == 0)
        return LAMINA_OK;
    bool has_pairs = sides.below > 0 && sides.above > 0;
    if (reading->triangle == TRIANGLE_DOUBTFUL)
        return has_pairs ? LAMINA_OK
                         : FAIL(&job->error, LAMINA_BAD_INPUT,
                                "%s: the file lists only the %s triangle, and does not say whether the matrix is "
                                "symmetric; add --symmetry symmetric to mirror it, or --symmetry general",
                                reading->main.path, sides.below > 0 ? "lower" : "upper");
    if (has_pairs)
        TRY(find_pairs(job, &reading->main, &has_pairs));
    if (has_pairs)
        return LAMINA_OK;
    job_log(job, LAMINA_LOG_WARNING, "%s: one triangle is listed, which in this format means a symmetric matrix",
            reading->main.path);
    return mirror(reading, symmetry_named("symmetric"), extents);
}

Status symmetry_settle(Reading *reading, const char *path, const char *given) {
    Job *job = reading->job;
    if (reading->triangle == TRIANGLE_DECLARED)
        return given == NULL || strcmp(given, reading->info.symmetry) == 0
                   ? LAMINA_OK
                   : FAIL(&job->error, LAMINA_BAD_INPUT, "%s: the matrix is declared %s; leave out --symmetry %s", path,
                          reading->info.symmetry, given);
    const Shape *symmetry = given != NULL ? symmetry_named(given) : NULL;
    if (symmetry != NULL ? symmetry->mirror == 0 : reading->triangle == TRIANGLE_LITERAL)
        return LAMINA_OK;
    const Extents extents = relist_survey(job, &reading->main);
    if (symmetry == NULL)
        return follow_format(reading, &extents);
    if (extents.sides.below > 0 && extents.sides.above > 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the file lists both triangles, and --symmetry %s mirrors one; leave it out", path, given);
    return mirror(reading, symmetry, &extents);
}
