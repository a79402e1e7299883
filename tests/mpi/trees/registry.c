/* What every type in the registry must do, in every place where the settings can name it. A new type is covered as
 * soon as it is listed there. */
#include "trees.h"

#include "base/module.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 5, N = SIDE * SIDE, TEXT_SIZE = 256 };

static const Grid first_values = {.side = SIDE, .seed = 1}, new_values = {.side = SIDE, .seed = 2, .is_negative = true};

#define require(condition, settings)                                                                                   \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            fail_msg("%s: not %s", settings, #condition);                                                              \
    } while (0)

static int64_t layer_bytes(const StoredMatrix *matrix) {
    int64_t bytes = matrix->payload.on_device.bytes;
    for (int32_t block = 0; block < matrix->local.hot_blocks; block++)
        bytes += matrix->local.hot[block].memory.bytes;
    for (int32_t slot = 0; slot < MAX_RING_SLOTS; slot++)
        bytes += matrix->local.ring.slots[slot].memory.bytes;
    return bytes;
}

/* Each matrix also declares the most that rounding its hot layers up can add. */
static void check_bytes(const Rig *rig, const char *settings) {
    const Tree *tree = &rig->solver->tree;
    MemoryPlan plan = {.device = &rig->solver->device};
    linop_declare(tree->iterative, &plan);
    int64_t declared = memory_plan_fixed_bytes(&plan, tree->nrhs);
    FOR_EACH_RESOURCE (resource, &plan)
        declared += resource->kind == RESOURCE_MATRIX ? layer_bytes(resource->matrix) - allocation_bytes(0) : 0;
    memory_plan_clear(&plan);
    if (declared != rig->solver->device.memory.bytes)
        fail_msg("%s: %lld bytes are declared, and %lld allocated", settings, (long long)declared,
                 (long long)rig->solver->device.memory.bytes);
}

/* Gaussian elimination without pivoting, in place. */
static bool is_definite(double *m, double sign) {
    for (int32_t k = 0; k < N; k++) {
        if (!(sign * m[k * N + k] > 0))
            return false;
        for (int32_t i = k + 1; i < N; i++)
            for (int32_t j = k + 1; j < N; j++)
                m[i * N + j] -= m[i * N + k] / m[k * N + k] * m[k * N + j];
    }
    return true;
}

/* An operator is linear if it acts on any vector as its columns say. */
static void check_linear(Rig *rig, const char *settings, double sign) {
    const Layout *rows = &rig->matrix.rows;
    double *m = probe_dense(rig);
    check_bytes(rig, settings);
    probe_apply(rig);
    const double tolerance = probe_tolerance(rig) * fabs(m[0]);
    for (int32_t row = 0; row < rows->count; row++) {
        double left = rig->x[row];
        for (int32_t j = 0; j < N; j++)
            left -= m[(rows->first + row) * N + j] * sample_number(77, j);
        require(fabs(left) < N * tolerance, settings);
    }
    const LinOp *pc = rig_krylov(rig)->pc;
    if (pc->request.requirement != REQUIRE_NOTHING) {
        for (int32_t at = 0; at < N * N; at++)
            require(fabs(m[at] - m[at % N * N + at / N]) < tolerance, settings);
        /* The identity cannot be negative, and CG is indifferent to that. */
        const bool is_either = pc->type->divisors != NULL && pc->type->divisors(pc).handle == NULL;
        require(is_definite(m, pc->request.requirement == REQUIRE_DEFINITE && !is_either ? sign : 1), settings);
    }
    free(m);
}

/* Of an inner iteration only the sign can be known. */
static void check_nonlinear(Rig *rig, const char *settings, double sign) {
    probe_apply(rig);
    double r_z = 0;
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        r_z += rig->b[row] * rig->x[row];
    MPI_Allreduce(MPI_IN_PLACE, &r_z, 1, MPI_DOUBLE, MPI_SUM, rig->job->comm);
    require((rig_krylov(rig)->pc->request.requirement == REQUIRE_POSITIVE ? 1 : sign) * r_z > 0, settings);
}

/* Leaves M b in the rig's x. */
static void check_operator(Rig *rig, const char *settings) {
    const double sign = traits_sign(&rig->traits);
    check_bytes(rig, settings);
    if (linop_has(rig_krylov(rig)->pc, PROPERTY_NONLINEAR))
        check_nonlinear(rig, settings, sign);
    else
        check_linear(rig, settings, sign);
}

/* Settings may be refused as contradicting one another, such as CG with a nonsymmetric part, or for want of fields.
 * Returns whether they ran.
 */
