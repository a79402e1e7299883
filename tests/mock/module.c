/* The devices and the table. The build defines MOCK_NAME, and VISIBLE_DEVICES as the vendor's variable. */
#include "context.h"

#include <stdio.h>
#include <stdlib.h>

EXPORTED Mock lamina_mock;
const char mock_name[] = MOCK_NAME;
static int64_t open_ranges;

void mock_abort(const char *rule) {
    fprintf(stderr, "mock %s: a rule was broken: %s\n", MOCK_NAME, rule);
    abort();
}

void *mock_zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    mock_require(memory != NULL, "the host has memory");
    return memory;
}

BackendResult mock_result(BackendContext *context) {
    if (!context->lost)
        return BACKEND_OK;
    context->error = "the device has fallen off the bus";
    return BACKEND_FAILED;
}

static int64_t number_in(const char *variable, int64_t otherwise) {
    const char *text = getenv(variable);
    return text != NULL ? strtoll(text, NULL, 10) : otherwise;
}

__attribute__((constructor)) static void read_environment(void) {
    MockSetup *setup = &lamina_mock.setup;
    *setup = mock_default_setup();
    setup->device_count = (int32_t)number_in("MOCK_GPU_DEVICE_COUNT", setup->device_count);
    mock_require(setup->device_count <= MOCK_MAX_DEVICES, "there are at most MOCK_MAX_DEVICES");
    const int64_t rank = number_in("OMPI_COMM_WORLD_RANK", number_in("PMI_RANK", 0));
    if (number_in("MOCK_GPU_RANK", rank) != rank)
        return;
    for (MockDevice *device = setup->devices; device < setup->devices + MOCK_MAX_DEVICES; device++) {
        device->capacity = number_in("MOCK_GPU_CAPACITY", device->capacity);
        device->largest_buffer = number_in("MOCK_GPU_LARGEST_BUFFER", device->largest_buffer);
        device->has_double = number_in("MOCK_GPU_HAS_DOUBLE", device->has_double) != 0;
        device->has_single = number_in("MOCK_GPU_HAS_SINGLE", device->has_single) != 0;
        device->software = number_in("MOCK_GPU_SOFTWARE", device->software) != 0;
    }
    setup->faults = (MockFaults){.open = number_in("MOCK_GPU_OPEN", 0), .launch = number_in("MOCK_GPU_LAUNCH", 0)};
}

/* As with the vendors, the list ends at its first entry that is not a device. */
static int32_t list_visible(int32_t visible[MOCK_MAX_DEVICES]) {
    const char *list = getenv(VISIBLE_DEVICES);
    const char *next = list != NULL ? list : "0,1,2,3,4,5,6,7";
    int32_t count = 0;
    for (char *end = NULL; count < MOCK_MAX_DEVICES; next = end + (*end == ',')) {
        const long device = strtol(next, &end, 10);
        if (end == next || device < 0 || device >= lamina_mock.setup.device_count)
            break;
        visible[count++] = (int32_t)device;
    }
    return count;
}

static int32_t device_behind(int32_t ordinal) {
    int32_t visible[MOCK_MAX_DEVICES] = {0};
    mock_require(ordinal >= 0 && ordinal < list_visible(visible), "an ordinal names a visible device");
    return visible[ordinal];
}

static int32_t count_devices(char reason[BACKEND_REASON_SIZE]) {
    int32_t visible[MOCK_MAX_DEVICES];
    lamina_mock.counters.queries++;
    snprintf(reason, BACKEND_REASON_SIZE, "no mock device is visible; check %s", VISIBLE_DEVICES);
    return list_visible(visible);
}

