/* The set-up kernels (setup/kernels.h) for a CPU, where a team is one thread. */
#include "cpu/kernels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SETUP_FUNCTION static inline __attribute__((always_inline))

#define LOOKS_AHEAD true
#define FETCH_AHEAD(address) __builtin_prefetch(address)

typedef struct Team {
    int32_t lane;
    int32_t lanes;
    char *scratch;
    Tally tally;
} Team;

SETUP_FUNCTION void team_sync(const Team *team) {
    (void)team;
}

SETUP_FUNCTION uint32_t team_claim(uint32_t *slot, uint32_t key) {
    const uint32_t held = *slot;
    if (held == 0)
        *slot = key;
    return held;
}

SETUP_FUNCTION void team_append(int64_t *list, int32_t *count, int64_t item) {
    list[(*count)++] = item;
}

SETUP_FUNCTION int32_t team_peek(const int32_t *count) {
    return __atomic_load_n(count, __ATOMIC_RELAXED);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes there */
SETUP_FUNCTION void team_post(int32_t *word, int32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

SETUP_FUNCTION void team_count(int32_t *total, int32_t more) {
    *total += more;
}

SETUP_FUNCTION void team_raise(int32_t *most, int32_t value) {
    *most = value > *most ? value : *most;
}

static int compare_keys(const void *one, const void *other) {
    return *(const int64_t *)one < *(const int64_t *)other ? -1 : *(const int64_t *)one > *(const int64_t *)other;
}

/* Among few keys, counting the smaller ones beats any sort that branches. */
static void team_sort(const Team *team, int64_t *keys, int32_t count) {
    enum { FEW = 128 };
    (void)team;
    int32_t descents = 0;
    for (int32_t i = 1; i < count; i++)
        descents += keys[i] < keys[i - 1];
    if (descents == 0)
        return;
    if (count > FEW) {
        qsort(keys, (size_t)count, sizeof *keys, compare_keys);
        return;
    }
    int64_t unsorted[FEW];
    memcpy(unsorted, keys, (size_t)count * sizeof *keys);
    for (int32_t i = 0; i < count; i++) {
        int64_t place = 0;
        for (int32_t k = 0; k < count; k++)
            place += unsorted[k] < unsorted[i];
        keys[place] = unsorted[i];
    }
}

/* NOLINTBEGIN(readability-non-const-parameter): the built-in writes there */
SETUP_FUNCTION int32_t take_turn(int32_t *counter) {
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

SETUP_FUNCTION void count_one(int64_t *total) {
    __atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
}

SETUP_FUNCTION bool raise_to(uint64_t *most, uint64_t value) {
    uint64_t held = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (held < value)
        if (__atomic_compare_exchange_n(most, &held, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return true;
    return false;
}
/* NOLINTEND(readability-non-const-parameter) */

#include "setup/kernels.h"

/* The copy of the arguments cannot alias what a kernel writes. */
#define SETUP_RUNNER(function, Arguments)                                                                              \
    static Tally run_##function(const SetupLaunch *launch, int32_t thread, int64_t begin, int64_t end) {               \
        const Arguments arguments = launch->arguments.function;                                                        \
        Team team = {0, 1, (char *)((intptr_t)launch->scratch + thread * launch->scratch_bytes), {0, 0}};              \
        for (int64_t item = begin; item < end; item++)                                                                 \
            function(&arguments, item, &team);                                                                         \
        return team.tally;                                                                                             \
    }
SETUP_TABLE(SETUP_RUNNER)

#define SETUP_RUNNER_NAME(function, Arguments) run_##function,
const CpuSetupKernel cpu_setup_kernels[SETUP_KERNEL_COUNT] = {SETUP_TABLE(SETUP_RUNNER_NAME)};
