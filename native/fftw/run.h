/* Runs a schedule. */
#ifndef RUN_H
#define RUN_H

#include "schedule.h"

/* The arrays have the schedule's placement. `output_touched` is set before anything is written to them. */
kfft_status schedule_run(const struct schedule *schedule, const struct problem *problem, const struct arrays *arrays,
                         bool *output_touched);

#endif
