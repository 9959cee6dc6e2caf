/* What the manual says of boxes, GPUs and exchanges. Usage: promises [direct], on 4 ranks */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "../fake_cuda/fake_cuda.h"
#include "support/trial.h"

enum { RANKS = 4, N = 16, BOX_BYTES = N * N * N * 8 / RANKS };

int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph);

typedef kfft_status maker(MPI_Comm, uint32_t, kfft_mpi_plan_desc *);

/* What an execution has asked of MPI and of CUDA. */
static struct usage {
    uint64_t sent_bytes;
    int64_t kernels, copies;
    /* How many kernels had been launched at the first send. */
    int64_t head_start;
} usage;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    if (!usage.sent_bytes) usage.head_start = fake_cuda_calls("cuLaunchKernel") - usage.kernels;
    usage.sent_bytes += (uint64_t)count;
    /* That may be the stand-in's. */
    __typeof__(MPI_Isend) *next;
    *(void **)&next = dlsym(RTLD_NEXT, "MPI_Isend");
    return next(data, count, type, peer, tag, comm, request);
}

static void start_counting(void) {
    usage = (struct usage){.kernels = fake_cuda_calls("cuLaunchKernel"), .copies = fake_cuda_calls("cuMemcpyAsync")};
}

static void stop_counting(void) {
    usage.kernels = fake_cuda_calls("cuLaunchKernel") - usage.kernels;
    usage.copies = fake_cuda_calls("cuMemcpyAsync") - usage.copies;
}

static struct trial cube(maker *make, uint32_t flags, int32_t operation) {
    struct trial trial = {.desc = {.struct_size = sizeof trial.desc, .rank = 3, .shape = {N, N, N}},
                          .operation = operation, .before = start_counting, .after = stop_counting};
    MUST(make(world.comm, flags, &trial.desc));
    return trial;
}

static bool is_box(kfft_mpi_box box, kfft_mpi_box wanted) {
    return !memcmp(&box, &wanted, sizeof box);
}

static void helpers_cut_as_the_header_says(void) {
    uint64_t rank = (uint64_t)world.rank, row = rank / 2, column = rank % 2;
    const uint64_t origins[RANKS] = {0, 3, 6, 8}, extents[RANKS] = {3, 3, 2, 2};
    kfft_mpi_plan_desc desc = {.struct_size = sizeof desc, .kind = KFFT_KIND_REAL, .rank = 3, .shape = {10, 3, 8}};
    MUST(kfft_mpi_make_slabs(world.comm, 0, &desc));
    CHECK(is_box(desc.signal_box, (kfft_mpi_box){{origins[rank]}, {extents[rank], 3, 8}, {0, 1, 2}}));
    CHECK(is_box(desc.spectrum_box, (kfft_mpi_box){{origins[rank]}, {extents[rank], 3, 5}, {0, 1, 2}}));
    MUST(kfft_mpi_make_slabs(world.comm, KFFT_MPI_TRANSPOSED, &desc));
    CHECK(rank == 3 ? !desc.spectrum_box.extent[1]
                    : is_box(desc.spectrum_box, (kfft_mpi_box){{0, rank}, {10, 1, 5}, {1, 0, 2}}));
    MUST(kfft_mpi_make_pencils(world.comm, KFFT_MPI_TRANSPOSED, &desc));
    CHECK(is_box(desc.signal_box, (kfft_mpi_box){{5 * row, 2 * column}, {5, 2 - column, 8}, {0, 1, 2}}));
    CHECK(is_box(desc.spectrum_box, (kfft_mpi_box){{0, 2 * row, 3 * column}, {10, 2 - row, 3 - column}, {1, 0, 2}}));
    desc.rank = 2, desc.shape[1] = 6;
    MUST(kfft_mpi_make_pencils(world.comm, KFFT_MPI_TRANSPOSED, &desc));
    CHECK(is_box(desc.signal_box, (kfft_mpi_box){{origins[rank]}, {extents[rank], 6}, {0, 1}}));
    CHECK(is_box(desc.spectrum_box, (kfft_mpi_box){{0, rank}, {10, 1}, {1, 0}}));
}

