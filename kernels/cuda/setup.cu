/* The set-up kernels (setup/kernels.h) in CUDA and HIP. A team's lanes lie within one warp, or fill a group. */
#include "cuda/kernels.h"

#include <float.h>

#ifdef __HIP__
#pragma clang fp contract(off)
#include "rocm/intrinsics.cuh"
#else
#include "cuda/intrinsics.cuh"
#endif

#define SETUP_FUNCTION static __device__ __forceinline__

#define LOOKS_AHEAD false
#define FETCH_AHEAD(address) static_cast<void>(address)

struct Team {
    int32_t lane;
    int32_t lanes;
    char *scratch;
    Tally tally;
};

SETUP_FUNCTION void team_sync(const Team *team) {
    if (team->lanes == SETUP_GROUP_SIZE)
        __syncthreads();
    else
        SYNC_LANES(team->lane, team->lanes);
}

SETUP_FUNCTION uint32_t team_claim(uint32_t *slot, uint32_t key) {
    const uint32_t held = *static_cast<volatile uint32_t *>(slot);
    return held != 0 ? held : atomicCAS(slot, 0U, key);
}

SETUP_FUNCTION void team_append(int64_t *list, int32_t *count, int64_t item) {
    list[atomicAdd(count, 1)] = item;
}

SETUP_FUNCTION int32_t team_peek(const int32_t *count) {
    return *static_cast<const volatile int32_t *>(count);
}

SETUP_FUNCTION void team_count(int32_t *total, int32_t more) {
    atomicAdd(total, more);
}

SETUP_FUNCTION void team_raise(int32_t *most, int32_t value) {
    atomicMax(most, value);
}

SETUP_FUNCTION void team_post(int32_t *word, int32_t value) {
    *static_cast<volatile int32_t *>(word) = value;
}

/* A bitonic network whose comparisons all ascend, so that it can leave out the places past `count`. */
SETUP_FUNCTION void team_sort(const Team *team, int64_t *keys, int32_t count) {
    const uint32_t end = static_cast<uint32_t>(count);
    for (uint32_t half = 1; half < end; half *= 2) {
        for (uint32_t span = half; span > 0; span /= 2) {
            for (uint32_t pair = team->lane; 2 * pair - (pair & (span - 1)) < end; pair += team->lanes) {
                const uint32_t low = 2 * pair - (pair & (span - 1));
                const uint32_t high = low ^ (span == half ? 2 * span - 1 : span);
                if (high >= end)
                    continue;
                const int64_t one = keys[low], other = keys[high];
                keys[low] = one < other ? one : other;
                keys[high] = one < other ? other : one;
            }
            team_sync(team);
        }
    }
}

SETUP_FUNCTION unsigned long long *as_atomic(void *total) {
    return static_cast<unsigned long long *>(total);
}

SETUP_FUNCTION int32_t take_turn(int32_t *counter) {
    return atomicAdd(counter, 1);
}

SETUP_FUNCTION void count_one(int64_t *total) {
    atomicAdd(as_atomic(total), 1ULL);
}

SETUP_FUNCTION bool raise_to(uint64_t *most, uint64_t value) {
    return *static_cast<volatile uint64_t *>(most) < value &&
           atomicMax(as_atomic(most), static_cast<unsigned long long>(value)) < value;
}

#include "setup/kernels.h"

SETUP_FUNCTION int64_t team_number(const SetupLaunch &launch) {
    return (static_cast<int64_t>(blockIdx.x) * SETUP_GROUP_SIZE + threadIdx.x) / launch.lanes;
}

SETUP_FUNCTION Team join_team(const SetupLaunch &launch) {
    extern __shared__ int64_t local_memory[];
    Team team = {static_cast<int32_t>(threadIdx.x) % launch.lanes, launch.lanes, nullptr, {0, 0}};
    team.scratch = launch.scratch != nullptr
                       ? launch.scratch + team_number(launch) * launch.scratch_bytes
                       : reinterpret_cast<char *>(local_memory) + threadIdx.x / launch.lanes * launch.scratch_bytes;
    for (int64_t word = team.lane; word < launch.scratch_bytes / 8; word += team.lanes)
        reinterpret_cast<int64_t *>(team.scratch)[word] = 0;
    team_sync(&team);
    return team;
}

SETUP_FUNCTION void hand_in(const SetupLaunch &launch, Tally tally) {
    if (launch.tally == nullptr)
        return;
    for (int32_t distance = SLICE_LANES / 2; distance > 0; distance /= 2) {
        const uint64_t most = SHUFFLE_DOWN(static_cast<unsigned long long>(tally.most), distance);
        tally.sum += SHUFFLE_DOWN(static_cast<unsigned long long>(tally.sum), distance);
        tally.most = most > tally.most ? most : tally.most;
    }
    if (threadIdx.x % SLICE_LANES == 0) {
        atomicAdd(as_atomic(&launch.tally->sum), tally.sum);
        atomicMax(as_atomic(&launch.tally->most), tally.most);
    }
}

#define SETUP_RUNNER(function, Arguments)                                                                              \
    static __global__ void __launch_bounds__(SETUP_GROUP_SIZE) run_##function(const SetupLaunch launch) {              \
        Team team = join_team(launch);                                                                                 \
        for (int64_t item = team_number(launch); item < launch.items; item += launch.teams)                            \
            function(&launch.arguments.function, item, &team);                                                         \
        hand_in(launch, team.tally);                                                                                   \
    }
SETUP_TABLE(SETUP_RUNNER)

#define SETUP_RUNNER_NAME(function, Arguments) reinterpret_cast<const void *>(run_##function),

const void *cuda_setup_kernel(SetupKernelId kernel) {
    const void *const functions[SETUP_KERNEL_COUNT] = {SETUP_TABLE(SETUP_RUNNER_NAME)};
    return functions[kernel];
}
