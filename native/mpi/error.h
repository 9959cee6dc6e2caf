/* The sentence about a thread's last failure. */
#ifndef ERROR_H
#define ERROR_H

#include <stddef.h>

#include "kestrelfft_mpi.h"

enum { SENTENCE_BYTES = 1024 };

#define TRY(call) \
    do { \
        kfft_status status_ = (call); \
        if (status_) return status_; \
    } while (0)

#define REQUIRE(condition, ...) TRY((condition) ? KFFT_OK : fail(KFFT_ERROR_INVALID_ARGUMENT, __VA_ARGS__))

/* Sets the sentence, which the arguments may quote, and returns `status`. */
__attribute__((format(printf, 2, 3))) kfft_status fail(kfft_status status, const char *format, ...);

/* Passes on a status of the core's, with its sentence. */
kfft_status core(kfft_status status);

/* Zeroed host memory, into the pointer at `out`. */
kfft_status allocate(size_t count, size_t size, void *out);

#endif
