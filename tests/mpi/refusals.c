/* Bad calls of every function. Where it matters, only the last rank is wrong. Usage: refusals vulkan|cuda */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/trial.h"

#define INVALID(call, words) REFUSED(call, KFFT_ERROR_INVALID_ARGUMENT, words)

/* Plans `desc`, which is slabs() but for the statement `change` on the last rank. */
#define PLAN_REFUSED(change, wanted, words) \
    do { \
        kfft_mpi_plan_desc desc = slabs(); \
        if (is_culprit()) change; \
        REFUSED(create(&desc), wanted, words); \
    } while (0)

#define PLAN_INVALID(change, words) PLAN_REFUSED(change, KFFT_ERROR_INVALID_ARGUMENT, words)

enum { ROOM = 12 * 6 * 4 * 8 };

static const kfft_array_desc ARRAY = {.name = "a"};

static bool is_culprit(void) {
    return world.rank == world.size - 1;
}

static kfft_mpi_plan_desc slabs(void) {
    kfft_mpi_plan_desc desc = {.struct_size = sizeof desc, .rank = 3, .shape = {12, 6, 4}};
    desc.prepare = KFFT_PREPARE_NOTHING;
    MUST(kfft_mpi_make_slabs(world.comm, 0, &desc));
    return desc;
}

static kfft_status create(const kfft_mpi_plan_desc *desc) {
    kfft_mpi_plan *plan = (kfft_mpi_plan *)&plan;
    kfft_status status = kfft_mpi_plan_create(world.comm, world.device, desc, &plan);
    CHECK(!plan);
    return status;
}

static void refuse_communicator(MPI_Comm comm, const char *words) {
    kfft_mpi_plan_desc desc = {.struct_size = sizeof desc, .rank = 2, .shape = {4, 4}};
    kfft_device *device;
    kfft_mpi_plan *plan;
    INVALID(kfft_mpi_share_status(comm, KFFT_OK), words);
    INVALID(kfft_mpi_device_create(comm, NULL, &device), words);
    INVALID(kfft_mpi_cuda_device_create(comm, NULL, &device), words);
    INVALID(kfft_mpi_make_slabs(comm, 0, &desc), words);
    INVALID(kfft_mpi_make_pencils(comm, 0, &desc), words);
    INVALID(kfft_mpi_plan_create(comm, world.device, &desc, &plan), words);
}

static void refuse_intercommunicator(void) {
    MPI_Comm group, both;
    MPI_Comm_split(world.comm, is_culprit(), 0, &group);
    MPI_Intercomm_create(group, 0, world.comm, is_culprit() ? 0 : world.size - 1, 0, &both);
    refuse_communicator(both, "intercommunicator");
    MPI_Comm_free(&both);
    MPI_Comm_free(&group);
}

static void refuse_devices(void) {
    kfft_status (*open)(MPI_Comm, const kfft_device_desc *, kfft_device **) =
        world.is_cuda ? kfft_mpi_cuda_device_create : kfft_mpi_device_create;
    kfft_device *device = world.device;
    kfft_device_desc absent = {.struct_size = sizeof absent, .select = KFFT_SELECT_INDEX, .index = 99}, unsized = {0};
    REFUSED(open(world.comm, is_culprit() ? &absent : NULL, &device), KFFT_ERROR_NO_DEVICE, "99");
    CHECK(!device);
    INVALID(open(world.comm, is_culprit() ? &unsized : NULL, &device), "struct_size is 0");
    INVALID(open(world.comm, NULL, is_culprit() ? NULL : &device), "out is NULL");
}

static void share_statuses(void) {
    kfft_device_info info = {.struct_size = sizeof info};
    char words[40] = "device";
    if (world.size > 1) snprintf(words, sizeof words, "rank %d: device", world.size / 2);
    kfft_status own = kfft_device_get_info(world.rank < world.size / 2 ? world.device : NULL, &info);
    if (world.rank > world.size / 2) own = kfft_device_get_info(world.device, NULL);
    REFUSED(kfft_mpi_share_status(world.comm, own), KFFT_ERROR_INVALID_HANDLE, words);
    CHECK(!kfft_mpi_share_status(world.comm, KFFT_OK));
}

