/* Threshold incomplete factors (ILUT), applied on the device. On several ranks it is Schwarz over each one's own. */
#include "precond/ilu/ilu.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/dispatch.h"
#include "device/reals.h"
#include "precond/ilu/inverse.h"
#include "precond/schwarz.h"

#include <math.h>

static const Setting fill_setting = {.key = "ilu_fill",
                                     REAL(1, 1000),
                                     .initial = "10",
                                     .help = "cap on the nonzeros of incomplete factors, over the matrix's"};

enum { LEVEL_BEGIN, TASK_BEGIN, SOURCE, FACTOR, OUTPUT_SLOT, ARRAYS };

/* A launch costs a few times what a group's barrier does, so one group runs the narrow levels. */
enum { NARROW_LEVEL = 512, MOST_LEVELS_A_LAUNCH = 1024 };

typedef struct Ilu {
    LinOp *schwarz; /* on several ranks, in place of all but the summary */
    InverseSummary summary;
    Substitution list;
    bool is_scheduled;   /* its tasks are sorted into levels, for a GPU */
    Kept arrays[ARRAYS]; /* which borrow the list's */
    VecSpace slot_space;
    Vec slots;
} Ilu;

double ilu_fill_limit(const OpSpec *node) {
    return setting_in(node, &fill_setting).real;
}

/* While the factors become a list, and that a list in levels, the host holds each nonzero about three times. */
static int64_t budget_for(const LinOp *op, const Csr *own) {
    enum { BYTES_PER_NONZERO = 48, MOST = 1500000000 };
    const double wanted = ilu_fill_limit(&op->request.spec) * (double)csr_nonzeros(own);
    return smaller((int64_t)fmin(wanted, MOST), memory_share(op->request.context->node_ranks) / BYTES_PER_NONZERO);
}

/* Leaves out the zeros, which the matching does not take. */
static Status copy_nonzeros(Error *error, const Matrix *matrix, Csr *to) {
    const Csr *from = &matrix->host->matrix->local;
    const double scale = ldexp(1, matrix->exponent);
    TRY(csr_create(error, from->rows, from->rows, csr_nonzeros(from), to));
    int64_t kept = 0;
    for (int32_t row = 0; row < from->rows; row++) {
        FOR_EACH_ENTRY (entry, from, row) {
            to->column[kept] = from->column[entry];
            to->value[kept] = scale * from->value[entry];
            kept += to->value[kept] != 0;
        }
        to->row_begin[row + 1] = kept;
    }
    return LAMINA_OK;
}

static Status factorise(LinOp *op) {
    Ilu *pc = op->state;
    const LinOpRequest *request = &op->request;
    Error *error = &linop_job(op)->error;
    const Csr *own = &(request->whole != NULL ? request->whole : request->matrix->host->matrix)->local;
    const InverseRequest wanted = {.symmetric = request->requirement != REQUIRE_NOTHING,
                                   .sign = request->sign,
                                   .budget = budget_for(op, own),
                                   .outputs = own->rows,
                                   .threads = linop_job(op)->threads,
                                   .single = linop_device(op)->single};
    Csr copy = {0};
    Status status = copy_nonzeros(error, request->matrix, &copy);
    if (status == LAMINA_OK)
        status = inverse_create(error, &copy, &wanted, &pc->list, &pc->summary);
    csr_destroy(&copy);
    return status;
}

static Status wrap(LinOp *op) {
    Ilu *pc = op->state;
    const Job *job = linop_job(op);
    TRY(schwarz_wrap(op, &pc->schwarz));
    const LinOp *local = schwarz_local_solver(pc->schwarz);
    const InverseSummary own = local != NULL ? ((const Ilu *)local->state)->summary : (InverseSummary){0};
    pc->summary.nonzeros = job_sum(job, own.nonzeros);
    pc->summary.drop = job_max_real(job, own.drop);
    pc->summary.shift = job_max_real(job, own.shift);
    return LAMINA_OK;
}

static double fill_of(const LinOp *op) {
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    return (double)((const Ilu *)op->state)->summary.nonzeros /
           (double)larger(larger(matrix->nonzeros, matrix->rows.total), 1);
}

static const char *factors_name(const LinOp *op) {
    return op->request.requirement != REQUIRE_NOTHING ? "Cholesky factors" : "LU factors";
}

static const char *overlap_note(const Ilu *pc) {
    return pc->schwarz != NULL && schwarz_overlap(pc->schwarz) > 0 ? "; the ranks' parts overlap" : "";
}

static Status create(LinOp *op) {
    const Ilu *pc = op->state;
    TRY(linop_job(op)->ranks > 1 ? wrap(op) : factorise(op));
    if (op->request.whole == NULL)
        job_log(linop_job(op), LAMINA_LOG_DETAIL,
                "ilu: %s of %s nonzeros, %.1f times the matrix's; dropped below %.0e, shifted by %.0e%s",
                factors_name(op), text_count(pc->summary.nonzeros).text, fill_of(op), pc->summary.drop,
                pc->summary.shift, overlap_note(pc));
    return LAMINA_OK;
}

