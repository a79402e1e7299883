/* Finding NVIDIA's cards, and marking time for its profilers. */
#include "cuda/vendor.h"

#include "common/nvml_memory.h"
#include "common/pci.h"

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

int32_t vendor_count_devices(char reason[BACKEND_REASON_SIZE]) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0)
        return count;
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    if (driver == 0)
        (void)snprintf(reason, BACKEND_REASON_SIZE, "no NVIDIA driver is installed; run on a GPU node");
    else if (error == cudaErrorInsufficientDriver)
        (void)snprintf(reason, BACKEND_REASON_SIZE,
                       "the NVIDIA driver supports CUDA %d.%d and Lamina was built with %d.%d; build with an older "
                       "toolkit or update the driver",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    else
        (void)snprintf(reason, BACKEND_REASON_SIZE, "%s; check the job's GPU request and CUDA_VISIBLE_DEVICES",
                       cudaGetErrorString(error == cudaSuccess ? cudaErrorNoDevice : error));
    return 0;
}

uint64_t vendor_part(int32_t ordinal, const struct cudaDeviceProp *device) {
    (void)ordinal;
    return pci_part_of(&device->uuid);
}

bool vendor_lacks_code(cudaError_t error) {
    return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction;
}

int64_t vendor_free_memory(const char *pci_address) {
    return nvml_free_memory(pci_address);
}

void vendor_push_range(const char *label) {
    nvtxRangePushA(label);
}

void vendor_pop_range(void) {
    nvtxRangePop();
}
