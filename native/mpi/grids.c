/* Slabs and pencils for the caller. */
#include "problem.h"

static kfft_mpi_box box_of(const struct problem *problem, struct distribution grid, struct shape shape,
                           bool is_transposed) {
    struct box box = distribution_box(&grid, problem->team.rank, shape);
    kfft_mpi_box given = {0};
    for (uint32_t axis = 0; axis < problem->desc.rank; axis++) {
        given.origin[axis] = box.origin[axis], given.extent[axis] = box.extent[axis];
        given.order[axis] = is_transposed && axis < 2 ? 1 - axis : axis;
    }
    return given;
}

static int columns_of_squarest_grid(int ranks) {
    int columns = 1;
    for (int divisor = 2; divisor <= ranks / divisor; divisor++)
        if (ranks % divisor == 0) columns = divisor;
    return columns;
}

static kfft_status make_boxes(MPI_Comm comm, uint32_t flags, bool wants_pencils, kfft_mpi_plan_desc *desc) {
    struct problem problem;
    TRY(team_of(comm, &problem.team));
    TRY(problem_read_shapes(&problem, desc));
    REQUIRE(flags <= KFFT_MPI_TRANSPOSED, "flags is %#x, but must be 0 or KFFT_MPI_TRANSPOSED", flags);
    int columns = wants_pencils && desc->rank == 3 ? columns_of_squarest_grid(problem.team.size) : 1;
    int rows = problem.team.size / columns;
    bool is_transposed = flags & KFFT_MPI_TRANSPOSED;
    struct distribution signal = distribution_grid(problem.signal_shape, 0, rows, 1, columns);
    struct distribution spectrum = signal;
    if (is_transposed) spectrum = distribution_grid(problem.signal_shape, 1, rows, 2, columns);
    desc->signal_box = box_of(&problem, signal, problem.signal_shape, false);
    desc->spectrum_box = box_of(&problem, spectrum, problem.spectrum_shape, is_transposed);
    return KFFT_OK;
}

kfft_status kfft_mpi_make_slabs(MPI_Comm comm, uint32_t flags, kfft_mpi_plan_desc *desc) {
    return make_boxes(comm, flags, false, desc);
}

kfft_status kfft_mpi_make_pencils(MPI_Comm comm, uint32_t flags, kfft_mpi_plan_desc *desc) {
    return make_boxes(comm, flags, true, desc);
}
