/* The back-end table over Vulkan, or with FOR_METAL over Metal through MoltenVK. */
#include "vulkan/copy.h"
#include "vulkan/event.h"
#include "vulkan/launch.h"
#include "vulkan/memory.h"
#include "vulkan/start.h"
#include "vulkan/stream.h"

static void describe(int32_t ordinal, DeviceProperties *properties) {
    *properties = adapter_at(ordinal)->properties;
}

static int64_t peek_free_memory(int32_t ordinal) {
    const int64_t budget = adapter_budget(adapter_at(ordinal));
    return budget > 0 ? budget : 0;
}

static const char *last_error(BackendContext *context) {
    return context->last_error;
}

__attribute__((visibility("default"))) const Backend lamina_backend = {
    .version = BACKEND_VERSION,
    .count_devices = adapter_count,
    .describe = describe,
    .peek_free_memory = peek_free_memory,
    .open = context_open,
    .close = copy_release_staging,
    .last_error = last_error,
    .free_memory = memory_free_bytes,
    .allocate = memory_allocate,
    .release = memory_release,
    .pin = memory_pin,
    .unpin = memory_unpin,
    .create_stream = stream_create,
    .destroy_stream = stream_destroy,
    .finish = stream_finish,
    .upload = copy_upload,
    .download = copy_download,
    .launch = launch_kernel,
    .create_event = event_create,
    .destroy_event = event_destroy,
    .record = event_record,
    .stream_wait = event_stream_wait,
    .host_wait = event_host_wait,
    .has_passed = event_has_passed,
    .seconds_between = event_seconds_between,
    .begin_graph = graph_begin,
    .end_graph = graph_end,
    .replay = graph_replay,
    .destroy_graph = graph_destroy,
};
