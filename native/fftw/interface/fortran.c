/*
 * FFTW's legacy interface for Fortran. Without it, a preloaded layer would make the plans and FFTW would execute them.
 * Arguments come by reference, a result goes to the first one, and arrays are column-major.
 */
#include "../wisdom.h"
#include "precision.h"

#define QUOTED(name) #name
#define SYMBOL(name) QUOTED(name)

/* Compilers append one underscore or two. */
#define SUBROUTINE(name, ...) \
    void FORTRAN_NAME(name, __)(__VA_ARGS__) __attribute__((alias(SYMBOL(FORTRAN_NAME(name, _))))); \
    void FORTRAN_NAME(name, _)(__VA_ARGS__)

typedef const int *integer;
typedef const unsigned *bits;
typedef struct plan **handle;

SUBROUTINE(plan_dft, handle plan, integer rank, integer n, pair *in, pair *out, integer sign, bits flags) {
    *plan = plan_basic(INTERLEAVED(C2C, in, out, *sign, *flags), *rank, n, NULL, true);
}

SUBROUTINE(plan_dft_1d, handle plan, integer n, pair *in, pair *out, integer sign, bits flags) {
    *plan = plan_basic(INTERLEAVED(C2C, in, out, *sign, *flags), 1, n, NULL, true);
}

SUBROUTINE(plan_dft_2d, handle plan, integer nx, integer ny, pair *in, pair *out, integer sign, bits flags) {
    *plan = plan_basic(INTERLEAVED(C2C, in, out, *sign, *flags), 2, LIST(*nx, *ny), NULL, true);
}

SUBROUTINE(plan_dft_3d, handle plan, integer nx, integer ny, integer nz, pair *in, pair *out, integer sign,
           bits flags) {
    *plan = plan_basic(INTERLEAVED(C2C, in, out, *sign, *flags), 3, LIST(*nx, *ny, *nz), NULL, true);
}

SUBROUTINE(plan_r2r, handle plan, integer rank, integer n, real *in, real *out, integer kinds, bits flags) {
    *plan = plan_basic(INTERLEAVED(R2R, in, out, 0, *flags), *rank, n, kinds, true);
}

SUBROUTINE(plan_r2r_1d, handle plan, integer n, real *in, real *out, integer kind, bits flags) {
    *plan = plan_basic(INTERLEAVED(R2R, in, out, 0, *flags), 1, n, kind, true);
}

SUBROUTINE(plan_r2r_2d, handle plan, integer nx, integer ny, real *in, real *out, integer x_kind, integer y_kind,
           bits flags) {
    *plan = plan_basic(INTERLEAVED(R2R, in, out, 0, *flags), 2, LIST(*nx, *ny), LIST(*x_kind, *y_kind), true);
}

SUBROUTINE(plan_r2r_3d, handle plan, integer nx, integer ny, integer nz, real *in, real *out, integer x_kind,
           integer y_kind, integer z_kind, bits flags) {
    const int kinds[] = {*x_kind, *y_kind, *z_kind};
    *plan = plan_basic(INTERLEAVED(R2R, in, out, 0, *flags), 3, LIST(*nx, *ny, *nz), kinds, true);
}

#define MANY_PARAMETERS(input, output) \
    handle plan, integer rank, integer n, integer howmany, input *in, integer inembed, integer istride, \
        integer idist, output *out, integer onembed, integer ostride, integer odist
#define MANY(kinds) \
    (struct many){*rank, n, *howmany, {{inembed, *istride, *idist}, {onembed, *ostride, *odist}}, kinds, true}

/* FFTW takes guru dimensions in the order given, as in C, but still reverses their kinds. */
#define GURU_PARAMETERS \
    handle plan, integer rank, integer n, integer is, integer os, integer batch_rank, integer batch_n, \
        integer batch_is, integer batch_os
#define GURU(kinds) \
    (struct guru){{*rank, NULL, NULL, n, is, os}, {*batch_rank, NULL, NULL, batch_n, batch_is, batch_os}, kinds, true}

