#include "execute.h"

#include "describe.h"
#include "host.h"
#include "overlap.h"
#include "run.h"

/* Those that are running on the device. */
static atomic_int device_executions;

static kfft_status run_on_device(const struct plan *plan, const struct arrays *arrays, bool *output_touched) {
    struct schedule *schedule = plan->schedule;
    /* FFTW forbids new arrays that are placed differently, but often copes, so programs do it. */
    if (!placements_match(placement_of(&plan->problem, arrays), schedule->placement)) {
        TRY(schedule_create(&plan->problem, arrays, &schedule));
    }
    kfft_status status = schedule_run(schedule, &plan->problem, arrays, output_touched);
    if (status == KFFT_OK && schedule->blurs_mirrored_bins) host_make_mirrored_bins_real(&plan->problem, arrays);
    if (schedule != plan->schedule) schedule_destroy(schedule);
    return status;
}

static kfft_status run_on_peer(struct plan *plan, const struct arrays *new_arrays) {
    return delegate_run(plan->delegate, new_arrays) ? KFFT_OK : FAILED_TO_ALLOCATE;
}

static kfft_status run_on_device_or_move(struct plan *plan, const struct arrays *arrays) {
    bool crowded = ++device_executions > plan->most_executions && plan->most_executions > 0, output_touched = false;
    if (crowded) {
        /* The program's threads would share one device, where FFTW gives each a processor. */
        device_executions--;
        if (plan_give_to_peer(plan)) return run_on_peer(plan, arrays);
        device_executions++;
    }
    kfft_status status = run_on_device(plan, arrays, &output_touched);
    device_executions--;
    if (status == KFFT_OK || !plan_give_to_peer(plan)) return status;
    return output_touched && sides_may_overlap(&plan->problem, arrays) ? status : run_on_peer(plan, arrays);
}

static void show_failure(struct plan *plan, const struct arrays *arrays, kfft_status status) {
    if (!atomic_exchange(&plan->failure_reported, true)) {
        fprintf(stderr, "kestrelfft_fftw: a transform failed, so its output is NaN: %s\n", failure_reason(status));
    }
    host_fill_output_with_nan(&plan->problem, arrays);
}

void plan_execute(struct plan *plan, const struct arrays *new_arrays) {
    if (plan->problem.empty) return;
    const struct arrays *arrays = new_arrays ? new_arrays : &plan->arrays;
    kfft_status status;
    switch (plan->runner) {
    case THE_PEER: status = run_on_peer(plan, new_arrays); break;
    case THE_DEVICE: status = run_on_device_or_move(plan, arrays); break;
    default: status = host_copy(&plan->problem, arrays) ? KFFT_OK : FAILED_TO_ALLOCATE;
    }
    if (status != KFFT_OK) show_failure(plan, arrays, status);
    else if (plan->logged) plan_log(plan, "executed");
    if (plan->trial_executions > 0 && --plan->trial_executions == 0) plan_offer_to_device(plan);
}
