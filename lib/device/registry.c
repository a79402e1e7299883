#include "device/registry.h"

#include "base/module.h"
#include "base/text.h"

#include "cpu/backends.h"

static const ModuleNeeds needs[BACKEND_COUNT] = {
    [BACKEND_CUDA] = {"the CUDA Toolkit, with nvcc on PATH", "the C++ library that it was built with"},
    [BACKEND_ROCM] = {"ROCm, with hipcc on PATH (Debian: hipcc)", "the ROCm release that it was built with"},
    [BACKEND_VULKAN] = {"Vulkan's headers, glslc and spirv-opt (Debian: libvulkan-dev glslc spirv-tools)",
                        "the Vulkan loader (Debian: libvulkan1) and the GPU's Vulkan driver"},
    [BACKEND_OPENCL] = {"OpenCL's headers and loader (Debian: ocl-icd-opencl-dev)",
                        "the OpenCL loader (Debian: ocl-icd-libopencl1) and the GPU's OpenCL driver"},
    [BACKEND_METAL] = {"the Vulkan SDK, with MoltenVK and glslc", "the Vulkan loader and MoltenVK"},
};

#ifdef __APPLE__
enum { ON_MACOS = true };
#else
enum { ON_MACOS = false };
#endif

static const Backend *load_module(BackendKind kind, char reason[BACKEND_REASON_SIZE]) {
    const ModuleRequest request = {backend_name(kind), "lamina_backend", BACKEND_VERSION, needs[kind]};
    const Backend *backend = module_load(&request, reason, BACKEND_REASON_SIZE);
    if (backend == NULL && kind == BACKEND_METAL && !ON_MACOS)
        text_format(reason, BACKEND_REASON_SIZE, "needs macOS; use another back end here");
    return backend;
}

int32_t registry_find(BackendKind kind, const Backend **backend, char reason[BACKEND_REASON_SIZE]) {
    *backend = kind == BACKEND_CPU      ? &scalar_backend
               : kind == BACKEND_AVX2   ? &avx2_backend
               : kind == BACKEND_AVX512 ? &avx512_backend
                                        : load_module(kind, reason);
    return *backend != NULL ? (*backend)->count_devices(reason) : 0;
}

const Backend *registry_scalar_backend(void) {
    return &scalar_backend;
}
