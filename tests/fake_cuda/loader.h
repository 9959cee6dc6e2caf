/* What the posing Vulkan loader knows. */
#ifndef LOADER_H
#define LOADER_H

#include "fake.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* The one device that the program has opened. */
extern VkDevice fake_device;

#define REAL(name) ((PFN_##name)real_function(#name))
PFN_vkVoidFunction real_function(const char *name);

/* Returns `function` from a lookup whose `name` is that of `posed`. */
#define POSE(posed, function) \
    if (strcmp(name, #posed) == 0) return (PFN_vkVoidFunction)function

/* An imported semaphore gets the original's value, and does not follow it afterwards. */
VkResult copy_value(VkDevice device, VkSemaphore original, VkSemaphore import);

/* The rest differs between systems. It is in descriptors.c, or in tests/windows/nt_handles.c. */

/* As CUDA is given it. An import takes over a descriptor, and leaves an NT handle open. */
typedef union {
    int fd;
    struct {
        void *handle;
        const void *name;
    } nt;
} external;

/* It ends with NULL. */
extern const char *const ADDED_EXTENSIONS[];
extern const int CUDA_MEMORY_TYPE, CUDA_SEMAPHORE_TYPE;

void find_real_lookup(PFN_vkGetInstanceProcAddr *lookup);
/* NULL if the real function serves. */
PFN_vkVoidFunction sharing_function(const char *name);
VkDeviceMemory memory_from(external source, uint64_t bytes);
VkSemaphore semaphore_from(external source);

#endif
