/* What a schedule assumes about the addresses of the arrays. */
#ifndef PLACEMENT_H
#define PLACEMENT_H

#include "problem.h"

struct placement {
    /* Per complex side: the bytes from a real part to its imaginary part, after any swap. */
    int64_t part_distance[2];
    /* Both sides are interleaved with the imaginary part first, which is how split plans go backward. */
    bool swapped;
};

struct placement placement_of(const struct problem *problem, const struct arrays *arrays);

static inline bool placements_match(struct placement a, struct placement b) {
    return a.swapped == b.swapped && a.part_distance[INPUT] == b.part_distance[INPUT] &&
           a.part_distance[OUTPUT] == b.part_distance[OUTPUT];
}

#endif
