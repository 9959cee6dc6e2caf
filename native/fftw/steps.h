/* A problem as a list of transforms that each fit one of the library's plans. */
#ifndef STEPS_H
#define STEPS_H

#include "problem.h"

enum operation { COMPLEX_FFT, REAL_FFT, REAL_INVERSE, TRIGONOMETRIC, HALFCOMPLEX_OR_HARTLEY };

/* An operation along the axes from `first` to before `end`. */
struct step {
    enum operation operation;
    int first, end;
};

/* Most problems have one. The data crosses the bus once for each. */
struct steps {
    int count;
    struct step step[MAX_AXES];
};

void steps_list(struct steps *steps, const struct problem *problem);

#endif
