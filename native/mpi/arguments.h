/* An execution's arguments under either back end, checked before any rank starts. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "program.h"

struct call {
    bool is_cuda;
    int32_t operation;
    /* Only KFFT_FORWARD and KFFT_INVERSE will do. */
    bool is_fft;
    /* A kfft_exec_desc or a kfft_cuda_exec_desc, or NULL. */
    const void *desc;
    /* Buffers and a queue, or pointers and a stream. */
    void *input, *output, *lane;
};

kfft_status arguments_read(const struct program *program, const struct call *call, struct operands *operands);

#endif
