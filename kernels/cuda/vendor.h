/* What differs between the two runtimes that backend.c drives: CUDA's, with nvidia.c, and HIP, with rocm/amd.c. */
#ifndef LAMINA_CUDA_VENDOR_H
#define LAMINA_CUDA_VENDOR_H

#include "backend.h"

#ifdef __HIP_PLATFORM_AMD__
#include "rocm/renames.h"
#else
#include <cuda_runtime_api.h>
#define VENDOR_HAS_GRAPHS 1
#define VENDOR_HAS_RANGES 1
#define VENDOR_HAS_MATRIX_UNITS 1
#define VENDOR_TARGETS_OPTION "CMAKE_CUDA_ARCHITECTURES"
#endif

int32_t vendor_count_devices(char reason[BACKEND_REASON_SIZE]);

/* A device's `part`. */
uint64_t vendor_part(int32_t ordinal, const struct cudaDeviceProp *device);

/* Whether the error means that the module has no code for the card. */
bool vendor_lacks_code(cudaError_t error);

/* 0 if unknown. Unlike cudaMemGetInfo, this does not start the card. */
int64_t vendor_free_memory(const char *pci_address);

#if VENDOR_HAS_RANGES
void vendor_push_range(const char *label);
void vendor_pop_range(void);
#endif

#endif