/* Two of the stand-in's three GPUs are usable. */
static void ranks_take_the_gpus_in_turn(void) {
    kfft_device_info info = {.struct_size = sizeof info};
    kfft_device_desc second = {.struct_size = sizeof second, .select = KFFT_SELECT_INDEX, .index = 1};
    kfft_device *device;
    MUST(kfft_device_get_info(world.device, &info));
    CHECK(info.index == (uint32_t)world.rank % 2);
    MUST(kfft_mpi_cuda_device_create(world.comm, &second, &device));
    MUST(kfft_device_get_info(device, &info));
    CHECK(info.index == 1);
    MUST(kfft_device_release(device));
}

static void check_traffic(struct trial trial, uint32_t exchanges, uint64_t quarters_of_a_box, const char *name) {
    kfft_mpi_plan_info info = trial_check(trial, name);
    uint64_t bytes = quarters_of_a_box * BOX_BYTES / 4;
    check(info.exchanges == exchanges, "%s: %u exchanges", name, info.exchanges);
    check(usage.sent_bytes == bytes && info.sent_bytes == bytes && info.received_bytes == bytes,
          "%s: %d bytes were sent", name, (int)usage.sent_bytes);
    /* With one chunk, pinned memory holds all that crosses the bus in an exchange. */
    if (exchanges == 1) CHECK(info.chunks == 1 && info.pinned_bytes == 2 * bytes);
}

static void routes_send_no_more_than_they_must(void) {
    check_traffic(cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_FORWARD), 1, 3, "transposed slabs");
    check_traffic(cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_INVERSE), 1, 3, "their inverse");
    check_traffic(cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_CONVOLVE), 2, 6, "their convolution");
    check_traffic(cube(kfft_mpi_make_slabs, 0, KFFT_FORWARD), 2, 6, "slabs");
    check_traffic(cube(kfft_mpi_make_pencils, KFFT_MPI_TRANSPOSED, KFFT_FORWARD), 2, 4, "transposed pencils");
    struct trial solver = cube(kfft_mpi_make_slabs, 0, KFFT_CONVOLVE);
    solver.middle = WITH_INDICES, solver.desc.spectrum_box = (kfft_mpi_box){0};
    check_traffic(solver, 2, 6, "a convolution with a formula");
}

/* Each plane is a chunk, and each of its pieces one run. The plane and the columns take a kernel each. */
static void chunks_overlap_and_take_no_kernel_to_pack(void) {
    enum { PLANES = 8 };
    struct trial trial = cube(kfft_mpi_make_slabs, 0, KFFT_FORWARD);
    trial.desc.shape[0] = PLANES * RANKS, trial.desc.chunk_bytes = N * N * 8;
    trial.load = trial.store = WITH_INDICES;
    MUST(kfft_mpi_make_slabs(world.comm, KFFT_MPI_TRANSPOSED, &trial.desc));
    CHECK(trial_check(trial, "a plane at a time").chunks == PLANES);
    CHECK(usage.kernels == PLANES + 1);
    CHECK(usage.copies == PLANES * (1 + 2 * (RANKS - 1)));
    CHECK(usage.head_start > 0 && usage.head_start <= PLANES / 2);
}

/* With an MPI that takes device pointers, only a rank's own piece is copied. */
static void device_memory_goes_straight_to_mpi(void) {
    struct trial trial = cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_FORWARD);
    kfft_mpi_plan_info info = trial_check(trial, "from device memory");
    CHECK(info.direct_bytes == 3 * BOX_BYTES / 4 && usage.sent_bytes == info.direct_bytes && !info.pinned_bytes);
    CHECK(usage.copies <= N / RANKS);
    trial.desc.flags = KFFT_MPI_PLAN_FORCE_STAGING;
    info = trial_check(trial, "through pinned memory all the same");
    CHECK(!info.direct_bytes && info.pinned_bytes);
}

/* Grids that cut an axis of one point leave the whole array on one rank. */
static void axes_of_one_point_are_transformed_too(void) {
    for (int choice = 0; choice < 16; choice++) {
        struct trial trial = {.desc = {.struct_size = sizeof trial.desc, .kind = choice / 8, .rank = 3},
                              .operation = KFFT_CONVOLVE, .middle = WITH_INDICES};
        kfft_mpi_box *box = &trial.desc.signal_box;
        for (int axis = 0; axis < 3; axis++) box->extent[axis] = trial.desc.shape[axis] = choice >> axis & 1 ? 8 : 1;
        if (world.rank == 0) trial.desc.output_box = *box;
        if (choice & 4)
            box->origin[2] = 2 * (uint64_t)world.rank, box->extent[2] = 2;
        else
            MUST(kfft_mpi_make_pencils(world.comm, 0, &trial.desc));
        trial_check(trial, "axes of one point");
    }
}

