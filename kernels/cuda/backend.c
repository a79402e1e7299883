/* The back-end table over the CUDA runtime, or over HIP under the same names. */
#include "cuda/kernels.h"

#include "common/pci.h"
#include "cuda/vendor.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct BackendContext {
    int32_t patch_bytes;
    bool compiled_for_units; /* not where the card runs an older one's PTX */
    int32_t ordinal;
    cudaError_t last_error;
};

/* HIP 5 documents an event that was never recorded as not ready. */
struct BackendEvent {
    cudaEvent_t handle;
    bool recorded;
};

static BackendResult checked(BackendContext *context, cudaError_t error) {
    if (error == cudaSuccess)
        return BACKEND_OK;
    context->last_error = error;
    (void)cudaGetLastError(); /* or the next call would report it again */
    return error == cudaErrorMemoryAllocation ? BACKEND_OUT_OF_MEMORY : BACKEND_FAILED;
}

/* The current device belongs to the thread, and the application or another solver may have changed it. */
#define CALL(context, call) (cudaSetDevice((context)->ordinal), checked(context, call))

static char *address_of(Buffer buffer) {
    return (char *)buffer.handle + buffer.offset;
}

/* Two groups must fit a compute unit. */
static int32_t patch_bytes_of(int32_t ordinal) {
    enum { RESERVED = 2 << 10 };
    int bytes = 0;
    (void)cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal);
    bytes = bytes / 2 - RESERVED;
    return bytes < 0 ? 0 : bytes < MOST_PATCH_BYTES ? bytes : MOST_PATCH_BYTES;
}

static void inquire(int32_t ordinal, DeviceProperties *properties) {
    struct cudaDeviceProp device = {.name = "unknown"};
    (void)cudaGetDeviceProperties(&device, ordinal);
    *properties = (DeviceProperties){.memory_bytes = (int64_t)device.totalGlobalMem,
                                     .part = vendor_part(ordinal, &device),
                                     .is_integrated = device.integrated != 0,
                                     .has_double = true,
                                     .has_single = true,
                                     .has_matrix_units = VENDOR_HAS_MATRIX_UNITS && device.major >= 8,
                                     .compute_units = device.multiProcessorCount,
                                     .group_size = MAX_GROUP_SIZE,
                                     .patch_bytes = patch_bytes_of(ordinal)};
    (void)snprintf(properties->name, sizeof properties->name, "%.100s", device.name);
    (void)snprintf(properties->identity, sizeof properties->identity, "%04x:%02x:%02x.0", (unsigned)device.pciDomainID,
                   (unsigned)device.pciBusID, (unsigned)device.pciDeviceID);
    int kilohertz = 0;
    (void)cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, ordinal);
    properties->megahertz = kilohertz / 1000;
    properties->numa_node = (int32_t)pci_number(properties->identity, "numa_node");
}

/* The driver takes half a millisecond over each answer, and a solver asks ten times. */
static void describe(int32_t ordinal, DeviceProperties *properties) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static DeviceProperties known[16];
    DeviceProperties *kept = (size_t)ordinal < sizeof known / sizeof *known ? &known[ordinal] : properties;
    pthread_mutex_lock(&lock);
    if (kept == properties || kept->memory_bytes == 0)
        inquire(ordinal, kept);
    *properties = *kept;
    pthread_mutex_unlock(&lock);
}

static int64_t peek_free_memory(int32_t ordinal) {
    DeviceProperties properties;
    describe(ordinal, &properties);
    return vendor_free_memory(properties.identity);
}

static BackendContext *open_device(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]) {
    (void)threads;
    cudaError_t error = cudaSetDevice(ordinal);
    /* Loaded now, so that a device that cannot run them fails to open, and none takes memory later. */
    struct cudaFuncAttributes attributes;
    if (error == cudaSuccess)
        error = cudaFuncGetAttributes(&attributes, cuda_setup_kernel(SETUP_examine_rows));
    for (KernelId kernel = 0; kernel < KERNEL_COUNT && error == cudaSuccess; kernel++)
        error = cudaFuncGetAttributes(&attributes, cuda_double_kernel(kernel));
    BackendContext *context = error == cudaSuccess ? calloc(1, sizeof *context) : NULL;
    if (context != NULL)
        *context = (BackendContext){.ordinal = ordinal,
                                    .patch_bytes = patch_bytes_of(ordinal),
                                    .compiled_for_units = attributes.ptxVersion >= 80};
    else if (vendor_lacks_code(error))
        (void)snprintf(reason, BACKEND_REASON_SIZE, "%s; add its architecture to %s and build again",
                       cudaGetErrorString(error), VENDOR_TARGETS_OPTION);
    else
        (void)snprintf(reason, BACKEND_REASON_SIZE, "%s",
                       cudaGetErrorString(error == cudaSuccess ? cudaErrorMemoryAllocation : error));
    (void)cudaGetLastError();
    return context;
}

/* The device is not reset: the application may be using it too. */
static void close_device(BackendContext *context) {
    free(context);
}

