/* What a plan says about itself. */
#ifndef DESCRIBE_H
#define DESCRIBE_H

#include <stdio.h>

#include "plan.h"

void plan_print(const struct plan *plan, FILE *file);

/* Prints a line about an event if the variable KFFT_FFTW_LOG asks for it. */
void plan_log(const struct plan *plan, const char *event);

/* The nominal counts of a radix-2 algorithm, whoever runs the plan, so that any two plans compare. */
void plan_flops(const struct plan *plan, double *additions, double *multiplications, double *fused);
double plan_cost(const struct plan *plan);

#endif
