/* Arrays that FFTW may overwrite while it measures. To its planner they are the same as the caller's. */
#ifndef STAND_INS_H
#define STAND_INS_H

#include "problem.h"

struct stand_ins {
    struct arrays arrays;
    struct mapping {
        char *memory;
        size_t bytes;
    } mappings[2];
};

/* False, with nothing to unmap, if memory or address space is short. */
bool stand_ins_map(struct stand_ins *stand_ins, const struct problem *problem, const struct arrays *arrays);
void stand_ins_unmap(const struct stand_ins *stand_ins);

#endif
