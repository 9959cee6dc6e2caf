#include "run.h"

static kfft_status enqueue_stage(const struct stage *stage, struct lane *lane, kfft_buffer *input,
                                 kfft_buffer *output) {
    for (const struct kernel *kernel = stage->kernels; kernel < stage->kernels + stage->kernel_count; kernel++) {
        kfft_exec_desc desc = {.struct_size = sizeof desc,
                               .scratch_pool = lane->device_pool,
                               .input_offset = kernel->input_offset,
                               .output_offset = kernel->output_offset};
        TRY(kfft_queue_execute(lane->queue, kernel->plan, kernel->direction, &desc, input, output));
    }
    return KFFT_OK;
}

/* Leaves the latest buffer in `buffer`, even after a failure. What no kernel writes of it reads as zeros. */
static kfft_status compute(const struct schedule *schedule, struct lane *lane, char *const *input_planes,
                           kfft_buffer **buffer) {
    TRY(kfft_buffer_create(lane->device_pool, schedule->input_bytes, 0, buffer));
    TRY(transfer_upload(&schedule->transfers[INPUT], lane, input_planes, *buffer));
    for (const struct stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count; stage++) {
        kfft_buffer *input = *buffer;
        kfft_status status = kfft_buffer_create(lane->device_pool, stage->output_bytes, 0, buffer);
        if (status == KFFT_OK) status = enqueue_stage(stage, lane, input, *buffer);
        kfft_buffer_release(input);
        TRY(status);
    }
    return KFFT_OK;
}

static kfft_status attempt(const struct schedule *schedule, const struct arrays *arrays, bool alone,
                           bool *output_touched) {
    char *planes[2][2] = {0};
    for (enum side side = INPUT; arrays && side <= OUTPUT; side++) {
        planes[side][0] = schedule->placement.swapped ? arrays->im[side] : arrays->re[side];
        planes[side][1] = arrays->im[side];
    }
    struct lane *lane;
    TRY(lane_borrow(alone, &lane));
    kfft_buffer *buffer = NULL;
    kfft_status status = compute(schedule, lane, arrays ? planes[INPUT] : NULL, &buffer);
    if (status == KFFT_OK) {
        /* A scatter writes nothing until it has everything. */
        *output_touched = arrays && schedule->transfers[OUTPUT].direct;
        status = transfer_download(&schedule->transfers[OUTPUT], lane, buffer, arrays ? planes[OUTPUT] : NULL);
    }
    if (status == KFFT_OK && !arrays) status = kfft_queue_finish(lane->queue, KFFT_FOREVER);
    kfft_buffer_release(buffer);
    lane_return(lane);
    return status;
}

static bool is_lack_of_memory(kfft_status status) {
    return status == KFFT_ERROR_OUT_OF_DEVICE_MEMORY || status == KFFT_ERROR_OUT_OF_HOST_MEMORY ||
           status == KFFT_ERROR_MAP_FAILED;
}

kfft_status schedule_run(const struct schedule *schedule, const struct arrays *arrays, bool *output_touched) {
    kfft_status status = attempt(schedule, arrays, false, output_touched);
    /* Other lanes may hold the memory. Once output is written, though, the input may be gone. */
    if (is_lack_of_memory(status) && !*output_touched) status = attempt(schedule, arrays, true, output_touched);
    return status;
}
