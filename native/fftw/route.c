#include "route.h"

#include "overlap.h"

/* FFTW's planner can recurse without end if a transformed axis runs downward. */
static bool has_reversed_axis(const struct problem *problem, enum side side) {
    for (int axis = problem_batch_rank(problem); axis < problem->rank; axis++) {
        if (problem->axes[axis].stride[side] < 0) return true;
    }
    return false;
}

/* In single precision FFTW may transpose with stores of four numbers, which fault where gaps misalign a row. */
static bool transposes_to_odd_rows(const struct problem *problem) {
    if (problem->real_bytes != sizeof(float) || (problem->transform != C2C && problem->transform != C2R)) return false;
    const struct axis *end = problem->axes + problem->rank;
    for (const struct axis *row = problem->axes + problem_batch_rank(problem); row < end; row++) {
        if (row->stride[OUTPUT] != part_count(problem, OUTPUT) || row->n * row->stride[OUTPUT] % 4 != 0) continue;
        for (const struct axis *other = problem->axes; other < end; other++) {
            bool transposed = magnitude(other->stride[INPUT]) < magnitude(row->stride[INPUT]);
            if (transposed && magnitude(other->stride[OUTPUT]) % 4 == 2) return true;
        }
    }
    return false;
}

static bool have_equal_strides(const struct axis *axis, const struct axis *end) {
    while (axis < end && axis->stride[INPUT] == axis->stride[OUTPUT]) axis++;
    return axis == end;
}

/* FFTW refuses the copies and complex layouts that it cannot do in place. It accepts real ones that it gets wrong. */
static bool suits_fftw_in_place(const struct problem *problem, const struct arrays *arrays) {
    if (problem->transform == C2C || problem_is_copy(problem)) return true;
    const struct axis *last = &problem->axes[problem->rank - 1];
    if (problem->transform == R2R) return have_equal_strides(problem->axes, last + 1);
    enum side spectrum = problem->transform == R2C ? OUTPUT : INPUT, signal = spectrum == INPUT ? OUTPUT : INPUT;
    return have_equal_strides(problem->axes, last) && last->stride[signal] == 1 && last->stride[spectrum] == 2 &&
           part_distance(arrays, spectrum) == problem->real_bytes;
}

enum route route_needed(const struct problem *problem, const struct arrays *arrays) {
    if (has_reversed_axis(problem, OUTPUT) || transposes_to_odd_rows(problem)) return BOTH_COPIED;
    if (has_reversed_axis(problem, INPUT)) return INPUT_COPIED;
    if (is_in_place(arrays)) return suits_fftw_in_place(problem, arrays) ? NOTHING_COPIED : INPUT_COPIED;
    return sides_may_overlap(problem, arrays) ? INPUT_COPIED : NOTHING_COPIED;
}
