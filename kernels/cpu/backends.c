#include "cpu/backends.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "cpu/kernels.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

struct BackendContext {
    const CpuKernel *kernels;

    int32_t threads;
    Error error;
};

struct BackendEvent {
    double seconds;
};

static DeviceProperties processor = {.name = "host processor",
                                     .identity = "host",
                                     .has_double = true,
                                     .numa_node = -1,
                                     .group_size = 1,
                                     .patch_bytes = MOST_PATCH_BYTES};

static void name_processor(void) {
#ifdef __x86_64__
    uint32_t brand[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++)
        __get_cpuid(0x80000002U + (uint32_t)leaf, &brand[4 * leaf], &brand[4 * leaf + 1], &brand[4 * leaf + 2],
                    &brand[4 * leaf + 3]);
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    if (length > 0)
        text_format(processor.name, sizeof processor.name, "%.*s", length, name);
#endif
}

/* In a virtual machine, CPUID takes as long as a small solve. */
static void describe(int32_t ordinal, DeviceProperties *properties) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)ordinal;
    pthread_once(&once, name_processor);
    *properties = processor;
}

static BackendContext *open_with(const CpuKernel *kernels, int32_t threads, char reason[BACKEND_REASON_SIZE]) {
    BackendContext *context = malloc(sizeof *context);
    if (context != NULL)
        *context = (BackendContext){.kernels = kernels, .threads = threads};
    else
        text_format(reason, BACKEND_REASON_SIZE, "out of host memory");
    return context;
}

static void close_device(BackendContext *context) {
    free(context);
}

static const char *last_error(BackendContext *context) {
    return context->error.message;
}

static int64_t free_memory(BackendContext *context) {
    (void)context;
    return INT64_MAX;
}

static BackendResult allocate(BackendContext *context, int64_t bytes, void **handle) {
    *handle = memory_allocate(&context->error, bytes, 1);
    return *handle != NULL ? BACKEND_OK : BACKEND_OUT_OF_MEMORY;
}

static void release(BackendContext *context, void *handle) {
    (void)context;
    free(handle);
}

static BackendResult pin(BackendContext *context, void *memory, int64_t bytes, void **handle) {
    (void)context, (void)bytes;
    *handle = memory;
    return BACKEND_OK;
}

static void unpin(BackendContext *context, void *memory, void *handle) {
    (void)context, (void)memory, (void)handle;
}

static BackendResult create_stream(BackendContext *context, bool urgent, BackendStream **stream) {
    (void)context, (void)urgent;
    *stream = NULL;
    return BACKEND_OK;
}

static void destroy_stream(BackendContext *context, BackendStream *stream) {
    (void)context, (void)stream;
}

static BackendResult finish(BackendContext *context, BackendStream *stream) {
    (void)context, (void)stream;
    return BACKEND_OK;
}

static char *address_of(Buffer buffer) {
    return (char *)buffer.handle + buffer.offset;
}

static BackendResult upload(BackendContext *context, BackendStream *stream, Buffer to, const void *from,
                            int64_t bytes) {
    (void)stream;
    memory_copy(address_of(to), from, bytes, context->threads);
    return BACKEND_OK;
}

static BackendResult download(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes) {
    (void)stream;
    memory_copy(to, address_of(from), bytes, context->threads);
    return BACKEND_OK;
}

static void run_groups(CpuKernel kernel, const CpuArguments *arguments, int32_t run, int32_t runs, bool backward) {
    const int32_t begin = (int32_t)share_begin(arguments->groups, run, runs);
    const int32_t end = (int32_t)share_begin(arguments->groups, run + 1, runs);
    for (int32_t group = begin; group < end; group++)
        kernel(arguments, backward ? begin + end - 1 - group : group);
}

static BackendResult launch_kernel(BackendContext *context, BackendStream *stream, const Launch *launch) {
    (void)stream;
    CpuArguments arguments = {.parameters = launch->parameters, .groups = launch->dispatch.work_groups};
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++) {
        const Buffer buffer = launch->buffers[slot];
        arguments.buffers[slot] = buffer.handle != NULL ? address_of(buffer) : NULL;
    }
    const int32_t gate = launch->parameters.gate;
    if (gate != S_NEVER && ((const double *)arguments.buffers[BUFFER_SCALARS])[gate] != 0)
        return BACKEND_OK;
    const CpuKernel kernel = context->kernels[launch->kernel];
    const bool backward = (launch->parameters.flags & FLAG_BACKWARD) != 0;
    const int32_t runs = (int32_t)smaller(context->threads, arguments.groups);
    if (runs == 1) {
        run_groups(kernel, &arguments, 0, 1, backward);
        return BACKEND_OK;
    }
    /* A thread meets the same rows, in its own cache and NUMA node, in every kernel. */
