/* Finds FFTW among the libraries that the process has loaded, in whatever scope. It never loads one. */
#ifndef LOOKUP_H
#define LOOKUP_H

#include <stdio.h>

#include "problem.h"

typedef void parallel_loop(void *(*work)(char *), char *jobs, size_t job_bytes, int job_count, void *data);

#define GURU64 int rank, const struct iodim64 *dims, int batch_rank, const struct iodim64 *batch_dims

/* X(required, result, name, parameters). Arrays are void pointers, so one list serves both precisions. */
#define FFTW_FUNCTIONS(X) \
    X(true, void *, plan_guru64_split_dft, (GURU64, void *ri, void *ii, void *ro, void *io, unsigned flags)) \
    X(true, void *, plan_guru64_split_dft_r2c, (GURU64, void *in, void *ro, void *io, unsigned flags)) \
    X(true, void *, plan_guru64_split_dft_c2r, (GURU64, void *ri, void *ii, void *out, unsigned flags)) \
    X(true, void *, plan_guru64_r2r, (GURU64, void *in, void *out, const int *kinds, unsigned flags)) \
    X(true, void, execute, (void *plan)) \
    X(true, void, execute_dft, (void *plan, void *in, void *out)) \
    X(true, void, execute_dft_r2c, (void *plan, void *in, void *out)) \
    X(true, void, execute_dft_c2r, (void *plan, void *in, void *out)) \
    X(true, void, execute_r2r, (void *plan, void *in, void *out)) \
    X(true, void, execute_split_dft, (void *plan, void *ri, void *ii, void *ro, void *io)) \
    X(true, void, execute_split_dft_r2c, (void *plan, void *in, void *ro, void *io)) \
    X(true, void, execute_split_dft_c2r, (void *plan, void *ri, void *ii, void *out)) \
    X(false, void *, copy_plan, (void *plan)) \
    X(true, void, destroy_plan, (void *plan)) \
    X(true, void, fprint_plan, (const void *plan, FILE *file)) \
    X(true, void, flops, (const void *plan, double *additions, double *multiplications, double *fused)) \
    X(true, double, cost, (const void *plan)) \
    X(true, double, estimate_cost, (const void *plan)) \
    X(true, void, set_timelimit, (double seconds)) \
    X(true, void, cleanup, (void)) \
    X(true, void, forget_wisdom, (void)) \
    X(true, int, import_wisdom_from_string, (const char *text)) \
    X(true, char *, export_wisdom_to_string, (void))

#define FFTW_THREADS_FUNCTIONS(X) \
    X(true, int, init_threads, (void)) \
    X(true, void, plan_with_nthreads, (int threads)) \
    X(true, void, cleanup_threads, (void)) \
    X(false, void, make_planner_thread_safe, (void)) \
    X(false, void, threads_set_callback, (parallel_loop *loop, void *data))

#define FUNCTION_MEMBER(required, result, name, parameters) result(*name) parameters;

struct fftw {
    FFTW_FUNCTIONS(FUNCTION_MEMBER)
    /* Where the library lies in memory. */
    uintptr_t begin, end;
};

/* From libfftw3_threads or libfftw3_omp. */
struct fftw_threads {
    FFTW_THREADS_FUNCTIONS(FUNCTION_MEMBER)
};

/* Looks at the libraries that were loaded since the last call. What it finds stays loaded. */
void lookup_refresh(int real_bytes);

/* NULL until a refresh has found them. */
const struct fftw *lookup_fftw(int real_bytes);
const struct fftw_threads *lookup_threads(int real_bytes);

#endif
