/* A signal, and the check of its spectrum against the definition of the transform. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 60 };

static inline float complex sample(int i) { return (float)(i * i % 17 - 8) + (float)(i * 7 % 11 - 3) * I; }

/* Leaves the program unless the error is within the bound for f32. */
static inline void require_spectrum(const float complex *spectrum) {
    double error = 0, size = 0;
    for (int bin = 0; bin < N; bin++) {
        double complex exact = 0;
        for (int i = 0; i < N; i++) exact += sample(i) * cexp(-2 * acos(-1) * I * (bin * i % N) / N);
        error = hypot(error, cabs(spectrum[bin] - exact));
        size = hypot(size, cabs(exact));
    }
    if (!(error <= 5e-7 * size)) {
        fprintf(stderr, "The spectrum is off by %g of its size.\n", error / size);
        exit(EXIT_FAILURE);
    }
}

#endif