static bool check_tree(Rig *rig, const char *settings) {
    rig_stop(rig);
    grid_set_values(rig, first_values);
    const Status status = rig_try_start(rig, "%s halo=staged kernel_optimizations.value_compression=false %s",
                                        settings_under_test(), settings);
    if (status != LAMINA_OK && config_check(&rig->solver->config, &(Error){""}) != LAMINA_OK)
        return false;
    if (status == LAMINA_BAD_INPUT && strstr(rig->job->error.message, "reaches no coarse level") != NULL)
        return false;
    if (status != LAMINA_OK)
        fail_msg("%s: %s", settings, rig->job->error.message);
    check_operator(rig, settings);
    grid_set_values(rig, new_values);
    probe_apply(rig);
    const uint64_t updated = rig_fingerprint(rig);
    check_bytes(rig, settings);
    rig_start(rig, "%s halo=staged kernel_optimizations.value_compression=false %s", settings_under_test(), settings);
    check_operator(rig, settings);
    require(rig_fingerprint(rig) == updated, settings);
    return true;
}

/* Each of these methods makes another requirement. Returns how many took the preconditioner. */
static int32_t check_under_methods(Rig *rig, const char *pc) {
    static const char *const methods[] = {"gmres restart=1", "cg", "minres"};
    int32_t taken = 0;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        char settings[2 * TEXT_SIZE];
        text_format(settings, sizeof settings, "method=%s %s", methods[i], pc);
        taken += check_tree(rig, settings);
    }
    return taken;
}

static int32_t check_as_child(Rig *rig, const OpSchema *type, const OpSchema *parent, const ChildSlot *slot) {
    const bool as_pc = (type->roles & (ROLE_PC | slot->more_roles)) != 0;
    char pc[TEXT_SIZE];
    text_format(pc, sizeof pc, "pc=%s pc.%s.%s=%s", parent->name, slot->name, as_pc ? "pc" : "method", type->name);
    if (!as_pc && (type->roles & ROLE_METHOD) == 0)
        return 0;
    if (!as_pc && (type->properties & PROPERTY_TAKES_NO_PC) == 0)
        text_format(pc + strlen(pc), sizeof pc - strlen(pc), " pc.%s.pc=jacobi pc.%s.max_iterations=3", slot->name,
                    slot->name);
    return check_under_methods(rig, pc);
}

static void check_type(Rig *rig, const OpSchema *type) {
    char pc[TEXT_SIZE];
    text_format(pc, sizeof pc, "pc=%s", type->name);
    int32_t taken = (type->roles & ROLE_PC) != 0 ? check_under_methods(rig, pc) : 0;
    for (size_t i = 0; registry_schema(i) != NULL; i++)
        for (const ChildSlot *slot = registry_schema(i)->children; slot != NULL && slot->name != NULL; slot++)
            taken += check_as_child(rig, type, registry_schema(i), slot);
    require(taken >= ((type->properties & PROPERTY_NONSYMMETRIC) != 0 ? 1 : 3), type->name);
}

/* They are no mesh's, but any span a space. Some rows have one vertex, and some none. */
static void give_edges(DistMatrix *matrix) {
    enum { VERTICES = 7, COLUMNS = EDGE_VECTOR + 2 };
    const int32_t count = matrix->rows.count;
    const Edges edges = {calloc((size_t)(COLUMNS * count) + 1, sizeof(double)), count, COLUMNS, VERTICES};
    assert_non_null(edges.values);
    for (int32_t row = 0; row < count; row++) {
        const int64_t edge = matrix->rows.first + row;
        edges_column(&edges, EDGE_TAIL)[row] = (double)(edge % (VERTICES + 1));
        edges_column(&edges, EDGE_HEAD)[row] = edge > 0 ? (double)((edge + 1 + edge / 8) % (VERTICES + 1)) : 0;
        edges_column(&edges, EDGE_WEIGHT)[row] = 1;
        for (int32_t column = EDGE_VECTOR; column < COLUMNS; column++)
            edges_column(&edges, column)[row] = sample_number((uint64_t)column, edge);
    }
    matrix->edges = edges;
}

void every_type_keeps_its_contract(void **state) {
    Rig *rig = grid_create(*state, first_values);
    give_edges(&rig->matrix);
    for (size_t i = 0; registry_schema(i) != NULL; i++) {
        const unsigned properties = registry_schema(i)->properties;
        if ((properties & PROPERTY_TAKES_NO_PC) == 0 ||
            module_is_built((properties & PROPERTY_TAKES_PETSC_OPTIONS) != 0 ? "petsc" : "mumps"))
            check_type(rig, registry_schema(i));
    }
    rig_destroy(rig);
}
