/* A program for the MPI layer, which is frozen with its headers and run against every later library. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kestrelfft_mpi.h"

#define EXPECT(holds) ((holds) ? 0 : (printf("line %d fails\n", __LINE__), MPI_Abort(MPI_COMM_WORLD, 1)))
#define OK(call) EXPECT((call) == KFFT_OK)

enum { ROWS = 6, COLUMNS = 4 };

int main(void) {
    /* A library whose structs are longer must neither read nor write the guards. */
    struct {
        kfft_mpi_plan_desc desc;
        uint64_t after_desc;
        kfft_mpi_plan_info info;
        uint64_t after_info;
    } own = {{.struct_size = sizeof own.desc, .kind = KFFT_KIND_REAL, .rank = 2, .shape = {ROWS, COLUMNS}},
             UINT64_MAX, {.struct_size = sizeof own.info}, UINT64_MAX};
    kfft_device *device;
    kfft_mpi_plan *plan;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_buffer *array;
    MPI_Init(NULL, NULL);
    OK(kfft_mpi_device_create(MPI_COMM_WORLD, NULL, &device));
    OK(kfft_mpi_make_slabs(MPI_COMM_WORLD, KFFT_MPI_TRANSPOSED, &own.desc));
    OK(kfft_mpi_plan_create(MPI_COMM_WORLD, device, &own.desc, &plan));
    OK(kfft_mpi_plan_get_info(plan, KFFT_FORWARD, &own.info));
    EXPECT(own.after_info == UINT64_MAX);

    /* An impulse at (1, 1). */
    const kfft_mpi_box *signal = &own.desc.signal_box, *spectrum = &own.desc.spectrum_box;
    float numbers[2 * ROWS * COLUMNS] = {0};
    if (signal->origin[0] <= 1 && signal->origin[0] + signal->extent[0] > 1)
        numbers[(1 - signal->origin[0]) * COLUMNS + 1] = 1;
    OK(kfft_pool_create(device, NULL, &pool));
    OK(kfft_queue_create(device, NULL, &queue));
    OK(kfft_buffer_create(pool, sizeof numbers, 0, &array));
    OK(kfft_queue_write(queue, array, 0, numbers, own.info.input_bytes));
    OK(kfft_mpi_queue_fft(queue, plan, KFFT_FORWARD, array, array));
    OK(kfft_mpi_share_status(MPI_COMM_WORLD, kfft_queue_read(queue, array, 0, numbers, own.info.output_bytes)));
    for (uint64_t bin = 0; bin < spectrum->extent[1] * ROWS; bin++) {
        double turns = (double)(bin % ROWS) / ROWS + (double)(spectrum->origin[1] + bin / ROWS) / COLUMNS;
        double angle = -2 * acos(-1) * turns;
        EXPECT(hypot(numbers[2 * bin] - cos(angle), numbers[2 * bin + 1] - sin(angle)) < 5e-7);
    }

    OK(kfft_mpi_plan_release(plan));
    EXPECT(kfft_mpi_plan_release(plan) == KFFT_ERROR_INVALID_HANDLE && strlen(kfft_mpi_last_error()));
    OK(kfft_device_shutdown(device));
    MPI_Finalize();
    puts("All correct.");
    return 0;
}
