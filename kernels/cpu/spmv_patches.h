/* The SpMV with patches on a CPU, after cpu/spmv.h. Its one lane takes the rows in turn. */

/* A node's reals, or a row of a block. The lanes past the node's take whatever follows in memory, and are never read.
 */
typedef real Quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef float FloatQuad __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float)), may_alias));

typedef struct PatchRoom {
    real x[MOST_PATCH_BYTES / sizeof(real) + 4];
    _Alignas(CACHE_LINE) Quad y[1 + MOST_PATCH_NODES]; /* the first takes what is not mirrored, which saves a branch */
} PatchRoom;

/* Through a pointer, since a function that returned a Quad would depend on the instruction set. */
DEVICE_FUNCTION void load_block_row(const uint8_t *block, int32_t i, int32_t form, Coding coding, Quad *row) {
    const uint8_t *first = block + (ptrdiff_t)(form == FORM_COMPLEX ? 0 : i * FORM_SIZE(form)) * value_bytes_of(coding);
    *row = coding == VALUES_FLOAT ? __builtin_convertvector(*(const FloatQuad *)first, Quad) : *(const Quad *)first;
    if (coding == VALUES_ROUNDED)
        *row = __builtin_convertvector(__builtin_convertvector(*row, FloatQuad), Quad);
    if (form == FORM_COMPLEX && i > 0)
        *row = (Quad){-(*row)[1], (*row)[0]};
}

/* Returns the slot after the row that starts at this one. A complex number's mirror image is its transpose between two
 * conjugations. */
DEVICE_FUNCTION int32_t multiply_patch_row(const uint8_t *values, const uint16_t *indices, int32_t slot, int32_t slots,
                                           int32_t form, Coding coding, PatchRoom *room) {
    const int32_t block_size = FORM_SIZE(form), row = indices[slot] & PATCH_NODE_BITS;
    const Quad conjugation = {1, form == FORM_COMPLEX ? -1 : 1, 1, 1};
    const Quad row_x = conjugation * *(const Quad *)&room->x[(ptrdiff_t)row * block_size];
    Quad sums[MAX_FORM_SIZE] = {{0}};
    do {
        const int32_t column = indices[slot] & PATCH_NODE_BITS;
        const uint8_t *block = values + (int64_t)slot * FORM_PLANES(form) * value_bytes_of(coding);
        const Quad column_x = *(const Quad *)&room->x[(ptrdiff_t)column * block_size];
        Quad mirrored = {0};
        __builtin_prefetch(block + PREFETCH_BYTES);
        UNROLLED
        for (int32_t i = 0; i < block_size; i++) {
            Quad block_row;
            load_block_row(block, i, form, coding, &block_row);
            sums[i] += block_row * column_x;
            mirrored = i > 0 ? mirrored + block_row * row_x[i] : block_row * row_x[i];
        }
        room->y[(ptrdiff_t)(1 + column) * (indices[slot] / PATCH_MIRRORED % 2)] += conjugation * mirrored;
    } while (++slot < slots && (indices[slot] & PATCH_STARTS) == 0);
    Quad own = {0};
    UNROLLED
    for (int32_t i = 0; i < block_size; i++)
        own[i] = sums[i][0] + (block_size > 1 ? sums[i][1] : 0) + (block_size > 2 ? sums[i][2] : 0);
    room->y[1 + row] += own;
    return slot;
}

/* A block may reach past the last column. */
DEVICE_FUNCTION void fetch_patch_x(const CpuArguments *arguments, const int32_t *nodes, int32_t count,
                                   int32_t block_size, real *to) {
    const real *x = OPERAND(const real, SPMV_X);
    const int32_t last = arguments->parameters.items - 1;
    for (const int32_t *node = nodes; node < nodes + count; node++, to += block_size) {
        if (*node <= last - 3)
            *(Quad *)to = *(const Quad *)&x[*node];
        else
            for (int32_t i = 0; i < block_size; i++)
                to[i] = x[*node + i < last ? *node + i : last];
    }
    *(Quad *)to = (Quad){0};
}

DEVICE_FUNCTION RowSums multiply_patch(const CpuArguments *arguments, SliceHeader header, int32_t form, Coding coding,
                                       PatchRoom *room) {
    const int32_t block_size = FORM_SIZE(form), slots = PATCH_SLOTS(header);
    const uint8_t *values = payload_of(arguments, header);
    const uint16_t *indices = (const uint16_t *)(values + (int64_t)slots * FORM_PLANES(form) * value_bytes_of(coding));
    const int32_t *nodes = (const int32_t *)(indices + slots);
    fetch_patch_x(arguments, nodes, PATCH_NODES(header), block_size, room->x);
    memset(room->y, 0, (size_t)(1 + PATCH_OWN_NODES(header)) * sizeof(Quad));
    for (int32_t slot = 0; slot < slots;) {
        prefetch_rows(arguments, nodes[indices[slot] & PATCH_NODE_BITS], 1);
        slot = multiply_patch_row(values, indices, slot, slots, form, coding, room);
    }
    RowSums sums = {0, 0};
    for (int32_t node = 0; node < PATCH_OWN_NODES(header); node++)
        for (int32_t i = 0; i < block_size; i++)
            finish_one_row(arguments, nodes[node] + i, room->y[1 + node][i], &sums);
    return sums;
}

DEVICE_FUNCTION RowSums multiply_patch_of_form(const CpuArguments *arguments, SliceHeader header, int32_t form,
                                               PatchRoom *room) {
    const int32_t flags = arguments->parameters.flags;
    if ((flags & FLAG_FLOAT_VALUES) != 0)
        return multiply_patch(arguments, header, form, VALUES_FLOAT, room);
    return (flags & FLAG_ROUND_VALUES) != 0 ? multiply_patch(arguments, header, form, VALUES_ROUNDED, room)
                                            : multiply_patch(arguments, header, form, VALUES_FULL, room);
}

/* A group takes one patch. */
KERNEL(spmv_patches) {
    const int32_t patch = arguments->parameters.first + group, form = FORM_IN(arguments->parameters.flags);
    const SliceHeader header = OPERAND(const SliceHeader, SPMV_SLICES)[patch];
    PatchRoom room;
    store_row_sums(arguments, patch,
                   form == FORM_SCALAR    ? multiply_patch_of_form(arguments, header, FORM_SCALAR, &room)
                   : form == FORM_COMPLEX ? multiply_patch_of_form(arguments, header, FORM_COMPLEX, &room)
                   : form == FORM_2X2     ? multiply_patch_of_form(arguments, header, FORM_2X2, &room)
                                          : multiply_patch_of_form(arguments, header, FORM_3X3, &room));
}

#define spmv_narrow_patches spmv_patches
#define spmv_complex_patches spmv_patches
#define spmv_narrow_complex_patches spmv_patches
#define spmv_2x2_patches spmv_patches
#define spmv_narrow_2x2_patches spmv_patches
#define spmv_3x3_patches spmv_patches
#define spmv_narrow_3x3_patches spmv_patches
