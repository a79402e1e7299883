/* SpMV with patches on a GPU, after portable/spmv_blocks.h. A group of PATCH_LANES threads takes a patch. It needs
 *
 *     PATCH_ROOM(name)  declares the local reals for which the launch has asked
 *
 * and may set NARROW_3X3_PAIRS to 1, where it cannot cap a kernel's registers. */

#ifndef NARROW_3X3_PAIRS
#define NARROW_3X3_PAIRS 2
#endif

enum { MAX_PATCH_PAIRS = 4, MAX_PATCH_LOADS = 2 * MAX_FORM_PLANES };

/* Pairs of steps whose loads are in flight while as many are multiplied, as the registers allow. */
DEVICE_FUNCTION int32_t patch_pairs(int32_t form, bool floats) {
    if (form == FORM_COMPLEX)
        return floats ? 3 : 2;
    if (form == FORM_3X3)
        return floats ? NARROW_3X3_PAIRS : 1;
    return form == FORM_SCALAR || floats ? MAX_PATCH_PAIRS : 2;
}

typedef struct PatchLoads {
    real2 values[MAX_PATCH_LOADS];
    float2 floats[MAX_PATCH_LOADS];
    uint32_t indices[MAX_PATCH_PAIRS];
} PatchLoads;

/* One lane's way through a patch. */
typedef struct PatchLane {
    Address values;
    Address indices;
    int32_t pairs;
    Room x;
    Room y;
    int32_t row;
    real row_x[MAX_FORM_SIZE];
    real sum[MAX_FORM_SIZE];
} PatchLane;

/* Past the end there are zeros. */
DEVICE_FUNCTION void load_pairs(const PatchLane *lane, int32_t first, int32_t form, bool floats, PatchLoads *loads) {
    const real2 no_values = {0, 0};
    const float2 no_floats = {0, 0};
    UNROLLED
    for (int32_t c = 0; c < patch_pairs(form, floats); c++) {
        const bool exists = first + c < lane->pairs;
        loads->indices[c] = exists ? ONCE_IN_PAYLOAD(uint32_t, lane->indices, (first + c) * PATCH_LANES + LOCAL_ID) : 0;
        UNROLLED
        for (int32_t k = 0; k < FORM_PLANES(form); k++) {
            const int32_t item = ((first + c) * FORM_PLANES(form) + k) * PATCH_LANES + LOCAL_ID;
            if (floats)
                loads->floats[c * FORM_PLANES(form) + k] =
                    exists ? ONCE_IN_PAYLOAD(float2, lane->values, item) : no_floats;
            else
                loads->values[c * FORM_PLANES(form) + k] =
                    exists ? ONCE_IN_PAYLOAD(real2, lane->values, item) : no_values;
        }
    }
}

DEVICE_FUNCTION void round_loads(int32_t form, PatchLoads *loads) {
    UNROLLED
    for (int32_t k = 0; k < patch_pairs(form, false) * FORM_PLANES(form); k++) {
        loads->values[k].x = NEAREST_FLOAT(loads->values[k].x);
        loads->values[k].y = NEAREST_FLOAT(loads->values[k].y);
    }
}

DEVICE_FUNCTION real loaded_value(const PatchLoads *loads, bool floats, int32_t k) {
    if (floats)
        return k % 2 == 0 ? loads->floats[k / 2].x : loads->floats[k / 2].y;
    return k % 2 == 0 ? loads->values[k / 2].x : loads->values[k / 2].y;
}

DEVICE_FUNCTION void take_step(PatchLane *lane, const PatchLoads *loads, int32_t step, int32_t form, bool floats) {
    const int32_t block_size = FORM_SIZE(form), index = (int32_t)(loads->indices[step / 2] >> step % 2 * 16 & 0xffff);
    const int32_t node = index & PATCH_NODE_BITS;
    const bool starts = (index & PATCH_STARTS) != 0, mirrored = (index & PATCH_MIRRORED) != 0;
    real block[MAX_FORM_PLANES];
    real x[MAX_FORM_SIZE];
    real image[MAX_FORM_SIZE] = {0, 0, 0};
    UNROLLED
    for (int32_t k = 0; k < FORM_PLANES(form); k++)
        block[k] = loaded_value(loads, floats, step * FORM_PLANES(form) + k);
    UNROLLED
    for (int32_t i = 0; i < block_size; i++)
        x[i] = IN_ROOM(lane->x, node * block_size + i);
    add_block(form, true, block, lane->row_x, image);
    const int32_t target = starts ? lane->row : mirrored ? node : NO_PATCH_ROW;
    UNROLLED
    for (int32_t i = 0; i < block_size; i++) {
        if (target != NO_PATCH_ROW)
            IN_ROOM(lane->y, target * block_size + i) += starts ? lane->sum[i] : image[i];
        lane->row_x[i] = starts ? x[i] : lane->row_x[i];
        lane->sum[i] = starts ? 0 : lane->sum[i];
    }
    lane->row = !starts ? lane->row : mirrored ? NO_PATCH_ROW : node;
    add_block(form, false, block, x, lane->sum);
}

