#include "describe.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_problem(const struct problem *problem, FILE *file) {
    static const char *const transforms[] = {"c2c", "r2c", "c2r", "r2r"};
    static const char *const kinds[] = {"r2hc",    "hc2r",    "dht",     "redft00", "redft01", "redft10", "redft11",
                                        "rodft00", "rodft01", "rodft10", "rodft11", "dft",     "batch"};
    fprintf(file, "%s f%d", transforms[problem->transform], 8 * problem->real_bytes);
    if (problem->transform == C2C) fputs(problem->backward ? " backward" : " forward", file);
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        fprintf(file, " %s-%" PRId64, kinds[axis->kind], axis->n);
    }
}

static void print_schedule(const struct schedule *schedule, FILE *file) {
    if (schedule->packs) fputs(" pack", file);
    for (const struct stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count; stage++) {
        char passes[1024];
        if (kfft_plan_describe(stage->plan, stage->direction, passes, sizeof passes, NULL) == KFFT_OK) {
            fprintf(file, " upload %s download", passes);
        }
    }
    if (schedule->packs) fputs(" unpack", file);
}

static void describe(const struct plan *plan, bool in_full, FILE *file) {
    enum runner runner = plan->runner;
    fputs(runner == THE_PEER ? "(fftw " : "(kestrelfft ", file);
    print_problem(&plan->problem, file);
    fputc(':', file);
    if (runner == THE_PEER) delegate_print(plan->delegate, in_full, file);
    else if (runner == THE_DEVICE) print_schedule(plan->schedule, file);
    else fputs(plan->problem.empty ? " nothing" : " copy on the host", file);
    fputc(')', file);
}

void plan_print(const struct plan *plan, FILE *file) { describe(plan, true, file); }

void plan_log(const struct plan *plan, const char *event) {
    char *text = NULL;
    size_t length;
    /* One write for the line, so that the lines of threads do not mix. */
    FILE *file = plan->logged ? open_memstream(&text, &length) : NULL;
    if (!file) return;
    describe(plan, false, file);
    if (fclose(file) == 0) fprintf(stderr, "kestrelfft_fftw: %s %s\n", event, text);
    free(text);
}

void plan_flops(const struct plan *plan, double *additions, double *multiplications, double *fused) {
    const struct problem *problem = &plan->problem;
    double complex_points = problem->empty ? 0 : problem->transform == C2C ? 1 : 0.5, levels = 0;
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        complex_points *= (double)axis->n;
        if (axis->kind != BATCH) levels += log2((double)axis->n);
    }
    *additions = 3 * complex_points * levels;
    *multiplications = 2 * complex_points * levels;
    *fused = 0;
}

double plan_cost(const struct plan *plan) {
    double additions, multiplications, fused;
    plan_flops(plan, &additions, &multiplications, &fused);
    return additions + multiplications;
}
