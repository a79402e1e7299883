#include "krylov/method.h"

void krylov_clear(Krylov *krylov, int32_t first, int32_t end) {
    Frame *frame = &krylov->frame;
    for (int32_t vector = first; vector < end; vector++)
        LAUNCH_OVER(frame, (int32_t)larger(frame->shape.rows, frame->shape.unknowns), KERNEL_FILL, always(),
                    krylov_vector(krylov, vector));
}

void krylov_keep_x(Krylov *krylov) {
    LAUNCH_OVER(&krylov->frame, krylov->frame.shape.unknowns, KERNEL_COPY, always(), krylov_vector(krylov, VECTOR_BEST),
                krylov_vector(krylov, VECTOR_METHOD));
}
