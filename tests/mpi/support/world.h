/* The ranks of a test, their device under either back end, and their common verdict. */
#ifndef WORLD_H
#define WORLD_H

#include "../../fftw/check.h"
#include "kestrelfft_mpi.h"

extern struct world {
    MPI_Comm comm;
    int rank, size;
    bool is_cuda;
    kfft_device *device;
    /* Under Vulkan. */
    kfft_pool *pool;
    kfft_queue *queue;
    /* Under CUDA. */
    void *stream;
} world;

/* Ends the job if a call that is not under test fails. */
#define MUST(call) must(call, #call)
void must(kfft_status status, const char *call);

/* From now on the test's ranks are those of `comm`. */
void world_enter(MPI_Comm comm);

/* `back_end` is "vulkan" or "cuda". */
void world_begin(const char *back_end);

/* Gives the exit status. */
int world_end(const char *suite);

/* A kfft_buffer, or a CUDA pointer. */
void *gpu_allocate(uint64_t bytes);
void gpu_free(void *memory);

void gpu_write(void *memory, const void *bytes, uint64_t count);
void gpu_read(void *memory, void *bytes, uint64_t count);
void gpu_finish(void);

kfft_status gpu_fft(kfft_mpi_plan *plan, int32_t direction, void *input, void *output);

/* Checks that a call gave `wanted`, and a sentence with these words in it. */
#define REFUSED(call, wanted, words) refused(call, wanted, words, __LINE__)
void refused(kfft_status status, kfft_status wanted, const char *words, int line);

/* Never NULL. */
void *zeros(uint64_t bytes);

#endif