static void refuse_grids(kfft_status (*make)(MPI_Comm, uint32_t, kfft_mpi_plan_desc *)) {
    kfft_mpi_plan_desc desc = slabs(), before = desc;
    INVALID(make(world.comm, 0, NULL), "desc is NULL");
    INVALID(make(world.comm, 2, &desc), "flags is 0x2");
    CHECK(!memcmp(&desc, &before, sizeof desc));
    desc.shape[1] = 0;
    INVALID(make(world.comm, 0, &desc), "shape[1] is 0");
    desc.struct_size = 8;
    INVALID(make(world.comm, 0, &desc), "struct_size is 8");
}

static void refuse_descriptors(void) {
    struct {
        kfft_mpi_plan_desc desc;
        uint64_t later_field;
    } newer = {slabs(), 1};
    kfft_mpi_plan *plan;
    INVALID(create(is_culprit() ? NULL : &newer.desc), "desc is NULL");
    INVALID(kfft_mpi_plan_create(world.comm, world.device, &newer.desc, is_culprit() ? NULL : &plan), "out is NULL");
    REFUSED(kfft_mpi_plan_create(world.comm, is_culprit() ? NULL : world.device, &newer.desc, &plan),
            KFFT_ERROR_INVALID_HANDLE, "device");
    newer.desc.struct_size = sizeof newer;
    INVALID(create(&newer.desc), "a newer library is needed");
    newer.later_field = 0;
    CHECK(!kfft_mpi_plan_create(world.comm, world.device, &newer.desc, &plan) && !kfft_mpi_plan_release(plan));

    static const kfft_array_desc STRIDED = {.name = "a", .strides = {1}}, NAMELESS = {0};
    PLAN_INVALID(desc.struct_size = 0, "struct_size is 0");
    PLAN_INVALID(desc.kind = KFFT_KIND_R2R, "kind is 2");
    PLAN_INVALID(desc.precision = KFFT_PRECISION_F16, "precision is 2");
    PLAN_INVALID(desc.norm = 9, "norm");
    PLAN_INVALID(desc.rank = 1, "2 or 3 axes");
    PLAN_INVALID(desc.rank = 4, "2 or 3 axes");
    PLAN_INVALID(desc.flags = 4, "flags is 0x4");
    PLAN_INVALID(desc.shape[2] = 0, "shape[2] is 0");
    PLAN_INVALID(desc.shape[0] = UINT64_MAX, "outside 1 to 2^30");
    PLAN_INVALID(desc.shape[0] = desc.shape[1] = 1 << 30, "more than 2^52 points");
    PLAN_INVALID(desc.operation = 7, "operation");
    PLAN_INVALID(desc.prepare = KFFT_PREPARE_WINDOW, "prepare is 0x10");
    PLAN_INVALID(desc.reserved = 1, "reserved is 1");
    PLAN_INVALID(desc.load = "x * flor", "flor");
    PLAN_INVALID(desc.array_count = 1, "arrays is NULL");
    PLAN_INVALID((desc.arrays = &STRIDED, desc.array_count = 1), "must be packed");
    PLAN_INVALID((desc.arrays = &NAMELESS, desc.array_count = 1), "name");
    PLAN_REFUSED(desc.array_count = 25, KFFT_ERROR_UNSUPPORTED, "the most is 24");
    PLAN_REFUSED(desc.store = "sum (abs2(x), 0)", KFFT_ERROR_UNSUPPORTED, "a sum");
    PLAN_REFUSED(desc.store = "(mean # of all\n(x, 0))", KFFT_ERROR_UNSUPPORTED, "a sum");
}

static void refuse_boxes(void) {
    PLAN_INVALID(desc.signal_box.extent[1]--, "signal_box leaves a gap");
    PLAN_INVALID(desc.spectrum_box.extent[2] = 0, "spectrum_box leaves a gap");
    PLAN_INVALID((desc.output_box = (kfft_mpi_box){.extent = {1, 1, 1}}), "output_box leaves a gap");
    PLAN_INVALID(desc.signal_box.origin[0]++, "along axis 0, whose length is 12");
    PLAN_INVALID(desc.signal_box.origin[1] = UINT64_MAX, "along axis 1");
    PLAN_INVALID((desc.spectrum_box.origin[2] = 1, desc.spectrum_box.extent[2] = UINT64_MAX), "along axis 2");
    PLAN_INVALID(desc.signal_box.order[0] = 1, "does not name each of the 3 axes once");
    PLAN_INVALID(desc.signal_box.order[2] = 77, "does not name each of the 3 axes once");
    kfft_mpi_plan_desc unhalved = slabs();
    unhalved.kind = KFFT_KIND_REAL;
    INVALID(create(&unhalved), "spectrum_box has 4 points from index 0 along axis 2, whose length is 3");
}

