#include "distribution.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct distribution distribution_grid(struct shape shape, int slow, int rows, int fast, int columns) {
    struct distribution grid = {.order = {{0, 1, 2}}, .parts = {1, 1, 1}, .steps = {1, 1, 1}};
    grid.parts[slow] = rows, grid.steps[slow] = columns;
    grid.parts[fast] = columns;
    /* An axis of one point cannot be cut. So equal boxes have equal masks, which routes rely on. */
    for (int axis = 0; axis < AXES; axis++)
        if (grid.parts[axis] == 1 || shape.lengths[axis] == 1) grid.whole |= 1u << axis;
    return grid;
}

static struct box cell(const struct distribution *grid, int rank, struct shape shape) {
    struct box box;
    for (int axis = 0; axis < AXES; axis++) {
        uint64_t parts = (uint64_t)grid->parts[axis], part = (uint64_t)(rank / grid->steps[axis]) % parts;
        uint64_t each = shape.lengths[axis] / parts, longer = shape.lengths[axis] % parts;
        box.origin[axis] = part * each + MIN(part, longer);
        box.extent[axis] = each + (part < longer);
    }
    return box;
}

struct box distribution_box(const struct distribution *distribution, int rank, struct shape shape) {
    struct box box = distribution->boxes ? distribution->boxes[rank] : cell(distribution, rank, shape);
    if (!box_points(box)) return (struct box){0};
    for (int axis = 0; axis < AXES; axis++)
        if (distribution->whole >> axis & 1) box.extent[axis] = shape.lengths[axis];
    return box;
}

unsigned distribution_changes(const struct distribution *a, const struct distribution *b, int ranks,
                              struct shape shape) {
    unsigned changes = 0;
    for (int rank = 0; rank < ranks; rank++) {
        struct box one = distribution_box(a, rank, shape), other = distribution_box(b, rank, shape);
        for (int axis = 0; axis < AXES; axis++)
            if (one.origin[axis] != other.origin[axis] || one.extent[axis] != other.extent[axis]) changes |= 1u << axis;
    }
    return changes;
}

static kfft_status read_box(const char *name, const kfft_mpi_box *given, uint32_t axis_count, struct shape shape,
                            struct box *box, struct order *order) {
    *box = (struct box){0}, *order = (struct order){{0, 1, 2}};
    unsigned named = 0;
    for (uint32_t axis = 0; axis < axis_count; axis++) {
        if (!given->extent[axis]) return KFFT_OK;
        named |= 1u << MIN(given->order[axis], AXES);
    }
    bool is_row_major = named == 1;
    REQUIRE(is_row_major || named == (1u << axis_count) - 1, "%s.order does not name each of the %u axes once", name,
            axis_count);
    box->extent[AXES - 1] = 1;
    for (uint32_t axis = 0; axis < axis_count; axis++) {
        uint64_t origin = given->origin[axis], extent = given->extent[axis], length = shape.lengths[axis];
        REQUIRE(origin < length && extent <= length - origin,
                "%s has %" PRIu64 " points from index %" PRIu64 " along axis %u, whose length is %" PRIu64, name,
                extent, origin, axis, length);
        box->origin[axis] = origin, box->extent[axis] = extent;
        if (!is_row_major) order->axes[axis] = given->order[axis];
    }
    return KFFT_OK;
}

/* Each rank checks only its own box, so the work grows with the ranks and not with their square. */
static kfft_status check_against_others(const struct team *team, const char *name, const struct box *boxes,
                                        uint32_t axis_count) {
    for (int other = 0; other < team->size; other++) {
        struct box both = box_intersection(boxes[team->rank], boxes[other]);
        if (other == team->rank || !box_points(both)) continue;
        const uint64_t *at = both.origin;
        char third[24] = "";
        if (axis_count == 3) snprintf(third, sizeof third, ", %" PRIu64, at[2]);
        return fail(KFFT_ERROR_INVALID_ARGUMENT, "%s overlaps that of rank %d, at (%" PRIu64 ", %" PRIu64 "%s)", name,
                    other, at[0], at[1], third);
    }
    return KFFT_OK;
}

kfft_status distribution_gather(const struct team *team, const char *name, const kfft_mpi_box *own, uint32_t axis_count,
                                struct shape shape, bool optional, struct distribution *distribution) {
    struct box box;
    struct order order;
    kfft_status status = read_box(name, own, axis_count, shape, &box, &order);
    if (!status) status = allocate((size_t)team->size, sizeof box, &distribution->boxes);
    TRY(team_agree(team, status));
    struct box *boxes = distribution->boxes;
    MPI_Allgather(&box, sizeof box, MPI_BYTE, boxes, sizeof box, MPI_BYTE, team->comm);

    int first = 0;
    while (first < team->size - 1 && !box_points(boxes[first])) first++;
    distribution->order = order;
    MPI_Bcast(&distribution->order, sizeof order, MPI_BYTE, first, team->comm);
    status = check_against_others(team, name, boxes, axis_count);
    if (box_points(box) && memcmp(&order, &distribution->order, sizeof order))
        status = fail(KFFT_ERROR_INVALID_ARGUMENT, "%s.order is not the same as on rank %d", name, first);
    TRY(team_agree(team, status));

    uint64_t covered = 0, all = shape.lengths[0] * shape.lengths[1] * shape.lengths[2];
    distribution->whole = (1u << AXES) - 1;
    for (int rank = 0; rank < team->size; rank++) {
        covered += box_points(boxes[rank]);
        for (int axis = 0; axis < AXES && box_points(boxes[rank]); axis++)
            if (boxes[rank].extent[axis] < shape.lengths[axis]) distribution->whole &= ~(1u << axis);
    }
    if (optional && !covered) {
        free(boxes);
        distribution->boxes = NULL;
        return KFFT_OK;
    }
    REQUIRE(covered == all, "the ranks' %s leaves a gap: the boxes hold %" PRIu64 " of the %" PRIu64 " points", name,
            covered, all);
    return KFFT_OK;
}