static Status schedule_levels(Ilu *pc, const Device *device) {
    if (pc->is_scheduled || device->context == NULL || device_is_host(device))
        return LAMINA_OK;
    Substitution leveled;
    const Status status = substitution_in_levels(&device->job->error, &pc->list, &leveled);
    pc->is_scheduled = status == LAMINA_OK;
    substitution_destroy(pc->is_scheduled ? &pc->list : &leveled);
    if (pc->is_scheduled)
        pc->list = leveled;
    return status;
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Ilu *pc = op->state;
    if (pc->schwarz != NULL)
        return;
    const Status status = schedule_levels(pc, plan->device);
    plan->status = plan->status != LAMINA_OK ? plan->status : status;
    const Substitution *list = &pc->list;
    const int32_t terms = list->task_begin[list->tasks];
    const Kept arrays[ARRAYS] = {KEPT(list->level_begin, list->levels + 1), KEPT(list->task_begin, list->tasks + 1),
                                 KEPT(list->source, terms), KEPT(list->factor, terms),
                                 KEPT(list->output_slot, list->outputs)};
    for (int32_t array = 0; array < ARRAYS; array++) {
        pc->arrays[array].host = arrays[array].host;
        pc->arrays[array].bytes = arrays[array].bytes;
        declare_array(plan, array == FACTOR ? RESOURCE_DOUBLES : RESOURCE_BYTES, &pc->arrays[array]);
    }
    pc->slot_space.length = list->inputs + list->tasks;
    declare_vector(plan, &pc->slots, &pc->slot_space);
}

static void run_levels(const Ilu *pc, Frame *frame, int32_t first, int32_t end) {
    Device *device = frame->device;
    const Substitution *list = &pc->list;
    const int32_t first_task = list->level_begin[first], end_task = list->level_begin[end];
    const bool one_group = !pc->is_scheduled || end - first > 1;
    Launch launch = {
        .kernel = KERNEL_SUBSTITUTE,
        .dispatch = dispatch_choose(device, KERNEL_SUBSTITUTE, one_group ? 1 : end_task - first_task),
        .buffers = {[BUFFER_SCALARS] = frame->scalars.buffer, [BUFFER_OPERANDS] = vec_buffer(&pc->slots)},
        .parameters = {.gate = S_STOP,
                       .flags = one_group ? FLAG_ONE_GROUP : 0,
                       .first = first,
                       .items = end - first,
                       .held = list->inputs},
        .bytes = (list->task_begin[end_task] - list->task_begin[first_task] + (int64_t)(end_task - first_task)) *
                 (reals_bytes(device, 1) + (int64_t)sizeof(int32_t))};
    for (int32_t array = LEVEL_BEGIN; array <= FACTOR; array++)
        launch.buffers[BUFFER_OPERANDS + 1 + array] = pc->arrays[array].on_device.buffer;
    device_launch_columns(device, STREAM_MAIN, &launch, frame->first_column, frame->end_column);
}

static bool is_narrow(const Substitution *list, int32_t level) {
    return level < list->levels && list->level_begin[level + 1] - list->level_begin[level] <= NARROW_LEVEL;
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    const Ilu *pc = op->state;
    const Substitution *list = &pc->list;
    if (pc->schwarz != NULL)
        linop_apply(pc->schwarz, frame, z, r);
    if (list->inputs == 0)
        return;
    LAUNCH_OVER(frame, list->inputs, KERNEL_COPY, scaled_until_stop(linop_sign_of_positive(op)), vec_buffer(&pc->slots),
                r);
    for (int32_t first = 0, end = 1; first < list->levels; first = end++) {
        while (is_narrow(list, first) && is_narrow(list, end) && end - first < MOST_LEVELS_A_LAUNCH)
            end++;
        run_levels(pc, frame, first, end);
    }
    LAUNCH_OVER(frame, list->outputs, KERNEL_GATHER, until_stop(), z, vec_buffer(&pc->slots),
                pc->arrays[OUTPUT_SLOT].on_device.buffer);
}

/* Its reads are scattered. */
static Work work(LinOp *op) {
    const Ilu *pc = op->state;
    if (pc->schwarz != NULL)
        return linop_work(pc->schwarz);
    const double bytes = linop_declared_bytes(op);
    return (Work){.bytes = 3 * bytes, .steps = pc->list.levels};
}

static void describe(LinOp *op, Description *description) {
    text_format(description->detail, sizeof description->detail, "%s, %.1f times the matrix's nonzeros%s",
                factors_name(op), fill_of(op), overlap_note(op->state));
}

static void destroy(LinOp *op) {
    substitution_destroy(&((Ilu *)op->state)->list);
}

const LinOpType ilu_type = {.schema = {.name = "ilu",
                                       .roles = ROLE_PC,
                                       .properties = PROPERTY_STRONG | PROPERTY_INCOMPLETE_FACTORS,
                                       .settings = (const Setting *const[]){&fill_setting, NULL}},
                            .state_size = sizeof(Ilu),
                            .create = create,
                            .declare = declare,
                            .apply = apply,
                            .work = work,
                            .describe = describe,
                            .destroy = destroy};
