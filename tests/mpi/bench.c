/*
 * Checks and times forward transforms on ranks that share one GPU, beside a plain plan and the model of docs/mpi.md.
 * Usage: bench vulkan|cuda CASE..., with cases such as c2c:f32:512x512x512:slabs or r2c:f64:4096x4096:pencils-t:8
 * The boxes are slabs or pencils, with -t for a transposed spectrum, or `handover`: all from the first rank to the
 * last. A number after them is the MiB of a chunk.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/separable.h"
#include "support/world.h"

enum { BATCHES = 5 };

static const double BATCH_SECONDS = 0.03, WARM_SECONDS = 0.3;

static struct job {
    kfft_mpi_plan *plan;
    kfft_plan *plain;
    kfft_mpi_plan_info info;
    void *input, *output;
    /* For the bus and for MPI: pinned memory, and the bytes to move. */
    void *pinned;
    char *host;
    uint64_t bytes;
} job;

static void run_layer(void) {
    must(gpu_fft(job.plan, KFFT_FORWARD, job.input, job.output), "an mpi transform");
}

static void run_plain(void) {
    MUST(world.is_cuda ? kfft_cuda_fft(job.plain, KFFT_FORWARD, job.input, job.output, NULL)
                       : kfft_queue_fft(world.queue, job.plain, KFFT_FORWARD, job.input, job.output));
}

static void copy(void *from, void *to) {
    MUST(world.is_cuda ? kfft_cuda_copy(world.device, from, to, job.bytes, NULL)
                       : kfft_queue_copy(world.queue, from, 0, to, 0, job.bytes));
}

static void run_bus(void) {
    copy(job.output, job.pinned);
    copy(job.pinned, job.output);
}

/* Every rank sends an equal part of the bytes to each other one. */
static void run_link(void) {
    int each = (int)(job.bytes / (uint64_t)(world.size - 1));
    for (int distance = 1; distance < world.size; distance++) {
        char *part = job.host + (distance - 1) * (int64_t)each;
        MPI_Sendrecv(part, each, MPI_BYTE, (world.rank + distance) % world.size, 0, part + job.bytes, each, MPI_BYTE,
                     (world.rank + world.size - distance) % world.size, 0, world.comm, MPI_STATUS_IGNORE);
    }
}

static double slowest(double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, world.comm);
    return seconds;
}

static double time_batch(void (*run)(void), int count) {
    MPI_Barrier(world.comm);
    double start = MPI_Wtime();
    for (int i = 0; i < count; i++) run();
    gpu_finish();
    return slowest(MPI_Wtime() - start);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median seconds of one call, once the GPU's clocks are up. */
static double time_of(void (*run)(void)) {
    double seconds[BATCHES];
    int count = 1;
    for (double spent = 0, last; spent < WARM_SECONDS; spent += last)
        if ((last = time_batch(run, count)) < BATCH_SECONDS) count *= 2;
    for (int batch = 0; batch < BATCHES; batch++) seconds[batch] = time_batch(run, count) / count;
    qsort(seconds, BATCHES, sizeof *seconds, compare);
    return seconds[BATCHES / 2];
}

/* As `slowest`, but a rank that waits leaves its core to the others. */
static double slowest_asleep(double seconds) {
    MPI_Request request;
    MPI_Ibarrier(world.comm, &request);
    for (int has_ended = 0; !has_ended; usleep(10000)) MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
    return slowest(seconds);
}

/* The whole array, on the first rank alone. */
static double time_plain(const kfft_mpi_plan_desc *desc) {
    kfft_plan_desc plain = {.struct_size = sizeof plain, .kind = desc->kind, .precision = desc->precision,
                            .rank = desc->rank, .prepare = KFFT_PREPARE_FORWARD};
    kfft_plan_info info = {.struct_size = sizeof info};
    if (world.rank) return slowest_asleep(0);
    memcpy(plain.shape, desc->shape, sizeof plain.shape);
    MUST(kfft_plan_create(world.device, &plain, &job.plain));
    MUST(kfft_plan_get_info(job.plain, KFFT_FORWARD, &info));
    struct job own = job;
    if (world.size > 1) job.input = gpu_allocate(info.input_bytes), job.output = gpu_allocate(info.output_bytes);
    world_enter(MPI_COMM_SELF);
    double seconds = time_of(run_plain);
    world_enter(MPI_COMM_WORLD);
    if (world.size > 1) gpu_free(job.input), gpu_free(job.output);
    MUST(kfft_plan_release(job.plain));
    job = own;
    return slowest_asleep(seconds);
}

/* Bytes a second for each rank, while all move one exchange's bytes: one way over the bus, and through MPI. */
static void measure_rates(double *bus, double *link) {
    kfft_pool *pool = NULL;
    kfft_buffer *buffer = NULL;
    kfft_pool_desc desc = {.struct_size = sizeof desc, .memory = KFFT_MEMORY_HOST};
    job.bytes = job.info.sent_bytes / job.info.exchanges;
    if (job.bytes > job.info.output_bytes) job.bytes = job.info.output_bytes;
    if (job.bytes > INT32_MAX) job.bytes = INT32_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &job.bytes, 1, MPI_UINT64_T, MPI_MIN, world.comm);
    if (world.is_cuda) {
        MUST(kfft_cuda_allocate(world.device, KFFT_MEMORY_HOST, job.bytes, &job.pinned));
    } else {
        MUST(kfft_pool_create(world.device, &desc, &pool));
        MUST(kfft_buffer_create(pool, job.bytes, 0, &buffer));
        job.pinned = buffer;
    }
    job.host = memset(zeros(2 * job.bytes), 1, 2 * job.bytes);
    *bus = 2 * (double)job.bytes / time_of(run_bus);
    *link = (double)job.bytes / time_of(run_link);
    free(job.host);
    gpu_free(job.pinned);
    MUST(kfft_pool_release(pool));
}

