/* Restricted additive Schwarz: each rank solves for its own rows and some layers of their neighbours, and keeps only
 * its own unknowns. A subdomain's vectors are the whole matrix's, with the remote rows in the room for ghosts.
 * That matrix may first be relocated. */
#include "precond/schwarz.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/reals.h"
#include "graph/nodes.h"
#include "precond/relocation.h"
#include "sparse/subdomain.h"

#include <math.h>

static const Setting overlap_setting = {
    .key = "pc.overlap", INTEGER_OR_AUTO(0, 1000), .help = "schwarz: layers of neighbours that a subdomain takes in"};
static const Setting subdomains_setting = {
    .key = "pc.subdomains", INTEGER_OR_AUTO(1, 1e9), .help = "schwarz: gathers the rows onto at most so many ranks"};
static const Setting matching_setting = {.key = "pc.matching",
                                         ONE_OF("never|always"),
                                         .initial = "never",
                                         .help = "schwarz: first moves large entries onto the diagonal, across ranks"};

typedef struct Schwarz {
    Job alone;
    Context context;
    int32_t subdomains;
    bool is_relocated;
    Relocation relocation;
    const DistMatrix *whole; /* the request's matrix, or the relocation's */
    VecSpace *space;         /* likewise */
    Subdomain subdomain;     /* whose matrix `local` has taken */
    Matrix local;
    Exchange exchange;
} Schwarz;

static bool matches(const OpSpec *node) {
    return spec_is(node, matching_setting.key, "always");
}

static unsigned properties_of(const OpSpec *node) {
    return setting_or(node, &overlap_setting, 0) > 0 || matches(node) ? PROPERTY_NONSYMMETRIC : 0;
}

/* Collective. `auto` gives the overlap up where it would break the symmetry, or its rows would dwarf some rank's own.
 * Any other stops short of filling the host, as a dense row's neighbours would. */
static SubdomainRequest request_for(const LinOp *op) {
    enum { ALWAYS_ALLOWED = 1 << 20, MOST_ALLOWED = (1 << 27) - 1, BYTES_PER_NONZERO = 100 };
    const Schwarz *pc = op->state;
    const double overlap = setting_in(&op->request.spec, &overlap_setting).real;
    SubdomainRequest request = {.overlap = (int32_t)overlap,
                                .block_size = block_size_find(linop_job(op), pc->whole),
                                .most_remote_nonzeros =
                                    larger(memory_share(pc->context.node_ranks) / BYTES_PER_NONZERO, ALWAYS_ALLOWED)};
    if (overlap == NUMBER_AUTO) {
        request.overlap = op->request.requirement == REQUIRE_NOTHING && pc->subdomains > 1;
        request.most_remote_nonzeros = clamp(3 * csr_nonzeros(&pc->whole->local), ALWAYS_ALLOWED, MOST_ALLOWED);
    }
    return request;
}

/* Local. A principal submatrix has the whole's symmetry and signs, unless the rows have been matched. */
static Status create_local_solver(LinOp *op) {
    Schwarz *pc = op->state;
    const Matrix *given = op->request.matrix;
    Matrix *local = &pc->local;
    matrix_init(local, &pc->context, pc->subdomain.matrix.rows.count, given->exponent);
    local->space = pc->space;
    local->copy = pc->subdomain.matrix;
    pc->subdomain.matrix = (DistMatrix){0};
    Traits traits = given->traits;
    traits.row_scales = NULL;
    const Status status = matches(&op->request.spec) ? matrix_adopt_copy(local) : matrix_adopt_copy_as(local, &traits);
    if (status != LAMINA_OK)
        return FAIL(&linop_job(op)->error, status, "%s", pc->alone.error.message);
    LinOpRequest request = linop_child_request(op, "local", local);
    request.context = &pc->context;
    request.whole = pc->whole;
    request.sign = matches(&op->request.spec) ? traits_sign(&local->traits) : request.sign;
    LinOp *child = NULL;
    return linop_add_child(op, &request, &child);
}

