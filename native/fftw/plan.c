/* The life of a plan, and what happens when it fails. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "wisdom.h"

static const uint64_t SIGNATURE = UINT64_C(0x6b65737472656c21);

/* FFTW's planner flags. The others ask for less than the layer gives anyway, or tune FFTW's own search. */
enum { FLAG_EXHAUSTIVE = 1 << 3, FLAG_PATIENT = 1 << 5, FLAG_ESTIMATE = 1 << 6, FLAG_WISDOM_ONLY = 1 << 21 };

static enum rigor rigor_of(unsigned flags) {
    if (flags & FLAG_ESTIMATE) return ESTIMATE;
    return flags & FLAG_EXHAUSTIVE ? EXHAUSTIVE : flags & FLAG_PATIENT ? PATIENT : MEASURE;
}

static struct arrays with_imaginary_parts(struct arrays arrays, int real_bytes) {
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        /* Planning may be given NULL, on which pointer arithmetic is undefined. */
        if (!arrays.im[side]) arrays.im[side] = (char *)((uintptr_t)arrays.re[side] + (uintptr_t)real_bytes);
    }
    return arrays;
}

static kfft_status prepare(struct plan *plan) {
    if (plan->problem.empty || problem_is_copy(&plan->problem)) return KFFT_OK;
    TRY(schedule_create(&plan->problem, placement_of(&plan->problem, &plan->arrays), &plan->schedule));
    /* Only planning can report a failure, so find out now whether the memory suffices. */
    return schedule_run(plan->schedule, NULL);
}

static struct plan *create(const struct problem *problem, const struct request *request) {
    bool in_place = request->arrays.re[INPUT] == request->arrays.re[OUTPUT];
    enum rigor rigor = rigor_of(request->flags);
    if ((request->flags & FLAG_WISDOM_ONLY) && !wisdom_covers(problem, in_place, rigor)) return NULL;

    struct plan *plan = malloc(sizeof *plan);
    if (plan) {
        *plan = (struct plan){.signature = SIGNATURE,
                              .references = 1,
                              .problem = *problem,
                              .arrays = with_imaginary_parts(request->arrays, problem->real_bytes)};
    }
    kfft_status status = plan ? prepare(plan) : FAILED_TO_ALLOCATE;
    if (status != KFFT_OK) {
        /* Few programs expect NULL from FFTW, so their users need to be told why. */
        fprintf(stderr, "kestrelfft_fftw: cannot plan: %s\n", failure_reason(status));
        plan_release(plan);
        return NULL;
    }
    wisdom_add(problem, in_place, rigor);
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

void plan_verify(const struct plan *plan) {
    if (plan && plan->signature == SIGNATURE) return;
    fprintf(stderr, "kestrelfft_fftw: the program used %s\n", plan ? "a plan that is not the layer's" : "a NULL plan");
    abort();
}

/* A whole side in the caller's memory, however far apart its parts are. */
static struct layout host_layout(const struct problem *problem, const struct arrays *arrays, enum side side) {
    int64_t part_bytes = (int64_t)((uintptr_t)arrays->im[side] - (uintptr_t)arrays->re[side]);
    return layout_of_side(problem, side, part_bytes / problem->real_bytes);
}

static kfft_status copy_on_host(const struct problem *problem, const struct arrays *arrays) {
    int real_bytes = problem->real_bytes;
    struct layout layouts[2];
    uintptr_t begin[2], end[2];
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        layouts[side] = host_layout(problem, arrays, side);
        begin[side] = (uintptr_t)arrays->re[side] - (uintptr_t)(layout_origin(&layouts[side]) * real_bytes);
        end[side] = begin[side] + (uintptr_t)(layout_span(&layouts[side]) * real_bytes);
    }
    if (end[INPUT] <= begin[OUTPUT] || end[OUTPUT] <= begin[INPUT]) {
        layout_copy(&layouts[INPUT], arrays->re[INPUT], &layouts[OUTPUT], arrays->re[OUTPUT], real_bytes);
        return KFFT_OK;
    }
    if (arrays->re[INPUT] == arrays->re[OUTPUT] &&
        memcmp(layouts[INPUT].stride, layouts[OUTPUT].stride, sizeof layouts->stride) == 0) {
        return KFFT_OK;
    }
    struct layout packed = layout_squeezed(&layouts[INPUT]);
    char *saved = malloc((size_t)(layout_count(&packed) * real_bytes));
    if (!saved) return FAILED_TO_ALLOCATE;
    layout_copy(&layouts[INPUT], arrays->re[INPUT], &packed, saved, real_bytes);
    layout_copy(&packed, saved, &layouts[OUTPUT], arrays->re[OUTPUT], real_bytes);
    free(saved);
    return KFFT_OK;
}

static kfft_status run_on_device(const struct plan *plan, const struct arrays *arrays) {
    struct placement placement = placement_of(&plan->problem, arrays);
    if (memcmp(&placement, &plan->schedule->placement, sizeof placement) == 0) {
        return schedule_run(plan->schedule, arrays);
    }
    /* FFTW forbids new arrays that are placed differently, but often copes, so programs do it. */
    struct schedule *schedule;
    TRY(schedule_create(&plan->problem, placement, &schedule));
    kfft_status status = schedule_run(schedule, arrays);
    schedule_destroy(schedule);
    return status;
}

static void fill_output_with_nan(const struct problem *problem, const struct arrays *arrays) {
    /* A NaN in either precision. */
    const uint64_t all_ones = UINT64_MAX;
    struct layout output = host_layout(problem, arrays, OUTPUT), repeated = output;
    memset(repeated.stride, 0, sizeof repeated.stride);
    layout_copy(&repeated, (const char *)&all_ones, &output, arrays->re[OUTPUT], problem->real_bytes);
}

void plan_execute(struct plan *plan, const struct arrays *new_arrays) {
    plan_verify(plan);
    const struct problem *problem = &plan->problem;
    if (problem->empty) return;
    struct arrays arrays = new_arrays ? with_imaginary_parts(*new_arrays, problem->real_bytes) : plan->arrays;
    kfft_status status = plan->schedule ? run_on_device(plan, &arrays) : copy_on_host(problem, &arrays);
    if (status == KFFT_OK) {
        plan_log(plan, "executed");
        return;
    }
    if (!atomic_exchange(&plan->failure_reported, true)) {
        fprintf(stderr, "kestrelfft_fftw: a transform failed, so its output is NaN: %s\n", failure_reason(status));
    }
    fill_output_with_nan(problem, &arrays);
}

struct plan *plan_retain(struct plan *plan) {
    if (!plan) return NULL;
    plan_verify(plan);
    plan->references++;
    return plan;
}

void plan_release(struct plan *plan) {
    if (!plan) return;
    plan_verify(plan);
    if (--plan->references > 0) return;
    schedule_destroy(plan->schedule);
    free(plan);
}
