#include "device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As many as the library has hardware queues. Each keeps the memory of its largest transform. */
enum { LANES = 4 };

enum { MAX_LISTED = 32 };

static pthread_once_t listing = PTHREAD_ONCE_INIT;
static enum device_class best_class = NO_GPU;

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static _Atomic pid_t opener;
static atomic_bool exiting;
static kfft_device *opened;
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
    case FAILED_AFTER_FORK: return "the device was opened before fork, and a child process cannot use it";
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

static void note_exit(void) { exiting = true; }

static void open_device(void) {
    opener = getpid();
    if (kfft_device_create(NULL, &opened) != KFFT_OK) {
        snprintf(open_failure, sizeof open_failure, "%s", kfft_last_error());
        return;
    }
    /* Handlers run newest first: this one, the driver's, then the program's older ones, which may destroy plans. */
    atexit(note_exit);
}

/* A child has none of the driver's threads, and locks that they held stay locked. */
static bool is_forked(void) { return opener != 0 && opener != getpid(); }

kfft_status device_get(kfft_device **device) {
    if (is_forked()) return FAILED_AFTER_FORK;
    pthread_once(&opening, open_device);
    *device = opened;
    return opened ? KFFT_OK : FAILED_TO_OPEN;
}

bool device_is_usable(void) { return !exiting && !is_forked(); }

static void trim_idle_lanes(void) {
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        if (lane->busy || !lane->queue) continue;
        kfft_pool_trim(lane->device_pool, 0);
        kfft_pool_trim(lane->pinned_pool, 0);
    }
}

void lanes_trim(void) {
    if (opener == 0 || !device_is_usable()) return;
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
