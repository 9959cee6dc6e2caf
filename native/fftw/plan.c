/* The life of a plan, and who gets to run it. */
#include "plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "peer.h"
#include "rule.h"
#include "wisdom.h"

static kfft_status give_to_device(struct plan *plan) {
    TRY(schedule_create(&plan->problem, &plan->arrays, &plan->schedule));
    plan->runner = THE_DEVICE;
    return KFFT_OK;
}

static struct workload workload_of(const struct plan *plan) {
    return (struct workload){&plan->problem, &plan->arrays, plan->flags, plan->threads};
}

bool plan_offer_to_device(struct plan *plan) {
    plan->most_executions = rule_most_executions(workload_of(plan));
    if (plan->most_executions > 0 && give_to_device(plan) == KFFT_OK) return true;
    plan->most_executions = 0;
    return false;
}

bool plan_give_to_peer(struct plan *plan) {
    int real_bytes = plan->problem.real_bytes;
    if (!peer_for_plans(real_bytes)) return false;
    peer_enter(real_bytes);
    wisdom_hand_over(real_bytes);
    if (!plan->delegate) plan->delegate = delegate_create(&plan->problem, &plan->arrays, plan->flags, plan->threads);
    bool given = plan->delegate != NULL;
    if (given) plan->runner = THE_PEER;
    peer_leave(real_bytes);
    return given;
}

kfft_status plan_choose_runner(struct plan *plan, bool has_peer) {
    if (plan->problem.empty) return KFFT_OK;
    if (has_peer) {
        long trial = rule_trial(workload_of(plan));
        if (trial == 0 && plan_offer_to_device(plan)) return KFFT_OK;
        if (plan_give_to_peer(plan)) {
            plan->trial_executions = trial;
            if (trial == 0 && !plan->logged) plan->shortcut = delegate_shortcut(plan->delegate);
            return KFFT_OK;
        }
    }
    return problem_is_copy(&plan->problem) ? KFFT_OK : give_to_device(plan);
}

const struct fftw *plan_owner(const struct plan *plan, int real_bytes) {
    const struct fftw *fftw = lookup_fftw(real_bytes);
    if (plan && (fftw || (fftw = peer_find(real_bytes)))) return fftw;
    fprintf(stderr, "kestrelfft_fftw: the program used %s\n", plan ? "a plan that is not the layer's" : "a NULL plan");
    abort();
}

struct plan *plan_retain(struct plan *plan) {
    plan->references++;
    return plan;
}

void plan_release(struct plan *plan) {
    if (--plan->references > 0) return;
    schedule_destroy(plan->schedule);
    delegate_destroy(plan->delegate);
    free(plan);
}
