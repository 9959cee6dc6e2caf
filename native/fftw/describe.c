/* What a plan says about itself. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

static pthread_once_t reading_environment = PTHREAD_ONCE_INIT;
static bool logging;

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
    fputs(schedule->transfers[INPUT].direct ? " upload" : " gather", file);
    for (const struct stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count; stage++) {
        for (int i = 0; i < stage->kernel_count && device_is_usable(); i++) {
            char passes[1024];
            const struct kernel *kernel = &stage->kernels[i];
            if (kfft_plan_describe(kernel->plan, kernel->direction, passes, sizeof passes, NULL) == KFFT_OK) {
                fprintf(file, " %s", passes);
            }
        }
    }
    fputs(schedule->transfers[OUTPUT].direct ? " download" : " scatter", file);
}

void plan_print(const struct plan *plan, FILE *file) {
    plan_verify(plan);
    fputs("(kestrelfft ", file);
    print_problem(&plan->problem, file);
    fputc(':', file);
    if (plan->schedule) print_schedule(plan->schedule, file);
    else fputs(plan->problem.empty ? " nothing" : " copy on the host", file);
    fputc(')', file);
}

char *plan_text(const struct plan *plan) {
    char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    if (!file) return NULL;
    plan_print(plan, file);
    fclose(file);
    return text;
}

static void read_environment(void) {
    const char *value = getenv("KFFT_FFTW_LOG");
    logging = value && *value && strcmp(value, "0") != 0;
}

void plan_log(const struct plan *plan, const char *event) {
    pthread_once(&reading_environment, read_environment);
    if (!logging) return;
    char *text = plan_text(plan);
    if (text) fprintf(stderr, "kestrelfft_fftw: %s %s\n", event, text);
    free(text);
}

void plan_flops(const struct plan *plan, double *additions, double *multiplications, double *fused) {
    plan_verify(plan);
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
