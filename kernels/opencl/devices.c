#include "opencl/devices.h"

#include "common/nvml_memory.h"
#include "common/patch_bytes.h"
#include "common/pci.h"
#include "opencl/signals.h"
#include "portable/tile_format.h"

#include <pthread.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

/* From extensions that older headers lack. */
enum {
    UUID_KHR = 0x106A,
    PCI_BUS_INFO_KHR = 0x410F,
    PCI_BUS_ID_NV = 0x4008,
    PCI_SLOT_ID_NV = 0x4009,
    PCI_DOMAIN_ID_NV = 0x400A,
    TOPOLOGY_AMD = 0x4037,
    GLOBAL_FREE_MEMORY_AMD = 0x4039
};

static struct {
    cl_device_id devices[MOST_DEVICES];
    int32_t count;
    cl_uint platforms;
    cl_uint unfit;
} found;

uint64_t device_number(cl_device_id device, cl_device_info what) {
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t size = 0;
    if (clGetDeviceInfo(device, what, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static char *whole_text(cl_device_id device, cl_device_info what) {
    size_t size = 0;
    char *text = clGetDeviceInfo(device, what, 0, NULL, &size) == CL_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (text != NULL)
        (void)clGetDeviceInfo(device, what, size, text, NULL);
    return text;
}

void device_text(cl_device_id device, cl_device_info what, char *text, size_t size) {
    char *whole = whole_text(device, what);
    (void)snprintf(text, size, "%s", whole != NULL ? whole : "");
    free(whole);
}

cl_platform_id device_platform(cl_device_id device) {
    cl_platform_id platform = NULL;
    (void)clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    return platform;
}

bool device_has_extension(cl_device_id device, const char *name) {
    char *names = whole_text(device, CL_DEVICE_EXTENSIONS);
    bool has = false;
    for (char *rest = names; rest != NULL && !has;)
        has = strcmp(strsep(&rest, " "), name) == 0;
    free(names);
    return has;
}

void *device_extension_function(cl_device_id device, const char *extension, const char *function) {
    return device_has_extension(device, extension)
               ? clGetExtensionFunctionAddressForPlatform(device_platform(device), function)
               : NULL;
}

static bool is_software(cl_device_id device) {
    return (device_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

/* Whole slices only. */
static int32_t largest_group(cl_device_id device) {
    size_t sides[8] = {0};
    (void)clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    const uint64_t threads = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    const uint64_t most = threads < sides[0] ? threads : sides[0];
    return most < MAX_GROUP_SIZE ? (int32_t)most / SLICE_LANES * SLICE_LANES : MAX_GROUP_SIZE;
}

static bool is_fit(cl_device_id device) {
    char version[BACKEND_TEXT_SIZE];
    device_text(device, CL_DEVICE_OPENCL_C_VERSION, version, sizeof version);
    return strcmp(version, "OpenCL C 1.2") >= 0 && largest_group(device) > 0 &&
           device_number(device, CL_DEVICE_AVAILABLE) != 0 && device_number(device, CL_DEVICE_COMPILER_AVAILABLE) != 0;
}

static void add_devices(cl_platform_id platform, bool software) {
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < MOST_DEVICES && found.count < MOST_DEVICES; i++) {
        if (is_software(devices[i]) != software)
            continue;
        if (is_fit(devices[i]))
            found.devices[found.count++] = devices[i];
        else
            found.unfit++;
    }
}

static void find_devices(void) {
    SignalHandlers handlers;
    signals_save(&handlers);
    cl_platform_id platforms[MOST_PLATFORMS];
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &found.platforms) != CL_SUCCESS)
        found.platforms = 0;
    for (int32_t software = 0; software < 2; software++)
        for (cl_uint i = 0; i < found.platforms && i < MOST_PLATFORMS; i++)
            add_devices(platforms[i], software != 0);
    signals_restore(&handlers);
}

int32_t devices_count(char reason[BACKEND_REASON_SIZE]) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, find_devices);
    if (found.count > 0)
        return found.count;
    const char *cause = found.platforms == 0 ? "no OpenCL driver is installed"
                        : found.unfit > 0    ? "no OpenCL device has a compiler for OpenCL C 1.2 and groups of 32"
                                             : "the OpenCL drivers list no device";
    (void)snprintf(reason, BACKEND_REASON_SIZE,
                   "%s; install the GPU's (Debian: nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or "
                   "pocl-opencl-icd for the CPU",
                   cause);
    return 0;
}

