#include "planner.h"

#include <stdlib.h>

#include "describe.h"
#include "options.h"
#include "peer.h"
#include "wisdom.h"

static enum rigor rigor_of(unsigned flags) {
    if (flags & FLAG_ESTIMATE) return ESTIMATE;
    return flags & FLAG_EXHAUSTIVE ? EXHAUSTIVE : flags & FLAG_PATIENT ? PATIENT : MEASURE;
}

/* Either library's wisdom will do. */
static bool is_known(const struct problem *problem, const struct arrays *arrays, unsigned flags, bool has_peer) {
    if (has_peer) wisdom_hand_over(problem->real_bytes);
    return wisdom_covers(problem, is_in_place(arrays), rigor_of(flags)) ||
           (has_peer && peer_has_wisdom(problem, arrays, flags));
}

/*
 * FFTW's planners call each other by their exported names, which preloading binds to the layer. So a program that
 * found one with dlsym gets here, and will take the result to FFTW's own functions.
 */
static bool comes_from_fftw(const struct request *request) {
    const struct fftw *fftw = peer_find(request->real_bytes);
    return fftw && (uintptr_t)request->caller >= fftw->begin && (uintptr_t)request->caller < fftw->end;
}

static struct plan *create(const struct problem *problem, const struct request *request) {
    struct arrays arrays = request->arrays;
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        arrays.im[side] = imaginary_part(arrays.re[side], arrays.im[side], problem->real_bytes);
    }
    if (comes_from_fftw(request)) return peer_plan(problem, &arrays, request->flags);

    bool has_peer = peer_for_plans(problem->real_bytes);
    if ((request->flags & FLAG_WISDOM_ONLY) && !is_known(problem, &arrays, request->flags, has_peer)) return NULL;

    struct plan *plan = malloc(sizeof *plan);
    if (plan) {
        *plan = (struct plan){.signature = PLAN_SIGNATURE,
                              .logged = options()->logging,
                              .flags = request->flags & ~(unsigned)FLAG_WISDOM_ONLY,
                              .threads = peer_threads_used(problem->real_bytes),
                              .arrays = arrays,
                              .references = 1,
                              .problem = *problem};
    }
    kfft_status status = plan ? plan_choose_runner(plan, has_peer) : FAILED_TO_ALLOCATE;
    if (status != KFFT_OK) {
        /* Few programs expect NULL from FFTW, so their users need to be told why. */
        fprintf(stderr, "kestrelfft_fftw: cannot plan: %s\n", failure_reason(status));
        if (plan) plan_release(plan);
        return NULL;
    }
    wisdom_add(problem, is_in_place(&arrays), rigor_of(request->flags));
    plan_log(plan, "planned");
    return plan;
}

struct plan *plan_many(struct request request, struct many many) {
    struct problem problem;
    return problem_from_many(&problem, &request, &many) ? create(&problem, &request) : NULL;
}

struct plan *plan_guru(struct request request, struct guru guru) {
    struct problem problem;
    return problem_from_guru(&problem, &request, &guru) ? create(&problem, &request) : NULL;
}

struct plan *plan_basic(struct request request, int rank, const int *n, const int *kinds, bool column_major) {
    return plan_many(request, (struct many){rank, n, 1, {{.stride = 1}, {.stride = 1}}, kinds, column_major});
}

