/* The transform that the ranks have agreed on, with everybody's boxes. */
#ifndef PROBLEM_H
#define PROBLEM_H

#include "distribution.h"
#include "formula.h"

enum { MAX_ARRAYS = 24 };

/* A named array, or the filter. */
struct array {
    char name[64];
    uint32_t format, broadcast, access;
    /* The mask of the formulas that use it. */
    unsigned formulas;
    /* Of this rank's part. */
    struct layout layout;
};

struct problem {
    struct team team;
    kfft_device *device;
    /* Its pointers are to the copies below, or NULL. */
    kfft_mpi_plan_desc desc;
    char *formulas[FORMULAS], *scalars;
    /* The caller's arrays. After them comes the filter, if there is no `middle`. */
    struct array arrays[MAX_ARRAYS + 1];
    /* The only one, or 0 for all three. */
    int32_t operation;
    /* The mask of all axes, and that of the axis which a real transform halves. */
    unsigned axes, halved;
    struct shape signal_shape, spectrum_shape;
    /* The last two have no boxes where the caller need not give them, and did not. */
    struct distribution signal, spectrum, output;
    /* The core's plan of the same transform on a few points. It checks the formulas, and knows the formats. */
    kfft_plan *model;
    uint32_t scalar_count;
    bool is_cuda;
    /* Whether MPI takes device pointers on every rank. */
    bool is_direct;
};

/* Copies and checks the part of a descriptor that gives the shapes. Not collective. */
kfft_status problem_read_shapes(struct problem *problem, const kfft_mpi_plan_desc *desc);

/* Collective. `problem` is zeros but for its team, and is to be released whatever happens. */
kfft_status problem_create(struct problem *problem, kfft_device *device, const kfft_mpi_plan_desc *desc);

/* The team stays. */
void problem_release(struct problem *problem);

/* The boxes in which a formula's arrays lie: the input's, the spectrum's or the output's. */
const struct distribution *problem_side(const struct problem *problem, int32_t operation, enum formula formula);

/* This rank's box of those. */
struct layout problem_layout(const struct problem *problem, int32_t operation, enum formula formula,
                             unsigned broadcast);

/* Whether a formula names an array, so that it can run only where the caller holds that. */
bool problem_has_arrays(const struct problem *problem, enum formula formula);

/* Real or complex numbers in the plan's precision. */
uint32_t problem_format(const struct problem *problem, bool is_complex);

uint64_t format_bytes(uint32_t format);

static inline uint64_t array_bytes(const struct array *array) {
    return layout_elements(&array->layout) * format_bytes(array->format);
}

#endif
