#include "overlap.h"

/* Columns of one matrix interleave, but keep to their own places within a row. Any stride may be that of the rows. */
static bool alternate(const struct problem *problem, int64_t distance) {
    for (int axis = 0; axis < problem->rank; axis++) {
        int64_t period = magnitude(problem->axes[axis].stride[OUTPUT]) * problem->real_bytes;
        if (period == 0) continue;
        struct range input = layout_reach_within(problem, INPUT, period);
        struct range output = layout_reach_within(problem, OUTPUT, period);
        int64_t lead = ((distance + output.begin - input.begin) % period + period) % period;
        if (lead >= input.end - input.begin && lead + output.end - output.begin <= period) return true;
    }
    return false;
}

/* The distances from an input to an output at which two reaches meet. */
static struct range meeting_distances(struct range input, struct range output) {
    return (struct range){input.begin - output.end + 1, input.end - output.begin};
}

bool sides_may_overlap(const struct problem *problem, const struct arrays *arrays) {
    struct range meeting = meeting_distances(layout_reach(problem, INPUT), layout_reach(problem, OUTPUT));
    char *const *parts[] = {arrays->re, arrays->im};
    for (int from = 0; from < part_count(problem, INPUT); from++) {
        for (int to = 0; to < part_count(problem, OUTPUT); to++) {
            int64_t distance = bytes_between(parts[from][INPUT], parts[to][OUTPUT]);
            if (range_holds(meeting, distance) && !alternate(problem, distance)) return true;
        }
    }
    return false;
}

static struct range reach_of_all_parts(const struct problem *problem, const struct arrays *arrays, enum side side) {
    struct range reach = layout_reach(problem, side);
    int64_t distance = is_complex(problem->transform, side) ? part_distance(arrays, side) : 0;
    *(distance < 0 ? &reach.begin : &reach.end) += distance;
    return reach;
}

struct range distances_that_may_overlap(const struct problem *problem, const struct arrays *arrays) {
    return meeting_distances(reach_of_all_parts(problem, arrays, INPUT), reach_of_all_parts(problem, arrays, OUTPUT));
}
