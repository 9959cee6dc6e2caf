#include "libraries.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAYER_NAME "libkestrelfft_fftw.so.1"

size_t real_bytes = sizeof(double);

/* For each library, in single and in double precision. */
static void *handles[2][2];
static uint64_t random_state;

static void *open_library(const char *name) {
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle) return handle;
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
}

void open_libraries(void) {
    /* A search through a threads library also finds its core, which is opened first so that our run path applies. */
    open_library("libfftw3f.so.3");
    open_library("libfftw3.so.3");
    handles[REFERENCE][0] = open_library("libfftw3f_threads.so.3");
    handles[REFERENCE][1] = open_library("libfftw3_threads.so.3");
    handles[LAYER][0] = handles[LAYER][1] = open_library(LAYER_NAME);
}

bool layer_is_preloaded(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, LAYER_NAME);
}

bool run_preloaded(char **argv) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setenv("LD_PRELOAD", LAYER_NAME, 1);
        unsetenv("KFFT_FFTW_FORCE");
        execv("/proc/self/exe", argv);
        perror("running preloaded");
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

function find_function(enum library library, bool fortran, const char *name) {
    static const char *const prefixes[2][2] = {{"fftwf", "fftw"}, {"sfftw", "dfftw"}};
    bool is_double = real_bytes == sizeof(double);
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s_%s%s", prefixes[fortran][is_double], name, fortran ? "_" : "");
    void *address = dlsym(handles[library][is_double], symbol);
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    function found;
    memcpy(&found, &address, sizeof found);
    return found;
}

void seed_random(uint64_t seed) { random_state = seed; }

/* The high bits of a linear congruential generator. */
static double random_fraction(void) {
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return ldexp((double)(random_state >> 11), -53);
}

int random_below(int bound) { return (int)(random_fraction() * bound); }

void fill_random(void *array, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        double value = 2 * random_fraction() - 1;
        if (real_bytes == sizeof(float)) ((float *)array)[i] = (float)value;
        else ((double *)array)[i] = value;
    }
}

void distance_add(struct distance *distance, double reference, double value) {
    distance->error_squares += (value - reference) * (value - reference);
    distance->reference_squares += reference * reference;
}

double relative_error(struct distance distance) {
    return distance.error_squares == 0 ? 0 : sqrt(distance.error_squares / distance.reference_squares);
}
