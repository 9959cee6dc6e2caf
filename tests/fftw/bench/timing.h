/* Times a plan of FFTW's and one of the layer's in turns, so that a change in the machine's speed affects both. */
#ifndef TIMING_H
#define TIMING_H

#include "../libraries.h"

enum { MAX_PLANS = 31 };

struct timing {
    /* Medians: for each library, and of the layer's time over FFTW's in the same turn. */
    double seconds[2], ratio;
    /* Half the width of the ratio's 95% confidence interval. */
    double uncertainty;
};

double now(void);

/* Where a small plan lies in memory changes its speed by up to a tenth, so the turns go round several equal ones. */
struct contenders {
    size_t count;
    fftw_plan plans[MAX_PLANS][2];
};

struct timing time_in_turns(const struct contenders *contenders);

#endif