/* Only the ranks that keep rows then share a host's memory. */
static Status relocate(LinOp *op) {
    Schwarz *pc = op->state;
    TRY(relocation_create(op->request.matrix, (RelocationRequest){pc->subdomains, matches(&op->request.spec)},
                          &pc->relocation));
    pc->whole = &pc->relocation.moved.matrix;
    pc->space = &pc->relocation.space;
    int idle = pc->whole->rows.count == 0;
    MPI_Allreduce(MPI_IN_PLACE, &idle, 1, MPI_INT, MPI_SUM, linop_job(op)->node);
    pc->context.node_ranks = (int)larger(pc->context.node_ranks - idle, 1);
    return LAMINA_OK;
}

static Status create(LinOp *op) {
    Schwarz *pc = op->state;
    Job *job = linop_job(op);
    const OpSpec *spec = &op->request.spec;
    job_create_local(&pc->alone, job);
    pc->context = *op->request.context;
    pc->context.job = &pc->alone;
    pc->exchange.plan = &pc->subdomain.plan;
    pc->subdomains = (int32_t)fmin(setting_or(spec, &subdomains_setting, job->ranks), job->ranks);
    pc->is_relocated = pc->subdomains < job->ranks || matches(spec);
    pc->whole = op->request.matrix->host->matrix;
    pc->space = op->request.matrix->space;
    if (pc->is_relocated)
        TRY(relocate(op));
    const SubdomainRequest request = request_for(op);
    TRY(subdomain_create(job, &pc->alone, pc->whole, request, &pc->subdomain));
    if (pc->subdomain.overlap < setting_or(spec, &overlap_setting, 0))
        job_log(job, LAMINA_LOG_WARNING, "%s%s: only %d of the %d layers fit in the host's memory", op->request.key,
                overlap_setting.key, pc->subdomain.overlap, request.overlap);
    return job_agree(job, pc->whole->rows.count > 0 ? create_local_solver(op) : LAMINA_OK);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Schwarz *pc = op->state;
    pc->space->length = (int32_t)larger(pc->space->length, pc->local.rows);
    if (pc->is_relocated)
        relocation_declare(&pc->relocation, plan);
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

static void solve_subdomain(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Schwarz *pc = op->state;
    if (schwarz_overlap(op) > 0)
        exchange_ghosts(&pc->exchange, r, reals_at(frame->device, r, pc->whole->rows.count));
    if (op->child_count > 0)
        linop_apply(op->children[0], frame, z, r);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Schwarz *pc = op->state;
    if (!pc->is_relocated) {
        solve_subdomain(op, frame, z, r);
        return;
    }
    relocation_bring(&pc->relocation, frame, r);
    solve_subdomain(op, frame, vec_buffer(&pc->relocation.solution), vec_buffer(&pc->relocation.rhs));
    relocation_return(&pc->relocation, frame, z);
}

static Work work(LinOp *op) {
    return op->child_count > 0 ? linop_work(op->children[0]) : (Work){0};
}

static void describe(LinOp *op, Description *description) {
    const int32_t count = ((const Schwarz *)op->state)->subdomains;
    text_format(description->detail, sizeof description->detail, "%d subdomain%s, overlap %d%s", count,
                count == 1 ? "" : "s", schwarz_overlap(op), matches(&op->request.spec) ? ", matched across ranks" : "");
}

static void destroy(LinOp *op) {
    Schwarz *pc = op->state;
    matrix_destroy(&pc->local);
    subdomain_destroy(&pc->subdomain);
    relocation_destroy(&pc->relocation);
    if (pc->context.job != NULL)
        job_destroy(&pc->alone);
}

const LinOpType schwarz_type = {
    .schema = {.name = "schwarz",
               .roles = ROLE_PC,
               .settings = (const Setting *const[]){&overlap_setting, &subdomains_setting, &matching_setting, NULL},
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
