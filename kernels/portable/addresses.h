/* How the SpMV reaches memory, in a dialect that has pointers; vulkan/shaders/addresses.glsl has the same names. It
 * needs
 *
 *     LOAD_ONCE(type, from)    a load of something that will not be read again
 *     LOAD_SHARED(type, from)  a load of something that no thread writes
 *     BUFFER(type, slot)       any of the launch's buffers
 *     LOCAL                    the qualifier of a pointer into local memory */
#ifndef LAMINA_PORTABLE_ADDRESSES_H
#define LAMINA_PORTABLE_ADDRESSES_H

/* In an operand that is only read. A number that is added to it counts bytes. */
typedef const GLOBAL uint8_t *Address;

#define START_OF(slot) OPERAND(const uint8_t, slot)
#define MOVED(type, address, items) ((Address)((const GLOBAL type *)(address) + (items)))
#define ARE_ONE_OPERAND(slot, other) (START_OF(slot) == START_OF(other))

#define SHARED_AT(type, slot, address, item) LOAD_SHARED(type, (const GLOBAL type *)(address) + (item))
#define ONCE_IN_PAYLOAD(type, address, item) LOAD_ONCE(type, (const GLOBAL type *)(address) + (item))
#define IN_PAYLOAD(type, address, item) (((const GLOBAL type *)(address))[item])
#define HALF_IN_PAYLOAD(address, item) IN_PAYLOAD(uint16_t, address, item)

#define USE_SCALARS const GLOBAL real *scalars = BUFFER(real, BUFFER_SCALARS) /* in a helper */
#define PARTIAL_SUM(item) BUFFER(real, BUFFER_PARTIALS)[item]

/* In the group's local reals. A number that is added to it counts those. */
typedef LOCAL real *Room;

#define IN_ROOM(room, item) (room)[item]

#endif
