#include "box.h"

uint64_t box_points(struct box box) {
    return box.extent[0] * box.extent[1] * box.extent[2];
}

struct box box_intersection(struct box a, struct box b) {
    struct box both;
    for (int axis = 0; axis < AXES; axis++) {
        uint64_t start = MAX(a.origin[axis], b.origin[axis]);
        uint64_t end = MIN(a.origin[axis] + a.extent[axis], b.origin[axis] + b.extent[axis]);
        if (end <= start) return (struct box){0};
        both.origin[axis] = start, both.extent[axis] = end - start;
    }
    return both;
}

struct layout layout_packed(struct box box, struct order order, unsigned broadcast) {
    struct layout layout = {.box = box};
    uint64_t stride = 1;
    for (int place = AXES - 1; place >= 0; place--) {
        uint32_t axis = order.axes[place];
        if (broadcast >> axis & 1) continue;
        layout.strides[axis] = stride;
        stride *= box.extent[axis];
    }
    return layout;
}

uint64_t layout_offset(const struct layout *layout, struct box part) {
    uint64_t offset = 0;
    for (int axis = 0; axis < AXES; axis++)
        offset += (part.origin[axis] - layout->box.origin[axis]) * layout->strides[axis];
    return offset;
}

uint64_t layout_elements(const struct layout *layout) {
    if (!box_points(layout->box)) return 0;
    uint64_t last = 0;
    for (int axis = 0; axis < AXES; axis++) last += (layout->box.extent[axis] - 1) * layout->strides[axis];
    return last + 1;
}

/*
 * From the fastest axis on, a run grows for as long as both layouts go on where it ends. A part of 2 × 3 × 8 points is
 * 2 runs of 24 between boxes of 2 × 6 × 8 and 4 × 3 × 8, but 2 × 3 runs of 8 if either has longer rows.
 */
struct runs runs_of(struct box part, struct order order, uint64_t element_bytes, const struct layout *from,
                    const struct layout *to) {
    struct runs runs = {.bytes = element_bytes, .counts = {1, 1}};
    runs.from.offset = layout_offset(from, part) * element_bytes;
    runs.to.offset = layout_offset(to, part) * element_bytes;
    int level = 1;
    for (int place = AXES - 1; place >= 0; place--) {
        uint32_t axis = order.axes[place];
        uint64_t from_stride = from->strides[axis] * element_bytes, to_stride = to->strides[axis] * element_bytes;
        if (part.extent[axis] == 1) continue;
        if (level == 1 && from_stride == runs.bytes && to_stride == runs.bytes) {
            runs.bytes *= part.extent[axis];
        } else {
            runs.from.strides[level] = from_stride, runs.to.strides[level] = to_stride;
            runs.counts[level--] = part.extent[axis];
        }
    }
    return runs;
}

uint64_t runs_offset(const struct runs *runs, const struct spacing *side, uint64_t index) {
    return side->offset + index / runs->counts[1] * side->strides[0] + index % runs->counts[1] * side->strides[1];
}