static void print_model(double plain, double measured) {
    double bus, link, sent = slowest((double)job.info.sent_bytes);
    measure_rates(&bus, &link);
    double longest = sent / fmin(bus, link), others = sent * (2 / bus + 1 / link) - longest;
    double model = plain + longest + others * job.info.exchanges / (double)job.info.chunks;
    if (world.rank) return;
    printf(", sent %.0f MB in %u exchanges of %" PRIu64 " chunks in all, bus %.1f GB/s, link %.1f GB/s, model %.2f ms, "
           "measured / model %.2f",
           sent / 1e6, job.info.exchanges, job.info.chunks, bus / 1e9, link / 1e9, model * 1e3, measured / model);
}

static void set_boxes(const char *boxes, kfft_mpi_plan_desc *desc) {
    if (strcmp(boxes, "handover")) {
        uint32_t flags = strstr(boxes, "-t") ? KFFT_MPI_TRANSPOSED : 0;
        MUST((strstr(boxes, "pencils") ? kfft_mpi_make_pencils : kfft_mpi_make_slabs)(world.comm, flags, desc));
        return;
    }
    MUST(kfft_mpi_make_slabs(MPI_COMM_SELF, 0, desc));
    if (world.rank != 0) desc->signal_box = (kfft_mpi_box){0};
    if (world.rank != world.size - 1) desc->spectrum_box = (kfft_mpi_box){0};
}

static kfft_mpi_plan_desc parse(const char *text) {
    kfft_mpi_plan_desc desc = {.struct_size = sizeof desc, .prepare = KFFT_PREPARE_FORWARD};
    char kind, shape[64] = "", boxes[16] = "";
    int bits;
    sscanf(text, "%c2c:f%d:%63[0-9x]:%15[a-z-]:%" SCNu64, &kind, &bits, shape, boxes, &desc.chunk_bytes);
    uint64_t *lengths = desc.shape;
    int axes = sscanf(shape, "%" SCNu64 "x%" SCNu64 "x%" SCNu64, lengths, lengths + 1, lengths + 2);
    if (axes < 2 || !*boxes) {
        fprintf(stderr, "%s is no case\n", text);
        MPI_Abort(world.comm, EXIT_FAILURE);
    }
    desc.kind = kind == 'r' ? KFFT_KIND_REAL : KFFT_KIND_COMPLEX;
    desc.precision = bits == 64 ? KFFT_PRECISION_F64 : KFFT_PRECISION_F32;
    desc.rank = (uint32_t)axes, desc.chunk_bytes <<= 20;
    set_boxes(boxes, &desc);
    return desc;
}

static double run_once(const kfft_mpi_plan_desc *desc) {
    struct separable signal = separable_create(desc);
    void *host = zeros(job.info.input_bytes > job.info.output_bytes ? job.info.input_bytes : job.info.output_bytes);
    separable_fill(&signal, host);
    gpu_write(job.input, host, job.info.input_bytes);
    run_layer();
    gpu_read(job.output, host, job.info.output_bytes);
    double error = separable_error(&signal, host);
    separable_release(&signal);
    free(host);
    return error;
}

static void run_case(const char *text) {
    kfft_mpi_plan_desc desc = parse(text);
    job = (struct job){.info.struct_size = sizeof job.info};
    MUST(kfft_mpi_plan_create(world.comm, world.device, &desc, &job.plan));
    MUST(kfft_mpi_plan_get_info(job.plan, KFFT_FORWARD, &job.info));
    job.input = gpu_allocate(job.info.input_bytes + 1), job.output = gpu_allocate(job.info.output_bytes + 1);
    double error = run_once(&desc);
    check(error <= (desc.precision == KFFT_PRECISION_F64 ? 1.5e-15 : 5e-7), "%s: the error is %.2e", text, error);
    if (!world.rank) printf("%s on %d: error %.1e", text, world.size, error);
    if (!strstr(text, "handover")) {
        double measured = time_of(run_layer), plain = time_plain(&desc);
        if (!world.rank) printf(", %.4f ms, plain %.4f ms, ratio %.3f", measured * 1e3, plain * 1e3, measured / plain);
        if (job.info.exchanges) print_model(plain, measured);
    } else if (!world.rank) {
        printf(", sent %" PRIu64 " bytes in %" PRIu64 " chunks", job.info.sent_bytes, job.info.chunks);
    }
    if (!world.rank) puts(job.info.direct_bytes ? ", from device memory" : ""), fflush(stdout);
    gpu_free(job.input), gpu_free(job.output);
    MUST(kfft_mpi_plan_release(job.plan));
}

int main(int argc, char **argv) {
    if (argc < 3) return EXIT_FAILURE;
    world_begin(argv[1]);
    for (int i = 2; i < argc; i++) run_case(argv[i]);
    return world_end("bench");
}
