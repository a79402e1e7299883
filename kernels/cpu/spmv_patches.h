/* The SpMV with patches on a CPU, after cpu/spmv.h. Its one lane takes the rows in turn. */

typedef struct PatchRoom {
    real x[MOST_PATCH_BYTES / sizeof(real)]; /* and after it y */
    real unused[MAX_FORM_SIDE];              /* takes the image of a block that is not mirrored, which saves a branch */
} PatchRoom;

DEVICE_FUNCTION real patch_value(const uint8_t *values, int64_t item, Coding coding) {
    return coding == VALUES_FLOAT     ? ((const float *)values)[item]
           : coding == VALUES_ROUNDED ? (float)((const real *)values)[item]
                                      : ((const real *)values)[item];
}

/* Returns the slot after the row that starts at this one. */
DEVICE_FUNCTION int32_t multiply_patch_row(const uint8_t *values, const uint16_t *indices, int32_t slot, int32_t slots,
                                           int32_t form, Coding coding, PatchRoom *room, real *y) {
    const int32_t side = FORM_SIDE(form), planes = FORM_PLANES(form), row = (indices[slot] & PATCH_NODE_BITS) * side;
    real row_x[MAX_FORM_SIDE];
    real sums[MAX_FORM_SIDE] = {0};
    for (int32_t i = 0; i < side; i++)
        row_x[i] = room->x[row + i];
    do {
        const int32_t column = (indices[slot] & PATCH_NODE_BITS) * side;
        const int64_t first = (int64_t)slot * planes;
        real *image = (indices[slot] & PATCH_MIRRORED) != 0 ? y + column : room->unused;
        real own[MAX_FORM_SIDE] = {0};
        real other[MAX_FORM_SIDE] = {0};
        __builtin_prefetch(values + first * value_bytes_of(coding) + PREFETCH_BYTES);
        UNROLLED
        for (int32_t i = 0; i < side; i++) {
            UNROLLED
            for (int32_t k = 0; k < side; k++) {
                const real sign = FORM_NEGATES(form, i, k) ? -1 : 1;
                const real term =
                    sign * patch_value(values, first + FORM_PLANE(form, i, k), coding) * room->x[column + k];
                const real mirrored = sign * patch_value(values, first + MIRROR_PLANE(form, i, k), coding) * row_x[k];
                own[i] = k > 0 ? own[i] + term : term;
                other[i] = k > 0 ? other[i] + mirrored : mirrored;
            }
        }
        UNROLLED
        for (int32_t i = 0; i < side; i++) {
            sums[i] += own[i];
            image[i] += other[i];
        }
    } while (++slot < slots && (indices[slot] & PATCH_STARTS) == 0);
    for (int32_t i = 0; i < side; i++)
        y[row + i] += sums[i];
    return slot;
}

DEVICE_FUNCTION RowSums multiply_patch(const CpuArguments *arguments, SliceHeader header, int32_t form, Coding coding,
                                       PatchRoom *room) {
    const int32_t side = FORM_SIDE(form), slots = PATCH_SLOTS(header), last = arguments->parameters.items - 1;
    const uint8_t *values = payload_of(arguments, header);
    const uint16_t *indices = (const uint16_t *)(values + (int64_t)slots * FORM_PLANES(form) * value_bytes_of(coding));
    const int32_t *nodes = (const int32_t *)(indices + slots);
    real *y = room->x + (ptrdiff_t)PATCH_NODES(header) * side;
    for (int32_t node = 0; node < PATCH_NODES(header); node++)
        for (int32_t i = 0; i < side; i++)
            room->x[node * side + i] = OPERAND(const real, SPMV_X)[nodes[node] + i < last ? nodes[node] + i : last];
    memset(y, 0, (size_t)(PATCH_OWN_NODES(header) * side) * sizeof *y);
    memset(room->unused, 0, sizeof room->unused);
    for (int32_t slot = 0; slot < slots;)
        slot = multiply_patch_row(values, indices, slot, slots, form, coding, room, y);
    RowSums sums = {0, 0};
    for (int32_t node = 0; node < PATCH_OWN_NODES(header); node++)
        for (int32_t i = 0; i < side; i++)
            finish_one_row(arguments, nodes[node] + i, y[node * side + i], &sums);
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
