/* Whether the MPI in this process takes CUDA's device pointers. The standard has no way to ask. */
#ifndef CUDA_SUPPORT_H
#define CUDA_SUPPORT_H

#include <stdbool.h>

bool mpi_takes_device_pointers(void);

#endif
