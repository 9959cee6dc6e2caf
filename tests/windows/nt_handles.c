/* Sharing by NT handles, for the stand-in in tests/fake_cuda. Each handle is of a section of shared memory. That of a
 * semaphore holds the VkSemaphore, and so works within one device. It aborts where Vulkan forbids a second export. */
#include "../fake_cuda/loader.h"

#include <windows.h>

#include <vulkan/vulkan_win32.h>

const char *const ADDED_EXTENSIONS[] = {VK_KHR_EXTERNAL_MEMORY_WIN32_EXTENSION_NAME,
                                        VK_KHR_EXTERNAL_SEMAPHORE_WIN32_EXTENSION_NAME, NULL};
const int CUDA_MEMORY_TYPE = 2, CUDA_SEMAPHORE_TYPE = 10;

/* The allocations that can be exported, and the semaphores that have been. A section leaves with its export. */
static struct entry {
    const void *object;
    HANDLE section;
} entries[256];
static SRWLOCK guard = SRWLOCK_INIT;

/* Removes the object's entry, and adds another unless its object is NULL. */
static struct entry replace(const void *object, struct entry added) {
    struct entry removed = {0};
    AcquireSRWLockExclusive(&guard);
    for (struct entry *each = entries; each < entries + COUNT(entries); each++) {
        if (each->object == object) removed = *each, each->object = NULL;
        if (!each->object) *each = added, added.object = NULL;
    }
    ReleaseSRWLockExclusive(&guard);
    return REQUIRE(!added.object), removed;
}

static HANDLE new_section(uint64_t bytes) {
    return CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, (DWORD)(bytes >> 32), (DWORD)bytes, NULL);
}

void find_real_lookup(PFN_vkGetInstanceProcAddr *lookup) {
    *(FARPROC *)lookup = GetProcAddress(LoadLibraryA("winevulkan.dll"), "vkGetInstanceProcAddr");
}

/* The view keeps the section alive, as an import does. It stays mapped, since the tests are short. */
static VkResult allocate_in(VkDevice device, HANDLE section, uint64_t bytes, VkDeviceMemory *out) {
    VkImportMemoryHostPointerInfoEXT view = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL,
                                             VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
                                             MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, bytes)};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &view, (bytes + 4095) / 4096 * 4096, 0};
    return view.pHostPointer ? REAL(vkAllocateMemory)(device, &info, NULL, out) : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkDeviceMemory memory_from(external source, uint64_t bytes) {
    VkDeviceMemory memory;
    REQUIRE(!source.nt.name && allocate_in(fake_device, source.nt.handle, bytes, &memory) == VK_SUCCESS);
    return memory;
}

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info, const void *host, VkDeviceMemory *out) {
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR) {
            const VkImportMemoryWin32HandleInfoKHR *import = (const void *)link;
            REQUIRE(import->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT && !import->name);
            return allocate_in(device, import->handle, info->allocationSize, out);
        }
        if (link->sType == VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) {
            const VkExportMemoryAllocateInfo *export = (const void *)link;
            REQUIRE(export->handleTypes == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT);
            HANDLE section = new_section(info->allocationSize);
            REQUIRE(allocate_in(device, section, info->allocationSize, out) == VK_SUCCESS);
            return replace(*out, (struct entry){*out, section}), VK_SUCCESS;
        }
    }
    return REAL(vkAllocateMemory)(device, info, host, out);
}

static VkResult export_memory(VkDevice device, const VkMemoryGetWin32HandleInfoKHR *info, HANDLE *out) {
    *out = replace(info->memory, (struct entry){0}).section;
    REQUIRE(device && *out && info->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT);
    return VK_SUCCESS;
}

/* Wine passes on the import of host memory, but denies it here. */
static void describe_buffers(VkPhysicalDevice gpu, const VkPhysicalDeviceExternalBufferInfo *kind,
                             VkExternalBufferProperties *out) {
    REQUIRE(gpu && (kind->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT ||
                    kind->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT));
    out->externalMemoryProperties.externalMemoryFeatures =
        VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
}

static VkResult export_semaphore(VkDevice device, const VkSemaphoreGetWin32HandleInfoKHR *info, HANDLE *out) {
    REQUIRE(device == fake_device && info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT);
    REQUIRE(!replace(info->semaphore, (struct entry){info->semaphore, NULL}).object);
    VkSemaphore *view = MapViewOfFile(*out = new_section(sizeof *view), FILE_MAP_WRITE, 0, 0, 0);
    return *view = info->semaphore, UnmapViewOfFile(view), VK_SUCCESS;
}

VkSemaphore semaphore_from(external source) {
    VkSemaphore *view = MapViewOfFile(source.nt.handle, FILE_MAP_READ, 0, 0, 0), semaphore = view ? *view : NULL;
    return REQUIRE(!source.nt.name), UnmapViewOfFile(view), semaphore;
}

static VkResult import_semaphore(VkDevice device, const VkImportSemaphoreWin32HandleInfoKHR *info) {
    REQUIRE(info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT);
    VkSemaphore original = semaphore_from((external){.nt = {info->handle, info->name}});
    return original ? copy_value(device, original, info->semaphore) : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

static void destroy_semaphore(VkDevice device, VkSemaphore semaphore, const void *host) {
    replace(semaphore, (struct entry){0});
    REAL(vkDestroySemaphore)(device, semaphore, host);
}

PFN_vkVoidFunction sharing_function(const char *name) {
    POSE(vkGetPhysicalDeviceExternalBufferProperties, describe_buffers);
    POSE(vkAllocateMemory, allocate);
    POSE(vkGetMemoryWin32HandleKHR, export_memory);
    POSE(vkGetSemaphoreWin32HandleKHR, export_semaphore);
    POSE(vkImportSemaphoreWin32HandleKHR, import_semaphore);
    POSE(vkDestroySemaphore, destroy_semaphore);
    return NULL;
}
