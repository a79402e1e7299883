/* The twins of the block kernels on NVIDIA's matrix units, from Ampere on. They take the same arguments. */
#include "cuda/dialect.cuh"
#include "cuda/kernels.h"

#include <cuda_bf16.h>
#include <mma.h>

namespace {
using namespace nvcuda;

enum { TILE = 16, WARP = 32 };

/* c += a b for an 8x4 a and a 4x8 b. Lane l holds a[l / 4][l % 4], b[l % 4][l / 4], and c[l / 4][2 (l % 4) + 0 and 1].
 */
__device__ __forceinline__ void multiply_add([[maybe_unused]] double (&c)[2], [[maybe_unused]] double a,
                                             [[maybe_unused]] double b) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(c[0]), "+d"(c[1])
                 : "d"(a), "d"(b));
#endif
}

/* Zero outside the vector. */
__device__ __forceinline__ double item_of(const double *vector, const KernelParameters &parameters, int64_t row,
                                          int32_t column) {
    return row < parameters.count && column < parameters.columns
               ? __ldg(vector + column * static_cast<int64_t>(parameters.pitch) + row)
               : 0;
}

__device__ __forceinline__ double row_scale(const double *d, const KernelParameters &parameters, int64_t row) {
    return (parameters.flags & FLAG_JACOBI) != 0 && row < parameters.count ? 1 / __ldg(d + row) : 1;
}

/* A warp takes TILE rows at a time. */
#define FOR_EACH_WARP_TILE(first)                                                                                      \
    for (int64_t first = (GROUP_ID * static_cast<int64_t>(GROUP_SIZE) + LOCAL_ID) / WARP * TILE;                       \
         first < parameters.count; first += GROUP_COUNT * static_cast<int64_t>(GROUP_SIZE) / WARP * TILE)

__device__ __forceinline__ void gram_tile(KERNEL_ARGUMENTS, int32_t top, int32_t left) {
    __shared__ double warp_sums[MAX_GROUP_SIZE / WARP][TILE * TILE];
    const KernelParameters &parameters = PARAMETERS;
    const int32_t quad = LOCAL_ID % WARP / 4, member = LOCAL_ID % 4;
    double sums[2][2][2] = {};
    FOR_EACH_WARP_TILE (first) {
        double u[TILE / 4][2];
        double v[TILE / 4][2];
        UNROLLED
        for (int32_t step = 0; step < TILE / 4; step++) {
            const int64_t row = first + 4 * step + member;
            UNROLLED
            for (int32_t part = 0; part < 2; part++) {
                u[step][part] = item_of(OPERAND(const double, 0), parameters, row, top + 8 * part + quad);
                v[step][part] = item_of(OPERAND(const double, 1), parameters, row, left + 8 * part + quad);
            }
        }
        const double own_scale = row_scale(OPERAND(const double, 2), parameters, first + LOCAL_ID % TILE);
        UNROLLED
        for (int32_t step = 0; step < TILE / 4; step++) {
            const double scale = __shfl_sync(0xffffffffU, own_scale, 4 * step + member);
            UNROLLED
            for (int32_t part = 0; part < 4; part++)
                multiply_add(sums[part / 2][part % 2], scale * u[step][part / 2], v[step][part % 2]);
        }
    }
    UNROLLED
    for (int32_t k = 0; k < 8; k++)
        warp_sums[LOCAL_ID / WARP][(8 * (k / 4) + quad) * TILE + 8 * (k / 2 % 2) + 2 * member + k % 2] =
            sums[k / 4][k / 2 % 2][k % 2];
    __syncthreads();
    for (int32_t item = LOCAL_ID; item < TILE * TILE; item += GROUP_SIZE) {
        const int32_t i = top + item / TILE, j = left + item % TILE;
        double total = 0;
        for (int32_t warp = 0; warp < GROUP_SIZE / WARP; warp++)
            total += warp_sums[warp][item];
        if (i < parameters.columns && j < parameters.columns)
            BUFFER(double, BUFFER_PARTIALS)
        [(parameters.first + i * parameters.columns + j) * static_cast<int64_t>(parameters.stride) + GROUP_ID] = total;
    }
    __syncthreads();
}

