#include "device/vendor.h"

#include <dlfcn.h>
#include <string.h>

/* Looked up at run time, because libraries that share an interface differ in these extensions. */
static bool answers_yes(const char *question) {
    const void *symbol = dlsym(RTLD_DEFAULT, question);
    int (*ask)(void) = NULL;
    memcpy((void *)&ask, (const void *)&symbol, sizeof symbol);
    return ask != NULL && ask() == 1;
}

bool vendor_mpi_reaches(const Device *device) {
    const BackendKind kind = device->kind;
    int reaches = 0;
#ifdef MPIX_GPU_SUPPORT_HIP
    if (kind != BACKEND_CUDA)
        MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &reaches);
#endif
#ifdef MPIX_GPU_SUPPORT_CUDA
    if (kind == BACKEND_CUDA)
        MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &reaches);
    if (MPICH_NUMVERSION < 40000000) /* which can assert in the other questions */
        return reaches != 0;
#endif
    return reaches != 0 || answers_yes(kind == BACKEND_CUDA ? "MPIX_Query_cuda_support" : "MPIX_Query_rocm_support");
}

const char *vendor_collectives_library(const Device *device) {
    return device->kind == BACKEND_CUDA ? "libnccl.so.2" : "librccl.so.1";
}

bool vendor_runs_cudss(BackendKind kind) {
    return kind == BACKEND_CUDA;
}
