/* What the host and the kernels agree on: the list of kernels and how a launch passes its arguments. */
#ifndef LAMINA_PORTABLE_KERNEL_TABLE_H
#define LAMINA_PORTABLE_KERNEL_TABLE_H

/* X(enumerator, function, label). The label is what settings and profiles call it. */
#define KERNEL_TABLE(X)                                                                                                \
    X(KERNEL_SPMV, spmv, "spmv")                                                                                       \
    X(KERNEL_SPMV_CODED, spmv_coded, "spmv")                                                                           \
    X(KERNEL_SPMV_NARROW, spmv_narrow, "spmv")                                                                         \
    X(KERNEL_SPMV_BLOCKS, spmv_blocks, "spmv")                                                                         \
    X(KERNEL_SPMV_BLOCKS_PLAIN, spmv_blocks_plain, "spmv")                                                             \
    X(KERNEL_SPMV_PATCHES, spmv_patches, "spmv")                                                                       \
    X(KERNEL_SPMV_NARROW_PATCHES, spmv_narrow_patches, "spmv")                                                         \
    X(KERNEL_SPMV_COMPLEX_PATCHES, spmv_complex_patches, "spmv")                                                       \
    X(KERNEL_SPMV_NARROW_COMPLEX_PATCHES, spmv_narrow_complex_patches, "spmv")                                         \
    X(KERNEL_SPMV_2X2_PATCHES, spmv_2x2_patches, "spmv")                                                               \
    X(KERNEL_SPMV_NARROW_2X2_PATCHES, spmv_narrow_2x2_patches, "spmv")                                                 \
    X(KERNEL_SPMV_3X3_PATCHES, spmv_3x3_patches, "spmv")                                                               \
    X(KERNEL_SPMV_NARROW_3X3_PATCHES, spmv_narrow_3x3_patches, "spmv")                                                 \
    X(KERNEL_SPMV_PLAIN, spmv_plain, "spmv")                                                                           \
    X(KERNEL_SPMV_SPLIT_ROWS, spmv_split_rows, "spmv_split_rows")                                                      \
    X(KERNEL_SPMM, spmm, "spmm")                                                                                       \
    X(KERNEL_SPMM_BLOCKS, spmm_blocks, "spmm")                                                                         \
    X(KERNEL_SUBSTITUTE, substitute, "substitute")                                                                     \
    X(KERNEL_BLOCK_GRAM, block_gram, "block_gram")                                                                     \
    X(KERNEL_BLOCK_COMBINE, block_combine, "block_combine")                                                            \
    X(KERNEL_FOLD_SUMS, fold_sums, "fold_sums")                                                                        \
    X(KERNEL_FINISH_SUMS, finish_sums, "finish_sums")                                                                  \
    X(KERNEL_FILL, fill, "fill")                                                                                       \
    X(KERNEL_COPY, copy, "copy")                                                                                       \
    X(KERNEL_GATHER, gather, "gather")                                                                                 \
    X(KERNEL_DOT, dot_product, "dot")                                                                                  \
    X(KERNEL_DOT_PAIR, dot_pair, "dot_pair")                                                                           \
    X(KERNEL_PRODUCT_SUMS, product_sums, "product_sums")                                                               \
    X(KERNEL_JACOBI, jacobi, "jacobi")                                                                                 \
    X(KERNEL_BLOCK_JACOBI, block_jacobi, "block_jacobi")                                                               \
    X(KERNEL_CHEBYSHEV_STEP, chebyshev_step, "chebyshev_step")                                                         \
    X(KERNEL_SMOOTH, smoothing_step, "smooth")                                                                         \
    X(KERNEL_CG_START, cg_start, "cg_start")                                                                           \
    X(KERNEL_CG_UPDATE, cg_update, "cg_update")                                                                        \
    X(KERNEL_CG_SOLUTION, cg_solution, "cg_solution")                                                                  \
    X(KERNEL_PCG_UPDATE, pcg_update, "pcg_update")                                                                     \
    X(KERNEL_PCG_DIRECTION, pcg_direction, "pcg_direction")                                                            \
    X(KERNEL_COCG_DOT, cocg_dot, "cocg_dot")                                                                           \
    X(KERNEL_COCG_UPDATE, cocg_update, "cocg_update")                                                                  \
    X(KERNEL_COCG_DIRECTION, cocg_direction, "cocg_direction")                                                         \
    X(KERNEL_PIPECG_UPDATE, pipecg_update, "pipecg_update")                                                            \
    X(KERNEL_MINRES_LANCZOS, minres_lanczos, "minres_lanczos")                                                         \
    X(KERNEL_MINRES_UPDATE, minres_update, "minres_update")                                                            \
    X(KERNEL_LSQR_LEFT, lsqr_left, "lsqr_left")                                                                        \
    X(KERNEL_LSQR_RIGHT, lsqr_right, "lsqr_right")                                                                     \
    X(KERNEL_BICGSTAB_DIRECTION, bicgstab_direction, "bicgstab_direction")                                             \
    X(KERNEL_BICGSTAB_HALF_STEP, bicgstab_half_step, "bicgstab_half_step")                                             \
    X(KERNEL_BICGSTAB_UPDATE, bicgstab_update, "bicgstab_update")                                                      \
    X(KERNEL_GMRES_NORMALIZE, gmres_normalize, "gmres_normalize")                                                      \
    X(KERNEL_GMRES_PROJECT, gmres_project, "gmres_project")                                                            \
    X(KERNEL_GMRES_SUBTRACT, gmres_subtract, "gmres_subtract")

