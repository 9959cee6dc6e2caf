#include "placement.h"

/* Whether a complex side's elements are pairs, each at a whole number of pairs from the others. */
static bool is_paired(const struct problem *problem, struct placement placement, enum side side) {
    for (int axis = 0; axis < problem->rank; axis++) {
        if (problem->axes[axis].stride[side] % 2 != 0) return false;
    }
    return placement.part_distance[side] == problem->real_bytes;
}

struct placement placement_of(const struct problem *problem, const struct arrays *arrays) {
    struct placement given = {0};
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        if (is_complex(problem->transform, side)) given.part_distance[side] = part_distance(arrays, side);
    }
    struct placement swapped = {{-given.part_distance[INPUT], -given.part_distance[OUTPUT]}, true};
    return is_paired(problem, swapped, INPUT) && is_paired(problem, swapped, OUTPUT) ? swapped : given;
}
