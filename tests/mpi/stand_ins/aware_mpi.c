/* Preloaded, this makes the system's MPI one that takes the device pointers of the stand-in for CUDA. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../fake_cuda/fake_cuda.h"

int cuCtxGetCurrent(void **context);

/* With AWARE_MPI_OFF, it is an Open MPI that was built for CUDA and is told not to use it. */
int MPIX_Query_cuda_support(void) {
    bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    if (is_on) *is_on = !getenv("AWARE_MPI_OFF");
    if (!is_on && getenv("AWARE_MPI_OFF")) return 0;
    return 1;
}

/* Like a real one, it needs a current context, and waits for no stream. */
static void *contents(const void *pointer, int bytes) {
    if (!bytes) return NULL;
    char *first = fake_cuda_contents(pointer), *last = fake_cuda_contents((const char *)pointer + bytes - 1);
    void *context = NULL;
    cuCtxGetCurrent(&context);
    if (context && last - first == bytes - 1) return first;
    fputs("MPI got a message without a current context, or across two allocations\n", stderr);
    abort();
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    return PMPI_Isend(contents(data, count), count, type, peer, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    return PMPI_Irecv(contents(data, count), count, type, peer, tag, comm, request);
}
