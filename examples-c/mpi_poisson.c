/* Solves Poisson's equation in a periodic box that is spread over the ranks: one convolution, with a formula.
 * Usage: mpiexec -n RANKS mpi_poisson */
#include "example.h"
#include "kestrelfft_mpi.h"

enum { N0 = 40, N1 = 36, N2 = 48 };

static const double LENGTH = 2;

/* A call of the MPI layer fails on all ranks or on none, so they can all leave in good order. */
static void together(kfft_status status) {
    if (status == KFFT_OK) return;
    fprintf(stderr, "%s: %s\n", kfft_status_name(status), kfft_mpi_last_error());
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

/* Any other call fails on one rank, which tells the others. */
static void each(kfft_status status) {
    together(kfft_mpi_share_status(MPI_COMM_WORLD, status));
}

/* At a point of this rank's slab: a solution with a mean of 0, and the Laplacian that it has. */
static double solution(const kfft_mpi_box *slab, size_t point, double *laplacian) {
    double x = TAU * (double)(point % N2) / N2, y = TAU * (double)(point / N2 % N1) / N1;
    double z = TAU * (double)(slab->origin[0] + point / N2 / N1) / N0;
    double bump = exp(sin(x)) * cos(2 * y), wave = sin(y - 3 * z), scale = TAU * TAU / (LENGTH * LENGTH);
    *laplacian = scale * ((cos(x) * cos(x) - sin(x) - 4) * bump - 10 * wave);
    return bump + wave;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    kfft_device *device;
    kfft_mpi_plan *plan;
    kfft_mpi_plan_desc desc = {
        .struct_size = sizeof desc, .kind = KFFT_KIND_REAL, .rank = 3, .shape = {N0, N1, N2}, .scalars = "dk",
        .middle = "k2 = freq(0)**2 + freq(1)**2 + freq(2)**2; where(k2 > 0, -x / (k2 * dk**2), 0)"};
    together(kfft_mpi_device_create(MPI_COMM_WORLD, NULL, &device));
    together(kfft_mpi_make_slabs(MPI_COMM_WORLD, 0, &desc));
    together(kfft_mpi_plan_create(MPI_COMM_WORLD, device, &desc, &plan));

    /* With more ranks than planes, some slabs are empty. */
    static float field[N0 * N1 * N2];
    size_t points = desc.signal_box.extent[0] * N1 * N2, bytes = points * sizeof *field;
    double laplacian, dk = TAU / LENGTH;
    for (size_t point = 0; point < points; point++) {
        solution(&desc.signal_box, point, &laplacian);
        field[point] = (float)laplacian;
    }

    kfft_pool *pool;
    kfft_queue *queue;
    kfft_buffer *slab;
    kfft_exec_desc exec = {.struct_size = sizeof exec, .scalars = &dk, .scalar_count = 1};
    each(kfft_pool_create(device, NULL, &pool));
    each(kfft_queue_create(device, NULL, &queue));
    each(kfft_buffer_create(pool, bytes, 0, &slab));
    each(kfft_queue_write(queue, slab, 0, field, bytes));
    together(kfft_mpi_queue_execute(queue, plan, KFFT_CONVOLVE, &exec, slab, slab));
    each(kfft_queue_read(queue, slab, 0, field, bytes));
    together(kfft_mpi_plan_release(plan));
    each(kfft_device_shutdown(device));

    int wrong = 0;
    double worst = 0;
    for (size_t point = 0; point < points; point++) {
        double error = fabs(field[point] - solution(&desc.signal_box, point, &laplacian));
        worst = fmax(worst, error);
        wrong += !(error < 5e-6);
    }
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank != 0) return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
    printf("On %d rank%s, the solution on %d x %d x %d points is within %.1e of the analytic one.\n", ranks,
           ranks == 1 ? "" : "s", N0, N1, N2, worst);
    return verdict(wrong);
}
