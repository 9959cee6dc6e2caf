/* A problem as the device runs it: an upload, stages that each turn one buffer into the next, and a download. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "transfer.h"

struct kernel {
    kfft_plan *plan;
    int32_t direction;
    uint64_t input_offset, output_offset;
};

struct stage {
    int kernel_count;
    struct kernel kernels[2];
    uint64_t output_bytes;
};

struct schedule {
    struct placement placement;
    struct transfer transfers[2];
    /* Complex kernels follow the real one, and may leave a rounding error where an imaginary part must be zero. */
    bool blurs_mirrored_bins;
    uint64_t input_bytes;
    int stage_count;
    struct stage stages[];
};

/* The problem is neither empty nor a copy. */
kfft_status schedule_create(const struct problem *problem, struct placement placement, struct schedule **schedule);
void schedule_destroy(struct schedule *schedule);

#endif
