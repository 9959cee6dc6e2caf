/* Three GPUs: one like an H100, one of the oldest kind that the library serves, and one that is too old. */
#include "driver.h"

static gpu gpus[] = {
    {.name = "Stand-in 9.0", .capability = 90, .processors = 132, .shared_bytes = 227 << 10},
    {.name = "Stand-in 7.0", .capability = 70, .processors = 80, .shared_bytes = 96 << 10},
    {.name = "Stand-in 6.1", .capability = 61, .processors = 28, .shared_bytes = 48 << 10},
};

/* The variable shows one GPU if it is a digit, and otherwise none. */
gpu *gpu_at(int ordinal) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible) ordinal = ordinal == 0 ? *visible - '0' : -1;
    return ordinal >= 0 && ordinal < (int)COUNT(gpus) ? &gpus[ordinal] : NULL;
}

int ordinal_of(const gpu *self) { return gpu_at(0) == self ? 0 : (int)(self - gpus); }
uint64_t total_bytes(void) { return (uint64_t)setting("FAKE_CUDA_MEMORY", 16LL << 30); }

#define ENTER_WITH(ordinal) \
    ENTER(0); \
    const gpu *self = gpu_at(ordinal); \
    if (!self) return INVALID_DEVICE

int cuDeviceGetCount(int *count) {
    ENTER(0);
    for (*count = 0; gpu_at(*count);) ++*count;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER_WITH(ordinal);
    return *device = ordinal, SUCCESS;
}

int cuDeviceGetName(char *name, int capacity, int device) {
    ENTER_WITH(device);
    return snprintf(name, (size_t)capacity, "%s", self->name), SUCCESS;
}

/* The second GPU is the one that Vulkan has. */
int cuDeviceGetUuid_v2(uint8_t *uuid, int device) {
    ENTER_WITH(device);
    memcpy(uuid, vulkan_uuid, sizeof vulkan_uuid);
    uuid[15] ^= (uint8_t)(self == &gpus[1] ? 0 : self->capability);
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    ENTER_WITH(device);
    return *bytes = total_bytes(), SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    ENTER_WITH(device);
    bool newest = self->capability == 90;
    switch (attribute) {
    case 1: /* threads of a block */
    case 2: return *value = 1024, SUCCESS;
    case 5: /* blocks of a grid */ return *value = INT32_MAX, SUCCESS;
    case 8: /* shared memory of a block, without asking */ return *value = 48 << 10, SUCCESS;
    case 10: /* warp size */ return *value = 32, SUCCESS;
    case 12: /* registers of a block, and of a processor */
    case 82: return *value = 65536, SUCCESS;
    case 16: return *value = (int)setting("FAKE_CUDA_PROCESSORS", self->processors), SUCCESS;
    case 18: /* integrated */
    case 88: /* access to pageable memory */ return *value = setting("FAKE_CUDA_HOST_MEMORY", 0) != 0, SUCCESS;
    case 38: /* L2 cache */ return *value = (newest ? 50 : 6) << 20, SUCCESS;
    case 39: /* threads of a processor */ return *value = 2048, SUCCESS;
    case 41: /* unified addressing */ return *value = 1, SUCCESS;
    case 75: return *value = self->capability / 10, SUCCESS;
    case 76: return *value = self->capability % 10, SUCCESS;
    case 81: /* shared memory of a processor */ return *value = (newest ? 228 : 96) << 10, SUCCESS;
    case 97: return *value = self->shared_bytes, SUCCESS;
    case 106: /* blocks of a processor */ return *value = 32, SUCCESS;
    case 111: /* shared memory that the driver takes from each block */ return *value = newest << 10, SUCCESS;
    case 115: /* pools */ return *value = (int)setting("FAKE_CUDA_POOLS", 1), SUCCESS;
    case 120: /* clusters */ return *value = newest, SUCCESS;
    default: DIE("the attribute %d of a device is not known", attribute);
    }
}
