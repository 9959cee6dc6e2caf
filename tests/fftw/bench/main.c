/*
 * Times FFTW and the layer on the same out-of-place transforms of the same host arrays. The layer is preloaded and
 * chooses who runs each plan, unless --forced puts them all on the device. Its transfers are included.
 * Usage: bench [--forced] [LOG2_OF_MOST_POINTS [SECONDS_TO_PLAN]]
 */
#include <dlfcn.h>
#include <kestrelfft.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "timing.h"

enum { ONE_THREAD, ALL_THREADS, THREAD_COUNTS };
enum { FEWEST_POINTS_LOG2 = 10, STEP_LOG2 = 2, MOST_POINTS_OF_A_SMALL_PLAN = 1 << 14 };

/* Problems that grow fourfold: in length if `fixed_length` is 0, and otherwise in their batch. */
static const struct series {
    const char *name;
    bool real;
    int rank, fixed_length;
} SERIES[] = {
    {"complex, one transform", false, 1, 0},
    {"real, one transform", true, 1, 0},
    {"complex, one square", false, 2, 0},
    {"complex, batches of 1024 points", false, 1, 1024},
    {"complex, batches of 1009 points (a prime)", false, 1, 1009},
};

struct size {
    int n[2], batch;
    char name[32];
};

struct result {
    struct timing timing;
    /* Between the layer's output and FFTW's. */
    double difference;
    bool on_device;
    /* FFTW stopped measuring at the time limit, and may have a slower plan than it could. */
    bool hurried;
};

static bool forced;
static int threads[THREAD_COUNTS] = {1};
static double seconds_to_plan = 10;

static struct {
    double ratio;
    char row[128];
} worst;

static struct size size_of(const struct series *series, int points_log2) {
    int n = series->fixed_length ? series->fixed_length : 1 << points_log2 / series->rank;
    struct size size = {{n, n}, series->fixed_length ? (1 << points_log2) / n : 1, ""};
    if (series->fixed_length) snprintf(size.name, sizeof size.name, "%d of %d", size.batch, n);
    else if (series->rank == 2) snprintf(size.name, sizeof size.name, "%d x %d", n, n);
    else snprintf(size.name, sizeof size.name, "%d", n);
    return size;
}

static void *or_exit(void *made, const char *what) {
    if (made) return made;
    fprintf(stderr, "%s failed\n", what);
    exit(EXIT_FAILURE);
}

static fftw_plan make_plan(enum library library, const struct series *series, struct size size, void *in, void *out) {
    int length = series->rank == 2 ? size.n[0] * size.n[1] : size.n[0];
    fftw_plan plan = series->real ? CALL(library, plan_many_dft_r2c)(series->rank, size.n, size.batch, in, NULL, 1,
                                                                     length, out, NULL, 1, length / 2 + 1, FFTW_MEASURE)
                                  : CALL(library, plan_many_dft)(series->rank, size.n, size.batch, in, NULL, 1, length,
                                                                 out, NULL, 1, length, FFTW_FORWARD, FFTW_MEASURE);
    return or_exit(plan, "planning");
}

static double difference_of(const fftw_plan *plans, void *out, size_t reals) {
    void *expected = or_exit(malloc(reals * real_bytes), "allocation");
    CALL(REFERENCE, execute)(plans[REFERENCE]);
    memcpy(expected, out, reals * real_bytes);
    memset(out, 0, reals * real_bytes);
    CALL(LAYER, execute)(plans[LAYER]);
    struct distance distance = {0};
    for (int64_t i = 0; i < (int64_t)reals; i++) distance_add(&distance, get_real(expected, i), get_real(out, i));
    free(expected);
    return relative_error(distance);
}

static struct result measure(const struct series *series, struct size size, int thread_count) {
    size_t points = (size_t)size.batch * (size_t)size.n[0] * (size_t)(series->rank == 2 ? size.n[1] : 1);
    size_t input_reals = series->real ? points : 2 * points, output_reals = series->real ? points + 2 : 2 * points;
    void *in = or_exit(CALL(REFERENCE, alloc_real)(input_reals), "allocation");
    void *out = or_exit(CALL(REFERENCE, alloc_real)(output_reals), "allocation");
    for (enum library library = REFERENCE; library <= LAYER; library++) CALL(library, plan_with_nthreads)(thread_count);

    CALL(REFERENCE, set_timelimit)(seconds_to_plan);
    double start = now();
    CALL(REFERENCE, destroy_plan)(make_plan(REFERENCE, series, size, in, out));
    struct result result = {.hurried = seconds_to_plan >= 0 && now() - start >= seconds_to_plan};
    /* Two measurements may pick different plans. With no time for another, FFTW repeats the first from its wisdom. */
    for (enum library library = REFERENCE; library <= LAYER; library++) CALL(library, set_timelimit)(0);
    struct contenders contenders = {.count = points <= MOST_POINTS_OF_A_SMALL_PLAN ? MAX_PLANS : 1};
    for (size_t i = 0; i < 2 * contenders.count; i++) {
        contenders.plans[i / 2][i % 2] = make_plan(i % 2, series, size, in, out);
    }
    const fftw_plan *plans = contenders.plans[0];

    seed_random(1);
    fill_random(in, (int64_t)input_reals);
    result.difference = difference_of(plans, out, output_reals);
    result.timing = time_in_turns(&contenders);
    char *text = or_exit(CALL(LAYER, sprint_plan)(plans[LAYER]), "printing");
    result.on_device = strncmp(text, "(fftw ", strlen("(fftw ")) != 0;
    free(text);
    for (size_t i = 0; i < 2 * contenders.count; i++) CALL(i % 2, destroy_plan)(contenders.plans[i / 2][i % 2]);
    CALL(REFERENCE, free)(in);
    CALL(REFERENCE, free)(out);
    return result;
}