static void describe(int32_t ordinal, DeviceProperties *properties) {
    const int32_t number = device_behind(ordinal);
    const MockDevice *device = &lamina_mock.setup.devices[number];
    *properties = (DeviceProperties){.memory_bytes = device->capacity,
                                     .largest_buffer = device->largest_buffer,
                                     .has_double = device->has_double,
                                     .has_single = device->has_single,
                                     .is_integrated = device->is_integrated,
                                     .software = device->software,
                                     .compute_units = device->compute_units,
                                     .megahertz = device->megahertz,
                                     .numa_node = device->numa_node,
                                     .group_size = 1,
                                     .patch_bytes = MOST_PATCH_BYTES};
    snprintf(properties->name, sizeof properties->name, "mock %s %d", MOCK_NAME,
             lamina_mock.setup.one_model ? 0 : number);
    snprintf(properties->identity, sizeof properties->identity, "%s:%02d:00.0", MOCK_NAME,
             lamina_mock.setup.one_card ? 0 : number);
    properties->part = 1 + (uint64_t)number;
}

static int64_t peek_free_memory(int32_t ordinal) {
    const MockDevice *device = &lamina_mock.setup.devices[device_behind(ordinal)];
    return device->capacity - device->taken;
}

static BackendContext *open_device(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]) {
    (void)threads;
    lamina_mock.counters.opens++;
    lamina_mock.counters.opened = device_behind(ordinal);
    if (lamina_mock.setup.faults.open != 0) {
        snprintf(reason, BACKEND_REASON_SIZE, "the device is held by another job");
        return NULL;
    }
    BackendContext *context = mock_zeroed(sizeof *context);
    context->device = lamina_mock.setup.devices[device_behind(ordinal)];
    context->error = "no error";
    pthread_mutex_init(&context->lock, NULL);
    return context;
}

static void close_device(BackendContext *context) {
    mock_require(context->blocks == NULL, "all memory is released and unpinned before the device closes");
    mock_require(context->live_objects == 0, "all streams, events and graphs are destroyed before the device closes");
    mock_require(open_ranges == 0, "every range ends");
    mock_free_queues(context);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

static const char *last_error(BackendContext *context) {
    return context->error;
}

static bool reaches(BackendContext *context, const void *address) {
    (void)context;
    return address != lamina_mock.setup.foreign_address;
}

static char *address_of(Buffer buffer) {
    return mock_address(buffer, 0);
}

static void make_current(BackendContext *context) {
    mock_require(context != NULL, "only an open device is made current");
}

static void push_range(const char *label) {
    mock_require(label != NULL && label[0] != '\0', "a range has a name");
    lamina_mock.counters.ranges++;
    open_ranges++;
}

static void pop_range(void) {
    mock_require(open_ranges-- > 0, "a range ends only after it has begun");
}

EXPORTED const Backend lamina_backend = {
    .version = BACKEND_VERSION,
    .count_devices = count_devices,
    .describe = describe,
    .peek_free_memory = peek_free_memory,
    .open = open_device,
    .close = close_device,
    .last_error = last_error,
    .free_memory = mock_free_memory,
    .allocate = mock_allocate,
    .release = mock_release,
    .pin = mock_pin,
    .unpin = mock_unpin,
    .create_stream = mock_create_stream,
    .destroy_stream = mock_destroy_stream,
    .finish = mock_finish,
    .upload = mock_upload,
    .download = mock_download,
    .launch = mock_launch,
    .address = address_of,
    .launch_setup = mock_launch_setup,
    .reaches = reaches,
    .allocate_shared = mock_allocate_shared,
    .attach = mock_attach,
    .detach = mock_detach,
    .copy = mock_copy,
    .make_current = make_current,
    .create_event = mock_create_event,
    .destroy_event = mock_destroy_event,
    .record = mock_record,
    .stream_wait = mock_stream_wait,
    .host_wait = mock_host_wait,
    .has_passed = mock_has_passed,
    .seconds_between = mock_seconds_between,
    .begin_graph = mock_begin_graph,
    .end_graph = mock_end_graph,
    .replay = mock_replay,
    .destroy_graph = mock_destroy_graph,
    .push_range = push_range,
    .pop_range = pop_range,
};
