/* The functions for C that take a plan. A foreign plan goes to FFTW's function of the same name. */
#include <stdlib.h>

#include "../describe.h"
#include "../execute.h"
#include "../peer.h"
#include "precision.h"

#define OWNER(plan) plan_owner(plan, REAL_BYTES)

static void execute_on(struct plan *plan, void *ri, void *ii, void *ro, void *io) {
    struct arrays arrays = {{ri, ro}, {imaginary_part(ri, ii, REAL_BYTES), imaginary_part(ro, io, REAL_BYTES)}};
    plan_execute(plan, &arrays);
}

void FFTW(execute)(struct plan *plan) {
    if (!plan_is_ours(plan)) OWNER(plan)->execute(plan);
    else if (plan->shortcut.array_count > 0) call_make(&plan->shortcut);
    else plan_execute(plan, NULL);
}

#define INTERLEAVED_EXECUTION(name, input, output) \
    void FFTW(name)(struct plan *plan, input *in, output *out) { \
        if (plan_is_ours(plan)) execute_on(plan, in, NULL, out, NULL); \
        else OWNER(plan)->name(plan, in, out); \
    }

INTERLEAVED_EXECUTION(execute_dft, pair, pair)
INTERLEAVED_EXECUTION(execute_dft_r2c, real, pair)
INTERLEAVED_EXECUTION(execute_dft_c2r, pair, real)
INTERLEAVED_EXECUTION(execute_r2r, real, real)

void FFTW(execute_split_dft)(struct plan *plan, real *ri, real *ii, real *ro, real *io) {
    if (plan_is_ours(plan)) execute_on(plan, ri, ii, ro, io);
    else OWNER(plan)->execute_split_dft(plan, ri, ii, ro, io);
}

void FFTW(execute_split_dft_r2c)(struct plan *plan, real *in, real *ro, real *io) {
    if (plan_is_ours(plan)) execute_on(plan, in, NULL, ro, io);
    else OWNER(plan)->execute_split_dft_r2c(plan, in, ro, io);
}

void FFTW(execute_split_dft_c2r)(struct plan *plan, real *ri, real *ii, real *out) {
    if (plan_is_ours(plan)) execute_on(plan, ri, ii, out, NULL);
    else OWNER(plan)->execute_split_dft_c2r(plan, ri, ii, out);
}

struct plan *FFTW(copy_plan)(struct plan *plan) {
    if (plan_is_ours(plan)) return plan_retain(plan);
    if (!plan || !OWNER(plan)->copy_plan) return NULL;
    peer_enter(REAL_BYTES);
    struct plan *copy = OWNER(plan)->copy_plan(plan);
    peer_leave(REAL_BYTES);
    return copy;
}

void FFTW(destroy_plan)(struct plan *plan) {
    if (plan_is_ours(plan)) {
        plan_release(plan);
    } else if (plan) {
        const struct fftw *fftw = OWNER(plan);
        peer_enter(REAL_BYTES);
        fftw->destroy_plan(plan);
        peer_leave(REAL_BYTES);
    }
}

void FFTW(fprint_plan)(const struct plan *plan, FILE *file) {
    if (plan_is_ours(plan)) plan_print(plan, file);
    else OWNER(plan)->fprint_plan(plan, file);
}

void FFTW(print_plan)(const struct plan *plan) { FFTW(fprint_plan)(plan, stdout); }

char *FFTW(sprint_plan)(const struct plan *plan) {
    char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    if (!file) return NULL;
    FFTW(fprint_plan)(plan, file);
    fclose(file);
    return text;
}

double FFTW(cost)(const struct plan *plan) { return plan_is_ours(plan) ? plan_cost(plan) : OWNER(plan)->cost(plan); }

double FFTW(estimate_cost)(const struct plan *plan) {
    return plan_is_ours(plan) ? plan_cost(plan) : OWNER(plan)->estimate_cost(plan);
}

void FFTW(flops)(const struct plan *plan, double *additions, double *multiplications, double *fused) {
    if (plan_is_ours(plan)) plan_flops(plan, additions, multiplications, fused);
    else OWNER(plan)->flops(plan, additions, multiplications, fused);
}
