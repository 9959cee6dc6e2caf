/* The part of CUDA's runtime that the stand-in has. */
#ifndef FAKE_CUDA_RUNTIME_API_H
#define FAKE_CUDA_RUNTIME_API_H

#include <stddef.h>

typedef struct stream *cudaStream_t;

enum { cudaMemcpyDefault = 4 };

int cudaStreamCreate(cudaStream_t *stream);
int cudaStreamSynchronize(cudaStream_t stream);
int cudaStreamDestroy(cudaStream_t stream);
int cudaMalloc(void **memory, size_t bytes);
int cudaFree(void *memory);
int cudaMemcpyAsync(void *target, const void *source, size_t bytes, int direction, cudaStream_t stream);
int cudaMemsetAsync(void *target, int value, size_t bytes, cudaStream_t stream);

#endif
