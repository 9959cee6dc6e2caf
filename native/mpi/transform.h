/* A stage on this rank, as plans of the core. */
#ifndef TRANSFORM_H
#define TRANSFORM_H

#include "back_end.h"

struct transform {
    const struct problem *problem;
    const struct stage *stage;
    /* For a part with each number of points. All chunks but the last are alike. */
    struct {
        uint64_t points;
        kfft_plan *plan;
    } sizes[2];
};

/* Compiles for a part of the stage's output box that is whole along its axes. `uses` has KFFT_PREPARE_ bits. */
kfft_status transform_prepare(struct transform *transform, struct box part, uint32_t uses);

/* `whole` has the caller's named arrays, the stage's whole input, and an output in which the part is packed. */
kfft_status transform_run(const struct transform *transform, struct back_end *back_end, struct box part,
                          const struct operands *whole);

void transform_release(struct transform *transform);

#endif
