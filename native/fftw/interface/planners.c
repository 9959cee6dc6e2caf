/* FFTW's planners for C. */
#include "precision.h"

struct plan *FFTW(plan_dft)(int rank, const int *n, pair *in, pair *out, int sign, unsigned flags) {
    return plan_basic(INTERLEAVED(C2C, in, out, sign, flags), rank, n, NULL, false);
}

struct plan *FFTW(plan_dft_1d)(int n, pair *in, pair *out, int sign, unsigned flags) {
    return plan_basic(INTERLEAVED(C2C, in, out, sign, flags), 1, &n, NULL, false);
}

struct plan *FFTW(plan_dft_2d)(int n0, int n1, pair *in, pair *out, int sign, unsigned flags) {
    return plan_basic(INTERLEAVED(C2C, in, out, sign, flags), 2, LIST(n0, n1), NULL, false);
}

struct plan *FFTW(plan_dft_3d)(int n0, int n1, int n2, pair *in, pair *out, int sign, unsigned flags) {
    return plan_basic(INTERLEAVED(C2C, in, out, sign, flags), 3, LIST(n0, n1, n2), NULL, false);
}

#define BASIC_REAL_PLANNERS(name, transform, input, output) \
    struct plan *FFTW(name)(int rank, const int *n, input *in, output *out, unsigned flags) { \
        return plan_basic(INTERLEAVED(transform, in, out, 0, flags), rank, n, NULL, false); \
    } \
    struct plan *FFTW(name##_1d)(int n, input *in, output *out, unsigned flags) { \
        return plan_basic(INTERLEAVED(transform, in, out, 0, flags), 1, &n, NULL, false); \
    } \
    struct plan *FFTW(name##_2d)(int n0, int n1, input *in, output *out, unsigned flags) { \
        return plan_basic(INTERLEAVED(transform, in, out, 0, flags), 2, LIST(n0, n1), NULL, false); \
    } \
    struct plan *FFTW(name##_3d)(int n0, int n1, int n2, input *in, output *out, unsigned flags) { \
        return plan_basic(INTERLEAVED(transform, in, out, 0, flags), 3, LIST(n0, n1, n2), NULL, false); \
    }

BASIC_REAL_PLANNERS(plan_dft_r2c, R2C, real, pair)
BASIC_REAL_PLANNERS(plan_dft_c2r, C2R, pair, real)

struct plan *FFTW(plan_r2r)(int rank, const int *n, real *in, real *out, const int *kinds, unsigned flags) {
    return plan_basic(INTERLEAVED(R2R, in, out, 0, flags), rank, n, kinds, false);
}

struct plan *FFTW(plan_r2r_1d)(int n, real *in, real *out, int kind, unsigned flags) {
    return plan_basic(INTERLEAVED(R2R, in, out, 0, flags), 1, &n, &kind, false);
}

struct plan *FFTW(plan_r2r_2d)(int n0, int n1, real *in, real *out, int kind0, int kind1, unsigned flags) {
    return plan_basic(INTERLEAVED(R2R, in, out, 0, flags), 2, LIST(n0, n1), LIST(kind0, kind1), false);
}

struct plan *FFTW(plan_r2r_3d)(int n0, int n1, int n2, real *in, real *out, int kind0, int kind1, int kind2,
                               unsigned flags) {
    return plan_basic(INTERLEAVED(R2R, in, out, 0, flags), 3, LIST(n0, n1, n2), LIST(kind0, kind1, kind2), false);
}

#define MANY_PARAMETERS(input, output) \
    int rank, const int *n, int howmany, input *in, const int *inembed, int istride, int idist, output *out, \
        const int *onembed, int ostride, int odist
#define MANY(kinds) \
    (struct many){rank, n, howmany, {{inembed, istride, idist}, {onembed, ostride, odist}}, kinds, false}

struct plan *FFTW(plan_many_dft)(MANY_PARAMETERS(pair, pair), int sign, unsigned flags) {
    return plan_many(INTERLEAVED(C2C, in, out, sign, flags), MANY(NULL));
}

struct plan *FFTW(plan_many_dft_r2c)(MANY_PARAMETERS(real, pair), unsigned flags) {
    return plan_many(INTERLEAVED(R2C, in, out, 0, flags), MANY(NULL));
}

struct plan *FFTW(plan_many_dft_c2r)(MANY_PARAMETERS(pair, real), unsigned flags) {
    return plan_many(INTERLEAVED(C2R, in, out, 0, flags), MANY(NULL));
}

struct plan *FFTW(plan_many_r2r)(MANY_PARAMETERS(real, real), const int *kinds, unsigned flags) {
    return plan_many(INTERLEAVED(R2R, in, out, 0, flags), MANY(kinds));
}

#define GURU_PARAMETERS(iodim) int rank, const struct iodim *dims, int batch_rank, const struct iodim *batch_dims
#define GURU(form, kinds) (struct guru){{rank, .form = dims}, {batch_rank, .form = batch_dims}, kinds, false}

#define GURU_PLANNERS(guru, iodim, form) \
    struct plan *FFTW(guru##_dft)(GURU_PARAMETERS(iodim), pair *in, pair *out, int sign, unsigned flags) { \
        return plan_guru(INTERLEAVED(C2C, in, out, sign, flags), GURU(form, NULL)); \
    } \
    struct plan *FFTW(guru##_dft_r2c)(GURU_PARAMETERS(iodim), real *in, pair *out, unsigned flags) { \
        return plan_guru(INTERLEAVED(R2C, in, out, 0, flags), GURU(form, NULL)); \
    } \
    struct plan *FFTW(guru##_dft_c2r)(GURU_PARAMETERS(iodim), pair *in, real *out, unsigned flags) { \
        return plan_guru(INTERLEAVED(C2R, in, out, 0, flags), GURU(form, NULL)); \
    } \
    struct plan *FFTW(guru##_r2r)(GURU_PARAMETERS(iodim), real *in, real *out, const int *kinds, unsigned flags) { \
        return plan_guru(INTERLEAVED(R2R, in, out, 0, flags), GURU(form, kinds)); \
    } \
    struct plan *FFTW(guru##_split_dft)(GURU_PARAMETERS(iodim), real *ri, real *ii, real *ro, real *io, \
                                        unsigned flags) { \
        return plan_guru(SPLIT(C2C, ri, ii, ro, io, flags), GURU(form, NULL)); \
    } \
    struct plan *FFTW(guru##_split_dft_r2c)(GURU_PARAMETERS(iodim), real *in, real *ro, real *io, unsigned flags) { \
        return plan_guru(SPLIT(R2C, in, NULL, ro, io, flags), GURU(form, NULL)); \
    } \
    struct plan *FFTW(guru##_split_dft_c2r)(GURU_PARAMETERS(iodim), real *ri, real *ii, real *out, unsigned flags) { \
        return plan_guru(SPLIT(C2R, ri, ii, out, NULL, flags), GURU(form, NULL)); \
    }

GURU_PLANNERS(plan_guru, iodim, narrow)
GURU_PLANNERS(plan_guru64, iodim64, wide)