static const char *last_error(BackendContext *context) {
    return cudaGetErrorString(context->last_error);
}

static int64_t free_memory(BackendContext *context) {
    size_t free_bytes = 0;
    size_t total = 0;
    (void)CALL(context, cudaMemGetInfo(&free_bytes, &total));
    return (int64_t)free_bytes;
}

static BackendResult allocate(BackendContext *context, int64_t bytes, void **handle) {
    return CALL(context, cudaMalloc(handle, (size_t)bytes));
}

static void release(BackendContext *context, void *handle) {
    (void)CALL(context, cudaFree(handle));
}

_Static_assert(sizeof(cudaIpcMemHandle_t) == sizeof(MemoryKey), "a key holds the runtime's handle");

/* The driver cuts small allocations from blocks of 2 MiB, and would share the whole block. */
static BackendResult allocate_shared(BackendContext *context, int64_t bytes, void **handle, MemoryKey *key) {
    enum { BLOCK = 2 << 20 };
    BackendResult result = allocate(context, (bytes + BLOCK - 1) / BLOCK * BLOCK, handle);
    if (result != BACKEND_OK)
        return result;
    cudaIpcMemHandle_t exported = {{0}};
    result = checked(context, cudaIpcGetMemHandle(&exported, *handle));
    memcpy(key, &exported, sizeof *key);
    if (result != BACKEND_OK)
        (void)cudaFree(*handle);
    return result;
}

static BackendResult attach(BackendContext *context, const MemoryKey *key, void **handle) {
    cudaIpcMemHandle_t exported;
    memcpy(&exported, key, sizeof exported);
    return CALL(context, cudaIpcOpenMemHandle(handle, exported, cudaIpcMemLazyEnablePeerAccess));
}

static void detach(BackendContext *context, void *handle) {
    (void)CALL(context, cudaIpcCloseMemHandle(handle));
}

static void make_current(BackendContext *context) {
    (void)cudaSetDevice(context->ordinal);
}

/* Registering touched pages is ten times as fast as cudaMallocHost. */
static BackendResult pin(BackendContext *context, void *memory, int64_t bytes, void **handle) {
    BackendResult result = CALL(context, cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterMapped));
    if (result != BACKEND_OK)
        return result;
    result = checked(context, cudaHostGetDevicePointer(handle, memory, 0));
    if (result != BACKEND_OK)
        (void)cudaHostUnregister(memory);
    return result;
}

static void unpin(BackendContext *context, void *memory, void *handle) {
    (void)handle;
    (void)CALL(context, cudaHostUnregister(memory));
}

static BackendResult create_stream(BackendContext *context, bool urgent, BackendStream **stream) {
    int least = 0;
    int greatest = 0;
    (void)CALL(context, cudaDeviceGetStreamPriorityRange(&least, &greatest));
    return checked(context, cudaStreamCreateWithPriority((cudaStream_t *)stream, cudaStreamNonBlocking,
                                                         urgent ? greatest : least));
}

static void destroy_stream(BackendContext *context, BackendStream *stream) {
    (void)CALL(context, cudaStreamDestroy((cudaStream_t)stream));
}

static BackendResult finish(BackendContext *context, BackendStream *stream) {
    return CALL(context, cudaStreamSynchronize((cudaStream_t)stream));
}

static BackendResult upload(BackendContext *context, BackendStream *stream, Buffer to, const void *from,
                            int64_t bytes) {
    return CALL(context,
                cudaMemcpyAsync(address_of(to), from, (size_t)bytes, cudaMemcpyHostToDevice, (cudaStream_t)stream));
}

static BackendResult download(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes) {
    return CALL(context,
                cudaMemcpyAsync(to, address_of(from), (size_t)bytes, cudaMemcpyDeviceToHost, (cudaStream_t)stream));
}

static BackendResult copy(BackendContext *context, BackendStream *stream, Buffer to, Buffer from, int64_t bytes) {
    return CALL(context, cudaMemcpyAsync(address_of(to), address_of(from), (size_t)bytes, cudaMemcpyDeviceToDevice,
                                         (cudaStream_t)stream));
}

static BackendResult launch_kernel(BackendContext *context, BackendStream *stream, const Launch *launch) {
    enum { UNASKED_LOCAL_BYTES = 47 << 10 };
    KernelArguments arguments = {.parameters = launch->parameters};
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++)
        arguments.buffers[slot] = launch->buffers[slot].handle != NULL ? address_of(launch->buffers[slot]) : NULL;
    const void *function = launch->single ? cuda_single_kernel(launch->kernel) : cuda_double_kernel(launch->kernel);
#if VENDOR_HAS_MATRIX_UNITS
    if (launch->units != UNITS_NONE && context->compiled_for_units)
        function = cuda_units_kernel(launch->kernel, launch->units);
#endif
    const dim3 groups = {(uint32_t)launch->dispatch.work_groups, 1, 1};
    const dim3 threads = {(uint32_t)launch->dispatch.group_size, 1, 1};
    if (launch->patch_bytes > UNASKED_LOCAL_BYTES)
        (void)cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, context->patch_bytes);
    return CALL(context, cudaLaunchKernel(function, groups, threads, (void *[]){&arguments},
                                          (size_t)launch->patch_bytes, (cudaStream_t)stream));
}

