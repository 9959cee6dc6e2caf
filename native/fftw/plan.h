/* What an fftw_plan or fftwf_plan points to. */
#ifndef PLAN_H
#define PLAN_H

#include <stdatomic.h>

#include "delegate.h"
#include "lookup.h"
#include "schedule.h"

/* A plan of FFTW's begins with a pointer, which is never this. */
#define PLAN_SIGNATURE UINT64_C(0x6b65737472656c21)

/* Who runs a plan. The layer itself only runs empty problems and copies. */
enum runner { THE_LAYER, THE_DEVICE, THE_PEER };

struct plan {
    uint64_t signature;
    /* If it has arrays, it is the whole of fftw_execute. Small transforms notice even the cache lines that we use. */
    struct call shortcut;
    _Atomic enum runner runner;
    bool logged;
    /* Each is set before its runner is, and then stays. */
    struct delegate *delegate;
    struct schedule *schedule;
    /* From the rule. The trial is counted down, and 0 executions at once means no limit. */
    atomic_long trial_executions;
    int most_executions;
    /* As at the planning. */
    unsigned flags;
    int threads;
    struct arrays arrays;
    atomic_long references;
    atomic_bool failure_reported;
    struct problem problem;
};

/* Gives a new plan its first runner. */
kfft_status plan_choose_runner(struct plan *plan, bool has_peer);

/* Each changes the runner, or gives false. The first asks the rule, and is called at most once for a plan. */
bool plan_offer_to_device(struct plan *plan);
bool plan_give_to_peer(struct plan *plan);

/* Otherwise it is foreign: FFTW made it, for a program that reached FFTW's own functions. The rest takes only ours. */
static inline bool plan_is_ours(const struct plan *plan) { return plan && plan->signature == PLAN_SIGNATURE; }

/* The FFTW that a foreign plan belongs to. Without one the program ends: no output could show the failure. */
const struct fftw *plan_owner(const struct plan *plan, int real_bytes);

struct plan *plan_retain(struct plan *plan);
void plan_release(struct plan *plan);

#endif
