/* A stand-in for CUDA on a CPU driver, so that the bridge is tested without a GPU. One library poses as the Vulkan
 * loader, as CUDA's driver, as its runtime and as cuFFT. */
#ifndef FAKE_H
#define FAKE_H

#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "cuda_runtime_api.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "fake CUDA: not %s\n", #condition), abort()))

/* The one device that the program has opened. */
extern VkDevice fake_device;
extern uint8_t fake_uuid[16];

#define REAL(name) ((PFN_##name)real_function(#name))
PFN_vkVoidFunction real_function(const char *name);

/* Takes over a descriptor that the posing loader exported. */
VkSemaphore semaphore_from(int fd);

typedef struct task {
    void (*run)(const struct task *);
    void *target;
    const void *source;
    uint64_t count;
    int value;
    struct task *next;
} task;

/* Each stream is a thread. NULL is the default one. */
int enqueue(cudaStream_t stream, task work);
void finish_all_streams(void);

#endif
