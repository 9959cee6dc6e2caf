/* Memory and semaphores that are imported from the Vulkan device. */
#include "../loader.h"
#include "driver.h"

typedef struct {
    int type;
    external handle;
    uint64_t size;
} import_desc;

typedef struct {
    object base;
    VkDeviceMemory memory;
    VkSemaphore semaphore;
} import;

typedef struct {
    task base;
    VkSemaphore semaphore;
    uint64_t value;
} semaphore_task;

static import *new_import(void) {
    REQUIRE(current()->gpu == gpu_at(1));
    return create(IMPORT, sizeof(import), current());
}

int cuImportExternalMemory(import **out, const import_desc *desc) {
    ENTER(IN_CONTEXT);
    REQUIRE(desc->type == CUDA_MEMORY_TYPE);
    return (*out = new_import())->memory = memory_from(desc->handle, desc->size), SUCCESS;
}

int cuExternalMemoryGetMappedBuffer(void **address, void *handle, const uint64_t *range) {
    ENTER(IN_CONTEXT);
    const import *self = USE(handle, IMPORT);
    REQUIRE(REAL(vkMapMemory)(fake_device, self->memory, range[0], range[1], 0, address) == VK_SUCCESS);
    allocation *mapped = create(MEMORY, sizeof *mapped, current());
    mapped->address = (uint64_t)*address, mapped->bytes = range[1], mapped->contents = *address;
    return mapped->gpu = current()->gpu, mapped->origin = IMPORTED, mapped->gpu->used_bytes += range[1], SUCCESS;
}

int cuDestroyExternalMemory(void *handle) {
    ENTER(IN_CONTEXT | RELEASES);
    import *self = USE(handle, IMPORT);
    REAL(vkFreeMemory)(fake_device, self->memory, NULL);
    return destroy(&self->base), injected;
}

int cuImportExternalSemaphore(import **out, const import_desc *desc) {
    ENTER(IN_CONTEXT);
    REQUIRE(desc->type == CUDA_SEMAPHORE_TYPE);
    return (*out = new_import())->semaphore = semaphore_from(desc->handle), REQUIRE((*out)->semaphore), SUCCESS;
}

int cuDestroyExternalSemaphore(void *handle) {
    ENTER(IN_CONTEXT | RELEASES);
    return destroy(USE(handle, IMPORT)), injected;
}

static bool is_reached(const semaphore_task *goal) {
    uint64_t value;
    REQUIRE(REAL(vkGetSemaphoreCounterValue)(fake_device, goal->semaphore, &value) == VK_SUCCESS);
    return value >= goal->value;
}

static void signal_now(const task *work) {
    const semaphore_task *goal = (const semaphore_task *)work;
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, goal->semaphore, goal->value};
    REQUIRE(!is_reached(goal) && REAL(vkSignalSemaphore)(fake_device, &info) == VK_SUCCESS);
}

static void wait_now(const task *work) {
    while (!is_reached((const semaphore_task *)work)) usleep(50);
}

/* Vulkan may wait for it, so it is needed at once. */
static int enqueue_now(void (*run)(const task *), const import *self, uint64_t value, void *handle) {
    stream *place;
    TRY(find_stream(handle, &place));
    TRY(enqueue(place, TASK(semaphore_task, run, self->semaphore, value)));
    return hurry(place, place->enqueued), SUCCESS;
}

int cuSignalExternalSemaphoresAsync(void *const *semaphore, const uint64_t *value, unsigned count, void *handle) {
    ENTER(IN_CONTEXT);
    return REQUIRE(count == 1), enqueue_now(signal_now, USE(*semaphore, IMPORT), *value, handle);
}

int cuWaitExternalSemaphoresAsync(void *const *semaphore, const uint64_t *value, unsigned count, void *handle) {
    ENTER(IN_CONTEXT);
    return REQUIRE(count == 1), enqueue_now(wait_now, USE(*semaphore, IMPORT), *value, handle);
}
