/*
 * Times FFTW and the layer on the same out-of-place transforms of host arrays, so the layer's transfers are included.
 * Usage: bench [LOG2_OF_MOST_POINTS [SECONDS_TO_PLAN]]
 */
#include <dlfcn.h>
#include <kestrelfft.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "libraries.h"

enum { ONE_THREAD, ALL_THREADS, ON_LAYER, CONTENDERS };
enum { MIN_RUNS = 3, MAX_RUNS = 201, FEWEST_POINTS_LOG2 = 10, STEP_LOG2 = 2 };

static const double SECONDS_TO_RUN = 0.05;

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
    double seconds[CONTENDERS];
    /* Between the layer's output and FFTW's. */
    double difference;
    /* FFTW stopped measuring at the time limit, and may have a slower plan than it could. */
    bool hurried;
};

static int processors;
static double seconds_to_plan = 10;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_seconds(enum library library, fftw_plan plan) {
    void (*execute)(fftw_plan) = CALL(library, execute);
    double times[MAX_RUNS];
    size_t runs = 0;
    execute(plan);
    for (double begin = now(); runs < MIN_RUNS || (runs < MAX_RUNS && now() - begin < SECONDS_TO_RUN); runs++) {
        double start = now();
        execute(plan);
        times[runs] = now() - start;
    }
    qsort(times, runs, sizeof *times, ascending);
    return times[runs / 2];
}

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

static struct result measure(const struct series *series, struct size size) {
    struct result result = {0};
    int length = series->rank == 2 ? size.n[0] * size.n[1] : size.n[0], bins = series->real ? length / 2 + 1 : length;
    size_t input_reals = (size_t)size.batch * (size_t)length * (series->real ? 1 : 2);
    size_t output_reals = (size_t)size.batch * (size_t)bins * 2;
    void *in = or_exit(CALL(REFERENCE, alloc_real)(input_reals), "allocation"), *outputs[2];
    for (int i = 0; i < 2; i++) outputs[i] = or_exit(CALL(REFERENCE, alloc_real)(output_reals), "allocation");

    for (int contender = 0; contender < CONTENDERS; contender++) {
        enum library library = contender == ON_LAYER ? LAYER : REFERENCE;
        void *out = outputs[library];
        CALL(library, plan_with_nthreads)(contender == ALL_THREADS ? processors : 1);
        CALL(library, set_timelimit)(seconds_to_plan);
        double start = now();
        fftw_plan plan = series->real ? CALL(library, plan_many_dft_r2c)(series->rank, size.n, size.batch, in, NULL, 1,
                                                                         length, out, NULL, 1, bins, FFTW_MEASURE)
                                      : CALL(library, plan_many_dft)(series->rank, size.n, size.batch, in, NULL, 1,
                                                                     length, out, NULL, 1, bins, -1, FFTW_MEASURE);
        result.hurried |= library == REFERENCE && seconds_to_plan >= 0 && now() - start >= seconds_to_plan;
        /* Measuring overwrites the input. */
        seed_random(1);
        fill_random(in, (int64_t)input_reals);
        result.seconds[contender] = median_seconds(library, or_exit(plan, "planning"));
        CALL(library, destroy_plan)(plan);
    }

    struct distance distance = {0};
    for (int64_t i = 0; i < (int64_t)output_reals; i++) {
        distance_add(&distance, get_real(outputs[REFERENCE], i), get_real(outputs[LAYER], i));
    }
    CALL(REFERENCE, free)(in);
    for (int i = 0; i < 2; i++) CALL(REFERENCE, free)(outputs[i]);
    result.difference = relative_error(distance);
    return result;
}

static bool run_series(const struct series *series, int most_points_log2) {
    printf("\nf%zu, %s\n%16s %14s %14s %14s %11s\n", 8 * real_bytes, series->name, "size", "FFTW, 1 thread",
           "FFTW, all", "layer", "difference");
    /* The size from which the layer has won every time, or 0. */
    int ahead_from[ON_LAYER] = {0};
    bool verified = true;
    for (int points_log2 = FEWEST_POINTS_LOG2; points_log2 <= most_points_log2; points_log2 += STEP_LOG2) {
        struct size size = size_of(series, points_log2);
        struct result result = measure(series, size);
        double *seconds = result.seconds;
        bool right = result.difference <= tolerance();
        verified &= right;
        printf("%16s %14.1f %14.1f %14.1f %11.1e%s%s\n", size.name, 1e6 * seconds[ONE_THREAD],
               1e6 * seconds[ALL_THREADS], 1e6 * seconds[ON_LAYER], result.difference, right ? "" : " WRONG",
               result.hurried ? " (FFTW's planning hit the limit)" : "");
        fflush(stdout);
        /* Threads can slow a small transform down, and their user would then do without. */
        if (seconds[ONE_THREAD] < seconds[ALL_THREADS]) seconds[ALL_THREADS] = seconds[ONE_THREAD];
        for (int rival = 0; rival < ON_LAYER; rival++) {
            if (!right || seconds[ON_LAYER] >= seconds[rival]) ahead_from[rival] = 0;
            else if (!ahead_from[rival]) ahead_from[rival] = points_log2;
        }
    }
    for (int rival = 0; rival < ON_LAYER; rival++) {
        const char *name = rival == ONE_THREAD ? "FFTW on one thread" : "FFTW at its best";
        if (ahead_from[rival]) printf("The layer overtakes %s at %s.\n", name, size_of(series, ahead_from[rival]).name);
        else printf("The layer does not overtake %s.\n", name);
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
    printf("The layer runs on %s, with %s.\n", info.name, info.driver);
    LIBRARY(kfft_device_release)(device);
}

int main(int argc, char **argv) {
    int most_points_log2 = argc > 1 ? atoi(argv[1]) : 22;
    char *rest = "";
    if (argc > 2) seconds_to_plan = strtod(argv[2], &rest);
    if (argc > 3 || *rest || most_points_log2 < FEWEST_POINTS_LOG2 || most_points_log2 > 28) {
        fprintf(stderr, "Usage: %s [LOG2_OF_MOST_POINTS (10 to 28) [SECONDS_TO_PLAN (-1: no limit)]]\n", argv[0]);
        return 2;
    }
    open_libraries();
    print_default_device();
    processors = count_processors();
    printf("Median microseconds per execution. FFTW_MEASURE with a time limit of %g s; all threads are %d.\n",
           seconds_to_plan, processors);
    bool verified = true;
    for (real_bytes = sizeof(float); real_bytes <= sizeof(double); real_bytes *= 2) {
        CALL(REFERENCE, init_threads)();
        for (size_t i = 0; i < sizeof SERIES / sizeof *SERIES; i++) {
            verified &= run_series(&SERIES[i], most_points_log2);
        }
    }
    return verified ? EXIT_SUCCESS : EXIT_FAILURE;
}
