#include "support/mock_control.h"

#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

Mock *mock_of(BackendKind kind) {
    const char *folder = getenv("LAMINA_MODULE_PATH");
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/liblamina_%s.so", folder != NULL ? folder : ".", backend_name(kind));
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    Mock *mock = module != NULL ? dlsym(module, "lamina_mock") : NULL;
    if (mock == NULL)
        fail_msg("%s is not the mock; set LAMINA_MODULE_PATH to the build's tests/mock-modules", path);
    return mock;
}

Mock *mock_reset(void) {
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    Mock *cuda = mock_of(BACKEND_CUDA), *rocm = mock_of(BACKEND_ROCM);
    *cuda = *rocm = (Mock){.setup = mock_default_setup()};
    rocm->setup.device_count = 0;
    return cuda;
}

void mock_begin_run(Rig *rig) {
    rig_stop(rig);
    mock_of(BACKEND_CUDA)->counters = mock_of(BACKEND_ROCM)->counters = (MockCounters){0};
}

MockCounters mock_count_product(const Rig *rig, int32_t flags) {
    Frame *frame = rig_frame(rig);
    const Buffer x = rig_vector(rig, 0);
    Mock *mock = mock_of(rig->solver->device.kind);
    frame_reset_scalars(frame, 0, (StopRule){0});
    frame_upload(frame, x, rig->b);
    mock->counters = (MockCounters){0};
    krylov_multiply(rig_krylov(rig), (Product){.x = x, .y = rig_vector(rig, 1), .w = x, .flags = flags});
    return mock->counters;
}
