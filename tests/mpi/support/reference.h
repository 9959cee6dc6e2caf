/* Whole arrays on the host, and their transforms by the definition, in long double. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <complex.h>

#include "kestrelfft_mpi.h"

typedef long double complex number;

/* Row-major. In 2D the third length is 1. */
struct field {
    uint64_t shape[3];
    number *values;
};

struct field field_of_zeros(const uint64_t shape[3]);

uint64_t field_points(const struct field *field);

/* The indices of a point. */
void field_indices(const struct field *field, uint64_t point, uint64_t indices[3]);

number *field_at(const struct field *field, const uint64_t indices[3]);

/* Without a norm, along one axis. */
void reference_dft(struct field *field, uint32_t axis, int32_t direction);

/* Replaces a signal by its spectrum, or the other way round, as `desc` says. */
void reference_transform(struct field *field, const kfft_mpi_plan_desc *desc, int32_t direction);

/* How many points a box has. */
uint64_t box_size(const kfft_mpi_box *box, uint32_t axes);

/* The global indices of a box's element. */
void box_indices(const kfft_mpi_box *box, uint32_t axes, uint64_t element, uint64_t indices[3]);

#endif