#define REAL_SUBROUTINES(dft, transform, input, output) \
    SUBROUTINE(plan_##dft, handle plan, integer rank, integer n, input *in, output *out, bits flags) { \
        *plan = plan_basic(INTERLEAVED(transform, in, out, 0, *flags), *rank, n, NULL, true); \
    } \
    SUBROUTINE(plan_##dft##_1d, handle plan, integer n, input *in, output *out, bits flags) { \
        *plan = plan_basic(INTERLEAVED(transform, in, out, 0, *flags), 1, n, NULL, true); \
    } \
    SUBROUTINE(plan_##dft##_2d, handle plan, integer nx, integer ny, input *in, output *out, bits flags) { \
        *plan = plan_basic(INTERLEAVED(transform, in, out, 0, *flags), 2, LIST(*nx, *ny), NULL, true); \
    } \
    SUBROUTINE(plan_##dft##_3d, handle plan, integer nx, integer ny, integer nz, input *in, output *out, \
               bits flags) { \
        *plan = plan_basic(INTERLEAVED(transform, in, out, 0, *flags), 3, LIST(*nx, *ny, *nz), NULL, true); \
    } \
    SUBROUTINE(plan_many_##dft, MANY_PARAMETERS(input, output), bits flags) { \
        *plan = plan_many(INTERLEAVED(transform, in, out, 0, *flags), MANY(NULL)); \
    } \
    SUBROUTINE(plan_guru_##dft, GURU_PARAMETERS, input *in, output *out, bits flags) { \
        *plan = plan_guru(INTERLEAVED(transform, in, out, 0, *flags), GURU(NULL)); \
    } \
    SUBROUTINE(execute_##dft, handle plan, input *in, output *out) { FFTW(execute_##dft)(*plan, in, out); }

REAL_SUBROUTINES(dft_r2c, R2C, real, pair)
REAL_SUBROUTINES(dft_c2r, C2R, pair, real)

SUBROUTINE(plan_many_dft, MANY_PARAMETERS(pair, pair), integer sign, bits flags) {
    *plan = plan_many(INTERLEAVED(C2C, in, out, *sign, *flags), MANY(NULL));
}

SUBROUTINE(plan_many_r2r, MANY_PARAMETERS(real, real), integer kinds, bits flags) {
    *plan = plan_many(INTERLEAVED(R2R, in, out, 0, *flags), MANY(kinds));
}

SUBROUTINE(plan_guru_dft, GURU_PARAMETERS, pair *in, pair *out, integer sign, bits flags) {
    *plan = plan_guru(INTERLEAVED(C2C, in, out, *sign, *flags), GURU(NULL));
}

SUBROUTINE(plan_guru_r2r, GURU_PARAMETERS, real *in, real *out, integer kinds, bits flags) {
    *plan = plan_guru(INTERLEAVED(R2R, in, out, 0, *flags), GURU(kinds));
}

SUBROUTINE(plan_guru_split_dft, GURU_PARAMETERS, real *ri, real *ii, real *ro, real *io, bits flags) {
    *plan = plan_guru(SPLIT(C2C, ri, ii, ro, io, *flags), GURU(NULL));
}

SUBROUTINE(plan_guru_split_dft_r2c, GURU_PARAMETERS, real *in, real *ro, real *io, bits flags) {
    *plan = plan_guru(SPLIT(R2C, in, NULL, ro, io, *flags), GURU(NULL));
}

SUBROUTINE(plan_guru_split_dft_c2r, GURU_PARAMETERS, real *ri, real *ii, real *out, bits flags) {
    *plan = plan_guru(SPLIT(C2R, ri, ii, out, NULL, *flags), GURU(NULL));
}

SUBROUTINE(execute, handle plan) { FFTW(execute)(*plan); }
SUBROUTINE(execute_dft, handle plan, pair *in, pair *out) { FFTW(execute_dft)(*plan, in, out); }
SUBROUTINE(execute_r2r, handle plan, real *in, real *out) { FFTW(execute_r2r)(*plan, in, out); }

SUBROUTINE(execute_split_dft, handle plan, real *ri, real *ii, real *ro, real *io) {
    FFTW(execute_split_dft)(*plan, ri, ii, ro, io);
}

SUBROUTINE(execute_split_dft_r2c, handle plan, real *in, real *ro, real *io) {
    FFTW(execute_split_dft_r2c)(*plan, in, ro, io);
}

SUBROUTINE(execute_split_dft_c2r, handle plan, real *ri, real *ii, real *out) {
    FFTW(execute_split_dft_c2r)(*plan, ri, ii, out);
}

SUBROUTINE(copy_plan, handle copy, handle plan) { *copy = FFTW(copy_plan)(*plan); }
SUBROUTINE(destroy_plan, handle plan) { FFTW(destroy_plan)(*plan); }
SUBROUTINE(cost, double *cost, handle plan) { *cost = FFTW(cost)(*plan); }
SUBROUTINE(estimate_cost, double *cost, handle plan) { *cost = FFTW(estimate_cost)(*plan); }
SUBROUTINE(set_timelimit, const double *seconds) { FFTW(set_timelimit)(*seconds); }
SUBROUTINE(cleanup, void) { FFTW(cleanup)(); }

SUBROUTINE(flops, handle plan, double *additions, double *multiplications, double *fused) {
    FFTW(flops)(*plan, additions, multiplications, fused);
}

SUBROUTINE(print_plan, handle plan) {
    FFTW(print_plan)(*plan);
    /* Fortran's own output does not go through this buffer. */
    fflush(stdout);
}

struct callback {
    void (*write_char)(char *, void *);
    void (*read_char)(int *, void *);
    void *data;
};

static void write_by_reference(char c, void *data) {
    const struct callback *callback = data;
    callback->write_char(&c, callback->data);
}

static int read_by_reference(void *data) {
    const struct callback *callback = data;
    int c = EOF;
    callback->read_char(&c, callback->data);
    return c;
}

SUBROUTINE(export_wisdom, void (*write_char)(char *, void *), void *data) {
    wisdom_export(REAL_BYTES, write_by_reference, &(struct callback){.write_char = write_char, .data = data});
}

SUBROUTINE(import_wisdom, int *success, void (*read_char)(int *, void *), void *data) {
    *success = wisdom_import(REAL_BYTES, read_by_reference, &(struct callback){.read_char = read_char, .data = data});
}

SUBROUTINE(import_system_wisdom, int *success) { *success = wisdom_import_system(REAL_BYTES); }
SUBROUTINE(forget_wisdom, void) { FFTW(forget_wisdom)(); }

SUBROUTINE(init_threads, int *success) { *success = FFTW(init_threads)(); }
SUBROUTINE(plan_with_nthreads, integer threads) { FFTW(plan_with_nthreads)(*threads); }
SUBROUTINE(planner_nthreads, int *threads) { *threads = FFTW(planner_nthreads)(); }
SUBROUTINE(cleanup_threads, void) { FFTW(cleanup_threads)(); }
