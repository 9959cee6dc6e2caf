/* A random signal that is a product of a factor for each axis. So is its spectrum, which is thus known at any size. */
#ifndef SEPARABLE_H
#define SEPARABLE_H

#include "reference.h"

struct separable {
    kfft_mpi_plan_desc desc;
    /* For each axis. */
    double complex *factors[3], *spectra[3];
};

struct separable separable_create(const kfft_mpi_plan_desc *desc);

/* Writes this rank's signal_box. */
void separable_fill(const struct separable *self, void *signal);

/* Collective. The relative L2 error of the ranks' spectrum_box, without a norm. */
double separable_error(const struct separable *self, void *spectrum);

void separable_release(struct separable *self);

#endif
