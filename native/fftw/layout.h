/* Strided arrays of real numbers. */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "problem.h"

/* A problem's axes, and after them one for the parts of an element: of length 2 if it is complex, else 1. */
struct layout {
    int rank;
    int64_t n[MAX_AXES + 1];
    int64_t stride[MAX_AXES + 1];
};

static inline int64_t magnitude(int64_t value) { return value < 0 ? -value : value; }

static inline int part_axis(const struct layout *layout) { return layout->rank - 1; }

/* One side of a problem, with the imaginary parts `part_stride` reals after the real ones. */
struct layout layout_of_side(const struct problem *problem, enum side side, int64_t part_stride);

/* The same in the caller's memory, however far apart the parts are. */
struct layout layout_of_arrays(const struct problem *problem, const struct arrays *arrays, enum side side);

struct range {
    int64_t begin, end;
};

static inline bool range_holds(struct range range, int64_t value) { return value >= range.begin && value < range.end; }

/* The bytes that one part of a side spans, from its origin, without the axes that step by whole periods of bytes. */
struct range layout_reach_within(const struct problem *problem, enum side side, int64_t period);

static inline struct range layout_reach(const struct problem *problem, enum side side) {
    return layout_reach_within(problem, side, 0);
}

int64_t layout_count(const struct layout *layout);

/* From the lowest address to the element whose indices are all 0. */
int64_t layout_origin(const struct layout *layout);

/* Whether its numbers fill their span, each at a place of its own. */
bool layout_is_dense(const struct layout *layout);

/* The same lengths without gaps: row-major, or with the axes in the order of their strides. */
struct layout layout_row_major(const struct layout *layout);
struct layout layout_squeezed(const struct layout *layout);

/* The loops that visit two arrays together. */
struct loops {
    int count;
    struct loop {
        int64_t n, from, to;
    } loop[MAX_AXES + 1];
};

/* Adds a loop, keeping the longest step of `to` outermost. A loop of one turn is left out. */
void loops_add(struct loops *loops, struct loop loop);

/* Joins the loops that continue each other in both arrays. */
void loops_merge(struct loops *loops);

/* Copies between arrays of equal lengths that do not overlap. The pointers are to their origins. */
void layout_copy(const struct layout *from, const char *source, const struct layout *to, char *target, int real_bytes);

#endif
