#include "run.h"

#include <stdlib.h>

static int32_t note_start(void *started, double fraction) {
    (void)fraction;
    *(bool *)started = true;
    return 0;
}

static kfft_status run_stages(const struct schedule *schedule, char *const *starts, bool *started) {
    struct device device;
    TRY(device_get(&device));
    kfft_host_exec_desc desc = {
        .struct_size = sizeof desc, .pool = device.pool, .progress = note_start, .progress_user = started};
    for (const struct stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count; stage++) {
        TRY(kfft_host_execute(stage->plan, stage->direction, &desc, starts[stage->from], starts[stage->to]));
    }
    return KFFT_OK;
}

/* Between one side of the caller's and its copy, a part at a time, since the parts may be any distance apart. */
static void copy_side(const struct schedule *schedule, const struct problem *problem, const struct arrays *arrays,
                      enum side side, char *copy) {
    struct layout given = layout_of_side(problem, side, 0), packed = schedule->layouts[side];
    given.n[part_axis(&given)] = packed.n[part_axis(&packed)] = 1;
    for (int part = 0; part < part_count(problem, side); part++) {
        char *own = part != schedule->placement.swapped ? arrays->im[side] : arrays->re[side];
        char *copied = copy + part * problem->real_bytes;
        if (side == INPUT) layout_copy(&given, own, &packed, copied, problem->real_bytes);
        else layout_copy(&packed, copied, &given, own, problem->real_bytes);
    }
}

static kfft_status run_on_copies(const struct schedule *schedule, const struct problem *problem,
                                 const struct arrays *arrays) {
    char *copies[2];
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        copies[side] = malloc((size_t)(problem_reals(problem, side) * problem->real_bytes));
    }
    kfft_status status = FAILED_TO_ALLOCATE;
    if (copies[INPUT] && copies[OUTPUT]) {
        copy_side(schedule, problem, arrays, INPUT, copies[INPUT]);
        status = run_stages(schedule, copies, &(bool){false});
    }
    if (status == KFFT_OK) copy_side(schedule, problem, arrays, OUTPUT, copies[OUTPUT]);
    free(copies[INPUT]);
    free(copies[OUTPUT]);
    return status;
}

kfft_status schedule_run(const struct schedule *schedule, const struct problem *problem, const struct arrays *arrays,
                         bool *output_touched) {
    if (schedule->packs) return run_on_copies(schedule, problem, arrays);
    char *starts[2];
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        starts[side] = schedule_start(schedule, arrays, side, problem->real_bytes);
    }
    return run_stages(schedule, starts, output_touched);
}
