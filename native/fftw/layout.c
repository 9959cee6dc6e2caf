#include "layout.h"

#include <string.h>

/* A transposing copy is cut into tiles of this many elements, which stay in the cache. */
enum { TILE_ELEMENTS = 512 };

struct layout layout_of_side(const struct problem *problem, enum side side, int64_t part_stride) {
    struct layout layout = {.rank = problem->rank + 1};
    for (int axis = 0; axis < problem->rank; axis++) {
        layout.n[axis] = problem_length(problem, axis, side);
        layout.stride[axis] = problem->axes[axis].stride[side];
    }
    layout.n[problem->rank] = part_count(problem, side);
    layout.stride[problem->rank] = part_stride;
    return layout;
}

struct layout layout_of_arrays(const struct problem *problem, const struct arrays *arrays, enum side side) {
    return layout_of_side(problem, side, part_distance(arrays, side) / problem->real_bytes);
}

struct range layout_reach_within(const struct problem *problem, enum side side, int64_t period) {
    struct range reach = {0, problem->real_bytes};
    for (int axis = 0; axis < problem->rank; axis++) {
        int64_t stride = problem->axes[axis].stride[side] * problem->real_bytes;
        if (period != 0 && stride % period == 0) continue;
        *(stride < 0 ? &reach.begin : &reach.end) += (problem_length(problem, axis, side) - 1) * stride;
    }
    return reach;
}

int64_t layout_count(const struct layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++) count *= layout->n[axis];
    return count;
}

int64_t layout_origin(const struct layout *layout) {
    int64_t origin = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->stride[axis] < 0) origin -= (layout->n[axis] - 1) * layout->stride[axis];
    }
    return origin;
}

/* Lists the axes from the shortest stride to the longest, but with the parts first. */
static void order_by_stride(const struct layout *layout, int *order) {
    order[0] = part_axis(layout);
    for (int axis = 0; axis < part_axis(layout); axis++) {
        int place = axis + 1;
        for (; place > 1 && magnitude(layout->stride[order[place - 1]]) >= magnitude(layout->stride[axis]); place--) {
            order[place] = order[place - 1];
        }
        order[place] = axis;
    }
}

bool layout_is_dense(const struct layout *layout) {
    struct layout squeezed = layout_squeezed(layout);
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->n[axis] > 1 && magnitude(layout->stride[axis]) != squeezed.stride[axis]) return false;
    }
    return true;
}

static struct layout packed(const struct layout *layout, const int *order) {
    struct layout result = *layout;
    int64_t stride = 1;
    for (int place = 0; place < layout->rank; place++) {
        result.stride[order[place]] = stride;
        stride *= layout->n[order[place]];
    }
    return result;
}

struct layout layout_row_major(const struct layout *layout) {
    int order[MAX_AXES + 1];
    for (int place = 0; place < layout->rank; place++) order[place] = layout->rank - 1 - place;
    return packed(layout, order);
}

struct layout layout_squeezed(const struct layout *layout) {
    int order[MAX_AXES + 1];
    order_by_stride(layout, order);
    return packed(layout, order);
}

void loops_add(struct loops *loops, struct loop loop) {
    if (loop.n == 1) return;
    int place = loops->count++;
    for (; place > 0 && magnitude(loops->loop[place - 1].to) < magnitude(loop.to); place--) {
        loops->loop[place] = loops->loop[place - 1];
    }
    loops->loop[place] = loop;
}

void loops_merge(struct loops *loops) {
    int kept = 0;
    for (int i = 0; i < loops->count; i++) {
        struct loop inner = loops->loop[i];
        if (kept > 0 && loops->loop[kept - 1].from == inner.n * inner.from &&
            loops->loop[kept - 1].to == inner.n * inner.to) {
            inner.n *= loops->loop[--kept].n;
        }
        loops->loop[kept++] = inner;
    }
    loops->count = kept;
}

static inline void copy_elements(struct loop loop, const char *source, char *target, size_t bytes) {
    for (int64_t i = 0; i < loop.n; i++) memcpy(target + i * loop.to, source + i * loop.from, bytes);
}

static void copy_line(struct loop loop, const char *source, char *target, size_t bytes) {
    /* A constant size turns memcpy into one move. */
    switch (bytes) {
    case 4: copy_elements(loop, source, target, 4); break;
    case 8: copy_elements(loop, source, target, 8); break;
    case 16: copy_elements(loop, source, target, 16); break;
    default: copy_elements(loop, source, target, bytes);
    }
}

static void copy_plane(struct loop outer, struct loop inner, const char *source, char *target, size_t bytes) {
    if (magnitude(outer.from) >= magnitude(inner.from) || outer.n * inner.n <= TILE_ELEMENTS) {
        for (int64_t i = 0; i < outer.n; i++) copy_line(inner, source + i * outer.from, target + i * outer.to, bytes);
        return;
    }
    struct loop *cut = outer.n > inner.n ? &outer : &inner;
    int64_t whole = cut->n, half = whole / 2;
    cut->n = half;
    copy_plane(outer, inner, source, target, bytes);
    cut->n = whole - half;
    copy_plane(outer, inner, source + half * cut->from, target + half * cut->to, bytes);
}

static void copy_loops(const struct loop *loop, int count, const char *source, char *target, size_t bytes) {
    switch (count) {
    case 0: memcpy(target, source, bytes); break;
    case 1: copy_line(*loop, source, target, bytes); break;
    case 2: copy_plane(loop[0], loop[1], source, target, bytes); break;
    default:
        for (int64_t i = 0; i < loop->n; i++) {
            copy_loops(loop + 1, count - 1, source + i * loop->from, target + i * loop->to, bytes);
        }
    }
}

void layout_copy(const struct layout *from, const char *source, const struct layout *to, char *target, int real_bytes) {
    struct loops loops = {0};
    for (int axis = 0; axis < to->rank; axis++) {
        loops_add(&loops, (struct loop){to->n[axis], from->stride[axis] * real_bytes, to->stride[axis] * real_bytes});
    }
    loops_merge(&loops);
    int64_t run_bytes = real_bytes;
    if (loops.count > 0) {
        struct loop inner = loops.loop[loops.count - 1];
        if (inner.from == real_bytes && inner.to == real_bytes) run_bytes *= loops.loop[--loops.count].n;
    }
    copy_loops(loops.loop, loops.count, source, target, (size_t)run_bytes);
}
