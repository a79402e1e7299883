#include "device/select.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/text.h"
#include "base/threads.h"
#include "config/schema.h"
#include "device/share.h"

typedef struct Selector {
    Job *job;
    const Config *config;
    int64_t rows;
    Selection *selection;
    Claim claim;
    char warning[LAMINA_MESSAGE_SIZE];
    bool lacked_double; /* a device was passed over for that */
} Selector;

static DeviceOffer candidate_of(const Selector *selector, int32_t ordinal) {
    const Backend *backend = selector->selection->choice.backend;
    DeviceProperties properties;
    backend->describe(ordinal, &properties);
    DeviceOffer candidate = {.identity = share_identify(selector->selection->choice.kind, &properties),
                             .ordinal = ordinal,
                             .near = threads_are_on_node(properties.numa_node)};
    if (selector->config->device_selection == SELECT_HIGHEST_COMPUTE) {
        candidate.merit = (double)properties.compute_units * (double)larger(properties.megahertz, 1);
    } else if (selector->config->device_selection == SELECT_MOST_MEMORY) {
        const int64_t free_bytes = backend->peek_free_memory != NULL ? backend->peek_free_memory(ordinal) : 0;
        candidate.merit = (double)(free_bytes > 0 ? free_bytes : properties.memory_bytes);
    }
    return candidate;
}

/* Leaves the claim without candidates if that device has already failed. */
static Status claim_ordinal(Selector *selector, int32_t devices) {
    Job *job = selector->job;
    const OrdinalList *list = &selector->config->device_ordinal;
    Claim *claim = &selector->claim;
    if (list->count > 1 && job->node_rank >= list->count)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "device_ordinal: lists %d devices for the %d ranks of a host; give one for each, or a single one",
                    list->count, job->node_ranks);
    const int32_t ordinal = list->ordinal[list->count > 1 ? job->node_rank : 0];
    if (ordinal >= devices)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "device_ordinal: rank %d sees %d %s device%s, numbered from 0, and none is number %d; see `lamina "
                    "devices`",
                    job->rank, devices, backend_name(selector->selection->choice.kind), devices == 1 ? "" : "s",
                    ordinal);
    for (int32_t i = 0; i < claim->count; i++)
        if (claim->candidates[i].ordinal == ordinal)
            claim->choice = i;
    if (claim->choice == UNDECIDED)
        claim->count = 0;
    return LAMINA_OK;
}

/* Why a device is not to be taken, or NULL. */
static const char *objection_to(Selector *selector, int32_t ordinal, bool takes_software) {
    DeviceProperties properties;
    selector->selection->choice.backend->describe(ordinal, &properties);
    if ((selector->selection->rejected >> ordinal & 1) != 0)
        return "its devices have failed";
    if (selector->config->precision == PRECISION_DOUBLE && !properties.has_double) {
        selector->lacked_double = true;
        return "its device has no double precision; leave precision at auto";
    }
    return properties.software && !takes_software ? "its device is a CPU in software, which only --backend selects"
                                                  : NULL;
}

static void list_candidates(Selector *selector, int32_t devices, bool takes_software,
                            char reason[BACKEND_REASON_SIZE]) {
    for (int32_t ordinal = 0; ordinal < devices; ordinal++) {
        const char *objection = objection_to(selector, ordinal, takes_software);
        if (objection == NULL)
            selector->claim.candidates[selector->claim.count++] = candidate_of(selector, ordinal);
        else
            text_format(reason, BACKEND_REASON_SIZE, "%s", objection);
    }
}

/* A named back end takes a software device by its ordinal, or where it has no other. */
static Status claim_devices(Selector *selector, char reason[BACKEND_REASON_SIZE]) {
    DeviceChoice *choice = &selector->selection->choice;
    const int32_t devices = (int32_t)smaller(registry_find(choice->kind, &choice->backend, reason), MAX_DEVICES);
    const Config *config = selector->config;
    Claim *claim = &selector->claim;
    const bool named = config->backend != BACKEND_AUTO;
    list_candidates(selector, devices, named && config->device_ordinal.count > 0, reason);
    if (claim->count == 0 && named)
        list_candidates(selector, devices, true, reason);
    if (claim->count == 0)
        return LAMINA_OK;
    if (!backend_is_gpu(choice->kind) || config->device_selection == SELECT_FIRST)
        claim->choice = 0;
    else if (config->device_ordinal.count > 0)
        return claim_ordinal(selector, devices);
    else if (config->device_selection == SELECT_ROUND_ROBIN)
        claim->choice = selector->job->node_rank % claim->count;
    claim->by_merit = config->device_selection != SELECT_AUTO;
    return LAMINA_OK;
}

/* Of the methods that take their vectors on the host, only cuDSS's has any use for a GPU. */
static bool solves_on_host(const Config *config) {
    const unsigned properties = schema_method_properties(&config->tree);
    return (properties & PROPERTY_TAKES_NO_PC) != 0 &&
           ((properties & PROPERTY_TAKES_PETSC_OPTIONS) != 0 || !module_is_built("cudss"));
}

/* Where the CPU is forbidden, even a small matrix goes to the GPU. */
static bool wants_gpu(const Config *config, int64_t rows) {
    return config->enabled &&
           ((rows >= config->min_problem_size && !solves_on_host(config)) || !config->allow_cpu_fallback);
}

