/* The part of dialect.cuh that is particular to NVIDIA's cards. */
#ifndef LAMINA_CUDA_INTRINSICS_CUH
#define LAMINA_CUDA_INTRINSICS_CUH

#if __CUDA_ARCH__ == 750
#define MOST_GROUPS 4
#elif __CUDA_ARCH__ % 100 != 0 || __CUDA_ARCH__ >= 1100
#define MOST_GROUPS 6
#else
#define MOST_GROUPS 8
#endif

#define LAUNCH_BOUNDS(groups) __launch_bounds__(MAX_GROUP_SIZE, (groups) < MOST_GROUPS ? (groups) : MOST_GROUPS)
#define SPMM_SPECIALISES
#define UNROLLED _Pragma("unroll")
#define SHUFFLE_DOWN(value, distance) __shfl_down_sync(0xffffffffU, value, distance, SLICE_LANES)
#define SWAP_HALVES(value) __shfl_xor_sync(0xffffffffU, value, SLICE_LANES / 2)
#define SYNC_LANES(lane, lanes) __syncwarp(0xffffffffU >> (32 - (lanes)) << (threadIdx.x % 32 - (lane)))
#define LOAD_ONCE(type, from) __ldcs(from)
#define LOAD_SHARED(type, from) __ldg(from)
#define PREFETCH(from) asm volatile("prefetch.global.L2 [%0];" ::"l"(from))

#endif
