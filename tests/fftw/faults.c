/*
 * Failures, and the layer's traffic with the library. This program defines some of the library's functions, so the
 * layer calls them, and they pass the call on. FFTW is not in the process.
 */
#include <dlfcn.h>
#include <fftw3.h>
#include <kestrelfft.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"
#include "scenario.h"

#define LIBRARY(name) (__extension__(__typeof__(&name)) dlsym(RTLD_NEXT, #name))

enum { N = 16 };

static uint32_t device_flags;
static uint64_t pool_limit;
static int trims, runs;
static kfft_status refusal, late_failure;
static void (*after_opening)(void);
static const void *last_input, *last_output;
static kfft_pool *last_pool;

kfft_status kfft_device_create(const kfft_device_desc *desc, kfft_device **out) {
    kfft_device_desc limited = {.struct_size = sizeof limited, .flags = device_flags};
    kfft_status status = LIBRARY(kfft_device_create)(device_flags ? &limited : desc, out);
    if (after_opening) after_opening();
    return status;
}

kfft_status kfft_pool_create(kfft_device *device, const kfft_pool_desc *desc, kfft_pool **out) {
    kfft_pool_desc limited = {.struct_size = sizeof limited, .max_bytes = pool_limit};
    kfft_status status = LIBRARY(kfft_pool_create)(device, pool_limit ? &limited : desc, out);
    last_pool = *out;
    return status;
}

kfft_status kfft_pool_trim(kfft_pool *pool, uint64_t keep_bytes) {
    trims++;
    return LIBRARY(kfft_pool_trim)(pool, keep_bytes);
}

kfft_status kfft_host_execute(kfft_plan *plan, int32_t operation, const kfft_host_exec_desc *desc, const void *input,
                              void *output) {
    runs++;
    last_input = input;
    last_output = output;
    if (refusal) return refusal;
    kfft_status status = LIBRARY(kfft_host_execute)(plan, operation, desc, input, output);
    return late_failure ? late_failure : status;
}

static fftw_complex in[N], out[2 * N];
static const double UNTOUCHED = 42;

