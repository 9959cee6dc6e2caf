/* Boxes, and where their points lie in memory. A 2D array has a third axis of one point, which comes last. */
#ifndef BOX_H
#define BOX_H

#include <stdbool.h>
#include <stdint.h>

enum { AXES = 3 };

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct shape {
    uint64_t lengths[AXES];
};

/* An empty one is all zeros. */
struct box {
    uint64_t origin[AXES], extent[AXES];
};

/* Slowest first. */
struct order {
    uint32_t axes[AXES];
};

/* A box in memory. Strides are in elements. */
struct layout {
    struct box box;
    uint64_t strides[AXES];
};

/* A box as it lies in two layouts: counts[0] × counts[1] runs that are contiguous in both. All else is in bytes. */
struct runs {
    uint64_t bytes, counts[2];
    struct spacing {
        uint64_t offset, strides[2];
    } from, to;
};

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t step) {
    return divide_up(value, step) * step;
}

uint64_t box_points(struct box box);

struct box box_intersection(struct box a, struct box b);

/* Without gaps. It repeats along the axes in the mask `broadcast`, whose strides are 0. */
struct layout layout_packed(struct box box, struct order order, unsigned broadcast);

/* The element at which `part` begins. */
uint64_t layout_offset(const struct layout *layout, struct box part);

uint64_t layout_elements(const struct layout *layout);

/* `part` is not empty, and both layouts are packed in `order`. */
struct runs runs_of(struct box part, struct order order, uint64_t element_bytes, const struct layout *from,
                    const struct layout *to);

static inline uint64_t runs_count(const struct runs *runs) {
    return runs->counts[0] * runs->counts[1];
}

/* Where run `index` begins on one side. */
uint64_t runs_offset(const struct runs *runs, const struct spacing *side, uint64_t index);

#endif