static BackendResult launch_setup(BackendContext *context, BackendStream *stream, const SetupLaunch *launch) {
    const int32_t group_teams = SETUP_GROUP_SIZE / launch->lanes;
    const dim3 groups = {(uint32_t)(launch->teams / group_teams), 1, 1};
    const dim3 threads = {SETUP_GROUP_SIZE, 1, 1};
    const size_t local_bytes = launch->scratch == NULL ? (size_t)(group_teams * launch->scratch_bytes) : 0;
    return CALL(context, cudaLaunchKernel(cuda_setup_kernel(launch->kernel), groups, threads,
                                          (void *[]){(void *)launch}, local_bytes, (cudaStream_t)stream));
}

static bool reaches(BackendContext *context, const void *address) {
    struct cudaPointerAttributes attributes;
    return CALL(context, cudaPointerGetAttributes(&attributes, address)) == BACKEND_OK &&
           attributes.devicePointer == address && attributes.device == context->ordinal;
}

static BackendResult create_event(BackendContext *context, bool timed, BackendEvent **event) {
    BackendEvent *made = calloc(1, sizeof *made);
    if (made == NULL)
        return checked(context, cudaErrorMemoryAllocation);
    const BackendResult result =
        CALL(context, cudaEventCreateWithFlags(&made->handle, timed ? cudaEventDefault : cudaEventDisableTiming));
    if (result == BACKEND_OK)
        *event = made;
    else
        free(made);
    return result;
}

static void destroy_event(BackendContext *context, BackendEvent *event) {
    (void)CALL(context, cudaEventDestroy(event->handle));
    free(event);
}

static BackendResult record(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    event->recorded = true;
    return CALL(context, cudaEventRecord(event->handle, (cudaStream_t)stream));
}

static BackendResult stream_wait(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    return event->recorded ? CALL(context, cudaStreamWaitEvent((cudaStream_t)stream, event->handle, 0)) : BACKEND_OK;
}

static BackendResult host_wait(BackendContext *context, BackendEvent *event) {
    return event->recorded ? CALL(context, cudaEventSynchronize(event->handle)) : BACKEND_OK;
}

static bool has_passed(BackendContext *context, BackendEvent *event) {
    (void)context;
    return !event->recorded || cudaEventQuery(event->handle) != cudaErrorNotReady;
}

static double seconds_between(BackendContext *context, BackendEvent *earlier, BackendEvent *later) {
    float milliseconds = 0;
    (void)CALL(context, cudaEventElapsedTime(&milliseconds, earlier->handle, later->handle));
    return 1e-3 * milliseconds;
}

static BackendResult begin_graph(BackendContext *context, BackendStream *stream) {
    return CALL(context, cudaStreamBeginCapture((cudaStream_t)stream, cudaStreamCaptureModeThreadLocal));
}

static BackendResult end_graph(BackendContext *context, BackendStream *stream, BackendGraph **graph) {
    cudaGraph_t captured = NULL;
    BackendResult result = CALL(context, cudaStreamEndCapture((cudaStream_t)stream, &captured));
    if (result != BACKEND_OK)
        return result;
    result = checked(context, cudaGraphInstantiateWithFlags((cudaGraphExec_t *)graph, captured, 0));
    (void)cudaGraphDestroy(captured);
    return result;
}

static BackendResult replay(BackendContext *context, BackendStream *stream, BackendGraph *graph) {
    return CALL(context, cudaGraphLaunch((cudaGraphExec_t)graph, (cudaStream_t)stream));
}

static void destroy_graph(BackendContext *context, BackendGraph *graph) {
    (void)CALL(context, cudaGraphExecDestroy((cudaGraphExec_t)graph));
}

__attribute__((visibility("default"))) const Backend lamina_backend = {
    .version = BACKEND_VERSION,
    .count_devices = vendor_count_devices,
    .describe = describe,
    .peek_free_memory = peek_free_memory,
    .open = open_device,
    .close = close_device,
    .last_error = last_error,
    .free_memory = free_memory,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .finish = finish,
    .upload = upload,
    .download = download,
    .launch = launch_kernel,
    .address = address_of,
    .launch_setup = launch_setup,
    .reaches = reaches,
    .allocate_shared = allocate_shared,
    .attach = attach,
    .detach = detach,
    .copy = copy,
    .make_current = make_current,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record = record,
    .stream_wait = stream_wait,
    .host_wait = host_wait,
    .has_passed = has_passed,
    .seconds_between = seconds_between,
    .begin_graph = VENDOR_HAS_GRAPHS ? begin_graph : NULL,
    .end_graph = end_graph,
    .replay = replay,
    .destroy_graph = destroy_graph,
#if VENDOR_HAS_RANGES
    .push_range = vendor_push_range,
    .pop_range = vendor_pop_range,
#endif
};
