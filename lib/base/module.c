#include "base/module.h"

#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char variable[] = "LAMINA_MODULE_PATH";

static const char *named_folder(void) {
    const char *folder = secure_getenv(variable);
    return folder != NULL && folder[0] != '\0' ? folder : NULL;
}

static char library_folder[PATH_MAX];

/* The loader may have come by a link in a folder that has no modules. */
static void find_library_folder(void) {
    Dl_info library = {.dli_fname = ""};
    (void)dladdr(variable, &library); /* any address in the library will do */
    char resolved[PATH_MAX];
    const char *file = realpath(library.dli_fname, resolved) != NULL ? resolved : library.dli_fname;
    const char *slash = strrchr(file, '/');
    text_format(library_folder, sizeof library_folder, "%.*s", slash != NULL ? (int)(slash + 1 - file) : 0, file);
}

static void module_path(const char *name, char path[PATH_MAX]) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *folder = named_folder();
    pthread_once(&once, find_library_folder);
    text_format(path, PATH_MAX, "%s%sliblamina_%s.so", folder != NULL ? folder : library_folder,
                folder != NULL ? "/" : "", name);
}

bool module_is_built(const char *name) {
    char path[PATH_MAX];
    module_path(name, path);
    return access(path, F_OK) == 0;
}

const void *module_load(const ModuleRequest *request, char *reason, size_t reason_size) {
    char path[PATH_MAX];
    module_path(request->name, path);
    const bool built = module_is_built(request->name);
    void *module = built ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const int32_t *table = module != NULL ? dlsym(module, request->symbol) : NULL;
    if (table != NULL && *table == request->version)
        return table;
    /* A path is cut short where it would crowd out the cure. */
    if (!built)
        text_format(reason, reason_size, "not built%s; install %s, and build in a new folder",
                    named_folder() != NULL ? ", or not in LAMINA_MODULE_PATH" : "", request->needs.to_build);
    else if (module == NULL)
        text_format(reason, reason_size, "its module does not load (%.300s); install %s, or build again here",
                    dlerror(), request->needs.to_run);
    else
        text_format(reason, reason_size, "%.300s is from another version of Lamina; build it again", path);
    return NULL;
}