DEVICE_FUNCTION Address patch_indices(KERNEL_ARGUMENTS, SliceHeader header, int32_t form, bool floats) {
    const int32_t block_bytes = FORM_PLANES(form) * (int32_t)(floats ? sizeof(float) : sizeof(real));
    return payload_of(PASS_ARGUMENTS, header) + (int64_t)PATCH_SLOTS(header) * block_bytes;
}

DEVICE_FUNCTION Address patch_nodes(KERNEL_ARGUMENTS, SliceHeader header, int32_t form, bool floats) {
    return patch_indices(PASS_ARGUMENTS, header, form, floats) + INDEX_STEP * (PATCH_SLOTS(header) + PATCH_LANES);
}

/* The last block of the ghosts may reach past them, with zeros. */
DEVICE_FUNCTION void fill_room(KERNEL_ARGUMENTS, const PatchLane *lane, SliceHeader header, Address nodes,
                               int32_t block_size) {
    enum { AT_ONCE = 4 };
    const int32_t count = PATCH_NODES(header) * block_size;
    NOT_UNROLLED
    for (int32_t first = LOCAL_ID; first < count; first += AT_ONCE * PATCH_LANES) {
        real x[AT_ONCE];
        UNROLLED
        for (int32_t k = 0; k < AT_ONCE; k++) {
            const int32_t i = first + k * PATCH_LANES < count ? first + k * PATCH_LANES : first;
            const int32_t column = SHARED_AT(int32_t, SPMV_PAYLOAD, nodes, i / block_size) + i % block_size;
            x[k] = SHARED_ITEM(real, SPMV_X, column < PARAMETERS.items ? column : PARAMETERS.items - 1);
        }
        UNROLLED
        for (int32_t k = 0; k < AT_ONCE; k++)
            if (first + k * PATCH_LANES < count)
                IN_ROOM(lane->x, first + k * PATCH_LANES) = x[k];
    }
    for (int32_t i = LOCAL_ID; i < PATCH_OWN_NODES(header) * block_size; i += PATCH_LANES)
        IN_ROOM(lane->y, i) = 0;
}

/* The first loads of the matrix travel while x is fetched. */
DEVICE_FUNCTION void multiply_patch(KERNEL_ARGUMENTS, SliceHeader header, Room room, int32_t form, bool floats) {
    const int32_t block_size = FORM_SIZE(form), slots = PATCH_SLOTS(header);
    PatchLane lane;
    lane.values = payload_of(PASS_ARGUMENTS, header);
    lane.indices = patch_indices(PASS_ARGUMENTS, header, form, floats);
    lane.pairs = slots / (2 * PATCH_LANES);
    lane.x = room;
    lane.y = room + PATCH_NODES(header) * block_size;
    PatchLoads next;
    load_pairs(&lane, 0, form, floats, &next);
    lane.row = HALF_IN_PAYLOAD(lane.indices, slots + LOCAL_ID);
    fill_room(PASS_ARGUMENTS, &lane, header, patch_nodes(PASS_ARGUMENTS, header, form, floats), block_size);
    GROUP_BARRIER();
    UNROLLED
    for (int32_t i = 0; i < block_size; i++) {
        lane.row_x[i] = IN_ROOM(lane.x, (lane.row != NO_PATCH_ROW ? lane.row : 0) * block_size + i);
        lane.sum[i] = 0;
    }
    NOT_UNROLLED
    for (int32_t pair = 0; pair < lane.pairs; pair += patch_pairs(form, floats)) {
        if (!floats && (PARAMETERS.flags & FLAG_ROUND_VALUES) != 0)
            round_loads(form, &next);
        const PatchLoads loads = next;
        load_pairs(&lane, pair + patch_pairs(form, floats), form, floats, &next);
        UNROLLED
        for (int32_t step = 0; step < 2 * patch_pairs(form, floats); step++) {
            take_step(&lane, &loads, step, form, floats);
            GROUP_BARRIER();
        }
    }
    UNROLLED
    for (int32_t i = 0; i < block_size; i++)
        if (lane.row != NO_PATCH_ROW)
            IN_ROOM(lane.y, lane.row * block_size + i) += lane.sum[i];
}

