#include "transfer.h"

/* A shorter gap shares its pages with elements, so it can be read. */
enum { PAGE_BYTES = 4096 };

/* Whether the side's elements are pairs, with `second` straight after `first`. */
static bool is_paired(const struct problem *problem, enum side side, const char *first, const char *second) {
    for (int axis = 0; axis < problem->rank; axis++) {
        if (problem->axes[axis].stride[side] % 2 != 0) return false;
    }
    return bytes_between(first, second) == problem->real_bytes;
}

struct placement placement_of(const struct problem *problem, const struct arrays *arrays) {
    struct placement placement = {
        .c2r_in_place = problem->transform == C2R && is_in_place(arrays),
        .swapped = problem->transform == C2C && is_paired(problem, INPUT, arrays->im[INPUT], arrays->re[INPUT]) &&
                   is_paired(problem, OUTPUT, arrays->im[OUTPUT], arrays->re[OUTPUT]),
    };
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        placement.split[side] = is_complex(problem->transform, side) && !placement.swapped &&
                                !is_paired(problem, side, arrays->re[side], arrays->im[side]);
    }
    return placement;
}

static bool is_worth_uploading_whole(const struct layout *input, int real_bytes) {
    for (int axis = 0; axis < input->rank; axis++) {
        /* The library would take strides that are all 0 for packed ones. */
        if (input->n[axis] > 1 && input->stride[axis] == 0) return false;
    }
    return layout_span(input) <= 2 * layout_count(input) && layout_gaps(input).widest * real_bytes < PAGE_BYTES;
}

/* The padding of an in-place C2R output is input, which that transform may destroy. No other gap is ours to write. */
static bool gaps_are_input(const struct problem *problem, struct placement placement, const struct layout *output) {
    if (!placement.c2r_in_place || placement.split[INPUT]) return false;
    struct layout input = layout_of_side(problem, INPUT, 1);
    int64_t lead = layout_origin(&input) - layout_origin(output);
    return layout_is_dense(&input) && layout_gaps(output).nested && lead >= 0 &&
           lead + layout_span(output) <= layout_span(&input);
}

void transfer_choose(struct transfer *transfer, const struct problem *problem, struct placement placement,
                     enum side side, bool row_major) {
    struct layout host = layout_of_side(problem, side, 1);
    if (placement.split[side]) host.n[part_axis(&host)] = 1;
    *transfer = (struct transfer){
        .real_bytes = problem->real_bytes, .planes = placement.split[side] ? 2 : 1, .host = host};

    if (row_major) {
        transfer->plane = layout_row_major(&host);
        transfer->direct = true;
        for (int axis = 0; axis < host.rank; axis++) {
            if (host.n[axis] > 1 && host.stride[axis] != transfer->plane.stride[axis]) transfer->direct = false;
        }
        return;
    }
    transfer->direct = side == INPUT ? is_worth_uploading_whole(&host, problem->real_bytes)
                                     : layout_is_dense(&host) || gaps_are_input(problem, placement, &host);
    transfer->plane = transfer->direct ? host : layout_squeezed(&host);
}

struct layout transfer_layout(const struct transfer *transfer) {
    struct layout layout = transfer->plane;
    if (transfer->planes == 2) {
        layout.n[part_axis(&layout)] = 2;
        layout.stride[part_axis(&layout)] = layout_span(&transfer->plane);
    }
    return layout;
}

/* Where a plane begins in the buffer, and so also the size of that many planes. */
static uint64_t plane_offset(const struct transfer *transfer, int plane) {
    return (uint64_t)(plane * layout_span(&transfer->plane) * transfer->real_bytes);
}

static char *lowest_address(const struct transfer *transfer, char *origin) {
    return origin - layout_origin(&transfer->host) * transfer->real_bytes;
}

static kfft_status gather(const struct transfer *transfer, struct lane *lane, char *const *planes, kfft_buffer *pinned,
                          kfft_buffer *buffer) {
    void *mapped;
    TRY(kfft_buffer_map(pinned, &mapped));
    for (int plane = 0; plane < transfer->planes; plane++) {
        char *target = (char *)mapped + plane_offset(transfer, plane);
        layout_copy(&transfer->host, planes[plane], &transfer->plane, target, transfer->real_bytes);
    }
    TRY(kfft_buffer_commit(pinned));
    return kfft_queue_copy(lane->queue, pinned, 0, buffer, 0, plane_offset(transfer, transfer->planes));
}

static kfft_status scatter(const struct transfer *transfer, struct lane *lane, char *const *planes, kfft_buffer *pinned,
                           kfft_buffer *buffer) {
    void *mapped;
    TRY(kfft_queue_copy(lane->queue, buffer, 0, pinned, 0, plane_offset(transfer, transfer->planes)));
    TRY(kfft_buffer_map(pinned, &mapped));
    for (int plane = 0; plane < transfer->planes; plane++) {
        const char *source = (char *)mapped + plane_offset(transfer, plane);
        layout_copy(&transfer->plane, source, &transfer->host, planes[plane], transfer->real_bytes);
    }
    return KFFT_OK;
}

static kfft_status through_pinned(const struct transfer *transfer, enum side side, struct lane *lane,
                                  char *const *planes, kfft_buffer *buffer) {
    kfft_buffer *pinned;
    uint64_t bytes = plane_offset(transfer, transfer->planes);
    TRY(kfft_buffer_create(lane->pinned_pool, bytes, KFFT_BUFFER_UNINITIALIZED, &pinned));
    kfft_status status = planes ? (side == INPUT ? gather : scatter)(transfer, lane, planes, pinned, buffer) : KFFT_OK;
    kfft_buffer_release(pinned);
    return status;
}

kfft_status transfer_upload(const struct transfer *transfer, struct lane *lane, char *const *planes,
                            kfft_buffer *buffer) {
    if (!transfer->direct) return through_pinned(transfer, INPUT, lane, planes, buffer);
    for (int plane = 0; planes && plane < transfer->planes; plane++) {
        TRY(kfft_queue_write(lane->queue, buffer, plane_offset(transfer, plane),
                             lowest_address(transfer, planes[plane]), plane_offset(transfer, 1)));
    }
    return KFFT_OK;
}

kfft_status transfer_download(const struct transfer *transfer, struct lane *lane, kfft_buffer *buffer,
                              char *const *planes) {
    if (!transfer->direct) return through_pinned(transfer, OUTPUT, lane, planes, buffer);
    for (int plane = 0; planes && plane < transfer->planes; plane++) {
        TRY(kfft_queue_read(lane->queue, buffer, plane_offset(transfer, plane), lowest_address(transfer, planes[plane]),
                            plane_offset(transfer, 1)));
    }
    return KFFT_OK;
}
