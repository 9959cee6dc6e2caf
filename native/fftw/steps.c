#include "steps.h"

#include <kestrelfft.h>

/* Leaves room for a batch axis on either side of the transformed ones, which is enough for row-major arrays. */
enum { MAX_GROUP = KFFT_MAX_RANK - 2 };

static void add_step(struct steps *steps, enum operation operation, int first, int end) {
    steps->step[steps->count++] = (struct step){operation, first, end};
}

static void add_groups(struct steps *steps, enum operation operation, int first, int end) {
    for (; first < end; first += MAX_GROUP) {
        add_step(steps, operation, first, end - first > MAX_GROUP ? first + MAX_GROUP : end);
    }
}

static void add_r2r_steps(struct steps *steps, const struct problem *problem, int first) {
    for (int axis = first; axis < problem->rank; axis++) {
        if (problem->axes[axis].kind >= REDFT00) continue;
        add_groups(steps, TRIGONOMETRIC, first, axis);
        add_step(steps, HALFCOMPLEX_OR_HARTLEY, axis, axis + 1);
        first = axis + 1;
    }
    add_groups(steps, TRIGONOMETRIC, first, problem->rank);
}

void steps_list(struct steps *steps, const struct problem *problem) {
    int first = problem_batch_rank(problem), end = problem->rank;
    int first_real = end - first > MAX_GROUP ? end - MAX_GROUP : first;
    steps->count = 0;
    switch (problem->transform) {
    case C2C: add_groups(steps, COMPLEX_FFT, first, end); break;
    case R2C:
        add_step(steps, REAL_FFT, first_real, end);
        add_groups(steps, COMPLEX_FFT, first, first_real);
        break;
    case C2R:
        add_groups(steps, COMPLEX_FFT, first, first_real);
        add_step(steps, REAL_INVERSE, first_real, end);
        break;
    case R2R: add_r2r_steps(steps, problem, first); break;
    }
}
