#include "device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LISTED = 32 };

static pthread_once_t listing = PTHREAD_ONCE_INIT;
static enum device_class best_class = NO_GPU;

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static struct device opened;
static atomic_bool is_open;
static char open_failure[1024];

const char *failure_reason(kfft_status status) {
    switch (status) {
    case FAILED_TO_OPEN: return open_failure;
    case FAILED_AFTER_FORK: return "Vulkan was used before fork, and a child process cannot use it";
    case FAILED_TO_ALLOCATE: return "the host is out of memory";
    case FAILED_TO_FIT_LAYOUT: return "the layout has too many axes";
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
    kfft_status status = kfft_device_create(NULL, &opened.handle);
    if (status == KFFT_OK) status = kfft_pool_create(opened.handle, NULL, &opened.pool);
    if (status == KFFT_OK) is_open = true;
    else snprintf(open_failure, sizeof open_failure, "%s", kfft_last_error());
}

kfft_status device_get(struct device *device) {
    /* Asked before any waiting: a child lacks the threads that were opening the device. */
    kfft_status status = kfft_process_status();
    if (status != KFFT_OK) return status == KFFT_ERROR_UNSUPPORTED ? FAILED_AFTER_FORK : status;
    pthread_once(&opening, open_device);
    *device = opened;
    return is_open ? KFFT_OK : FAILED_TO_OPEN;
}

void device_trim(void) {
    if (is_open && kfft_process_status() == KFFT_OK) kfft_pool_trim(opened.pool, 0);
}
