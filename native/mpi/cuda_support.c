#include "cuda_support.h"

#include <dlfcn.h>

bool mpi_takes_device_pointers(void) {
    /* Open MPI and MPICH have this function. */
    int (*query)(void);
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    if (!query || query() != 1) return false;
    /* Open MPI 4 answers for how it was built, even if this parameter has switched the support off. */
    const bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    return !is_on || *is_on;
}