static void plans_keep_to_their_own_communicator(void) {
    MPI_Comm half;
    MPI_Request request;
    int message = 0, has_arrived;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half);
    world_enter(half);
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
    trial_check(cube(kfft_mpi_make_slabs, 0, KFFT_FORWARD), "half of the ranks");
    MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
    if (CHECK(!has_arrived)) MPI_Cancel(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    world_enter(MPI_COMM_WORLD);
    MPI_Comm_free(&half);
}

/* The stand-in puts off a stream's work until somebody waits for it, so the input is still on its way. */
static void transforms_follow_the_callers_stream(void) {
    enum { NON_BLOCKING = 1, RELAXED = 2 };
    void *context, *graph, *array = gpu_allocate(BOX_BYTES);
    MUST(kfft_cuda_device_get_context(world.device, &context));
    CHECK(!cuCtxPushCurrent_v2(context) && !cuStreamCreate(&world.stream, NON_BLOCKING));
    struct trial trial = cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_FORWARD);
    kfft_mpi_plan *plan;
    MUST(trial_plan(&trial, &plan));
    if (world.rank == 2) CHECK(!cuStreamBeginCapture_v2(world.stream, RELAXED));
    REFUSED(gpu_fft(plan, KFFT_FORWARD, array, array), KFFT_ERROR_INVALID_ARGUMENT, "captur");
    if (world.rank == 2) cuStreamEndCapture(world.stream, &graph);
    CHECK(!cuCtxPopCurrent_v2(&context));
    CHECK(!trial_run(&trial, plan, "in a stream of the caller's"));
    MUST(kfft_mpi_plan_release(plan));
    world.stream = NULL;
}

static void one_rank_is_a_plain_plan(void) {
    kfft_plan *plain;
    kfft_plan_desc desc = {.struct_size = sizeof desc, .rank = 3, .shape = {N, N, N}};
    MUST(kfft_plan_create(world.device, &desc, &plain));
    void *input = gpu_allocate(RANKS * BOX_BYTES), *output = gpu_allocate(RANKS * BOX_BYTES);
    start_counting();
    MUST(kfft_cuda_fft(plain, KFFT_FORWARD, input, output, NULL));
    stop_counting();
    world_enter(MPI_COMM_SELF);
    int64_t kernels = usage.kernels, compilations = fake_cuda_calls("compilations");
    kfft_mpi_plan_info info = trial_check(cube(kfft_mpi_make_slabs, 0, KFFT_FORWARD), "one rank");
    CHECK(!info.exchanges && !info.device_bytes && !info.pinned_bytes);
    CHECK(usage.kernels == kernels && !usage.copies && !usage.sent_bytes);
    CHECK(fake_cuda_calls("compilations") == compilations);
    world_enter(MPI_COMM_WORLD);
}

static void measured_plans_are_right(void) {
    struct trial trial = cube(kfft_mpi_make_slabs, KFFT_MPI_TRANSPOSED, KFFT_FORWARD);
    trial.desc.flags = KFFT_MPI_PLAN_MEASURE, trial.desc.prepare = KFFT_PREPARE_FORWARD;
    int64_t timings = fake_cuda_calls("cuEventElapsedTime");
    trial_check(trial, "a measured plan");
    CHECK(fake_cuda_calls("cuEventElapsedTime") > timings);
}

int main(int argc, char **argv) {
    world_begin("cuda");
    if (world.size != RANKS) return EXIT_FAILURE;
    if (argc > 1 && !strcmp(argv[1], "direct")) {
        device_memory_goes_straight_to_mpi();
        return world_end("promises");
    }
    helpers_cut_as_the_header_says();
    ranks_take_the_gpus_in_turn();
    routes_send_no_more_than_they_must();
    chunks_overlap_and_take_no_kernel_to_pack();
    axes_of_one_point_are_transformed_too();
    plans_keep_to_their_own_communicator();
    transforms_follow_the_callers_stream();
    one_rank_is_a_plain_plan();
    measured_plans_are_right();
    return world_end("promises");
}
