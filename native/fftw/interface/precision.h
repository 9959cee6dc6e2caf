/* The files of this directory are compiled twice: for double precision, and with SINGLE defined for single. */
#ifndef PRECISION_H
#define PRECISION_H

#include "../plan.h"

#ifdef SINGLE
typedef float real;
#define FFTW(name) fftwf_##name
#define FORTRAN_NAME(name, suffix) sfftw_##name##suffix
#else
typedef double real;
#define FFTW(name) fftw_##name
#define FORTRAN_NAME(name, suffix) dfftw_##name##suffix
#endif

typedef real pair[2];

#define LIST(...) (const int[]){__VA_ARGS__}

enum { REAL_BYTES = sizeof(real), FORWARD = -1 };

static inline struct arrays split_arrays(void *ri, void *ii, void *ro, void *io) {
    return (struct arrays){.re = {ri, ro}, .im = {ii, io}};
}

static inline struct request interleaved(enum transform transform, void *in, void *out, int sign, unsigned flags) {
    return (struct request){transform, REAL_BYTES, sign, flags, false, {.re = {in, out}}};
}

static inline struct request split(enum transform transform, real *ri, real *ii, real *ro, real *io, unsigned flags) {
    return (struct request){transform, REAL_BYTES, FORWARD, flags, true, split_arrays(ri, ii, ro, io)};
}

static inline void execute_on(struct plan *plan, void *ri, void *ii, void *ro, void *io) {
    struct arrays arrays = split_arrays(ri, ii, ro, io);
    plan_execute(plan, &arrays);
}

/* The entry points that Fortran's forward to. */
void FFTW(cleanup)(void);
void FFTW(cleanup_threads)(void);
void FFTW(plan_with_nthreads)(int threads);
int FFTW(planner_nthreads)(void);

#endif
