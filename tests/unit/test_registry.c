/* What is said of a GPU back end whose module is absent or does not load. */
#include "support/io_fixture.h"

#include "base/text.h"
#include "device/registry.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    BackendKind kind;
    const char *to_build;
    const char *to_run;
} cures[] = {
    {BACKEND_CUDA, "nvcc", "build again"},
    {BACKEND_ROCM, "hipcc", "install the ROCm release"},
    {BACKEND_VULKAN, "libvulkan-dev glslc spirv-tools", "libvulkan1"},
    {BACKEND_OPENCL, "ocl-icd-opencl-dev", "ocl-icd-libopencl1"},
    {BACKEND_METAL, "macOS", "macOS"},
};

static void check_reason(BackendKind kind, const char *cause, const char *cure) {
    assert_int_equal(setenv("LAMINA_MODULE_PATH", ".", 1), 0);
    const Backend *backend = NULL;
    char reason[BACKEND_REASON_SIZE] = "";
    assert_int_equal(registry_find(kind, &backend, reason), 0);
    assert_null(backend);
    if (strstr(reason, kind == BACKEND_METAL ? "needs macOS" : cause) == NULL || strstr(reason, cure) == NULL)
        fail_msg("%s: wanted \"%s\" and \"%s\"; got \"%s\"", backend_name(kind), cause, cure, reason);
}

static void an_absent_module_names_its_toolchain(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cures); i++)
        check_reason(cures[i].kind, "not built", cures[i].to_build);
}

static void a_module_that_does_not_load_names_its_runtime(void **state) {
    for (size_t i = 0; i < COUNT_OF(cures); i++) {
        char path[BACKEND_TEXT_SIZE];
        text_format(path, sizeof path, "liblamina_%s.so", backend_name(cures[i].kind));
        fixture_write(*state, path, "damaged", strlen("damaged"), PACK_NONE);
        check_reason(cures[i].kind, path, cures[i].to_run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_absent_module_names_its_toolchain),
        cmocka_unit_test(a_module_that_does_not_load_names_its_runtime),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