/* Tells whether the layer's output was right. */
static bool report(const struct series *series, struct size size, int thread_count, struct result result) {
    struct timing timing = result.timing;
    bool right = result.difference <= tolerance();
    printf("%14s %7d %11.2f %11.2f %7.2f %6.2f %7s %10.1e%s%s\n", size.name, thread_count,
           1e6 * timing.seconds[REFERENCE], 1e6 * timing.seconds[LAYER], timing.ratio, timing.uncertainty,
           result.on_device ? "device" : "FFTW", result.difference, right ? "" : " WRONG",
           result.hurried ? " (FFTW's planning hit the limit)" : "");
    fflush(stdout);
    if (timing.ratio > worst.ratio) {
        worst.ratio = timing.ratio;
        snprintf(worst.row, sizeof worst.row, "f%zu, %s, %s, threads: %d", 8 * real_bytes, series->name, size.name,
                 thread_count);
    }
    return right;
}

static bool run_series(const struct series *series, int most_points_log2) {
    printf("\nf%zu, %s\n%14s %7s %11s %11s %7s %6s %7s %10s\n", 8 * real_bytes, series->name, "size", "threads", "FFTW",
           "layer", "ratio", "+/-", "run by", "difference");
    /* The size from which the device has won every time, or 0. */
    int ahead_from[THREAD_COUNTS] = {0};
    bool verified = true;
    for (int points_log2 = FEWEST_POINTS_LOG2; points_log2 <= most_points_log2; points_log2 += STEP_LOG2) {
        struct size size = size_of(series, points_log2);
        bool ahead = true;
        for (int count = ONE_THREAD; count < THREAD_COUNTS; count++) {
            struct result result = measure(series, size, threads[count]);
            verified &= report(series, size, threads[count], result);
            /* Threads can slow a small transform down, and their user would then do without. */
            ahead &= result.timing.ratio < 1;
            if (!ahead) ahead_from[count] = 0;
            else if (!ahead_from[count]) ahead_from[count] = points_log2;
        }
    }
    for (int count = ONE_THREAD; forced && count < THREAD_COUNTS; count++) {
        const char *name = count == ONE_THREAD ? "FFTW on one thread" : "FFTW at its best";
        if (!ahead_from[count]) printf("The device does not overtake %s.\n", name);
        else printf("The device overtakes %s at %s.\n", name, size_of(series, ahead_from[count]).name);
    }
    return verified;
}

/* Those that this process may use, unless the variable BENCH_THREADS gives a number. */
static int count_processors(void) {
    const char *chosen = getenv("BENCH_THREADS");
    if (chosen && atoi(chosen) > 0) return atoi(chosen);
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

#define LIBRARY(name) (__extension__(__typeof__(&name)) dlsym(library, #name))

/* The layer opens the same one. */
static void print_default_device(void) {
    void *library = or_exit(dlopen("libkestrelfft.so.1", RTLD_NOW), "opening the library");
    kfft_device *device;
    kfft_device_info info = {.struct_size = sizeof info};
    if (LIBRARY(kfft_device_create)(NULL, &device) != KFFT_OK) {
        fprintf(stderr, "%s\n", LIBRARY(kfft_last_error)());
        exit(EXIT_FAILURE);
    }
    LIBRARY(kfft_device_get_info)(device, &info);
    printf("The device is %s, with %s.\n", info.name, info.driver);
    LIBRARY(kfft_device_release)(device);
}

int main(int argc, char **argv) {
    forced = argc > 1 && strcmp(argv[1], "--forced") == 0;
    int count = argc - 1 - forced;
    char **arguments = argv + 1 + forced, *rest = "";
    int most_points_log2 = count > 0 ? atoi(arguments[0]) : 22;
    if (count > 1) seconds_to_plan = strtod(arguments[1], &rest);
    if (count > 2 || *rest || most_points_log2 < FEWEST_POINTS_LOG2 || most_points_log2 > 28) {
        fprintf(stderr, "Usage: %s [--forced] [LOG2_OF_MOST_POINTS (10 to 28) [SECONDS_TO_PLAN (-1: no limit)]]\n",
                argv[0]);
        return 2;
    }
    if (forced) setenv("KFFT_FFTW_FORCE", "1", 1);
    else if (!layer_is_preloaded()) return run_preloaded(argv) ? EXIT_SUCCESS : EXIT_FAILURE;

    open_libraries();
    print_default_device();
    threads[ALL_THREADS] = count_processors();
    printf("The layer is %s. FFTW_MEASURE with a time limit of %g s.\n", forced ? "forced onto it" : "preloaded",
           seconds_to_plan);
    puts("Median microseconds per execution. The ratio is the layer's time over FFTW's, with its 95% interval.");
    bool verified = true;
    for (real_bytes = sizeof(float); real_bytes <= sizeof(double); real_bytes *= 2) {
        CALL(REFERENCE, init_threads)();
        CALL(LAYER, init_threads)();
        for (size_t i = 0; i < sizeof SERIES / sizeof *SERIES; i++) {
            verified &= run_series(&SERIES[i], most_points_log2);
        }
    }
    printf("\nThe worst ratio is %.2f (%s).\n", worst.ratio, worst.row);
    return verified ? EXIT_SUCCESS : EXIT_FAILURE;
}
