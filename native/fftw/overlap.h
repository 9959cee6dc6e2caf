/* Whether a problem's output may share memory with its input. */
#ifndef OVERLAP_H
#define OVERLAP_H

#include "layout.h"

/* It knows that separate arrays do not, nor different columns of one matrix. Of other layouts it fears the worst. */
bool sides_may_overlap(const struct problem *problem, const struct arrays *arrays);

/* A quick test for new arrays with their parts as far apart as these: no output outside this range overlaps. */
struct range distances_that_may_overlap(const struct problem *problem, const struct arrays *arrays);

#endif
