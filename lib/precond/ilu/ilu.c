/* Incomplete factors of each rank's part of the matrix, applied on its device. Where the method needs no symmetry, the
 * parts overlap by one layer of neighbours, and each rank keeps only its own unknowns (restricted additive Schwarz). */
#include "precond/preconditioner.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/dispatch.h"
#include "device/reals.h"
#include "precond/ilu/inverse.h"
#include "sparse/subdomain.h"

#include <math.h>

enum { LEVEL_BEGIN, TASK_BEGIN, SOURCE, FACTOR, OUTPUT_SLOT };

/* A launch costs a few times what a group's barrier does, so one group runs the narrow levels. */
enum { NARROW_LEVEL = 512, MOST_LEVELS_A_LAUNCH = 1024 };

static void keep_list(Preconditioner *pc, const Substitution *list) {
    const int32_t terms = list->task_begin[list->tasks];
    pc->arrays[LEVEL_BEGIN] = (MirroredArray){.indices = list->level_begin, .count = list->levels + 1};
    pc->arrays[TASK_BEGIN] = (MirroredArray){.indices = list->task_begin, .count = list->tasks + 1};
    pc->arrays[SOURCE] = (MirroredArray){.indices = list->source, .count = terms};
    pc->arrays[FACTOR] = (MirroredArray){.reals = list->factor, .count = terms};
    pc->arrays[OUTPUT_SLOT] = (MirroredArray){.indices = list->output_slot, .count = list->outputs};
    pc->work_length = (int64_t)list->inputs + list->tasks;
    pc->dependent_steps = list->levels;
}

static Substitution list_of(const Preconditioner *pc) {
    const MirroredArray *arrays = pc->arrays;
    const int32_t tasks = (int32_t)arrays[TASK_BEGIN].count - 1;
    return (Substitution){.inputs = (int32_t)pc->work_length - tasks,
                          .outputs = (int32_t)arrays[OUTPUT_SLOT].count,
                          .tasks = tasks,
                          .levels = (int32_t)arrays[LEVEL_BEGIN].count - 1,
                          .level_begin = arrays[LEVEL_BEGIN].indices,
                          .task_begin = arrays[TASK_BEGIN].indices,
                          .source = arrays[SOURCE].indices,
                          .factor = arrays[FACTOR].reals,
                          .output_slot = arrays[OUTPUT_SLOT].indices};
}

static Status adapt(Preconditioner *pc, const Device *device) {
    if (pc->leveled || device_is_host(device))
        return LAMINA_OK;
    Substitution list = list_of(pc);
    Substitution leveled;
    const Status status = substitution_in_levels(&device->job->error, &list, &leveled);
    pc->leveled = status == LAMINA_OK;
    if (pc->leveled)
        keep_list(pc, &leveled);
    substitution_destroy(pc->leveled ? &list : &leveled);
    return status;
}

static void run_levels(const Preconditioner *pc, const Substitution *list, Workspace *space, int32_t first,
                       int32_t end) {
    Device *device = space->device;
    const int32_t first_task = list->level_begin[first], end_task = list->level_begin[end];
    const bool one_group = !pc->leveled || end - first > 1;
    Launch launch = {
        .kernel = KERNEL_SUBSTITUTE,
        .dispatch = dispatch_choose(device, KERNEL_SUBSTITUTE, one_group ? 1 : end_task - first_task),
        .buffers = {[BUFFER_SCALARS] = space->scalars.buffer, [BUFFER_OPERANDS] = pc->work.buffer},
        .parameters = {.gate = S_STOP,
                       .flags = one_group ? FLAG_ONE_GROUP : 0,
                       .first = first,
                       .items = end - first,
                       .held = list->inputs},
        .bytes = (list->task_begin[end_task] - list->task_begin[first_task] + (int64_t)(end_task - first_task)) *
                 (reals_bytes(device, 1) + (int64_t)sizeof(int32_t))};
    for (int32_t array = LEVEL_BEGIN; array <= FACTOR; array++)
        launch.buffers[BUFFER_OPERANDS + 1 + array] = pc->arrays[array].on_device.buffer;
    device_launch_columns(device, STREAM_MAIN, &launch, space->first_column, space->end_column);
}

static bool is_narrow(const Substitution *list, int32_t level) {
    return level < list->levels && list->level_begin[level + 1] - list->level_begin[level] <= NARROW_LEVEL;
}

