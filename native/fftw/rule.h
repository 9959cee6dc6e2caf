/* Decides between FFTW and the device, from a forecast that flatters FFTW. It never times anything. */
#ifndef RULE_H
#define RULE_H

#include "problem.h"

/* A problem that is not empty, with the flags of its planning and the threads that FFTW would use. */
struct workload {
    const struct problem *problem;
    const struct arrays *arrays;
    unsigned flags;
    int threads;
};

/*
 * How many executions FFTW should do before the device is considered, because starting it may cost more than the plan
 * will ever save. 0 if there is no reason to wait. This does not touch Vulkan.
 */
long rule_trial(struct workload workload);

/*
 * How many executions the device can serve at once and still be the faster. 0 gives the plan to FFTW. Only a problem
 * that passes on its size makes this look at the devices.
 */
int rule_most_executions(struct workload workload);

#endif