static void refuse_disagreements(void) {
    /* The boxes still add up to the number of points. */
    PLAN_INVALID(desc.signal_box.origin[0]--, "signal_box overlaps that of rank");
    PLAN_INVALID(desc.spectrum_box.origin[0] = 0, "rank 0: spectrum_box overlaps that of rank");
    PLAN_INVALID((desc.signal_box.order[0] = 1, desc.signal_box.order[1] = 0), "order is not the same as on rank 0");
    PLAN_INVALID(desc.kind = KFFT_KIND_REAL, "kind is not the same");
    PLAN_INVALID(desc.precision = KFFT_PRECISION_F64, "precision is not the same");
    PLAN_INVALID(desc.norm = KFFT_NORM_ORTHO, "norm is not the same");
    PLAN_INVALID(desc.rank = 2, "rank is not the same");
    PLAN_INVALID(desc.flags = KFFT_MPI_PLAN_FORCE_STAGING, "flags is not the same");
    PLAN_INVALID(desc.shape[0]++, "shape[0] is not the same");
    PLAN_INVALID(desc.shape[1]++, "shape[1] is not the same");
    PLAN_INVALID(desc.shape[2]++, "shape[2] is not the same");
    PLAN_INVALID(desc.load = "x", "load is not the same");
    PLAN_INVALID(desc.middle = "x", "middle is not the same");
    PLAN_INVALID(desc.store = "x", "store is not the same");
    PLAN_INVALID(desc.operation = KFFT_INVERSE, "operation is not the same");
    PLAN_INVALID(desc.prepare = 0, "prepare is not the same");
    PLAN_INVALID(desc.chunk_bytes = 64, "chunk_bytes is not the same");

    kfft_array_desc array = {.name = "a", .broadcast = is_culprit()};
    kfft_mpi_plan_desc desc = slabs();
    desc.load = "x * a", desc.arrays = &array, desc.array_count = 1;
    INVALID(create(&desc), "arrays is not the same");
    desc.arrays = &ARRAY, desc.scalars = is_culprit() ? "s t" : "t s";
    INVALID(create(&desc), "scalars is not the same");
    desc.scalars = NULL, desc.store = "x * a";
    MUST(kfft_mpi_make_slabs(world.comm, KFFT_MPI_TRANSPOSED, &desc));
    INVALID(create(&desc), "load and store both use the array \"a\"");
}

/* An execution's arguments under either back end. */
struct arguments {
    int32_t operation;
    void *input, *output, *filter, *window, *array;
    const double *scalars;
    uint32_t flags, array_count, scalar_count, missing_bytes;
    /* How much of the output's room is taken away. */
    uint64_t shortfall;
};

static kfft_status execute(kfft_mpi_plan *plan, struct arguments given) {
    kfft_buffer *buffer = given.array;
    kfft_exec_desc vulkan = {
        .struct_size = (uint32_t)sizeof vulkan - given.missing_bytes, .flags = given.flags, .filter = given.filter,
        .window = given.window, .arrays = &buffer, .array_count = given.array_count, .scalars = given.scalars,
        .scalar_count = given.scalar_count, .output_offset = given.shortfall};
    kfft_cuda_exec_desc cuda = {
        .struct_size = (uint32_t)sizeof cuda - given.missing_bytes, .flags = given.flags, .filter = given.filter,
        .window = given.window, .arrays = &given.array, .array_count = given.array_count, .scalars = given.scalars,
        .scalar_count = given.scalar_count, .output_bytes = ROOM - given.shortfall};
    return world.is_cuda
               ? kfft_mpi_cuda_execute(plan, given.operation, &cuda, given.input, given.output, NULL)
               : kfft_mpi_queue_execute(world.queue, plan, given.operation, &vulkan, given.input, given.output);
}