TUNED_KERNEL(block_gram, 4) {
    for (int32_t top = 0; top < PARAMETERS.columns; top += TILE)
        for (int32_t left = 0; left < PARAMETERS.columns; left += TILE)
            gram_tile(PASS_ARGUMENTS, top, left);
}

/* Formed transposed, Y' = C'U', so that C stays in registers and a lane's results lie side by side. */
__device__ __forceinline__ void combine_tile(KERNEL_ARGUMENTS, int32_t top, int32_t left) {
    const KernelParameters &parameters = PARAMETERS;
    const int32_t quad = LOCAL_ID % WARP / 4, member = LOCAL_ID % 4, columns = parameters.columns;
    const bool adds = top > 0 || (parameters.flags & FLAG_ADD) != 0;
    double *y = OPERAND(double, 0);
    double c[TILE / 4][2];
    UNROLLED
    for (int32_t k = 0; k < 8; k++) {
        const int32_t m = top + 4 * (k / 2) + member, j = left + 8 * (k % 2) + quad;
        c[k / 2][k % 2] = m < columns && j < columns ? OPERAND(const double, 3)[m * columns + j] : 0;
    }
    FOR_EACH_WARP_TILE (first) {
        double u[2][TILE / 4];
        double sums[2][2][2];
        const auto place = [&](int32_t k) -> double * {
            const int64_t row = first + 8 * (k / 4) + 2 * member + k % 2;
            const int32_t column = left + 8 * (k / 2 % 2) + quad;
            return row < parameters.count && column < columns
                       ? y + column * static_cast<int64_t>(parameters.pitch) + row
                       : nullptr;
        };
        UNROLLED
        for (int32_t k = 0; k < 8; k++) {
            u[k / 4][k % 4] =
                item_of(OPERAND(const double, 1), parameters, first + 8 * (k / 4) + quad, top + 4 * (k % 4) + member);
            sums[k / 4][k / 2 % 2][k % 2] = adds && place(k) != nullptr ? *place(k) : 0;
        }
        UNROLLED
        for (int32_t part = 0; part < 2; part++) {
            const double scale = row_scale(OPERAND(const double, 2), parameters, first + 8 * part + quad);
            UNROLLED
            for (int32_t k = 0; k < 8; k++)
                multiply_add(sums[part][k % 2], c[k / 2][k % 2], scale * u[part][k / 2]);
        }
        UNROLLED
        for (int32_t k = 0; k < 8; k++)
            if (place(k) != nullptr)
                *place(k) = sums[k / 4][k / 2 % 2][k % 2];
    }
}

TUNED_KERNEL(block_combine, 3) {
    for (int32_t top = 0; top < PARAMETERS.columns; top += TILE)
        for (int32_t left = 0; left < PARAMETERS.columns; left += TILE)
            combine_tile(PASS_ARGUMENTS, top, left);
}

/* How the units take a precision: the type in memory, in a fragment and of the sums, and the shape of one product. */
template <typename Stored, typename Fragment, typename Sum, int32_t Side, int32_t Depth>
struct Format {
    using stored = Stored;
    using fragment = Fragment;
    using sum = Sum;
    enum { SIDE = Side, DEPTH = Depth };
};
using Full = Format<double, double, double, 8, 4>;
using Half = Format<__half, __half, float, 16, 16>;
using Bfloat16 = Format<__nv_bfloat16, __nv_bfloat16, float, 16, 16>;
#if __CUDA_ARCH__ >= 800
using Tf32Fragment = wmma::precision::tf32;
#else
using Tf32Fragment = float;
#endif
struct Tf32 : Format<float, float, float, 16, 8> {
    using fragment = Tf32Fragment;
};

/* TILE rows of the block diagonal reach MAX_BLOCK_ROWS columns further on either side. */
enum { WINDOW = TILE + 2 * MAX_BLOCK_ROWS, JACOBI_WARPS = 4 };

template <typename F>
struct alignas(32) JacobiTiles {
    typename F::stored blocks[TILE][WINDOW];
    typename F::stored columns[TILE][WINDOW];
    typename F::sum products[TILE][TILE]; /* column by column */
    double row_unit[TILE];
    double column_unit[TILE];
};

