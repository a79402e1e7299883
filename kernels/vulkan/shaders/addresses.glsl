/* portable/addresses.h without pointers. An address counts bytes from the start of its operand's binding, which has a
 * view for each type that is loaded from it. */
#define LAMINA_PORTABLE_ADDRESSES_H

#define Address uint
#define START_OF(slot) pushed.skip[BUFFER_OPERANDS + (slot)]
#define MOVED(type, address, items) ((address) + uint(items) * sizeof(type))
#define ARE_ONE_OPERAND(slot, other) false

#define BINDING(slot) layout(binding = BUFFER_OPERANDS + (slot)) restrict
#define VIEW(type, slot) VIEW_NAMED(type, slot)
#define VIEW_NAMED(type, slot)                                                                                         \
    BINDING(slot) readonly buffer block_##slot##type {                                                                 \
        type items_##slot##type[];                                                                                     \
    };
#define ITEM_OF_VIEW(type, slot, address, item) items_##slot##type[int((address) / sizeof(type)) + (item)]
#define SHARED_AT(type, slot, address, item) ITEM_OF_VIEW(type, slot, address, item)
#define IN_PAYLOAD(type, address, item) ITEM_OF_VIEW(type, SPMV_PAYLOAD, address, item)
#define ONCE_IN_PAYLOAD IN_PAYLOAD
#define HALF_IN_PAYLOAD(address, item) int(IN_PAYLOAD(uint, address, (item) >> 1) >> 16 * ((item)&1) & 0xffff)

#undef buffer
VIEW(real, SPMV_X)
VIEW(real2, SPMV_X)
VIEW(real, SPMV_W)
VIEW(real, SPMV_DIAGONAL)
VIEW(uint4, SPMV_SLICES)
VIEW(int4, SPMV_PATTERNS)
VIEW(real, SPMV_CODE_VALUES)
VIEW(int, SPMV_PAYLOAD)
VIEW(int2, SPMV_PAYLOAD)
VIEW(uint, SPMV_PAYLOAD)
VIEW(uint2, SPMV_PAYLOAD)
VIEW(float, SPMV_PAYLOAD)
VIEW(float2, SPMV_PAYLOAD)
#ifdef REAL_IS_double
VIEW(real, SPMV_PAYLOAD)
VIEW(real2, SPMV_PAYLOAD)
#endif
WRITES(real, given_y, SPMV_Y);
WRITES(real, given_piece_sums, SPMV_PIECE_SUMS);

#undef INPUT
#undef OUTPUT
#define INPUT(slot, item) SHARED_AT(real, slot, START_OF(slot), item)
#define OUTPUT(slot, item) OUTPUT_##slot[item]
#define OUTPUT_SPMV_Y given_y
#define OUTPUT_SPMV_PIECE_SUMS given_piece_sums
#define USE_SCALARS
#define PARTIAL_SUM(item) partials[item]

#ifdef ENTRY_HAS_PATCHES
layout(constant_id = CONSTANT_PATCH_BYTES) const int PATCH_BYTES = 8;
shared real local_reals[PATCH_BYTES / int(sizeof(real))];
#else
shared real local_reals[MAX_VALUE_CODES];
#endif

#define Room int
#define IN_ROOM(room, item) local_reals[(room) + (item)]
#define LOCAL_ARRAY(type, name, count) const Room name = 0
#define PATCH_ROOM(name) const Room name = 0
