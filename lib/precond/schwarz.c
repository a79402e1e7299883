/* Restricted additive Schwarz: each rank solves for its own rows and some layers of their neighbours, and keeps only
 * its own unknowns. A subdomain's vectors are the whole matrix's, with the remote rows in the room for ghosts. */
#include "precond/schwarz.h"

#include "base/text.h"
#include "device/reals.h"
#include "graph/nodes.h"
#include "sparse/subdomain.h"

static const Setting overlap_setting = {
    .key = "pc.overlap", INTEGER_OR_AUTO(0, 1000), .help = "schwarz: layers of neighbours that a subdomain takes in"};

typedef struct Schwarz {
    Job alone;
    Context context;
    Subdomain subdomain; /* whose matrix `local` has taken */
    Matrix local;
    Exchange exchange;
} Schwarz;

static unsigned properties_of(const OpSpec *node) {
    return setting_or(node, &overlap_setting, 0) > 0 ? PROPERTY_NONSYMMETRIC : 0;
}

/* Collective. `auto` gives the overlap up where it would break the symmetry, or its rows would dwarf some rank's own.
 */
static SubdomainRequest request_for(const LinOp *op) {
    enum { ALWAYS_ALLOWED = 1 << 20, MOST_ALLOWED = (1 << 27) - 1 };
    const double overlap = setting_in(&op->request.spec, &overlap_setting).real;
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    SubdomainRequest request = {.overlap = (int32_t)overlap, .block_size = block_size_find(linop_job(op), matrix)};
    if (overlap == NUMBER_AUTO) {
        request.overlap = op->request.requirement == REQUIRE_NOTHING && linop_job(op)->ranks > 1;
        request.most_remote_nonzeros = clamp(3 * csr_nonzeros(&matrix->local), ALWAYS_ALLOWED, MOST_ALLOWED);
    }
    return request;
}

/* Local. A principal submatrix has the whole's symmetry and signs. */
static Status create_local_solver(LinOp *op) {
    Schwarz *pc = op->state;
    const Matrix *whole = op->request.matrix;
    Matrix *local = &pc->local;
    matrix_init(local, &pc->context, pc->subdomain.matrix.rows.count, whole->exponent);
    local->space = whole->space;
    local->copy = pc->subdomain.matrix;
    pc->subdomain.matrix = (DistMatrix){0};
    Traits traits = whole->traits;
    traits.row_scales = NULL;
    const Status status = matrix_adopt_copy_as(local, &traits);
    if (status != LAMINA_OK)
        return FAIL(&linop_job(op)->error, status, "%s", pc->alone.error.message);
    LinOpRequest request = linop_child_request(op, "local", local);
    request.context = &pc->context;
    request.whole = whole->host->matrix;
    LinOp *child = NULL;
    return linop_add_child(op, &request, &child);
}

static Status create(LinOp *op) {
    Schwarz *pc = op->state;
    Job *job = linop_job(op);
    job_create_local(&pc->alone, job);
    pc->context = *op->request.context;
    pc->context.job = &pc->alone;
    pc->exchange.plan = &pc->subdomain.plan;
    TRY(subdomain_create(job, &pc->alone, op->request.matrix->host->matrix, request_for(op), &pc->subdomain));
    return job_agree(job, op->request.matrix->rows > 0 ? create_local_solver(op) : LAMINA_OK);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Schwarz *pc = op->state;
    VecSpace *space = op->request.matrix->space;
    space->length = (int32_t)larger(space->length, pc->local.rows);
    if (pc->subdomain.overlap > 0)
        memory_plan_declare(
            plan, (Resource){RESOURCE_EXCHANGE, .exchange = &pc->exchange, .is_distributed = linop_job(op)->ranks > 1});
}

LinOp *schwarz_local_solver(const LinOp *schwarz) {
    return schwarz->child_count > 0 ? schwarz->children[0] : NULL;
}

int32_t schwarz_overlap(const LinOp *schwarz) {
    return ((const Schwarz *)schwarz->state)->subdomain.overlap;
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Schwarz *pc = op->state;
    if (schwarz_overlap(op) > 0)
        exchange_ghosts(&pc->exchange, r, reals_at(frame->device, r, op->request.matrix->rows));
    if (op->child_count > 0)
        linop_apply(op->children[0], frame, z, r);
}

static Work work(LinOp *op) {
    return op->child_count > 0 ? linop_work(op->children[0]) : (Work){0};
}

static void describe(LinOp *op, Description *description) {
    const int ranks = linop_job(op)->ranks;
    text_format(description->detail, sizeof description->detail, "%d subdomain%s, overlap %d", ranks,
                ranks == 1 ? "" : "s", schwarz_overlap(op));
}

static void destroy(LinOp *op) {
    Schwarz *pc = op->state;
    matrix_destroy(&pc->local);
    subdomain_destroy(&pc->subdomain);
    if (pc->context.job != NULL)
        job_destroy(&pc->alone);
}

const LinOpType schwarz_type = {.schema = {.name = "schwarz",
                                           .roles = ROLE_PC,
                                           .settings = (const Setting *const[]){&overlap_setting, NULL},
                                           .children = (const ChildSlot[]){{.name = "local", .initial = "ilu"}, {0}},
                                           .properties_of = properties_of},
                                .state_size = sizeof(Schwarz),
                                .create = create,
                                .declare = declare,
                                .apply = apply,
                                .work = work,
                                .describe = describe,
                                .destroy = destroy};

Status schwarz_wrap(LinOp *op, LinOp **schwarz) {
    LinOpRequest request = op->request;
    request.spec = (OpSpec){""};
    (void)spec_set(&request.spec, "pc", schwarz_type.schema.name);
    SpecEntry entry;
    for (size_t place = 0; spec_next(&op->request.spec, &place, &entry);) {
        char key[KEY_SIZE + sizeof "pc.local."];
        text_format(key, sizeof key, "pc.local.%s", entry.key);
        (void)spec_set(&request.spec, key, entry.value.text);
    }
    return linop_add_child(op, &request, schwarz);
}