static fftw_plan plan_with_stride(int stride) {
    return fftw_plan_guru_dft(1, &(fftw_iodim){N, 1, stride}, 0, NULL, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
}

/* Transforms an impulse, whose spectrum is all ones. `expected` is 1, or NaN for a failure. */
static bool gives(fftw_plan plan, int stride, double expected) {
    in[0][0] = 1;
    for (int i = 0; i < 2 * N; i++) out[i][0] = out[i][1] = UNTOUCHED;
    fftw_execute_dft(plan, in, out);
    bool right = true;
    for (int i = 0; i < 2 * N; i++) {
        if (i % stride != 0 || i / stride >= N) right &= out[i][0] == UNTOUCHED && out[i][1] == UNTOUCHED;
        else if (isnan(expected)) right &= isnan(out[i][0]) && isnan(out[i][1]);
        else right &= hypot(out[i][0] - expected, out[i][1]) < 1e-15;
    }
    return right;
}

static kfft_pool_stats pool_stats(void) {
    kfft_pool_stats stats = {.struct_size = sizeof stats};
    if (kfft_pool_get_stats(last_pool, &stats) != KFFT_OK) abort();
    return stats;
}

static bool no_device(void) {
    setenv("KFFT_DEVICE", "a device that does not exist", 1);
    return !plan_with_stride(1);
}

static bool no_f64(void) {
    device_flags = KFFT_DEVICE_NO_F64;
    return !plan_with_stride(1) && fftwf_plan_dft_1d(N, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
}

/* The spectrum of an impulse at (1, 1) is a plane wave. */
static bool larger_than_the_device(void) {
    enum { ROWS = 600, COLUMNS = 500 };
    pool_limit = 1 << 20;
    fftw_complex *image = calloc(ROWS * COLUMNS, sizeof *image);
    image[COLUMNS + 1][0] = 1;
    fftw_execute(fftw_plan_dft_2d(ROWS, COLUMNS, image, image, FFTW_FORWARD, FFTW_ESTIMATE));
    bool right = pool_stats().reserved_bytes <= pool_limit;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        double angle = -2 * M_PI * ((double)(i / COLUMNS) / ROWS + (double)(i % COLUMNS) / COLUMNS);
        right &= hypot(image[i][0] - cos(angle), image[i][1] - sin(angle)) < 1e-14;
    }
    free(image);
    return right;
}

static bool no_memory_for_the_smallest_piece(void) {
    pool_limit = 256;
    return !fftw_plan_dft_1d(1 << 20, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
}

static bool memory_lost_after_planning(void) {
    fftw_plan plan = plan_with_stride(2);
    refusal = KFFT_ERROR_OUT_OF_DEVICE_MEMORY;
    bool poisoned = gives(plan, 2, NAN) && gives(plan, 2, NAN);
    refusal = KFFT_OK;
    return poisoned && gives(plan, 2, 1);
}

static bool device_lost(void) {
    fftw_plan plan = plan_with_stride(1);
    late_failure = KFFT_ERROR_DEVICE_LOST;
    return gives(plan, 1, NAN);
}

static fftw_plan plan_of_parent;

static bool fail_in_the_child(void) {
    bool poisoned = gives(plan_of_parent, 1, NAN), refused = !plan_with_stride(1);
    fftw_destroy_plan(plan_of_parent);
    fftw_cleanup();
    return poisoned && refused;
}

static bool fork_after_planning(void) {
    plan_of_parent = plan_with_stride(1);
    return passes_in_a_child(fail_in_the_child) && gives(plan_of_parent, 1, 1);
}

static bool cannot_plan(void) { return !plan_with_stride(1); }

static bool fork_after_listing(void) {
    uint32_t count;
    return kfft_device_list(NULL, 0, &count) == KFFT_OK && passes_in_a_child(cannot_plan);
}

static sem_t opening, forked;

static void await_the_fork(void) {
    sem_post(&opening);
    sem_wait(&forked);
}

static void *plan_on_a_thread(void *unused) {
    (void)unused;
    return plan_with_stride(1);
}

static bool fork_while_another_thread_opens_the_device(void) {
    sem_init(&opening, 0, 0);
    sem_init(&forked, 0, 0);
    after_opening = await_the_fork;
    pthread_t thread;
    pthread_create(&thread, NULL, plan_on_a_thread, NULL);
    sem_wait(&opening);
    bool refused = passes_in_a_child(cannot_plan);
    sem_post(&forked);
    void *plan = NULL;
    return pthread_join(thread, &plan) == 0 && refused && plan && gives(plan, 1, 1);
}

static fftw_plan plan_at_exit;

static void destroy_at_exit(void) {
    fftw_destroy_plan(plan_at_exit);
    fftw_cleanup();
    if (trims > 0) _exit(EXIT_FAILURE);
}

static bool cleanup_after_the_driver_has_gone(void) {
    atexit(destroy_at_exit);
    plan_at_exit = plan_with_stride(1);
    return gives(plan_at_exit, 1, 1);
}

static void execute_at_exit(void) { _exit(!(gives(plan_at_exit, 1, NAN) && cannot_plan())); }

static bool execution_after_the_driver_has_gone(void) {
    atexit(execute_at_exit);
    plan_at_exit = plan_with_stride(1);
    /* Only the handler can make this a success. */
    return false;
}

static bool null_plan(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fftw_execute(NULL);
    return true;
}

static bool foreign_plan(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fftw_execute(calloc(1, 64));
    return true;
}

static bool takes_as_they_lie(fftw_plan plan, const void *input, const void *output) {
    runs = 0;
    fftw_execute(plan);
    return runs == 1 && last_input == input && last_output == output;
}

static bool the_library_gets_the_callers_arrays(void) {
    static fftw_complex a[N * N], b[N * N];
    double *x = *a, *y = *b;
    const fftw_iodim row = {N, 1, 1}, pairs = {N, 2, 2}, gaps = {N, 3, 5};
    const fftw_iodim transposed[] = {{N, 1, N}, {N, N, 1}};
    return takes_as_they_lie(fftw_plan_guru_dft(1, transposed, 1, transposed + 1, a, b, 1, 0), a, b) &&
           takes_as_they_lie(fftw_plan_guru_dft(1, &gaps, 0, NULL, a, b, 1, 0), a, b) &&
           takes_as_they_lie(fftw_plan_dft_r2c_2d(4, 6, x, a, 0), a, a) &&
           takes_as_they_lie(fftw_plan_dft_c2r_2d(4, 6, a, x, 0), a, a) &&
           takes_as_they_lie(fftw_plan_r2r_1d(10, x, y, FFTW_DHT, 0), a, b) &&
           takes_as_they_lie(fftw_plan_guru_split_dft(1, &row, 0, NULL, x + N, x, y, y + N, 0), a, b) &&
           takes_as_they_lie(fftw_plan_guru_split_dft(1, &pairs, 0, NULL, x + 1, x, y + 1, y, 0), a, b);
}

static bool buffers_are_pooled_until_cleanup(void) {
    fftw_plan plan = plan_with_stride(1);
    kfft_pool_stats planned = pool_stats();
    bool right = true;
    for (int i = 0; i < 10; i++) right &= gives(plan, 1, 1);
    kfft_pool_stats executed = pool_stats();
    fftw_destroy_plan(plan);
    fftw_cleanup();
    return right && executed.fresh_count == planned.fresh_count && executed.reused_count > planned.reused_count &&
           executed.reserved_bytes > 0 && pool_stats().reserved_bytes == 0;
}

/* Two rows of a page each, with a page between them that may not be read. */
static bool unmapped_gap(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int n = (int)(page / sizeof(fftw_complex));
    fftw_complex *rows = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(rows + n, page, PROT_NONE);
    rows[2 * n][0] = 3;
    fftw_execute(fftw_plan_many_dft(1, &n, 2, rows, NULL, 1, 2 * n, rows, NULL, 1, 2 * n, FFTW_FORWARD, 0));
    return rows[n - 1][0] == 0 && fabs(rows[3 * n - 1][0] - 3) < 1e-14;
}

int main(void) {
    unsetenv("KFFT_FFTW_LOG");
    setenv("KFFT_FFTW_FORCE", "1", 1);
    RUN(no_device, 0, 1, "a device that does not exist");
    RUN(no_f64, 0, 1, "f64");
    RUN(larger_than_the_device, 0, 0, "");
    RUN(no_memory_for_the_smallest_piece, 0, 1, "at least");
    RUN(memory_lost_after_planning, 0, 1, "its output is NaN");
    RUN(device_lost, 0, 1, "its output is NaN");
    RUN(fork_after_planning, 0, 2, "before fork");
    RUN(fork_after_listing, 0, 1, "before fork");
    RUN(fork_while_another_thread_opens_the_device, 0, 1, "before fork");
    RUN(cleanup_after_the_driver_has_gone, 0, 0, "");
    RUN(execution_after_the_driver_has_gone, 0, 2, "the process is exiting");
    RUN(null_plan, SIGABRT, 1, "a NULL plan");
    RUN(foreign_plan, SIGABRT, 1, "not the layer's");
    RUN(the_library_gets_the_callers_arrays, 0, 0, "");
    RUN(buffers_are_pooled_until_cleanup, 0, 0, "");
    RUN(unmapped_gap, 0, 0, "");
    return verdict("failures and transfers");
}
