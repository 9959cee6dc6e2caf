/* A problem as the device runs it: stages that are each one call of the library on host arrays. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "device.h"
#include "layout.h"
#include "placement.h"

struct stage {
    kfft_plan *plan;
    int32_t direction;
    /* The stages before the one from input to output work in place on the input, and those after it on the output. */
    enum side from, to;
};

struct schedule {
    struct placement placement;
    /* The library cannot take the caller's arrays as they lie, so the stages work on row-major copies. */
    bool packs;
    /* What the stages see. */
    struct layout layouts[2];
    /* Complex stages follow the real one, and may leave a rounding error where an imaginary part must be zero. */
    bool blurs_mirrored_bins;
    int stage_count;
    struct stage stages[];
};

/* The problem is neither empty nor a copy. It compiles the kernels, and finds out whether the memory suffices. */
kfft_status schedule_create(const struct problem *problem, const struct arrays *arrays, struct schedule **schedule);
void schedule_destroy(struct schedule *schedule);

/* The lowest address of a side, for a schedule that does not pack. */
char *schedule_start(const struct schedule *schedule, const struct arrays *arrays, enum side side, int real_bytes);

#endif
