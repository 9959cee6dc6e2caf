/* The layouts that FFTW cannot be trusted with. Each was seen to fail with FFTW 3.3.10. */
#ifndef ROUTE_H
#define ROUTE_H

#include "problem.h"

/* Which sides FFTW gets as copies. The value counts them, and each route copes with more than the one before. */
enum route { NOTHING_COPIED, INPUT_COPIED, BOTH_COPIED };

/* The first route on which FFTW either refuses the problem or gets it right. */
enum route route_needed(const struct problem *problem, const struct arrays *arrays);

#endif
