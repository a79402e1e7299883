/* The portable dialect (portable/kernels.h) for a CPU, where a group is one call of the kernel's function. */
#ifndef LAMINA_CPU_DIALECT_H
#define LAMINA_CPU_DIALECT_H

#include "cpu/arguments.h"
#include "portable/scalars.h"

#include <math.h>

typedef double real;

#define PRAGMA(text) _Pragma(#text)
#define GLOBAL
#define RESTRICT restrict
#define DEVICE_FUNCTION static inline __attribute__((always_inline))
#define UNROLLED PRAGMA(GCC unroll 8)

#define KERNEL(name) static void name(const CpuArguments *arguments, int32_t group)
#define TUNED_KERNEL(name, groups) KERNEL(name)
#define BUFFER(type, slot) ((type *)arguments->buffers[slot])
#define OPERAND(type, slot) BUFFER(type, BUFFER_OPERANDS + (slot))
/* cpu_run() has already looked at the gate. */
#define BEGIN_KERNEL                                                                                                   \
    __attribute__((unused)) const KernelParameters parameters = arguments->parameters;                                 \
    __attribute__((unused)) double *scalars = BUFFER(double, BUFFER_SCALARS);                                          \
    __attribute__((unused)) double *partials = BUFFER(double, BUFFER_PARTIALS);                                        \
    __attribute__((unused)) const int32_t begin_ = group_begin(arguments, group);                                      \
    __attribute__((unused)) const int32_t end_ = group_begin(arguments, group + 1)

#define GROUP_ID group
#define GROUP_COUNT (arguments->groups)
#define LOCAL_ID 0
#define GROUP_SIZE 1
#define GROUP_SUM(value) (value)
#define GROUP_FENCE()

#ifdef CPU_VECTORS
#define FOR_EACH_ROW(i) PRAGMA(omp simd) for (int32_t i = begin_; (i) < end_; (i)++)
#define FOR_EACH_ROW_SUMMING(i, ...)                                                                                   \
    PRAGMA(omp simd reduction(+ : __VA_ARGS__)) for (int32_t i = begin_; (i) < end_; (i)++)
#else
#define FOR_EACH_ROW(i) for (int32_t i = begin_; (i) < end_; (i)++)
#define FOR_EACH_ROW_SUMMING(i, ...) FOR_EACH_ROW (i)
#endif
#define FOR_EACH_PAIR_SUMMING FOR_EACH_ROW_SUMMING
#define PARTNER(i) (i)

/* Groups take equal runs of the items, in multiples of a cache line of doubles. */
static inline int32_t group_begin(const CpuArguments *arguments, int32_t group) {
    const int64_t count = arguments->parameters.count;
    return (int32_t)(group >= arguments->groups ? count : (count * group / arguments->groups) & -8);
}

#endif