#define KERNEL_ENUMERATOR(enumerator, function, label) enumerator,
typedef enum KernelId { KERNEL_TABLE(KERNEL_ENUMERATOR) KERNEL_COUNT } KernelId;

/* Those of patches follow the order of the forms, each with reals and then with floats. */
#define PATCH_KERNEL(form, narrow) ((KernelId)(KERNEL_SPMV_PATCHES + 2 * (form) + (narrow)))

/* Every kernel is given the block of scalars and the partial sums, and then its own operands. */
enum { BUFFER_SCALARS, BUFFER_PARTIALS, BUFFER_OPERANDS, MAX_OPERANDS = 10, MAX_BUFFERS = 12 };

enum { MAX_GROUP_SIZE = 256, BASIS_CHUNK = 8 /* vectors that one GMRES kernel takes */ };

enum KernelFlag {
    FLAG_JACOBI = 1,        /* the diagonal operand d is there */
    FLAG_RESIDUAL = 2,      /* the SpMV gives w - A x */
    FLAG_SUM_W_Y = 4,       /* its first sum is w.y */
    FLAG_SUM_Y_Y = 8,       /* its next sum is y.y, or with Jacobi y.(y / d) */
    FLAG_BACKWARD = 16,     /* the last rows come first */
    FLAG_HOLD_SUMS = 32,    /* the kernel's HELD_SUMS sums wait for the next reduction, and follow that one's own */
    FLAG_NARROW_LOADS = 64, /* what spmv_plain leaves out, as do the next two */
    FLAG_NOT_UNROLLED = 128,
    FLAG_TABLE_IN_PLACE = 256,
    FLAG_ADD = 512,           /* to what the output holds */
    FLAG_ONE_GROUP = 1024,    /* the first group does all the work */
    FLAG_SMOOTH = 2048,       /* the SpMV gives x + weight d (w - A x), and no sums */
    FLAG_FLOAT_VALUES = 4096, /* the matrix's values are floats, and a real is not */
    FLAG_FORM = 8192,         /* times the matrix's TileForm, which takes two bits */
    FLAG_ROUND_VALUES =
        32768 /* the matrix's doubles count as the nearest floats; not in a GPU's tuned SpMV of slices */
};

#define FORM_IN(flags) ((flags) / FLAG_FORM & 3)

enum { HELD_SUMS = 2, MAX_RHS = 32 /* right-hand sides in one launch */, MAX_BLOCK_ROWS = 8 /* of block Jacobi */ };

/* Small enough for push constants. A kernel's comment says what it reads beyond `count`, `gate` and `flags`. */
typedef struct KernelParameters {
    float value;
    float weight;
    int32_t count; /* rows, slices or partial sums to work on */
    int32_t gate;  /* the kernel does nothing unless this scalar is zero */
    int32_t flags;
    int32_t first;
    int32_t items;
    int32_t stride; /* between the partial sums of one sum and those of the next */
    int32_t step;
    int32_t held;
    uint32_t origin;
    int32_t columns;      /* for the kernels that take several at once */
    int32_t pitch;        /* the reals from one column of a vector to the next */
    int32_t source_pitch; /* the same for the x of an SpMV, which may differ from y in length */
} KernelParameters;

#endif
