/*
 * Poses as the Vulkan loader, and has lavapipe pose as another driver: with its id, memory types, budget and limits.
 *
 * - Memory that is not coherent has a shadow copy for the host, which only flushes and invalidations keep in step.
 * - Work really runs during its submission. It counts as finished only once the host has been told so, and a test can
 *   put that off until the host has slept for some time. No real time passes in such a sleep.
 * - As MoltenVK, it counts memory that is freed before all work has finished that was submitted while its buffer lived.
 *
 * It serves one device at a time.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "stand-in: not %s\n", #condition), abort()))
#define REAL(name) ((PFN_##name)real_function(#name))
#define EACH(item, first) for (VkBaseOutStructure *item = (first); item; item = item->pNext)

enum { ATOM = 256, MOST_MEMORIES = 1024, MOST_SIGNALS = 1 << 16 };

/* tests/drivers/stand_in.rs repeats these two. */
struct pose {
    VkDriverId id;
    VkPhysicalDeviceType type;
    uint64_t max_buffer_bytes, max_allocation_bytes;
    /* Of heap 0. Allocations can pass it, but not the heap's size. */
    uint64_t budget_bytes;
    VkPhysicalDeviceMemoryProperties memory;
    /* Only the signals of a submission happen. */
    bool skips_work;
};

struct seen {
    uint64_t bytes_by_type[VK_MAX_MEMORY_TYPES];
    uint64_t largest_request, allocations, budget_queries, submissions, slept_ns, early_frees;
};

static struct memory {
    VkDeviceMemory handle;
    VkBuffer buffer;
    uint64_t bytes;
    uint32_t type;
    bool is_dedicated;
    /* The last submission with work while the buffer lived. */
    uint64_t declared_to;
    char *real, *shadow;
} memories[MOST_MEMORIES];

/* Those of submissions that have not finished. */
static struct signal {
    VkSemaphore semaphore;
    uint64_t value, submission;
} signals[MOST_SIGNALS];
static size_t signal_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pose pose;
static struct seen seen;
/* Submissions count from 1. Those past the first of these do not finish until the host has slept for stall_ns. */
static uint64_t last_before_stall = UINT64_MAX, last_finished, stall_ns;

void stand_in_pose(const struct pose *given) {
    pthread_mutex_lock(&lock);
    pose = *given;
    memset(&seen, 0, sizeof seen);
    last_before_stall = UINT64_MAX;
    last_finished = signal_count = 0;
    pthread_mutex_unlock(&lock);
}

/* Later work takes this long. With 0, all work is done. */
void stand_in_stall(uint64_t ns) {
    pthread_mutex_lock(&lock);
    last_before_stall = ns ? seen.submissions : UINT64_MAX;
    stall_ns = ns;
    pthread_mutex_unlock(&lock);
}

void stand_in_observe(struct seen *out) {
    pthread_mutex_lock(&lock);
    *out = seen;
    pthread_mutex_unlock(&lock);
}

static VkResult unlock_with(VkResult result) {
    pthread_mutex_unlock(&lock);
    return result;
}

static PFN_vkVoidFunction real_function(const char *name) {
    PFN_vkVoidFunction function;
    /* The name without a version is the real loader. */
    *(void **)&function = dlsym(dlopen("libvulkan.so", RTLD_NOW), name);
    REQUIRE(function);
    return function;
}

/* ---- What the device says of itself ---- */

static VkResult list_devices(VkInstance instance, uint32_t *count, VkPhysicalDevice *list) {
    VkPhysicalDevice all[16];
    uint32_t found = 16;
    REQUIRE(REAL(vkEnumeratePhysicalDevices)(instance, &found, all) == VK_SUCCESS);
    VkPhysicalDeviceProperties properties;
    do {
        REQUIRE(found > 0);
        REAL(vkGetPhysicalDeviceProperties)(all[--found], &properties);
    } while (properties.vendorID != VK_VENDOR_ID_MESA);
    *count = 1;
    if (list) *list = all[found];
    return VK_SUCCESS;
}

