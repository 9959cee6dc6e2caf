/* Sharing by file descriptors. The real driver shares memory. Those of semaphores work within one device. */
#include "loader.h"

#include <dlfcn.h>
#include <sys/mman.h>

const char *const ADDED_EXTENSIONS[] = {VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, NULL};
const int CUDA_MEMORY_TYPE = 1, CUDA_SEMAPHORE_TYPE = 9;

/* The name without a version is the real loader. */
void find_real_lookup(PFN_vkGetInstanceProcAddr *lookup) {
    *(void **)lookup = dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr");
}

VkDeviceMemory memory_from(external source, uint64_t bytes) {
    VkImportMemoryFdInfoKHR file = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, NULL,
                                    VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, source.fd};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &file, bytes, 0};
    VkDeviceMemory memory;
    return REQUIRE(REAL(vkAllocateMemory)(fake_device, &info, NULL, &memory) == VK_SUCCESS), memory;
}

VkSemaphore semaphore_from(external source) {
    VkSemaphore semaphore;
    REQUIRE(pread(source.fd, &semaphore, sizeof semaphore, 0) == sizeof semaphore && close(source.fd) == 0);
    return semaphore;
}

static VkResult export_semaphore(VkDevice device, const VkSemaphoreGetFdInfoKHR *info, int *fd) {
    *fd = memfd_create("semaphore", 0);
    REQUIRE(device == fake_device && write(*fd, &info->semaphore, sizeof(VkSemaphore)) == sizeof(VkSemaphore));
    return VK_SUCCESS;
}

static VkResult import_semaphore(VkDevice device, const VkImportSemaphoreFdInfoKHR *info) {
    if (lseek(info->fd, 0, SEEK_END) != sizeof(VkSemaphore)) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    return copy_value(device, semaphore_from((external){.fd = info->fd}), info->semaphore);
}

PFN_vkVoidFunction sharing_function(const char *name) {
    POSE(vkGetSemaphoreFdKHR, export_semaphore);
    POSE(vkImportSemaphoreFdKHR, import_semaphore);
    return NULL;
}
