/* The files of this directory are compiled twice: for double precision, and with SINGLE defined for single. */
#ifndef PRECISION_H
#define PRECISION_H

#include "../planner.h"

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

/* Macros, so that the caller is that of the planner. For the same reason no planner may call another. */
#define REQUEST(transform, sign, flags, split, ...) \
    (struct request){transform, REAL_BYTES, sign, flags, split, {__VA_ARGS__}, __builtin_return_address(0)}
#define INTERLEAVED(transform, in, out, sign, flags) \
    REQUEST(transform, sign, flags, false, .re = {(char *)in, (char *)out})
#define SPLIT(transform, ri, ii, ro, io, flags) \
    REQUEST(transform, FORWARD, flags, true, .re = {(char *)ri, (char *)ro}, .im = {(char *)ii, (char *)io})

/* The entry points that Fortran's forward to. */
void FFTW(execute)(struct plan *plan);
void FFTW(execute_dft)(struct plan *plan, pair *in, pair *out);
void FFTW(execute_dft_r2c)(struct plan *plan, real *in, pair *out);
void FFTW(execute_dft_c2r)(struct plan *plan, pair *in, real *out);
void FFTW(execute_r2r)(struct plan *plan, real *in, real *out);
void FFTW(execute_split_dft)(struct plan *plan, real *ri, real *ii, real *ro, real *io);
void FFTW(execute_split_dft_r2c)(struct plan *plan, real *in, real *ro, real *io);
void FFTW(execute_split_dft_c2r)(struct plan *plan, real *ri, real *ii, real *out);
struct plan *FFTW(copy_plan)(struct plan *plan);
void FFTW(destroy_plan)(struct plan *plan);
void FFTW(print_plan)(const struct plan *plan);
void FFTW(flops)(const struct plan *plan, double *additions, double *multiplications, double *fused);
double FFTW(cost)(const struct plan *plan);
double FFTW(estimate_cost)(const struct plan *plan);
void FFTW(set_timelimit)(double seconds);
void FFTW(forget_wisdom)(void);
void FFTW(cleanup)(void);
void FFTW(cleanup_threads)(void);
int FFTW(init_threads)(void);
void FFTW(plan_with_nthreads)(int threads);
int FFTW(planner_nthreads)(void);

#endif
