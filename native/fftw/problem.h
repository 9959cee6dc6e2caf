/* What a caller asks for, in one form for all of FFTW's planners. */
#ifndef PROBLEM_H
#define PROBLEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only axes that do something count, so an array that fits in memory has fewer. */
enum { MAX_AXES = 64 };

enum transform { C2C, R2C, C2R, R2R };

/* Up to RODFT11, these are the values of fftw_r2r_kind. */
enum axis_kind {
    R2HC, HC2R, DHT, REDFT00, REDFT01, REDFT10, REDFT11, RODFT00, RODFT01, RODFT10, RODFT11, FOURIER, BATCH
};

enum side { INPUT, OUTPUT };

struct axis {
    int64_t n;
    /* For each side, in real numbers. */
    int64_t stride[2];
    enum axis_kind kind;
};

struct problem {
    enum transform transform;
    int real_bytes;
    bool backward;
    /* A batch axis has no items. */
    bool empty;
    /* Batch axes come first. The last axis of R2C and C2R is the one whose spectrum is halved. */
    int rank;
    struct axis axes[MAX_AXES];
};

/* For each side, the address of the first real part, and of the first imaginary part if the side is complex. */
struct arrays {
    char *re[2], *im[2];
};

/* What the caller passed for the arrays. An imaginary part that it does not name follows the real part. */
struct request {
    enum transform transform;
    int real_bytes;
    int sign;
    unsigned flags;
    /* Strides count real numbers on a complex side too. */
    bool split;
    struct arrays arrays;
};

struct iodim {
    int n, is, os;
};

struct iodim64 {
    ptrdiff_t n, is, os;
};

/* A list of guru dimensions in one of three forms: `narrow`, `wide`, or Fortran's three arrays. */
struct dimensions {
    int rank;
    const struct iodim *narrow;
    const struct iodim64 *wide;
    const int *n, *is, *os;
};

struct guru {
    struct dimensions transformed, batch;
    const int *kinds;
    bool kinds_reversed;
};

struct many {
    int rank;
    const int *n;
    int howmany;
    struct embedding {
        const int *n;
        int stride, distance;
    } sides[2];
    const int *kinds;
    bool column_major;
};

static inline bool is_complex(enum transform transform, enum side side) {
    return transform == C2C || transform == (side == INPUT ? C2R : R2C);
}

/* These return false for arguments that describe no transform, or arrays that no address space holds. */
bool problem_from_guru(struct problem *problem, const struct request *request, const struct guru *guru);
bool problem_from_many(struct problem *problem, const struct request *request, const struct many *many);

/* How many elements a side has along an axis. */
int64_t problem_length(const struct problem *problem, int axis, enum side side);

/* No axis is transformed, so the output is a copy of the input. */
bool problem_is_copy(const struct problem *problem);

#endif
