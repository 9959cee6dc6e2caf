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

static inline int64_t bytes_between(const char *from, const char *to) {
    /* Planning may be given NULL, on which pointer arithmetic is undefined. */
    return (int64_t)((uintptr_t)to - (uintptr_t)from);
}

static inline int64_t part_distance(const struct arrays *arrays, enum side side) {
    return bytes_between(arrays->re[side], arrays->im[side]);
}

static inline bool is_in_place(const struct arrays *arrays) { return arrays->re[INPUT] == arrays->re[OUTPUT]; }

/* An imaginary part that the caller does not name follows the real part. */
static inline char *imaginary_part(char *re, char *im, int real_bytes) {
    return im ? im : (char *)((uintptr_t)re + (uintptr_t)real_bytes);
}

/* FFTW's planner flags. The others only tune its search. */
enum {
    FLAG_DESTROY_INPUT = 1 << 0,
    FLAG_UNALIGNED = 1 << 1,
    FLAG_EXHAUSTIVE = 1 << 3,
    FLAG_PRESERVE_INPUT = 1 << 4,
    FLAG_PATIENT = 1 << 5,
    FLAG_ESTIMATE = 1 << 6,
    FLAG_WISDOM_ONLY = 1 << 21
};

/* Whether FFTW's planner runs transforms, and so overwrites the arrays. */
static inline bool flags_measure(unsigned flags) { return !(flags & (FLAG_ESTIMATE | FLAG_WISDOM_ONLY)); }

/* What the caller passed to a planner, besides the shape. */
struct request {
    enum transform transform;
    int real_bytes;
    int sign;
    unsigned flags;
    /* Strides count real numbers on a complex side too. */
    bool split;
    struct arrays arrays;
    /* Where the planner will return to. */
    const void *caller;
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

static inline int part_count(const struct problem *problem, enum side side) {
    return is_complex(problem->transform, side) ? 2 : 1;
}

/* These return false for arguments that describe no transform, or arrays that no address space holds. */
bool problem_from_guru(struct problem *problem, const struct request *request, const struct guru *guru);
bool problem_from_many(struct problem *problem, const struct request *request, const struct many *many);

/* How many elements a side has along an axis. */
int64_t problem_length(const struct problem *problem, int axis, enum side side);

/* How many real numbers a side has. */
int64_t problem_reals(const struct problem *problem, enum side side);

int problem_batch_rank(const struct problem *problem);

/* No axis is transformed, so the output is a copy of the input. */
bool problem_is_copy(const struct problem *problem);

#endif