/* Runs `plan` with `good`, but for the statement `change` to `given` on the last rank. */
#define RUN_REFUSED(change, wanted, words) \
    do { \
        struct arguments given = good; \
        if (is_culprit()) change; \
        REFUSED(execute(plan, given), wanted, words); \
    } while (0)

#define RUN_INVALID(change, words) RUN_REFUSED(change, KFFT_ERROR_INVALID_ARGUMENT, words)

static void refuse_plain_executions(kfft_mpi_plan *plan, struct arguments good, void *other) {
    RUN_INVALID(given.operation = 0, "operation is 0");
    RUN_INVALID(given.input = NULL, "input is NULL");
    RUN_INVALID(given.output = NULL, "output is NULL");
    RUN_INVALID(given.shortfall = ROOM - 8, "output has 8 bytes");
    RUN_INVALID(given.flags = 2, "flags is 0x2");
    RUN_INVALID(given.missing_bytes = 100, "struct_size");
    RUN_INVALID(given.filter = other, "filter is given");
    RUN_INVALID(given.array_count = 1, "the plan has 0 arrays");
    RUN_REFUSED(given.window = other, KFFT_ERROR_UNSUPPORTED, "window");
    if (world.size > 1) RUN_INVALID(given.operation = KFFT_INVERSE, "the operation is not the same");
    INVALID(gpu_fft(plan, is_culprit() ? KFFT_CONVOLVE : KFFT_FORWARD, good.input, good.output), "direction must be");
    good.operation = KFFT_CONVOLVE, good.filter = other;
    RUN_INVALID(given.filter = NULL, "filter is NULL");
    RUN_INVALID(given.filter = given.output, "filter overlaps output");

    if (world.is_cuda) {
        REFUSED(kfft_mpi_queue_fft(NULL, plan, KFFT_FORWARD, NULL, NULL), KFFT_ERROR_UNSUPPORTED, "of a CUDA device");
        RUN_INVALID(given.filter = (char *)given.output + 8, "filter overlaps output");
        return;
    }
    kfft_buffer *view;
    MUST(kfft_buffer_view(good.output, 0, ROOM, &view));
    INVALID(kfft_mpi_queue_convolve(world.queue, plan, is_culprit() ? view : other, good.input, good.output),
            "filter overlaps output");
    MUST(kfft_buffer_release(view));
    RUN_REFUSED(given.input = view, KFFT_ERROR_INVALID_HANDLE, "input: ");
    REFUSED(kfft_mpi_cuda_fft(plan, KFFT_FORWARD, NULL, NULL, NULL), KFFT_ERROR_UNSUPPORTED, "of a Vulkan device");
    REFUSED(kfft_mpi_queue_fft(is_culprit() ? NULL : world.queue, plan, KFFT_FORWARD, good.input, good.output),
            KFFT_ERROR_INVALID_HANDLE, "queue");
}

static void refuse_formula_executions(struct arguments good, void *other) {
    static const double SCALARS[] = {1, 2};
    kfft_mpi_plan_desc desc = slabs();
    kfft_mpi_plan *plan;
    desc.load = "x * a * s", desc.scalars = "s", desc.arrays = &ARRAY, desc.array_count = 1;
    MUST(kfft_mpi_plan_create(world.comm, world.device, &desc, &plan));
    good.array = other, good.scalars = SCALARS, good.array_count = good.scalar_count = 1;
    RUN_INVALID(given.operation = KFFT_INVERSE, "KFFT_FORWARD");
    RUN_INVALID(given.array = NULL, "a is NULL");
    RUN_INVALID(given.array = given.output, "a overlaps output");
    RUN_INVALID(given.scalar_count = 2, "the plan has 1 scalars");
    RUN_INVALID(given.scalars = NULL, "scalars is NULL");
    if (world.size > 1) RUN_INVALID(given.scalars++, "a scalar is not the same");
    INVALID(kfft_mpi_plan_get_array_info(plan, 0, NULL), "info is NULL");
    MUST(kfft_mpi_plan_release(plan));
}

