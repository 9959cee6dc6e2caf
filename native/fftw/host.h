/* What the layer writes into the caller's arrays by itself. */
#ifndef HOST_H
#define HOST_H

#include "problem.h"

/* For a problem that transforms no axis. False without memory. */
bool host_copy(const struct problem *problem, const struct arrays *arrays);

void host_fill_output_with_nan(const struct problem *problem, const struct arrays *arrays);

/* Zeroes the imaginary part of each bin of an R2C output that is its own mirror image. */
void host_make_mirrored_bins_real(const struct problem *problem, const struct arrays *arrays);

#endif
