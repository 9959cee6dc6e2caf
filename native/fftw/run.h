/* Runs a schedule on a borrowed lane. */
#ifndef RUN_H
#define RUN_H

#include "schedule.h"

/* All input is read before any output is written. With NULL `arrays` it runs on zeros, and transfers nothing. */
kfft_status schedule_run(const struct schedule *schedule, const struct arrays *arrays, bool *output_touched);

#endif