static void refuse_executions(kfft_mpi_plan *plan) {
    char before[ROOM], after[ROOM];
    void *other = gpu_allocate(ROOM);
    struct arguments good = {.operation = KFFT_FORWARD, .input = gpu_allocate(ROOM), .output = gpu_allocate(ROOM)};
    gpu_write(good.output, memset(before, 7, ROOM), ROOM);
    refuse_plain_executions(plan, good, other);
    refuse_formula_executions(good, other);
    gpu_read(good.output, after, ROOM);
    CHECK(!memcmp(before, after, ROOM));
    gpu_free(good.input), gpu_free(good.output), gpu_free(other);
}

static void refuse_queries(kfft_mpi_plan *plan) {
    kfft_mpi_plan_info info = {0};
    kfft_array_info array = {.struct_size = sizeof array};
    INVALID(kfft_mpi_plan_get_info(plan, KFFT_FORWARD, NULL), "info is NULL");
    INVALID(kfft_mpi_plan_get_info(plan, KFFT_FORWARD, &info), "struct_size is 0");
    info.struct_size = sizeof info;
    INVALID(kfft_mpi_plan_get_info(plan, 3, &info), "operation is 3");
    INVALID(kfft_mpi_plan_get_array_info(plan, 0, &array), "the plan has 0 arrays");
}

static void refuse_handle(kfft_mpi_plan *plan, const char *words) {
    const kfft_status wanted = KFFT_ERROR_INVALID_HANDLE;
    kfft_mpi_plan_info info = {.struct_size = sizeof info};
    kfft_array_info array = {.struct_size = sizeof array};
    REFUSED(kfft_mpi_plan_get_info(plan, KFFT_FORWARD, &info), wanted, words);
    REFUSED(kfft_mpi_plan_get_array_info(plan, 0, &array), wanted, words);
    REFUSED(kfft_mpi_queue_fft(world.queue, plan, KFFT_FORWARD, NULL, NULL), wanted, words);
    REFUSED(kfft_mpi_queue_convolve(world.queue, plan, NULL, NULL, NULL), wanted, words);
    REFUSED(kfft_mpi_queue_execute(world.queue, plan, KFFT_FORWARD, NULL, NULL, NULL), wanted, words);
    REFUSED(kfft_mpi_cuda_fft(plan, KFFT_FORWARD, NULL, NULL, NULL), wanted, words);
    REFUSED(kfft_mpi_cuda_execute(plan, KFFT_FORWARD, NULL, NULL, NULL, NULL), wanted, words);
    if (plan) REFUSED(kfft_mpi_plan_release(plan), wanted, words);
}

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    CHECK(!*kfft_mpi_last_error());
    refuse_communicator(MPI_COMM_WORLD, "MPI_Init has not been called");
    world_begin(argv[1]);
    refuse_communicator(MPI_COMM_NULL, "MPI_COMM_NULL");
    refuse_devices();
    share_statuses();
    refuse_grids(kfft_mpi_make_slabs);
    refuse_grids(kfft_mpi_make_pencils);
    refuse_descriptors();
    refuse_boxes();
    if (world.size > 1) refuse_intercommunicator(), refuse_disagreements();

    struct trial trial = {.desc = slabs(), .operation = KFFT_FORWARD};
    kfft_mpi_plan *plan, *released;
    MUST(trial_plan(&trial, &released));
    MUST(kfft_mpi_plan_release(released));
    MUST(trial_plan(&trial, &plan));
    refuse_executions(plan);
    refuse_queries(plan);
    refuse_handle(NULL, "plan is NULL");
    refuse_handle(released, "plan was released");
    refuse_handle((kfft_mpi_plan *)world.device, "no kfft_mpi_plan");
    CHECK(!kfft_mpi_plan_release(NULL));
    CHECK(!trial_run(&trial, plan, "after the refusals"));

    MPI_Finalize();
    refuse_communicator(MPI_COMM_WORLD, "MPI_Finalize has been called");
    if (world.size > 1) INVALID(gpu_fft(plan, KFFT_FORWARD, NULL, NULL), "MPI_Finalize has been called");
    CHECK(!kfft_mpi_plan_release(plan));
    CHECK(!kfft_device_shutdown(world.device));
    return verdict("refusals");
}
