#include "base/threads.h"

#include "base/integer.h"
#include "base/platform.h"
#include "base/text.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

/* With OMP_PROC_BIND or OMP_PLACES the runtime has already narrowed this thread's mask to one place. Returns the
 * highest number plus 1. */
static int find_own_processors(bool own[MOST_PROCESSORS]) {
    if (!platform_find_processors(0, own))
        for (int processor = 0; processor < MOST_PROCESSORS; processor++)
            own[processor] = processor < omp_get_num_procs();
    for (int place = 0; place < omp_get_num_places(); place++) {
        int processors[MOST_PROCESSORS];
        const int count = omp_get_place_num_procs(place);
        if (count > MOST_PROCESSORS)
            continue;
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < count; i++)
            own[processors[i] % MOST_PROCESSORS] = true;
    }
    int end = MOST_PROCESSORS;
    while (end > 0 && !own[end - 1])
        end--;
    return end;
}

/* The launcher is this process's parent, and its own mask is what the job was given. */
static void hint_at_idle_processors(int used, int node_ranks, char *hint, size_t hint_size) {
    bool given[MOST_PROCESSORS];
    const bool launched = getenv("OMPI_COMM_WORLD_SIZE") != NULL || getenv("MPI_LOCALNRANKS") != NULL;
    if (!launched || !platform_find_processors(getppid(), given))
        return;
    int available = 0;
    for (int processor = 0; processor < MOST_PROCESSORS; processor++)
        available += given[processor];
    if (available - used >= node_ranks)
        text_format(hint, hint_size,
                    "the launcher's binding leaves %d of this host's %d cores idle; start more ranks, or add "
                    "--bind-to none to mpirun so that threads can use them",
                    available - used, available);
}

int threads_choose(MPI_Comm node, char *hint, size_t hint_size) {
    bool own[MOST_PROCESSORS];
    int end = find_own_processors(own);
    MPI_Allreduce(MPI_IN_PLACE, &end, 1, MPI_INT, MPI_MAX, node);
    int claims[MOST_PROCESSORS];
    for (int processor = 0; processor < end; processor++)
        claims[processor] = own[processor];
    MPI_Allreduce(MPI_IN_PLACE, claims, end, MPI_INT, MPI_SUM, node);

    double share = 1e-6; /* so that three thirds make one */
    int used = 0;
    for (int processor = 0; processor < end; processor++) {
        used += claims[processor] > 0;
        if (own[processor])
            share += 1.0 / claims[processor];
    }
    int node_ranks = 1;
    MPI_Comm_size(node, &node_ranks);
    hint[0] = '\0';
    hint_at_idle_processors(used, node_ranks, hint, hint_size);
    return (int)clamp((int64_t)share, 1, omp_get_max_threads());
}

bool threads_are_on_node(int node) {
    bool own[MOST_PROCESSORS];
    const int end = find_own_processors(own);
    bool near = node >= 0;
    for (int processor = 0; near && processor < end; processor++) {
        if (!own[processor])
            continue;
        char path[64];
        text_format(path, sizeof path, "/sys/devices/system/node/node%d/cpu%d", node, processor);
        near = access(path, F_OK) == 0;
    }
    return near;
}
