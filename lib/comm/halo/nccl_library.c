#include "comm/halo/nccl_library.h"

#include "base/text.h"

#include <dlfcn.h>
#include <string.h>

bool nccl_library_load(const char *file, NcclLibrary *library, char reason[BACKEND_REASON_SIZE]) {
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {{"ncclGetErrorString", offsetof(NcclLibrary, error_string)},
                     {"ncclGetUniqueId", offsetof(NcclLibrary, get_unique_id)},
                     {"ncclCommInitRank", offsetof(NcclLibrary, init_rank)},
                     {"ncclCommDestroy", offsetof(NcclLibrary, destroy)},
                     {"ncclCommAbort", offsetof(NcclLibrary, abort)},
                     {"ncclCommGetAsyncError", offsetof(NcclLibrary, get_async_error)},
                     {"ncclGroupStart", offsetof(NcclLibrary, group_start)},
                     {"ncclGroupEnd", offsetof(NcclLibrary, group_end)},
                     {"ncclSend", offsetof(NcclLibrary, send)},
                     {"ncclRecv", offsetof(NcclLibrary, receive)},
                     {"ncclAllReduce", offsetof(NcclLibrary, all_reduce)}};
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        text_format(reason, BACKEND_REASON_SIZE, "%.300s; add the folder of %s to LD_LIBRARY_PATH", dlerror(), file);
        return false;
    }
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const void *function = dlsym(handle, functions[i].name);
        if (function == NULL) {
            text_format(reason, BACKEND_REASON_SIZE, "%s lacks %s; version 2.7 or later is needed", file,
                        functions[i].name);
            return false;
        }
        memcpy((char *)library + functions[i].offset, (const void *)&function, sizeof function);
    }
    return true;
}