/* Newer lavapipes then list it twice, which does no harm. */
static VkResult list_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *list) {
    VkResult result = REAL(vkEnumerateDeviceExtensionProperties)(gpu, layer, count, list);
    if (list) strcpy(list[*count].extensionName, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    ++*count;
    return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *given, const void *host, VkDevice *out) {
    const char *names[32];
    VkDeviceCreateInfo info = *given;
    info.ppEnabledExtensionNames = names;
    info.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < given->enabledExtensionCount; i++) {
        const char *name = given->ppEnabledExtensionNames[i];
        if (strcmp(name, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) != 0) names[info.enabledExtensionCount++] = name;
    }
    return REAL(vkCreateDevice)(gpu, &info, host, out);
}

static void describe(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties) {
    REAL(vkGetPhysicalDeviceProperties)(gpu, properties);
    properties->deviceType = pose.type;
    properties->limits.nonCoherentAtomSize = ATOM;
}

static void describe_chain(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *chain) {
    REAL(vkGetPhysicalDeviceProperties2)(gpu, chain);
    describe(gpu, &chain->properties);
    EACH(item, chain->pNext) {
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)
            ((VkPhysicalDeviceVulkan11Properties *)item)->maxMemoryAllocationSize = pose.max_allocation_bytes;
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)
            ((VkPhysicalDeviceVulkan12Properties *)item)->driverID = pose.id;
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
            ((VkPhysicalDeviceMaintenance4Properties *)item)->maxBufferSize = pose.max_buffer_bytes;
    }
}

static uint64_t heap_usage(uint32_t heap) {
    uint64_t bytes = 0;
    for (uint32_t type = 0; type < pose.memory.memoryTypeCount; type++)
        if (pose.memory.memoryTypes[type].heapIndex == heap) bytes += seen.bytes_by_type[type];
    return bytes;
}

static void describe_memory(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *memory) {
    REQUIRE(gpu);
    *memory = pose.memory;
}

