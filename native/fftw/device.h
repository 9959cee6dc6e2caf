/* The process's one device, and the pool that executions share. */
#ifndef DEVICE_H
#define DEVICE_H

#include <kestrelfft.h>
#include <stdbool.h>

/* The layer's own failures, which travel as a kfft_status. */
enum { FAILED_TO_OPEN = -1, FAILED_AFTER_FORK = -2, FAILED_TO_ALLOCATE = -3, FAILED_TO_FIT_LAYOUT = -4 };

#define TRY(call) \
    do { \
        kfft_status tried = (call); \
        if (tried != KFFT_OK) return tried; \
    } while (0)

/* A sentence about the calling thread's latest failure. */
const char *failure_reason(kfft_status status);

enum device_class { DISCRETE_GPU, OTHER_GPU, NO_GPU };

/* Of the device that would be opened by default. The first call lists the devices, and opens none. */
enum device_class device_best_class(void);

struct device {
    kfft_device *handle;
    kfft_pool *pool;
};

/* Opens the device at the first call. It stays open. Fails in a forked child and during the exit. */
kfft_status device_get(struct device *device);

/* Gives the pool's idle memory back to the driver. */
void device_trim(void);

#endif
