/* Seeded random numbers and boxes. Every rank draws the same. */
#ifndef DRAW_H
#define DRAW_H

#include "world.h"

void draw_seed(uint64_t seed);

/* From 0 to count - 1. */
uint64_t draw(uint64_t count);

/* From -1 to 1, and exact in f32. */
double draw_number(void);

/* This rank's box in a random tiling of `shape`: uneven bricks, pencils or slabs, some perhaps empty, in any order. */
kfft_mpi_box draw_box(uint32_t axes, const uint64_t *shape);

#endif