cl_device_id devices_at(int32_t ordinal) {
    return found.devices[ordinal];
}

/* Domain, bus, device and function. */
static bool find_pci_address(cl_device_id device, cl_uint address[4]) {
    if (device_has_extension(device, "cl_khr_pci_bus_info"))
        return clGetDeviceInfo(device, PCI_BUS_INFO_KHR, 4 * sizeof *address, address, NULL) == CL_SUCCESS;
    if (device_has_extension(device, "cl_nv_device_attribute_query")) {
        address[0] = (cl_uint)device_number(device, PCI_DOMAIN_ID_NV);
        address[1] = (cl_uint)device_number(device, PCI_BUS_ID_NV);
        address[2] = (cl_uint)device_number(device, PCI_SLOT_ID_NV);
        return true;
    }
    struct {
        cl_uint type; /* 1 for PCIe */
        uint8_t unused[17], bus, device, function;
    } topology = {0};
    if (device_has_extension(device, "cl_amd_device_attribute_query"))
        (void)clGetDeviceInfo(device, TOPOLOGY_AMD, sizeof topology, &topology, NULL);
    address[1] = topology.bus;
    address[2] = topology.device;
    address[3] = topology.function;
    return topology.type == 1;
}

int32_t device_patch_bytes(cl_device_id device) {
    return fixed_patch_bytes((int64_t)device_number(device, CL_DEVICE_LOCAL_MEM_SIZE), largest_group(device));
}

void devices_describe(int32_t ordinal, DeviceProperties *properties) {
    cl_device_id device = devices_at(ordinal);
    *properties = (DeviceProperties){.memory_bytes = (int64_t)device_number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                                     .largest_buffer = (int64_t)device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                     .has_double = device_has_extension(device, "cl_khr_fp64"),
                                     .has_single = true,
                                     .software = is_software(device),
                                     .compute_units = (int32_t)device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
                                     .megahertz = (int32_t)device_number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY),
                                     .numa_node = -1,
                                     .group_size = largest_group(device),
                                     .patch_bytes = device_patch_bytes(device)};
    device_text(device, CL_DEVICE_NAME, properties->name, sizeof properties->name);
    char uuid[16];
    if (device_has_extension(device, "cl_khr_device_uuid") &&
        clGetDeviceInfo(device, UUID_KHR, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        properties->part = pci_part_of(uuid);
    cl_uint address[4] = {0};
    if (find_pci_address(device, address)) {
        (void)snprintf(properties->identity, sizeof properties->identity, "%04x:%02x:%02x.%x", address[0], address[1],
                       address[2], address[3]);
        properties->numa_node = (int32_t)pci_number(properties->identity, "numa_node");
    } else {
        (void)snprintf(properties->identity, sizeof properties->identity, "opencl %d %.100s", ordinal,
                       properties->name);
    }
}

int64_t devices_free_memory(int32_t ordinal) {
    if (device_has_extension(devices_at(ordinal), "cl_nv_device_attribute_query")) {
        DeviceProperties properties;
        devices_describe(ordinal, &properties);
        return nvml_free_memory(properties.identity);
    }
    size_t kibibytes[2] = {0}; /* in all, and in the largest block */
    if (device_has_extension(devices_at(ordinal), "cl_amd_device_attribute_query"))
        (void)clGetDeviceInfo(devices_at(ordinal), GLOBAL_FREE_MEMORY_AMD, sizeof kibibytes, kibibytes, NULL);
    return (int64_t)kibibytes[0] * 1024;
}