#pragma omp parallel for schedule(static) num_threads(context->threads)
    for (int32_t run = 0; run < runs; run++)
        run_groups(kernel, &arguments, run, runs, backward);
    return BACKEND_OK;
}

static BackendResult launch_setup(BackendContext *context, BackendStream *stream, const SetupLaunch *launch) {
    enum { RUNS_A_THREAD = 16 };
    (void)context, (void)stream;
    const CpuSetupKernel kernel = cpu_setup_kernels[launch->kernel];
    const int64_t runs = (int64_t)RUNS_A_THREAD * launch->teams;
    uint64_t sum = 0;
    uint64_t most = 0;
    if (launch->scratch != NULL)
        memset(launch->scratch, 0, (size_t)(launch->teams * launch->scratch_bytes));
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) reduction(max : most) num_threads(launch->teams)
    for (int64_t turn = 0; turn < runs; turn++) {
        /* Runs at work together lie far apart, so that threads seldom wait for the same huge page to be cleared. */
        const int64_t run = turn % launch->teams * RUNS_A_THREAD + turn / launch->teams;
        const Tally own = kernel(launch, omp_get_thread_num(), share_begin(launch->items, run, runs),
                                 share_begin(launch->items, run + 1, runs));
        sum += own.sum;
        most = own.most > most ? own.most : most;
    }
    if (launch->tally != NULL)
        *launch->tally = (Tally){sum, most};
    return BACKEND_OK;
}

static BackendResult create_event(BackendContext *context, bool timed, BackendEvent **event) {
    (void)timed;
    return ALLOCATE_ZEROED(&context->error, *event, 1) == LAMINA_OK ? BACKEND_OK : BACKEND_OUT_OF_MEMORY;
}

static void destroy_event(BackendContext *context, BackendEvent *event) {
    release(context, event);
}

static BackendResult record(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    (void)context, (void)stream;
    event->seconds = clock_seconds();
    return BACKEND_OK;
}

static BackendResult stream_wait(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    (void)context, (void)stream, (void)event;
    return BACKEND_OK;
}

static BackendResult host_wait(BackendContext *context, BackendEvent *event) {
    return stream_wait(context, NULL, event);
}

static bool has_passed(BackendContext *context, BackendEvent *event) {
    (void)context, (void)event;
    return true;
}

static double seconds_between(BackendContext *context, BackendEvent *earlier, BackendEvent *later) {
    (void)context;
    return later->seconds - earlier->seconds;
}

static int32_t one_device_if(bool supported, const char *name, char reason[BACKEND_REASON_SIZE]) {
    if (!supported)
        text_format(reason, BACKEND_REASON_SIZE, "this processor lacks %s; use another back end", name);
    return supported ? 1 : 0;
}

#ifdef __x86_64__
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define HAS(feature) false
#define cpu_kernels_avx2 NULL
#define cpu_kernels_avx512 NULL
#endif

#define CPU_BACKEND(name, supported, needs)                                                                            \
    static int32_t count_##name(char reason[BACKEND_REASON_SIZE]) {                                                    \
        return one_device_if(supported, needs, reason);                                                                \
    }                                                                                                                  \
    static BackendContext *open_##name(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]) {           \
        (void)ordinal;                                                                                                 \
        return open_with(cpu_kernels_##name, threads, reason);                                                         \
    }                                                                                                                  \
    const Backend name##_backend = {.version = BACKEND_VERSION,                                                        \
                                    .count_devices = count_##name,                                                     \
                                    .describe = describe,                                                              \
                                    .open = open_##name,                                                               \
                                    .close = close_device,                                                             \
                                    .last_error = last_error,                                                          \
                                    .free_memory = free_memory,                                                        \
                                    .allocate = allocate,                                                              \
                                    .release = release,                                                                \
                                    .pin = pin,                                                                        \
                                    .unpin = unpin,                                                                    \
                                    .create_stream = create_stream,                                                    \
                                    .destroy_stream = destroy_stream,                                                  \
                                    .finish = finish,                                                                  \
                                    .upload = upload,                                                                  \
                                    .download = download,                                                              \
                                    .launch = launch_kernel,                                                           \
                                    .address = address_of,                                                             \
                                    .launch_setup = launch_setup,                                                      \
                                    .create_event = create_event,                                                      \
                                    .destroy_event = destroy_event,                                                    \
                                    .record = record,                                                                  \
                                    .stream_wait = stream_wait,                                                        \
                                    .host_wait = host_wait,                                                            \
                                    .has_passed = has_passed,                                                          \
                                    .seconds_between = seconds_between}

CPU_BACKEND(scalar, true, "nothing");
CPU_BACKEND(avx2, HAS("avx2") && HAS("fma"), "AVX2 or FMA");
CPU_BACKEND(avx512, HAS("avx512f") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq"), "AVX-512");
