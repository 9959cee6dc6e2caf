/* The distributions through which an array goes, so that each axis is whole at some point. */
#ifndef ROUTE_H
#define ROUTE_H

#include "problem.h"

/* The caller's two, and one for each axis. */
enum { MAX_STOPS = AXES + 2 };

/* From the signal to the spectrum. An inverse goes the same way back. There is an exchange between any two stops. */
struct route {
    int count;
    struct stop {
        struct distribution distribution;
        /* The mask of the axes that are transformed there. */
        unsigned axes;
    } stops[MAX_STOPS];
};

/* The cheapest route that transforms `axes`. With NULL for `end`, it ends wherever it has done so. */
kfft_status route_find(const struct problem *problem, const struct distribution *start, const struct distribution *end,
                       unsigned axes, struct route *route);

#endif
