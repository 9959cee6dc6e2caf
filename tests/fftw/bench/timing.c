#include "timing.h"

#include <alloca.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { MIN_TURNS = 8, MAX_TURNS = 4096 };

/* Short executions are timed in bursts, beside which reading the clock costs nothing. */
static const double BURST_SECONDS = 100e-6;

/* Turns go on until the ratio is known this well, or is far from 1, or the time is up. */
static const double UNCERTAINTY = 0.02, FAR_FROM_ONE = 0.2, MIN_SECONDS = 0.04, MAX_SECONDS = 1.5;

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* How many values lie below the true median is binomial, with a standard deviation of half the root of the count. */
static double uncertainty_of_median(const double *sorted, size_t count) {
    size_t outside = (size_t)((double)count / 2 - sqrt((double)count));
    return (sorted[count - 1 - outside] - sorted[outside]) / 2;
}

/* The place of the stack within a page matters as that of a plan does, so the turns go round all places. */
static double time_burst(void (*execute)(fftw_plan), fftw_plan plan, int executions, size_t turn) {
    volatile char *padding = alloca(1 + turn * 25 % 64 * 64);
    *padding = 0;
    double start = now();
    for (int i = 0; i < executions; i++) execute(plan);
    return (now() - start) / executions;
}

struct timing time_in_turns(const struct contenders *contenders) {
    const fftw_plan *plans = contenders->plans[0];
    static double seconds[2][MAX_TURNS], ratios[MAX_TURNS];
    void (*execute[2])(fftw_plan) = {CALL(REFERENCE, execute), CALL(LAYER, execute)};
    int bursts[2] = {1, 1};
    for (enum library library = REFERENCE; library <= LAYER; library++) {
        execute[library](plans[library]);
        int *burst = &bursts[library];
        while (*burst * time_burst(execute[library], plans[library], *burst, 0) < BURST_SECONDS) *burst *= 2;
    }

    struct timing timing = {0};
    size_t turns = 0;
    double begin = now();
    for (bool settled = false; !settled && turns < MAX_TURNS;) {
        /* In batches of an even size, in which each library goes first equally often. */
        for (size_t end = turns + (turns < 64 ? MIN_TURNS : 64); turns < end; turns++) {
            plans = contenders->plans[turns % contenders->count];
            for (size_t place = 0; place < 2; place++) {
                size_t library = (place + turns) % 2;
                seconds[library][turns] = time_burst(execute[library], plans[library], bursts[library], turns);
            }
            ratios[turns] = seconds[LAYER][turns] / seconds[REFERENCE][turns];
        }
        timing.ratio = median(ratios, turns);
        timing.uncertainty = uncertainty_of_median(ratios, turns);
        bool known = timing.uncertainty <= UNCERTAINTY || fabs(timing.ratio - 1) >= FAR_FROM_ONE + timing.uncertainty;
        settled = now() - begin >= (known ? MIN_SECONDS : MAX_SECONDS);
    }
    for (enum library library = REFERENCE; library <= LAYER; library++) {
        timing.seconds[library] = median(seconds[library], turns);
    }
    return timing;
}
