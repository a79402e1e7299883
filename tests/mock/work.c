/* Copies, launches and graphs. */
#include "context.h"

#include "portable/scalars.h"

#include <stdlib.h>
#include <string.h>

static uint64_t bit_of(const BackendStream *stream) {
    return UINT64_C(1) << stream->number % 64;
}

static BackendResult issue(BackendContext *context, BackendStream *stream, MockWork kind, Operation *operation) {
    const MockSetup *setup = &lamina_mock.setup;
    MockCounters *counters = &lamina_mock.counters;
    if (kind == MOCK_LAUNCH ? ++counters->launches == setup->faults.launch : ++counters->copies == setup->faults.copy)
        context->lost = true;
    operation->delay = setup->delay[kind];
    if (!context->lost)
        mock_enqueue(stream, operation);
    return mock_result(context);
}

static void run_copy(const Operation *operation) {
    memcpy(operation->to, operation->from, (size_t)operation->bytes);
}

BackendResult mock_upload(BackendContext *context, BackendStream *stream, Buffer to, const void *from, int64_t bytes) {
    Block *pin = mock_find_pin(context, from, bytes);
    MockCounters *counters = &lamina_mock.counters;
    *(pin != NULL ? &counters->pinned_upload_bytes : &counters->pageable_upload_bytes) += bytes;
    counters->uploading_streams |= bit_of(stream);
    Operation copy = {
        .run = run_copy, .blocks = {to.handle, pin}, .to = mock_address(to, bytes), .from = from, .bytes = bytes};
    return issue(context, stream, MOCK_UPLOAD, &copy);
}

BackendResult mock_download(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes) {
    Operation copy = {.run = run_copy,
                      .blocks = {from.handle, mock_find_pin(context, to, bytes)},
                      .to = to,
                      .from = mock_address(from, bytes),
                      .bytes = bytes};
    lamina_mock.counters.download_bytes += bytes;
    return issue(context, stream, MOCK_DOWNLOAD, &copy);
}

BackendResult mock_copy(BackendContext *context, BackendStream *stream, Buffer to, Buffer from, int64_t bytes) {
    Operation copy = {.run = run_copy,
                      .blocks = {to.handle, from.handle},
                      .to = mock_address(to, bytes),
                      .from = mock_address(from, bytes),
                      .bytes = bytes - (lamina_mock.setup.faults.garble != 0)};
    return issue(context, stream, MOCK_PEER_COPY, &copy);
}

static bool is_gated(const Launch *launch) {
    const int32_t gate = launch->parameters.gate;
    if (gate == S_NEVER)
        return false;
    const void *scalars = mock_address(launch->buffers[BUFFER_SCALARS], 0);
    return launch->single ? ((const float *)scalars)[gate] != 0 : ((const double *)scalars)[gate] != 0;
}

/* Groups run from the last to the first, since a GPU promises no order. */
static void run_launch(const Operation *operation) {
    const Launch *launch = &operation->launch;
    CpuArguments arguments = {.parameters = launch->parameters, .groups = launch->dispatch.work_groups};
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++)
        if (launch->buffers[slot].handle != NULL)
            arguments.buffers[slot] = mock_address(launch->buffers[slot], 0);
    if (is_gated(launch))
        return;
    const CpuKernel kernel = (launch->single ? mock_single_kernels : cpu_kernels_scalar)[launch->kernel];
    for (int32_t group = arguments.groups - 1; group >= 0; group--)
        kernel(&arguments, group);
}

static void capture(BackendGraph *graph, const Launch *launch) {
    Launch *grown = realloc(graph->launches, (graph->count + 1) * sizeof *launch);
    mock_require(grown != NULL, "the host can hold the graph");
    graph->launches = grown;
    graph->launches[graph->count++] = *launch;
}

BackendResult mock_launch(BackendContext *context, BackendStream *stream, const Launch *launch) {
    const Dispatch dispatch = launch->dispatch;
    mock_require(dispatch.work_groups > 0 && dispatch.group_size > 0 && dispatch.label != NULL,
                 "a launch has groups, a group size and a label");
    mock_require(launch->single ? context->device.has_single : context->device.has_double,
                 "a launch is in a precision that the device has");
    if (stream->capture != NULL) {
        capture(stream->capture, launch);
        return mock_result(context);
    }
    MockCounters *counters = &lamina_mock.counters;
    MockKernel *seen = &counters->kernels[launch->kernel];
    *seen = (MockKernel){seen->launches + 1, dispatch, seen->flags | launch->parameters.flags};
    if (launch->kernel <= KERNEL_SPMV_PLAIN)
        counters->multiplying_streams |= bit_of(stream);
    Operation operation = {.run = run_launch, .launch = *launch};
    bool on_host_memory = false;
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++) {
        const Block *block = operation.blocks[slot] = launch->buffers[slot].handle;
        mock_require(block == NULL || mock_fits_a_buffer(context, block->bytes), "no operand exceeds largest_buffer");
        on_host_memory = on_host_memory || (block != NULL && block->pinned);
    }
    counters->single_launches += launch->single;
    counters->launches_on_host_memory += on_host_memory;
    return issue(context, stream, MOCK_LAUNCH, &operation);
}

/* Items run from the last to the first too. */
static void run_setup(const Operation *operation) {
    const SetupLaunch *launch = &operation->setup;
    if (launch->scratch != NULL)
        memset(launch->scratch, 0, (size_t)launch->scratch_bytes);
    for (int64_t item = launch->items - 1; item >= 0; item--) {
        const Tally own = cpu_setup_kernels[launch->kernel](launch, 0, item, item + 1);
        Tally *tally = launch->tally;
        if (tally != NULL)
            *tally = (Tally){tally->sum + own.sum, own.most > tally->most ? own.most : tally->most};
    }
}

BackendResult mock_launch_setup(BackendContext *context, BackendStream *stream, const SetupLaunch *launch) {
    return issue(context, stream, MOCK_LAUNCH, &(Operation){.run = run_setup, .setup = *launch});
}

BackendResult mock_begin_graph(BackendContext *context, BackendStream *stream) {
    if (context->lost)
        return mock_result(context);
    stream->capture = mock_zeroed(sizeof *stream->capture);
    context->live_objects++;
    return BACKEND_OK;
}

BackendResult mock_end_graph(BackendContext *context, BackendStream *stream, BackendGraph **graph) {
    (void)context;
    mock_require(stream->capture != NULL, "a graph ends only after it has begun");
    *graph = stream->capture;
    stream->capture = NULL;
    return BACKEND_OK;
}

BackendResult mock_replay(BackendContext *context, BackendStream *stream, BackendGraph *graph) {
    lamina_mock.counters.replays++;
    for (size_t i = 0; i < graph->count; i++)
        mock_launch(context, stream, &graph->launches[i]);
    return mock_result(context);
}

void mock_destroy_graph(BackendContext *context, BackendGraph *graph) {
    free(graph->launches);
    free(graph);
    context->live_objects--;
}
