/* Executes a plan, moves it between FFTW and the device when that is due, and shows the failures that remain. */
#ifndef EXECUTE_H
#define EXECUTE_H

#include "plan.h"

/* NULL `arrays` stands for those of the planning. */
void plan_execute(struct plan *plan, const struct arrays *arrays);

#endif
