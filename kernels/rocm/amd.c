/* Finding AMD's cards. */
#include "cuda/vendor.h"

#include "common/pci.h"

#include <hsa/hsa.h>
#include <string.h>
#include <unistd.h>

enum { AGENT_NAME_SIZE = 64 }; /* fixed by HSA */

/* ROCM_TARGETS is the build's list, such as "gfx90a:xnack-,gfx1030". */
static bool is_target(const char *architecture) {
    for (const char *target = ROCM_TARGETS; *target != '\0'; target += strspn(target, ",")) {
        const size_t length = strcspn(target, ":,");
        if (length == strlen(architecture) && strncmp(target, architecture, length) == 0)
            return true;
        target += strcspn(target, ",");
    }
    return false;
}

static hsa_status_t stop_at_stranger(hsa_agent_t agent, void *architecture) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    (void)hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    (void)hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, architecture);
    return type == HSA_DEVICE_TYPE_GPU && !is_target(architecture) ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

/* HIP 5 aborts the process in its first call if the module lacks code for any one card, so the runtime beneath it is
 * asked first. That one stays started, for HIP to use. */
static bool would_abort(char architecture[AGENT_NAME_SIZE]) {
    return HIP_VERSION_MAJOR < 6 && hsa_init() == HSA_STATUS_SUCCESS &&
           hsa_iterate_agents(stop_at_stranger, architecture) == HSA_STATUS_INFO_BREAK;
}

int32_t vendor_count_devices(char reason[BACKEND_REASON_SIZE]) {
    char architecture[AGENT_NAME_SIZE] = "";
    if (would_abort(architecture)) {
        (void)snprintf(reason, BACKEND_REASON_SIZE,
                       "built for %s, and this host has a %s; add that to " VENDOR_TARGETS_OPTION
                       " and build again, or hide the card with ROCR_VISIBLE_DEVICES",
                       ROCM_TARGETS, architecture);
        return 0;
    }
    int count = 0;
    const hipError_t error = hipGetDeviceCount(&count);
    if (error == hipSuccess && count > 0)
        return count;
    if (access("/dev/kfd", F_OK) != 0)
        (void)snprintf(reason, BACKEND_REASON_SIZE,
                       "no AMD driver is loaded (there is no /dev/kfd); run on a GPU node");
    else if (access("/dev/kfd", R_OK | W_OK) != 0)
        (void)snprintf(reason, BACKEND_REASON_SIZE,
                       "this user may not open AMD's driver; join the group that owns /dev/kfd, usually render");
    else
        (void)snprintf(reason, BACKEND_REASON_SIZE,
                       "%s; check the job's GPU request, ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES",
                       hipGetErrorString(error == hipSuccess ? hipErrorNoDevice : error));
    return 0;
}

/* Some releases give a card's partitions one UUID, and number them by the function of their address. */
uint64_t vendor_part(int32_t ordinal, const hipDeviceProp_t *device) {
    (void)device;
    hipUUID uuid = {{0}};
    char address[32] = "";
    (void)hipDeviceGetUuid(&uuid, ordinal);
    (void)hipDeviceGetPCIBusId(address, sizeof address, ordinal);
    return pci_part_of(&uuid) ^ random_of_text(address);
}

bool vendor_lacks_code(hipError_t error) {
    return error == hipErrorNoBinaryForGpu || error == hipErrorInvalidDeviceFunction ||
           error == hipErrorInvalidKernelFile;
}

int64_t vendor_free_memory(const char *pci_address) {
    const int64_t total = pci_number(pci_address, "mem_info_vram_total");
    const int64_t used = pci_number(pci_address, "mem_info_vram_used");
    return used >= 0 && total > used ? total - used : 0;
}
