/* What a kernel for a CPU is called with. */
#ifndef LAMINA_CPU_ARGUMENTS_H
#define LAMINA_CPU_ARGUMENTS_H

#include "backend.h"

typedef struct CpuArguments {
    void *buffers[MAX_BUFFERS];
    KernelParameters parameters;
    int32_t groups;
} CpuArguments;

#endif
