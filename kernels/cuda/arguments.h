/* What a kernel for CUDA or ROCm is launched with. */
#ifndef LAMINA_CUDA_ARGUMENTS_H
#define LAMINA_CUDA_ARGUMENTS_H

#include "backend.h"

/* The one parameter of every kernel. */
typedef struct KernelArguments {
    void *buffers[MAX_BUFFERS];
    KernelParameters parameters;
} KernelArguments;

#endif