bool selection_allows(const Config *config, int64_t rows, BackendKind kind) {
    if (config->backend != BACKEND_AUTO)
        return kind == config->backend;
    return backend_is_gpu(kind) ? kind != BACKEND_METAL && wants_gpu(config, rows) : config->allow_cpu_fallback;
}

static bool names_a_gpu(const Config *config) {
    return config->device_ordinal.count > 0 || config->device_selection != SELECT_AUTO;
}

/* A host without GPUs is nothing to warn about, unless the job was given some or asks for one. */
static bool expects_gpu(const Config *config) {
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};
    bool expected = names_a_gpu(config);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *devices = getenv(variables[i]);
        expected = expected || (devices != NULL && (devices[0] == 'G' || (devices[0] >= '0' && devices[0] <= '9')));
    }
    return expected;
}

static Status claim_next_backend(Selector *selector) {
    const Config *config = selector->config;
    Selection *selection = selector->selection;
    DeviceChoice *choice = &selection->choice;
    const bool first_try = selection->rejected == 0;
    char cause[LAMINA_MESSAGE_SIZE] = "";
    for (; choice->kind < BACKEND_COUNT; choice->kind++, selection->rejected = 0) {
        if (choice->kind == BACKEND_AUTO || !selection_allows(config, selector->rows, choice->kind))
            continue;
        char reason[BACKEND_REASON_SIZE] = "";
        TRY(claim_devices(selector, reason));
        if (selector->claim.count > 0)
            break;
        job_log(selector->job, LAMINA_LOG_DETAIL, "%s is passed over: %s", backend_name(choice->kind), reason);
        if (cause[0] == '\0')
            text_format(cause, sizeof cause, "%s: %s", backend_name(choice->kind), reason);
    }
    if (choice->kind == BACKEND_COUNT)
        return FAIL(&selector->job->error, LAMINA_UNAVAILABLE, "%s%s",
                    config->allow_cpu_fallback || config->backend != BACKEND_AUTO
                        ? "backend "
                        : "allow_cpu_fallback: is false, and no GPU is usable; ",
                    cause);
    if (backend_is_gpu(choice->kind) || config->backend != BACKEND_AUTO || !config->enabled)
        return LAMINA_OK;
    if (solves_on_host(config))
        job_log(selector->job, LAMINA_LOG_DETAIL, "no GPU is started for a method that runs on the host");
    else if (!wants_gpu(config, selector->rows))
        job_log(selector->job, names_a_gpu(config) ? LAMINA_LOG_INFO : LAMINA_LOG_DETAIL,
                "no GPU is started for fewer rows than min_problem_size, %s",
                text_count(config->min_problem_size).text);
    else if (!first_try || expects_gpu(config) || selector->lacked_double)
        text_format(selector->warning, sizeof selector->warning, "falling back to the CPU (%s); %s",
                    backend_name(choice->kind), cause);
    return LAMINA_OK;
}

static Status make_claim(Selector *selector, Claim **claims) {
    const Selection *selection = selector->selection;
    TRY(ALLOCATE(&selector->job->error, *claims, selector->job->node_ranks));
    selector->claim = (Claim){.starting = !selection->settled, .choice = UNDECIDED};
    if (!selection->settled)
        return claim_next_backend(selector);
    selector->claim.candidates[selector->claim.count++] = candidate_of(selector, selection->choice.ordinal);
    selector->claim.choice = 0;
    return LAMINA_OK;
}

static void settle(Selector *selector, const Claim *claims) {
    const int32_t ranks = selector->job->node_ranks;
    const Claim *own = &claims[selector->job->node_rank];
    const DeviceOffer *chosen = &own->candidates[own->choice];
    Selection *selection = selector->selection;
    selection->settled = true;
    selection->choice.ordinal = chosen->ordinal;
    selection->sharers = share_load(claims, ranks, chosen->identity, true);
    int32_t idle = 0;
    for (int32_t i = 0; i < own->count; i++)
        idle += share_load(claims, ranks, own->candidates[i].identity, false) == 0;
    const int32_t load = share_load(claims, ranks, chosen->identity, false);
    if (load > 1 && idle > 0)
        text_format(selector->warning, sizeof selector->warning,
                    "%d ranks share %s device %d while %d other device%s idle; leave device_selection and "
                    "device_ordinal unset to spread them",
                    load, backend_name(selection->choice.kind), chosen->ordinal, idle, idle == 1 ? " sits" : "s sit");
}

Status select_devices(Job *job, const Config *config, int64_t rows, Selection *selection) {
    Selector selector = {.job = job, .config = config, .rows = rows, .selection = selection};
    Claim *claims = NULL;
    const Status status = job_agree(job, make_claim(&selector, &claims));
    if (status == LAMINA_OK) {
        MPI_Allgather(&selector.claim, sizeof(Claim), MPI_BYTE, claims, sizeof(Claim), MPI_BYTE, job->node);
        share_devices(claims, job->node_ranks);
        if (!selection->settled)
            settle(&selector, claims);
        job_log_any(job, LAMINA_LOG_WARNING, selector.warning);
    }
    free(claims);
    return status;
}

void selection_reject(Selection *selection) {
    selection->rejected |= UINT64_C(1) << selection->choice.ordinal;
    selection->settled = false;
}