template <typename F>
__device__ __forceinline__ void multiply_tiles([[maybe_unused]] JacobiTiles<F> &tiles) {
#if __CUDA_ARCH__ >= 800
    for (int32_t i = 0; i < TILE; i += F::SIDE) {
        for (int32_t j = 0; j < TILE; j += F::SIDE) {
            wmma::fragment<wmma::matrix_a, F::SIDE, F::SIDE, F::DEPTH, typename F::fragment, wmma::row_major> a;
            wmma::fragment<wmma::matrix_b, F::SIDE, F::SIDE, F::DEPTH, typename F::fragment, wmma::col_major> b;
            wmma::fragment<wmma::accumulator, F::SIDE, F::SIDE, F::DEPTH, typename F::sum> c;
            wmma::fill_fragment(c, 0);
            for (int32_t k = 0; k < WINDOW; k += F::DEPTH) {
                wmma::load_matrix_sync(a, &tiles.blocks[i][k], WINDOW);
                wmma::load_matrix_sync(b, &tiles.columns[j][k], WINDOW);
                wmma::mma_sync(c, a, b, c);
            }
            wmma::store_matrix_sync(&tiles.products[j][i], c, TILE, wmma::mem_col_major);
        }
    }
#endif
}

/* Stores a lane's item of a line of WINDOW, scaled by a power of two that brings the line's largest to about 1, since
 * the narrow types have little range. */
template <typename Stored>
__device__ __forceinline__ void store_line(Stored *line, double *unit, double item) {
    int32_t exponent = __double2hiint(item) & 0x7ff00000;
#if __CUDA_ARCH__ >= 800
    exponent = __reduce_max_sync(0xffffffffU, exponent);
#endif
    exponent = min(max(exponent, 0x00100000), 0x7fd00000);
    line[LOCAL_ID % WARP] = static_cast<Stored>(item * __hiloint2double(0x7fe00000 - exponent, 0));
    *unit = __hiloint2double(exponent, 0);
}

template <typename F>
TUNED_KERNEL(block_jacobi, 2) {
    __shared__ JacobiTiles<F> warp_tiles[JACOBI_WARPS];
    const KernelParameters &parameters = PARAMETERS;
    const int32_t warps = min(GROUP_SIZE / WARP, JACOBI_WARPS), warp = LOCAL_ID / WARP, lane = LOCAL_ID % WARP;
    if (warp >= warps)
        return;
    JacobiTiles<F> &tiles = warp_tiles[warp];
    const int64_t rows = parameters.count;
    for (int64_t first = (GROUP_ID * static_cast<int64_t>(warps) + warp) * TILE; first < rows;
         first += GROUP_COUNT * static_cast<int64_t>(warps) * TILE) {
        const int64_t reached = first - MAX_BLOCK_ROWS + lane;
        UNROLLED
        for (int32_t i = 0; i < TILE; i++) {
            const int64_t k = first + i < rows ? reached - OPERAND(const int32_t, 3)[first + i] : -1;
            store_line(tiles.blocks[i], &tiles.row_unit[i],
                       k >= 0 && k < parameters.items ? OPERAND(const double, 2)[k * rows + first + i] : 0);
        }
        for (int32_t left = 0; left < parameters.columns; left += TILE) {
            UNROLLED
            for (int32_t j = 0; j < TILE; j++)
                store_line(tiles.columns[j], &tiles.column_unit[j],
                           reached >= 0 ? item_of(OPERAND(const double, 1), parameters, reached, left + j) : 0);
            __syncwarp();
            multiply_tiles(tiles);
            __syncwarp();
            for (int32_t i = lane % TILE, j = lane / TILE;
                 j < TILE && left + j < parameters.columns && first + i < rows; j += WARP / TILE)
                OPERAND(double, 0)
            [(left + j) * static_cast<int64_t>(parameters.pitch) + first + i] =
                tiles.row_unit[i] * tiles.products[j][i] * tiles.column_unit[j];
            __syncwarp();
        }
    }
}
} // namespace

const void *cuda_units_kernel(KernelId kernel, MatrixUnits units) {
    void (*const jacobi[])(KernelArguments) = {nullptr, block_jacobi<Full>, block_jacobi<Tf32>, block_jacobi<Half>,
                                               block_jacobi<Bfloat16>};
    return reinterpret_cast<const void *>(kernel == KERNEL_BLOCK_GRAM      ? block_gram
                                          : kernel == KERNEL_BLOCK_COMBINE ? block_combine
                                                                           : jacobi[units]);
}
