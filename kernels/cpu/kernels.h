/* The kernels for a CPU: kernels.c, compiled once for each instruction set. */
#ifndef LAMINA_CPU_KERNELS_H
#define LAMINA_CPU_KERNELS_H

#include "cpu/arguments.h"

typedef void (*CpuKernel)(const CpuArguments *arguments, int32_t group);

extern const CpuKernel cpu_kernels_scalar[KERNEL_COUNT];
extern const CpuKernel cpu_kernels_avx2[KERNEL_COUNT];
extern const CpuKernel cpu_kernels_avx512[KERNEL_COUNT];

/* setup.c, which wider registers make no faster. A kernel runs items [begin, end) with that thread's scratch. */
typedef Tally (*CpuSetupKernel)(const SetupLaunch *launch, int32_t thread, int64_t begin, int64_t end);

extern const CpuSetupKernel cpu_setup_kernels[SETUP_KERNEL_COUNT];

#endif
