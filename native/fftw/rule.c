/*
 * Both forecasts count steps: a complex transform of N points takes N log2 N. FFTW's assumes its best plan on arrays
 * without gaps, and threads that share the work perfectly. The device's is mostly the two transfers. The constants for
 * FFTW and a discrete GPU are bounds on what a Xeon and an H100 took; those of other GPUs are assumed.
 */
#include "rule.h"

#include <math.h>
#include <unistd.h>

#include "device.h"
#include "layout.h"
#include "options.h"
#include "steps.h"

/* FFTW has unrolled code for the primes up to this one. Larger ones take several times as many steps. */
enum { LARGEST_EASY_PRIME = 13, AWKWARD_FACTOR = 8 };

/* Nanoseconds for a step in single precision while one transform fits a cache, and the growth for each doubling. */
static const double FFTW_STEP = 0.09, CACHE_BYTES = 1 << 18, GROWTH_BEYOND_CACHE = 0.3;

/* What a step costs more in double precision, and in a real-to-real transform, for which FFTW has no vector code. */
static const double DOUBLE_FACTOR = 1.5, R2R_FACTOR = 3;

/* In nanoseconds. A step has a cost for each precision. */
struct device_costs {
    double execution, byte, step[2];
};

static const struct device_costs COSTS[] = {
    [DISCRETE_GPU] = {120e3, 0.13, {0.002, 0.01}},
    [OTHER_GPU] = {300e3, 0.25, {0.03, 0.2}},
};

/* Nanoseconds for each byte that the host gathers or scatters element by element. */
static const double PACKING = 0.4;

/* Nanoseconds of FFTW's work: ten times what opening the device and compiling a first kernel take. */
static const double TRIAL = 3e9;

/* More executions than this at once would only queue. */
enum { MOST_EXECUTIONS = 64 };

/* The length of the Fourier transform behind an axis, apart from factors of two. */
static int64_t period_of(const struct axis *axis) {
    return axis->kind == REDFT00 ? axis->n - 1 : axis->kind == RODFT00 ? axis->n + 1 : axis->n;
}

static double steps_per_point(const struct axis *axis) {
    int64_t awkward = period_of(axis);
    for (int64_t factor = 2; factor <= LARGEST_EASY_PRIME && factor <= awkward; factor++) {
        while (awkward % factor == 0) awkward /= factor;
    }
    return log2((double)axis->n) + (AWKWARD_FACTOR - 1) * log2((double)awkward);
}

struct effort {
    double steps, transform_bytes;
};

static struct effort effort_of(const struct problem *problem) {
    double points = problem->transform == C2C ? 1 : 0.5, items = 1, steps = 0;
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        *(axis->kind == BATCH ? &items : &points) *= (double)axis->n;
        if (axis->kind != BATCH) steps += steps_per_point(axis);
    }
    return (struct effort){items * points * steps, 2 * points * problem->real_bytes};
}

static double time_on_one_thread(const struct problem *problem, struct effort effort) {
    double doublings = effort.transform_bytes > CACHE_BYTES ? log2(effort.transform_bytes / CACHE_BYTES) : 0;
    double step = FFTW_STEP * (problem->real_bytes == sizeof(double) ? DOUBLE_FACTOR : 1);
    return effort.steps * step * (problem->transform == R2R ? R2R_FACTOR : 1) * (1 + GROWTH_BEYOND_CACHE * doublings);
}

/* Whether the elements touch along some axis, so that the host need not copy them one by one. */
static bool has_runs(struct workload workload, enum side side) {
    const struct problem *problem = workload.problem;
    bool paired = is_complex(problem->transform, side) &&
                  magnitude(part_distance(workload.arrays, side)) == problem->real_bytes;
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        if (magnitude(axis->stride[side]) == (paired ? 2 : 1)) return true;
    }
    return false;
}

static double time_on_device(struct workload workload, struct effort effort, enum device_class device) {
    const struct problem *problem = workload.problem;
    const struct device_costs *costs = &COSTS[device];
    double time = costs->execution + effort.steps * costs->step[problem->real_bytes == sizeof(double)];
    struct steps steps;
    steps_list(&steps, problem);
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        double bytes = (double)problem_reals(problem, side) * problem->real_bytes;
        time += steps.count * bytes * (costs->byte + (has_runs(workload, side) ? 0 : PACKING));
    }
    return time;
}

static double time_on_fftw(struct workload workload, struct effort effort) {
    double time = time_on_one_thread(workload.problem, effort);
    /* Asking for the processors would slow the planning of small problems, which fail anyway. */
    if (workload.threads == 1 || time <= COSTS[DISCRETE_GPU].execution) return time;
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    return time / (double)(processors > 0 && processors < workload.threads ? processors : workload.threads);
}

static bool passes_on_size(struct workload workload, struct effort effort, double fftw) {
    return fftw > COSTS[DISCRETE_GPU].execution && fftw > time_on_device(workload, effort, DISCRETE_GPU);
}

long rule_trial(struct workload workload) {
    /* A program that lets FFTW measure has agreed to a slow start, and whoever names a device wants it used. */
    if (!(workload.flags & FLAG_ESTIMATE) || options()->device_named) return 0;
    struct effort effort = effort_of(workload.problem);
    double fftw = time_on_fftw(workload, effort);
    return passes_on_size(workload, effort, fftw) ? (long)(TRIAL / fftw) : 0;
}

int rule_most_executions(struct workload workload) {
    struct effort effort = effort_of(workload.problem);
    double fftw = time_on_fftw(workload, effort);
    if (!passes_on_size(workload, effort, fftw)) return 0;
    enum device_class device = options()->device_named ? DISCRETE_GPU : device_best_class();
    double speedup = device == NO_GPU ? 0 : fftw / time_on_device(workload, effort, device);
    return speedup <= 1 ? 0 : speedup < MOST_EXECUTIONS ? (int)ceil(speedup) : MOST_EXECUTIONS;
}
