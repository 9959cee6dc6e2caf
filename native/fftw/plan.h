/* What an fftw_plan or fftwf_plan points to. */
#ifndef PLAN_H
#define PLAN_H

#include <stdatomic.h>
#include <stdio.h>

#include "schedule.h"

struct plan {
    /* Tells our plans from FFTW's. */
    uint64_t signature;
    atomic_long references;
    atomic_bool failure_reported;
    struct problem problem;
    struct arrays arrays;
    /* NULL if the problem is empty or a copy. */
    struct schedule *schedule;
};

/* These never touch the arrays, and give NULL for a plan that cannot be made. */
struct plan *plan_many(struct request request, struct many many);
struct plan *plan_guru(struct request request, struct guru guru);
struct plan *plan_basic(struct request request, int rank, const int *n, const int *kinds, bool column_major);

/* Ends the program unless `plan` is one of ours: with no plan, there is no output in which to show the failure. */
void plan_verify(const struct plan *plan);

/* NULL `arrays` stands for those of the planning. */
void plan_execute(struct plan *plan, const struct arrays *arrays);

struct plan *plan_retain(struct plan *plan);
void plan_release(struct plan *plan);

/* From describe.c. */

void plan_print(const struct plan *plan, FILE *file);

/* The caller frees the text. NULL without memory. */
char *plan_text(const struct plan *plan);

/* Prints a line about an event if the variable KFFT_FFTW_LOG asks for it. */
void plan_log(const struct plan *plan, const char *event);

/* The nominal counts of a radix-2 algorithm. */
void plan_flops(const struct plan *plan, double *additions, double *multiplications, double *fused);
double plan_cost(const struct plan *plan);

#endif
