/* Structs that start with struct_size, and may be of an earlier or a later release. */
#ifndef SIZED_H
#define SIZED_H

#include "error.h"

/* Copies the caller's struct into `known`, which has `size` bytes. It must have `least` at least. */
kfft_status sized_read(const char *name, const void *given, size_t least, void *known, size_t size);

/* Fills in the caller's struct from `known`. */
kfft_status sized_write(const char *name, void *given, const void *known, size_t size);

#endif
