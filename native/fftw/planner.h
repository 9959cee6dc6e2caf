/* Turns a call of one of FFTW's planners into a plan, and chooses who runs it at first. */
#ifndef PLANNER_H
#define PLANNER_H

#include "plan.h"

/* These never touch the arrays, and give NULL for a plan that cannot be made. FFTW itself gets a foreign plan. */
struct plan *plan_many(struct request request, struct many many);
struct plan *plan_guru(struct request request, struct guru guru);
struct plan *plan_basic(struct request request, int rank, const int *n, const int *kinds, bool column_major);

#endif
