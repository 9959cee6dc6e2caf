/* An operation as a list of stages, with an exchange between any two. Every rank has the same list. */
#ifndef STAGES_H
#define STAGES_H

#include "route.h"

/* A convolution goes there and back. */
enum { MAX_STAGES = 2 * MAX_STOPS - 1 };

/* An array that is spread over the ranks. */
struct spread {
    struct shape shape;
    struct order order;
    uint32_t format;
};

/* What each rank does to its own box. */
struct stage {
    struct distribution distribution;
    /* Masks of the axes that it transforms, and of the formulas that it applies. */
    unsigned axes, formulas;
    int32_t operation;
    /* Whether the last axis has been halved, and stays so. */
    bool is_halved;
    struct spread input, output;
};

struct stages {
    int count;
    struct stage at[MAX_STAGES];
    /* Of the caller's arrays. 0 if the formulas do not use one. */
    uint32_t input_format, output_format;
};

/* Only the first and the last stage can be idle. The exchange then uses the caller's array itself. */
static inline bool stage_is_idle(const struct stage *stage) {
    return !stage->axes && !stage->formulas;
}

/* A rank's whole box of the stage's input or output. */
struct layout stage_layout(const struct stage *stage, const struct spread *spread, int rank);

/* Refuses an operation that the plan does not have. */
kfft_status stages_find(const struct problem *problem, int32_t operation, struct stages *stages);

#endif