/* What local memory has of x is not read again. */
DEVICE_FUNCTION RowSums finish_patch(KERNEL_ARGUMENTS, SliceHeader header, Room room, int32_t form, bool floats) {
    enum { AT_ONCE = 4 };
    const int32_t block_size = FORM_SIZE(form), count = PATCH_OWN_NODES(header) * block_size, flags = PARAMETERS.flags;
    const int32_t product = PATCH_NODES(header) * block_size;
    const Address nodes = patch_nodes(PASS_ARGUMENTS, header, form, floats);
    const bool w_is_x = ARE_ONE_OPERAND(SPMV_W, SPMV_X);
    RowSums sums = {0, 0};
    NOT_UNROLLED
    for (int32_t first = LOCAL_ID; first < count; first += AT_ONCE * PATCH_LANES) {
        int32_t row[AT_ONCE];
        real w[AT_ONCE];
        real d[AT_ONCE];
        UNROLLED
        for (int32_t k = 0; k < AT_ONCE; k++) {
            const int32_t i = first + k * PATCH_LANES < count ? first + k * PATCH_LANES : first;
            row[k] = SHARED_AT(int32_t, SPMV_PAYLOAD, nodes, i / block_size) + i % block_size;
            w[k] = needs_w(flags) && !w_is_x ? SHARED_ITEM(real, SPMV_W, row[k]) : IN_ROOM(room, i);
            d[k] = needs_diagonal(flags) ? SHARED_ITEM(real, SPMV_DIAGONAL, row[k]) : 1;
        }
        UNROLLED
        for (int32_t k = 0; k < AT_ONCE; k++) {
            const int32_t i = first + k * PATCH_LANES;
            if (i < count && (flags & FLAG_SMOOTH) != 0)
                OUTPUT(SPMV_Y, row[k]) =
                    SMOOTHED(IN_ROOM(room, i), PARAMETERS.weight, d[k], w[k], IN_ROOM(room, product + i));
            else if (i < count)
                OUTPUT(SPMV_Y, row[k]) = finish_row(flags, IN_ROOM(room, product + i), w[k], d[k], &sums);
        }
    }
    return sums;
}

/* A group takes one patch. Each kernel has its own constant form, since PoCL miscompiles barriers in branches. */
DEVICE_FUNCTION void take_patch(KERNEL_ARGUMENTS, Room room, int32_t form, bool floats) {
    const KernelParameters parameters = PARAMETERS;
    const int32_t patch = parameters.first + GROUP_ID;
    const SliceHeader header = load_header(PASS_ARGUMENTS, patch, patch + 1);
    multiply_patch(PASS_ARGUMENTS, header, room, form, floats);
    GROUP_BARRIER();
    const RowSums sums = finish_patch(PASS_ARGUMENTS, header, room, form, floats);
    NOT_UNROLLED
    for (int32_t k = 0; k < (int32_t)HAS_FLAG(FLAG_SUM_W_Y) + (int32_t)HAS_FLAG(FLAG_SUM_Y_Y); k++) {
        const real total = GROUP_SUM(k == 0 && HAS_FLAG(FLAG_SUM_W_Y) ? sums.w_y : sums.y_y);
        if (LOCAL_ID == 0)
            PARTIAL_SUM(patch + k * parameters.stride) = total;
    }
}

TUNED_KERNEL(spmv_patches, 4) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_SCALAR, false);
}

TUNED_KERNEL(spmv_narrow_patches, 4) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_SCALAR, true);
}

TUNED_KERNEL(spmv_complex_patches, 4) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_COMPLEX, false);
}

TUNED_KERNEL(spmv_narrow_complex_patches, 4) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_COMPLEX, true);
}

TUNED_KERNEL(spmv_2x2_patches, 2) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_2X2, false);
}

TUNED_KERNEL(spmv_narrow_2x2_patches, 2) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_2X2, true);
}

TUNED_KERNEL(spmv_3x3_patches, 2) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_3X3, false);
}

TUNED_KERNEL(spmv_narrow_3x3_patches, 2) {
    BEGIN_KERNEL;
    PATCH_ROOM(room);
    take_patch(PASS_ARGUMENTS, room, FORM_3X3, true);
}
