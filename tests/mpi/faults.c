/* One rank fails within a call. All must hear of it, and the plan must still work. Usage: faults vulkan|cuda */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../fake_cuda/fake_cuda.h"
#include "support/trial.h"

enum { CULPRIT = 1, OUT_OF_MEMORY = 2, ILLEGAL_ADDRESS = 700, ROOM = 4096 };

/* Which call of the culprit's driver fails, and whether there was such a call. */
static int64_t nth_call;
static int has_happened;

static void arm(void) {
    if (world.rank == CULPRIT) fake_cuda_fail(NULL, nth_call, OUT_OF_MEMORY);
}

static void disarm(void) {
    has_happened = fake_cuda_fail(NULL, 0, 0);
    MPI_Bcast(&has_happened, 1, MPI_INT, CULPRIT, world.comm);
}

/* Two exchanges, each with more rounds than slots. */
static struct trial chunked(void) {
    struct trial trial = {.operation = KFFT_FORWARD};
    trial.desc = (kfft_mpi_plan_desc){.struct_size = sizeof trial.desc, .rank = 3, .shape = {15, 15, 2},
                                      .prepare = KFFT_PREPARE_FORWARD, .chunk_bytes = 240};
    MUST(kfft_mpi_make_slabs(world.comm, 0, &trial.desc));
    return trial;
}

/* The core gets over some faults by itself. */
static bool failed_together(kfft_status status) {
    kfft_status culprits = status;
    MPI_Bcast(&culprits, 1, MPI_INT32_T, CULPRIT, world.comm);
    check(status == culprits && (!status || !strncmp(kfft_mpi_last_error(), "rank 1: ", 8)), "call %d on rank %d: %s",
          (int)nth_call, world.rank, kfft_mpi_last_error());
    return status;
}

static void fail_each_call_of_planning(void) {
    struct trial trial = chunked();
    int failures = 0;
    for (nth_call = 1, has_happened = 1; has_happened; nth_call++) {
        kfft_mpi_plan *plan;
        MUST(kfft_device_trim(world.device));
        int64_t live = fake_cuda_live("event") + fake_cuda_live("stream");
        arm();
        kfft_status status = trial_plan(&trial, &plan);
        disarm();
        failures += failed_together(status);
        if (!status) CHECK(!trial_run(&trial, plan, "after a fault in planning"));
        MUST(kfft_mpi_plan_release(plan));
        MUST(kfft_device_trim(world.device));
        CHECK(fake_cuda_live("event") + fake_cuda_live("stream") == live);
    }
    CHECK(failures > 10);
}

static void fail_each_call_of_an_execution(void) {
    struct trial trial = chunked(), spared = trial;
    kfft_mpi_plan *plan;
    int failures = 0;
    trial.before = arm, trial.after = disarm;
    MUST(trial_plan(&trial, &plan));
    for (nth_call = 1, has_happened = 1; has_happened; nth_call++) {
        failures += failed_together(trial_run(&trial, plan, "in spite of a fault"));
        CHECK(!trial_run(&spared, plan, "after a fault"));
    }
    CHECK(failures > 50);
    MUST(kfft_mpi_plan_release(plan));
}

static void fail_in_a_queue(kfft_queue_desc desc, uint64_t deadline, kfft_status wanted) {
    struct trial trial = chunked();
    kfft_mpi_plan *plan;
    kfft_queue *queue;
    void *array = gpu_allocate(ROOM);
    desc.struct_size = sizeof desc;
    MUST(kfft_mpi_make_slabs(world.comm, KFFT_MPI_TRANSPOSED, &trial.desc));
    MUST(trial_plan(&trial, &plan));
    MUST(kfft_queue_create(world.device, &desc, &queue));
    MUST(kfft_queue_set_deadline(queue, deadline));
    REFUSED(kfft_mpi_queue_fft(world.rank == CULPRIT ? queue : world.queue, plan, KFFT_FORWARD, array, array), wanted,
            "rank 1: ");
    CHECK(!trial_run(&trial, plan, "after a queue's refusal"));
    MUST(kfft_queue_release(queue));
    MUST(kfft_mpi_plan_release(plan));
    gpu_free(array);
}

static void use_uninitialised_buffers(void) {
    struct trial trial = chunked();
    kfft_mpi_plan *plan;
    kfft_buffer *input, *output;
    kfft_mpi_plan_info info = {.struct_size = sizeof info};
    char result[ROOM];
    MUST(trial_plan(&trial, &plan));
    MUST(kfft_mpi_plan_get_info(plan, KFFT_FORWARD, &info));
    MUST(kfft_buffer_create(world.pool, ROOM, world.rank == CULPRIT ? KFFT_BUFFER_UNINITIALIZED : 0, &input));
    MUST(kfft_buffer_create(world.pool, ROOM, KFFT_BUFFER_UNINITIALIZED, &output));
    REFUSED(gpu_fft(plan, KFFT_FORWARD, input, output), KFFT_ERROR_UNINITIALIZED, "rank 1: ");
    MUST(kfft_queue_fill(world.queue, input, 0, ROOM, "", 1));
    CHECK(!gpu_fft(plan, KFFT_FORWARD, input, output));
    CHECK(!kfft_queue_read(world.queue, output, 0, result, info.output_bytes));
    MUST(kfft_mpi_plan_release(plan));
}

static void lose_the_device(void) {
    struct trial trial = chunked();
    kfft_mpi_plan *plan;
    void *array = gpu_allocate(ROOM);
    MUST(trial_plan(&trial, &plan));
    if (world.rank == CULPRIT && world.is_cuda) fake_cuda_fail("cuEventRecord", 3, ILLEGAL_ADDRESS);
    if (world.rank == CULPRIT && !world.is_cuda) MUST(kfft_device_shutdown(world.device));
    for (int again = 0; again < 2; again++)
        REFUSED(gpu_fft(plan, KFFT_FORWARD, array, array),
                world.is_cuda ? KFFT_ERROR_DEVICE_LOST : KFFT_ERROR_INVALID_HANDLE, "rank 1: ");
    CHECK(!kfft_mpi_plan_release(plan));
}

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    world_begin(argv[1]);
    if (world.is_cuda) {
        fail_each_call_of_planning();
        fail_each_call_of_an_execution();
    } else {
        fail_in_a_queue((kfft_queue_desc){0}, 0, KFFT_ERROR_DEADLINE);
        /* This one takes the chunks, and refuses the last stage. */
        fail_in_a_queue((kfft_queue_desc){.max_bytes = 512}, KFFT_FOREVER, KFFT_ERROR_QUEUE_BYTE_LIMIT);
        use_uninitialised_buffers();
    }
    lose_the_device();
    MPI_Finalize();
    return verdict("faults");
}
