/* This rank's box of a field, on the device between guard bytes. */
#ifndef PART_H
#define PART_H

#include "reference.h"

struct part {
    kfft_mpi_box box;
    uint32_t axes, format;
    /* The box takes `bytes` from `offset` on, of `capacity` in all. */
    uint64_t offset, bytes, capacity;
    void *memory;
};

/* `format` is I16, F32 or F64, the last two perhaps complex. There is `room` for at least so many bytes of a box. */
struct part part_create(const kfft_mpi_box *box, uint32_t axes, uint32_t format, uint64_t offset, uint64_t room);

/* Fills all else with NaNs. With NULL for `field`, the box too. */
void part_write(const struct part *part, const struct field *field);

/*
 * Collective. The relative L2 error of all ranks' parts. It is NaN if a byte has changed before the box, or more than
 * `room` bytes after its start.
 */
double part_error(const struct part *part, const struct field *field, uint64_t room);

#endif
