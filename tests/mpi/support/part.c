#include "part.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

enum { GUARD_BYTES = 64, POISON = 0xff };

static uint64_t numbers_per_element(uint32_t format) {
    return format & KFFT_FORMAT_COMPLEX ? 2 : 1;
}

static uint64_t number_bytes(uint32_t format) {
    return format == KFFT_FORMAT_I16 ? 2 : (format & 0xff) == KFFT_FORMAT_F32 ? 4 : 8;
}

struct part part_create(const kfft_mpi_box *box, uint32_t axes, uint32_t format, uint64_t offset, uint64_t room) {
    uint64_t bytes = box_size(box, axes) * numbers_per_element(format) * number_bytes(format);
    uint64_t capacity = offset + (bytes > room ? bytes : room) + GUARD_BYTES;
    return (struct part){*box, axes, format, offset, bytes, capacity, gpu_allocate(capacity)};
}

/* The real and imaginary parts count apart. */
static long double wanted(const struct part *part, const struct field *field, uint64_t index) {
    uint64_t per_element = numbers_per_element(part->format), at[3];
    box_indices(&part->box, part->axes, index / per_element, at);
    return index % per_element ? cimagl(*field_at(field, at)) : creall(*field_at(field, at));
}

void part_write(const struct part *part, const struct field *field) {
    char *host = memset(zeros(part->capacity), POISON, part->capacity);
    void *numbers = host + part->offset;
    uint64_t size = number_bytes(part->format);
    for (uint64_t i = 0; field && i < part->bytes / size; i++) {
        if (size == 2) ((int16_t *)numbers)[i] = (int16_t)wanted(part, field, i);
        if (size == 4) ((float *)numbers)[i] = (float)wanted(part, field, i);
        if (size == 8) ((double *)numbers)[i] = (double)wanted(part, field, i);
    }
    gpu_write(part->memory, host, part->capacity);
    free(host);
}

double part_error(const struct part *part, const struct field *field, uint64_t room) {
    unsigned char *host = zeros(part->capacity);
    gpu_read(part->memory, host, part->capacity);
    const void *numbers = host + part->offset;
    uint64_t size = number_bytes(part->format);
    double squares[2] = {0, 0};
    for (uint64_t i = 0; i < part->bytes / size; i++) {
        long double got = size == 4 ? ((const float *)numbers)[i] : ((const double *)numbers)[i];
        long double exact = wanted(part, field, i);
        squares[0] += (double)((got - exact) * (got - exact)), squares[1] += (double)(exact * exact);
    }
    for (uint64_t i = 0; i < part->capacity; i++)
        if ((i < part->offset || i >= part->offset + (part->bytes > room ? part->bytes : room)) && host[i] != POISON)
            squares[0] = NAN;
    free(host);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, world.comm);
    return squares[0] == 0 ? 0 : sqrt(squares[0] / squares[1]);
}