static void apply(const Preconditioner *pc, Operator *a, Workspace *space, Buffer z, Buffer r) {
    const Substitution list = list_of(pc);
    if (pc->overlaps)
        operator_exchange(a, r);
    if (list.inputs == 0)
        return;
    LAUNCH_OVER(space, list.inputs, KERNEL_COPY, until_stop(), pc->work.buffer, r);
    for (int32_t first = 0, end = 1; first < list.levels; first = end++) {
        while (is_narrow(&list, first) && is_narrow(&list, end) && end - first < MOST_LEVELS_A_LAUNCH)
            end++;
        run_levels(pc, &list, space, first, end);
    }
    LAUNCH(space, KERNEL_GATHER, until_stop(), z, pc->work.buffer, pc->arrays[OUTPUT_SLOT].on_device.buffer);
}

/* While the factors become a list, and that a list in levels, the host holds each entry about three times. */
static int64_t budget_for(const PreconditionerRequest *request) {
    enum { BYTES_PER_ENTRY = 48, MOST = 1500000000 };
    const double wanted = request->config->ilu_fill * (double)csr_entries(&request->a->matrix->local);
    return smaller((int64_t)fmin(wanted, MOST), memory_share(request->a->job->node_ranks) / BYTES_PER_ENTRY);
}

/* Leaves out the zeros, which the matching does not take. */
static void scale_nonzeros(Csr *csr, int32_t exponent) {
    const double scale = ldexp(1, exponent);
    int64_t entry = 0, kept = 0;
    for (int32_t row = 0; row < csr->rows; row++) {
        for (; entry < csr->row_begin[row + 1]; entry++) {
            csr->column[kept] = csr->column[entry];
            csr->value[kept] = scale * csr->value[entry];
            kept += csr->value[kept] != 0;
        }
        csr->row_begin[row + 1] = kept;
    }
}

/* The overlap is given up where its rows would dwarf some rank's own. */
static Status take_subdomain(Preconditioner *pc, Subdomain *subdomain) {
    enum { ALWAYS_ALLOWED = 1 << 20, MOST_ALLOWED = (1 << 27) - 1 };
    const HostOperator *a = pc->request.a;
    const SubdomainRequest wanted = {.overlap = pc->overlaps ? 1 : 0,
                                     .most_remote_nonzeros =
                                         clamp(3 * csr_entries(&a->matrix->local), ALWAYS_ALLOWED, MOST_ALLOWED)};
    TRY(subdomain_create(a->job, a->matrix, wanted, subdomain));
    pc->overlaps = subdomain->overlap > 0;
    scale_nonzeros(&subdomain->local, pc->request.exponent);
    return LAMINA_OK;
}

Status ilu_create(Preconditioner *pc) {
    const PreconditionerRequest *request = &pc->request;
    Job *job = request->a->job;
    const InverseRequest wanted = {.symmetric = request->use != USE_GENERAL,
                                   .sign = traits_sign(request->traits),
                                   .budget = budget_for(request),
                                   .outputs = request->a->matrix->local.rows};
    pc->overlaps = !wanted.symmetric && job->ranks > 1;
    Subdomain subdomain = {0};
    Substitution list = {0};
    InverseSummary summary = {0};
    Status status = take_subdomain(pc, &subdomain);
    if (status == LAMINA_OK)
        status = job_agree(job, inverse_create(&job->error, &subdomain.local, &wanted, &list, &summary));
    subdomain_destroy(&subdomain);
    if (status != LAMINA_OK) {
        substitution_destroy(&list);
        return status;
    }
    keep_list(pc, &list);
    pc->apply = apply;
    pc->adapt = adapt;
    const int64_t entries = job_sum(job, summary.entries);
    const double drop = job_max_real(job, summary.drop), shift = job_max_real(job, summary.shift);
    job_log(job, LAMINA_LOG_DETAIL,
            "ilu: %s of %s entries, %.1f times the matrix's; dropped below %.0e, shifted by %.0e%s",
            wanted.symmetric ? "Cholesky factors" : "LU factors", text_count(entries).text,
            (double)entries / (double)larger(request->a->matrix->entries, 1), drop, shift,
            pc->overlaps ? "; the ranks' parts overlap" : "");
    return LAMINA_OK;
}
