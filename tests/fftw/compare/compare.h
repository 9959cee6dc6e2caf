/* The layer against FFTW, on the same arguments and inputs. */
#ifndef COMPARE_H
#define COMPARE_H

#include "../check.h"
#include "../libraries.h"

enum { MAX_DIMS = 14 };

enum transform { C2C, R2C, C2R, R2R };

/* Where a complex side has its parts. All but the first use the split planners, whose strides count reals. */
enum parts { INTERLEAVED, APART, REAL_FIRST, IMAGINARY_FIRST };

struct guru_case {
    const char *name;
    enum transform transform;
    /* Each list ends at its first length of 0. */
    fftw_iodim64 dims[MAX_DIMS], batch[MAX_DIMS];
    fftw_r2r_kind kinds[MAX_DIMS];
    enum parts parts[2];
    bool backward, in_place;
    /* For the layer. None of them may change what it writes. */
    unsigned flags;
    /* Use the guru64 planners. */
    bool wide;
    /* Plan on other arrays, which may not be touched. */
    bool new_arrays;
    /* Give FFTW packed copies of the arrays. Version 3.3.10 recurses without end on some shuffled strides. */
    bool packed_reference;
};

static inline bool is_complex(enum transform transform, int side) {
    return transform == C2C || transform == (side == 0 ? C2R : R2C);
}

void compare_guru(const struct guru_case *problem);

void test_guru_cases(void);
void test_random_problem(uint64_t seed);
void test_planners(void);
void test_fortran_planners(void);
void test_refusals(void);
void test_services(void);
void test_wisdom(void);
void test_new_arrays(void);
void test_mirrored_bins(void);

#endif
