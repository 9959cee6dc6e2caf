/* Poses as CUDA's driver. It aborts on a misuse, and at exit if anything was not released. */
#include "fake.h"

typedef struct {
    int type;
    union {
        int fd;
        void *pointers[2];
    } handle;
    uint64_t size;
} import_desc;

static char primary;
static __thread int pushed;
static int live;

static int count(int change) {
    __atomic_add_fetch(&live, change, __ATOMIC_SEQ_CST);
    return 0;
}

__attribute__((destructor)) static void check_releases(void) { REQUIRE(live == 0); }

int cuGetErrorName(int status, const char **name) { return *name = "CUDA_ERROR_FAKE", status == 0; }
int cuInit(unsigned flags) { return flags != 0; }
int cuDeviceGetCount(int *devices) { return *devices = 2, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }

/* The second device is the one that Vulkan has, unless the variable hides it. */
int cuDeviceGetUuid_v2(uint8_t *uuid, int device) {
    memcpy(uuid, fake_uuid, sizeof fake_uuid);
    uuid[15] ^= device == 0 || getenv("CUDA_VISIBLE_DEVICES");
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { return REQUIRE(device == 1), *context = &primary, count(1); }
int cuDevicePrimaryCtxRelease_v2(int device) { return REQUIRE(device == 1), count(-1); }
int cuCtxPushCurrent_v2(void *context) { return REQUIRE(context == &primary), pushed++, count(1); }
int cuCtxPopCurrent_v2(void **context) { return REQUIRE(pushed-- > 0), *context = &primary, count(-1); }
int cuCtxSynchronize(void) { return REQUIRE(pushed), finish_all_streams(), 0; }
int cuStreamGetCtx(void *stream, void **context) { return REQUIRE(stream || pushed), *context = &primary, 0; }
int cuStreamGetId(void *stream, uint64_t *id) { return *id = (uint64_t)stream, 0; }
int cuStreamIsCapturing(void *stream, int *status) { return REQUIRE(stream || pushed), *status = 0, 0; }

int cuImportExternalMemory(VkDeviceMemory *memory, const import_desc *desc) {
    REQUIRE(pushed && desc->type == 1);
    VkImportMemoryFdInfoKHR file = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, NULL,
                                    VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, desc->handle.fd};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &file, desc->size, 0};
    REQUIRE(REAL(vkAllocateMemory)(fake_device, &info, NULL, memory) == VK_SUCCESS);
    return count(1);
}

int cuExternalMemoryGetMappedBuffer(void **address, VkDeviceMemory memory, const uint64_t *range) {
    REQUIRE(pushed && REAL(vkMapMemory)(fake_device, memory, range[0], range[1], 0, address) == VK_SUCCESS);
    return count(1);
}

int cuMemFree_v2(void *address) { return REQUIRE(pushed && address), finish_all_streams(), count(-1); }

int cuDestroyExternalMemory(VkDeviceMemory memory) {
    REAL(vkFreeMemory)(fake_device, memory, NULL);
    return REQUIRE(pushed), count(-1);
}

int cuImportExternalSemaphore(VkSemaphore *semaphore, const import_desc *desc) {
    return REQUIRE(pushed && desc->type == 9), *semaphore = semaphore_from(desc->handle.fd), count(1);
}

int cuDestroyExternalSemaphore(VkSemaphore semaphore) { return REQUIRE(pushed && semaphore), count(-1); }

static uint64_t value_of(VkSemaphore semaphore) {
    uint64_t value;
    REQUIRE(REAL(vkGetSemaphoreCounterValue)(fake_device, semaphore, &value) == VK_SUCCESS);
    return value;
}

static void signal_now(const task *work) {
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, work->target, work->count};
    REQUIRE(value_of(work->target) < work->count && REAL(vkSignalSemaphore)(fake_device, &info) == VK_SUCCESS);
}

static void wait_now(const task *work) {
    while (value_of(work->target) < work->count) usleep(50);
}

int cuSignalExternalSemaphoresAsync(void *const *semaphore, const uint64_t *value, unsigned n, cudaStream_t stream) {
    return REQUIRE(pushed && n == 1), enqueue(stream, (task){.run = signal_now, .target = *semaphore, .count = *value});
}

int cuWaitExternalSemaphoresAsync(void *const *semaphore, const uint64_t *value, unsigned n, cudaStream_t stream) {
    return REQUIRE(pushed && n == 1), enqueue(stream, (task){.run = wait_now, .target = *semaphore, .count = *value});
}
