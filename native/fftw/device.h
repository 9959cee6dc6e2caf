/* The process's one device, and the queues and pools that executions borrow. */
#ifndef DEVICE_H
#define DEVICE_H

#include <kestrelfft.h>
#include <stdbool.h>

/* The layer's own failures, which travel as a kfft_status. */
enum { FAILED_TO_OPEN = -1, FAILED_AFTER_FORK = -2, FAILED_TO_ALLOCATE = -3, FAILED_TO_FIT_RANK = -4 };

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

/* Opens the device at the first call. It stays open. Fails in a forked child and during the exit. */
kfft_status device_get(kfft_device **device);

/* Executions on different lanes share no memory, so they overlap. */
struct lane {
    kfft_queue *queue;
    kfft_pool *device_pool, *pinned_pool;
    bool busy;
};

/* Waits for a free lane. `alone` waits for all of them, frees their memory, and keeps others out until the return. */
kfft_status lane_borrow(bool alone, struct lane **lane);
void lane_return(struct lane *lane);

/* Gives the memory of idle lanes back to the driver. */
void lanes_trim(void);

#endif