static void describe_budget(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties2 *chain) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = chain->pNext;
    describe_memory(gpu, &chain->memoryProperties);
    REQUIRE(budget && budget->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    pthread_mutex_lock(&lock);
    seen.budget_queries++;
    for (uint32_t heap = 0; heap < pose.memory.memoryHeapCount; heap++) {
        budget->heapBudget[heap] = heap == 0 ? pose.budget_bytes : pose.memory.memoryHeaps[heap].size;
        budget->heapUsage[heap] = heap_usage(heap);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Memory ---- */

static struct memory *find_memory(VkDeviceMemory handle) {
    struct memory *memory = memories;
    while (memory->handle != handle) REQUIRE(++memory < memories + MOST_MEMORIES);
    return memory;
}

static bool has_flag(const struct memory *memory, VkMemoryPropertyFlags flag) {
    return pose.memory.memoryTypes[memory->type].propertyFlags & flag;
}

static void list_needs(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info, VkMemoryRequirements2 *out) {
    REAL(vkGetBufferMemoryRequirements2)(device, info, out);
    out->memoryRequirements.memoryTypeBits = (1u << pose.memory.memoryTypeCount) - 1;
}

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *given, const void *host, VkDeviceMemory *out) {
    struct memory new = {.bytes = given->allocationSize, .type = given->memoryTypeIndex};
    uint32_t heap = pose.memory.memoryTypes[new.type].heapIndex;
    EACH(item, (void *)given->pNext) {
        new.is_dedicated |= item->sType == VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO;
    }
    pthread_mutex_lock(&lock);
    if (new.bytes > seen.largest_request) seen.largest_request = new.bytes;
    bool is_too_large = new.bytes > pose.max_allocation_bytes && pose.id != VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    if (is_too_large || heap_usage(heap) + new.bytes > pose.memory.memoryHeaps[heap].size)
        return unlock_with(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    VkMemoryAllocateInfo info = *given;
    info.memoryTypeIndex = 0;
    REQUIRE(REAL(vkAllocateMemory)(device, &info, host, &new.handle) == VK_SUCCESS);
    *find_memory(VK_NULL_HANDLE) = new;
    *out = new.handle;
    seen.bytes_by_type[new.type] += new.bytes;
    seen.allocations++;
    return unlock_with(VK_SUCCESS);
}

static VkResult bind(VkDevice device, VkBuffer buffer, VkDeviceMemory handle, VkDeviceSize offset) {
    pthread_mutex_lock(&lock);
    find_memory(handle)->buffer = buffer;
    return unlock_with(REAL(vkBindBufferMemory)(device, buffer, handle, offset));
}

static void note_release(const struct memory *memory) {
    seen.early_frees += pose.id == VK_DRIVER_ID_MOLTENVK && memory->declared_to > last_finished;
}

static void destroy_buffer(VkDevice device, VkBuffer buffer, const void *host) {
    pthread_mutex_lock(&lock);
    for (struct memory *memory = memories; memory < memories + MOST_MEMORIES; memory++) {
        if (memory->buffer != buffer) continue;
        memory->buffer = VK_NULL_HANDLE;
        /* Such memory is a Metal heap, and each VkBuffer has a Metal buffer of its own in it. */
        if (!memory->is_dedicated) note_release(memory);
    }
    pthread_mutex_unlock(&lock);
    REAL(vkDestroyBuffer)(device, buffer, host);
}

static void free_memory(VkDevice device, VkDeviceMemory handle, const void *host) {
    if (!handle) return;
    pthread_mutex_lock(&lock);
    struct memory *memory = find_memory(handle);
    note_release(memory);
    seen.bytes_by_type[memory->type] -= memory->bytes;
    free(memory->shadow);
    memset(memory, 0, sizeof *memory);
    pthread_mutex_unlock(&lock);
    REAL(vkFreeMemory)(device, handle, host);
}

static VkResult map(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void **out) {
    pthread_mutex_lock(&lock);
    struct memory *memory = find_memory(handle);
    REQUIRE(has_flag(memory, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) && offset == 0 && size == VK_WHOLE_SIZE);
    REQUIRE(REAL(vkMapMemory)(device, handle, offset, size, flags, out) == VK_SUCCESS);
    memory->real = *out;
    if (!has_flag(memory, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
        REQUIRE(memory->shadow = malloc(memory->bytes));
        *out = memset(memory->shadow, 0xcd, memory->bytes);
    }
    return unlock_with(VK_SUCCESS);
}

static VkResult copy_atoms(uint32_t count, const VkMappedMemoryRange *ranges, bool to_device) {
    pthread_mutex_lock(&lock);
    for (const VkMappedMemoryRange *range = ranges; range < ranges + count; range++) {
        const struct memory *memory = find_memory(range->memory);
        REQUIRE(memory->shadow && (range->offset | range->size) % ATOM == 0);
        REQUIRE(range->offset + range->size <= memory->bytes);
        char *real = memory->real + range->offset, *shadow = memory->shadow + range->offset;
        memcpy(to_device ? real : shadow, to_device ? shadow : real, range->size);
    }
    return unlock_with(VK_SUCCESS);
}

static VkResult flush(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    REQUIRE(device);
    return copy_atoms(count, ranges, true);
}

static VkResult invalidate(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    REQUIRE(device);
    return copy_atoms(count, ranges, false);
}

/* ---- Work, on one queue that runs in order ---- */

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    pthread_mutex_lock(&lock);
    REQUIRE(!fence);
    seen.submissions++;
    for (const VkSubmitInfo *info = infos; info < infos + count; info++) {
        const VkTimelineSemaphoreSubmitInfo *values = info->pNext;
        VkSubmitInfo real = *info;
        if (pose.skips_work) real.commandBufferCount = 0;
        REQUIRE(REAL(vkQueueSubmit)(queue, 1, &real, fence) == VK_SUCCESS);
        for (uint32_t i = 0; i < info->signalSemaphoreCount; i++) {
            REQUIRE(signal_count < MOST_SIGNALS);
            signals[signal_count++] =
                (struct signal){info->pSignalSemaphores[i], values->pSignalSemaphoreValues[i], seen.submissions};
        }
        for (struct memory *memory = memories; memory < memories + MOST_MEMORIES; memory++)
            if (memory->buffer && info->commandBufferCount > 0) memory->declared_to = seen.submissions;
    }
    return unlock_with(REAL(vkQueueWaitIdle)(queue));
}

/* As much of `value`, which the semaphore really has, as the host may know. */
static uint64_t reveal(VkSemaphore semaphore, uint64_t value) {
    for (const struct signal *signal = signals; signal < signals + signal_count; signal++) {
        if (signal->semaphore != semaphore || signal->value > value) continue;
        if (signal->submission > last_before_stall) value = signal->value - 1;
        else last_finished = signal->submission;
    }
    size_t over = 0;
    while (over < signal_count && signals[over].submission <= last_finished) over++;
    memmove(signals, signals + over, (signal_count -= over) * sizeof *signals);
    return value;
}

static VkResult read_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    pthread_mutex_lock(&lock);
    VkResult result = REAL(vkGetSemaphoreCounterValue)(device, semaphore, value);
    *value = reveal(semaphore, *value);
    return unlock_with(result);
}

static VkResult wait_for_semaphore(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout_ns) {
    VkResult result = REAL(vkWaitSemaphores)(device, info, timeout_ns);
    REQUIRE(info->semaphoreCount == 1);
    if (result != VK_SUCCESS) return result;
    pthread_mutex_lock(&lock);
    while (reveal(*info->pSemaphores, *info->pValues) < *info->pValues) {
        uint64_t sleep_ns = timeout_ns < stall_ns ? timeout_ns : stall_ns;
        seen.slept_ns += sleep_ns;
        if ((stall_ns -= sleep_ns) > 0) return unlock_with(VK_TIMEOUT);
        last_before_stall = UINT64_MAX;
    }
    return unlock_with(VK_SUCCESS);
}

static VkResult wait_for_device(VkDevice device) {
    pthread_mutex_lock(&lock);
    last_finished = seen.submissions;
    last_before_stall = UINT64_MAX;
    signal_count = 0;
    return unlock_with(REAL(vkDeviceWaitIdle)(device));
}

/* ---- Looking functions up ---- */

static PFN_vkVoidFunction device_lookup(VkDevice device, const char *name);

static PFN_vkVoidFunction own_function(const char *name) {
#define OWN(vulkan, function) \
    if (strcmp(name, #vulkan) == 0) return (PFN_vkVoidFunction)function
    OWN(vkEnumeratePhysicalDevices, list_devices);
    OWN(vkEnumerateDeviceExtensionProperties, list_extensions);
    OWN(vkCreateDevice, create_device);
    OWN(vkGetPhysicalDeviceProperties, describe);
    OWN(vkGetPhysicalDeviceProperties2, describe_chain);
    OWN(vkGetPhysicalDeviceMemoryProperties, describe_memory);
    OWN(vkGetPhysicalDeviceMemoryProperties2, describe_budget);
    OWN(vkGetBufferMemoryRequirements2, list_needs);
    OWN(vkAllocateMemory, allocate);
    OWN(vkBindBufferMemory, bind);
    OWN(vkDestroyBuffer, destroy_buffer);
    OWN(vkFreeMemory, free_memory);
    OWN(vkMapMemory, map);
    OWN(vkFlushMappedMemoryRanges, flush);
    OWN(vkInvalidateMappedMemoryRanges, invalidate);
    OWN(vkQueueSubmit, submit);
    OWN(vkGetSemaphoreCounterValue, read_semaphore);
    OWN(vkWaitSemaphores, wait_for_semaphore);
    OWN(vkDeviceWaitIdle, wait_for_device);
    OWN(vkGetDeviceProcAddr, device_lookup);
    return NULL;
}

static PFN_vkVoidFunction device_lookup(VkDevice device, const char *name) {
    return own_function(name) ? own_function(name) : REAL(vkGetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    return own_function(name) ? own_function(name) : REAL(vkGetInstanceProcAddr)(instance, name);
}
