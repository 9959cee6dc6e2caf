#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct world world;

void must(kfft_status status, const char *call) {
    if (!status) return;
    fprintf(stderr, "%s: %s: %s\n", call, kfft_status_name(status),
            strstr(call, "mpi") ? kfft_mpi_last_error() : kfft_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

void refused(kfft_status status, kfft_status wanted, const char *words, int line) {
    check(status == wanted && strstr(kfft_mpi_last_error(), words), "line %d on rank %d: %s: %s", line, world.rank,
          kfft_status_name(status), kfft_mpi_last_error());
}

void world_enter(MPI_Comm comm) {
    world.comm = comm;
    MPI_Comm_rank(comm, &world.rank);
    MPI_Comm_size(comm, &world.size);
}

void world_begin(const char *back_end) {
    MPI_Init(NULL, NULL);
    world_enter(MPI_COMM_WORLD);
    world.is_cuda = !strcmp(back_end, "cuda");
    MUST((world.is_cuda ? kfft_mpi_cuda_device_create : kfft_mpi_device_create)(world.comm, NULL, &world.device));
    if (world.is_cuda) return;
    MUST(kfft_pool_create(world.device, NULL, &world.pool));
    MUST(kfft_queue_create(world.device, NULL, &world.queue));
}

int world_end(const char *suite) {
    MUST(kfft_device_shutdown(world.device));
    MPI_Finalize();
    return verdict(suite);
}

void *gpu_allocate(uint64_t bytes) {
    void *pointer = NULL;
    kfft_buffer *buffer = NULL;
    MUST(world.is_cuda ? kfft_cuda_allocate(world.device, KFFT_MEMORY_DEVICE, bytes, &pointer)
                       : kfft_buffer_create(world.pool, bytes, 0, &buffer));
    return world.is_cuda ? pointer : buffer;
}

void gpu_free(void *memory) {
    MUST(world.is_cuda ? kfft_cuda_free(world.device, memory) : kfft_buffer_release(memory));
}

void gpu_write(void *memory, const void *bytes, uint64_t count) {
    MUST(world.is_cuda ? kfft_cuda_copy(world.device, bytes, memory, count, world.stream)
                       : kfft_queue_write(world.queue, memory, 0, bytes, count));
}

void gpu_read(void *memory, void *bytes, uint64_t count) {
    MUST(world.is_cuda ? kfft_cuda_copy(world.device, memory, bytes, count, world.stream)
                       : kfft_queue_read(world.queue, memory, 0, bytes, count));
    gpu_finish();
}

void gpu_finish(void) {
    MUST(world.is_cuda ? kfft_cuda_synchronize(world.device, world.stream)
                       : kfft_queue_finish(world.queue, KFFT_FOREVER));
}

kfft_status gpu_fft(kfft_mpi_plan *plan, int32_t direction, void *input, void *output) {
    return world.is_cuda ? kfft_mpi_cuda_fft(plan, direction, input, output, world.stream)
                         : kfft_mpi_queue_fft(world.queue, plan, direction, input, output);
}

void *zeros(uint64_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) must(KFFT_ERROR_OUT_OF_HOST_MEMORY, "calloc");
    return memory;
}
