#include "device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* As many as the library has hardware queues. Each keeps the memory of its largest transform. */
enum { LANES = 4 };

enum { MAX_LISTED = 32 };

static pthread_once_t listing = PTHREAD_ONCE_INIT;
static enum device_class best_class = NO_GPU;

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static _Atomic(kfft_device *) opened;
static char open_failure[1024];

static pthread_mutex_t lanes_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t lanes_changed = PTHREAD_COND_INITIALIZER;
static struct lane lanes[LANES];
static int busy_lanes;
/* Someone has the device alone, or is waiting to. */
static bool reserved;
static struct lane *lone_lane;

const char *failure_reason(kfft_status status) {
    switch (status) {
    case FAILED_TO_OPEN: return open_failure;
    case FAILED_AFTER_FORK: return "Vulkan was used before fork, and a child process cannot use it";
    case FAILED_TO_ALLOCATE: return "the host is out of memory";
    case FAILED_TO_FIT_RANK: return "the layout has too many axes";
    default: return kfft_last_error();
    }
}

static void list_devices(void) {
    kfft_device_info *infos = calloc(MAX_LISTED, sizeof *infos);
    uint32_t count = 0;
    if (!infos) return;
    infos->struct_size = sizeof *infos;
    if (kfft_device_list(infos, MAX_LISTED, &count) != KFFT_OK) count = 0;
    for (const kfft_device_info *info = infos; info < infos + count && info < infos + MAX_LISTED; info++) {
        if (info->rejection[0]) continue;
        if (info->device_type == KFFT_DEVICE_TYPE_DISCRETE) best_class = DISCRETE_GPU;
        bool other = info->device_type == KFFT_DEVICE_TYPE_INTEGRATED || info->device_type == KFFT_DEVICE_TYPE_VIRTUAL;
        if (other && best_class == NO_GPU) best_class = OTHER_GPU;
    }
    free(infos);
}

enum device_class device_best_class(void) {
    pthread_once(&listing, list_devices);
    return best_class;
}

static void open_device(void) {
    kfft_device *device;
    if (kfft_device_create(NULL, &device) == KFFT_OK) opened = device;
    else snprintf(open_failure, sizeof open_failure, "%s", kfft_last_error());
}

kfft_status device_get(kfft_device **device) {
    /* Asked before any waiting: a child lacks the threads that were opening the device, or that held lanes. */
    kfft_status status = kfft_process_status();
    if (status != KFFT_OK) return status == KFFT_ERROR_UNSUPPORTED ? FAILED_AFTER_FORK : status;
    pthread_once(&opening, open_device);
    *device = opened;
    return *device ? KFFT_OK : FAILED_TO_OPEN;
}

static void trim_idle_lanes(void) {
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        if (lane->busy || !lane->queue) continue;
        kfft_pool_trim(lane->device_pool, 0);
        kfft_pool_trim(lane->pinned_pool, 0);
    }
}

void lanes_trim(void) {
    /* The lock is only taken once the device is open, so a child that may use the device never finds it held. */
    if (!opened || kfft_process_status() != KFFT_OK) return;
    pthread_mutex_lock(&lanes_lock);
    trim_idle_lanes();
    pthread_mutex_unlock(&lanes_lock);
}

/* Lanes are made on demand, because the library transfers faster while a device has one queue. */
static kfft_status equip(kfft_device *device, struct lane *lane) {
    kfft_pool_desc pinned = {.struct_size = sizeof pinned, .memory = KFFT_MEMORY_HOST};
    if (!lane->device_pool) TRY(kfft_pool_create(device, NULL, &lane->device_pool));
    if (!lane->pinned_pool) TRY(kfft_pool_create(device, &pinned, &lane->pinned_pool));
    return lane->queue ? KFFT_OK : kfft_queue_create(device, NULL, &lane->queue);
}

kfft_status lane_borrow(bool alone, struct lane **borrowed) {
    kfft_device *device;
    TRY(device_get(&device));

    pthread_mutex_lock(&lanes_lock);
    while (reserved || (!alone && busy_lanes == LANES)) pthread_cond_wait(&lanes_changed, &lanes_lock);
    if (alone) {
        reserved = true;
        while (busy_lanes > 0) pthread_cond_wait(&lanes_changed, &lanes_lock);
        trim_idle_lanes();
    }
    struct lane *lane = lanes;
    while (lane->busy) lane++;
    lane->busy = true;
    busy_lanes++;
    if (alone) lone_lane = lane;
    pthread_mutex_unlock(&lanes_lock);

    kfft_status status = equip(device, lane);
    if (status != KFFT_OK) lane_return(lane);
    *borrowed = lane;
    return status;
}

void lane_return(struct lane *lane) {
    pthread_mutex_lock(&lanes_lock);
    lane->busy = false;
    busy_lanes--;
    if (lane == lone_lane) {
        lone_lane = NULL;
        reserved = false;
    }
    pthread_cond_broadcast(&lanes_changed);
    pthread_mutex_unlock(&lanes_lock);
}
