/* A real preconditioner for a complex symmetric K + i M with semidefinite parts: its child inverts K + M. That leaves
 * eigenvalues on a line between 1 and i, whatever the phases. A real matrix is its own sum. */
#include "precond/complex_parts.h"

static Status create(LinOp *op) {
    ComplexParts *parts = op->state;
    const LinOpRequest request = linop_child_request(op, "sum", op->request.matrix);
    LinOp *child = NULL;
    return op->request.matrix->host->matrix->is_complex ? complex_parts_create(op, request, parts)
                                                        : linop_add_child(op, &request, &child);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    ComplexParts *parts = op->state;
    if (parts->solver != NULL)
        complex_parts_declare(parts, plan);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    const ComplexParts *parts = op->state;
    if (parts->solver != NULL)
        complex_parts_apply(parts, frame, z, r);
    else
        linop_apply(op->children[0], frame, z, r);
}

static Work work(LinOp *op) {
    const ComplexParts *parts = op->state;
    return parts->solver != NULL ? complex_parts_work(op, parts) : linop_work(op->children[0]);
}

static void destroy(LinOp *op) {
    complex_parts_destroy(op, op->state);
}

const LinOpType real_sum_type = {.schema = {.name = "real-sum",
                                            .roles = ROLE_PC,
                                            .properties = PROPERTY_UNCONJUGATED,
                                            .children = (const ChildSlot[]){{.name = "sum", .initial = "amg"}, {0}}},
                                 .state_size = sizeof(ComplexParts),
                                 .takes_deferred = true,
                                 .create = create,
                                 .declare = declare,
                                 .apply = apply,
                                 .work = work,
                                 .destroy = destroy};
