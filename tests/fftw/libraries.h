/* FFTW and the layer side by side. Their names are the same, so both are opened privately and called by name. */
#ifndef LIBRARIES_H
#define LIBRARIES_H

#include <fftw3.h>
#include <stdbool.h>
#include <stdint.h>

enum library { REFERENCE, LAYER };

/* The precision of every call and array: sizeof(float) or sizeof(double). */
extern size_t real_bytes;

/* Exits if one is missing. */
void open_libraries(void);

bool layer_is_preloaded(void);

/* Runs this program again with the layer preloaded and nothing forced, and tells whether it succeeded. */
bool run_preloaded(char **argv);

typedef void (*function)(void);
function find_function(enum library library, bool fortran, const char *name);

/* Arrays are passed as void pointers, so the prototypes for double serve both precisions. */
#define CALL(library, name) ((__typeof__(&fftw_##name))find_function(library, false, #name))
#define FORTRAN(library, name) ((void (*)(void *, ...))find_function(library, true, #name))

static inline void *real_at(void *array, int64_t index) { return (char *)array + index * (int64_t)real_bytes; }

static inline double get_real(const void *array, int64_t index) {
    return real_bytes == sizeof(float) ? ((const float *)array)[index] : ((const double *)array)[index];
}

void seed_random(uint64_t seed);
int random_below(int bound);

/* Uniform between -1 and 1. */
void fill_random(void *array, int64_t count);

/* The library's bound on the relative L2 error, and a little for FFTW's own. */
static inline double tolerance(void) { return real_bytes == sizeof(float) ? 7e-7 : 2e-15; }

struct distance {
    double error_squares, reference_squares;
};

void distance_add(struct distance *distance, double reference, double value);

/* NaN if a value was, so compare with <=. */
double relative_error(struct distance distance);

#endif
