/* Poses as the Vulkan loader, to add the kinds of sharing that the real driver lacks. */
#include "loader.h"

VkDevice fake_device;
uint8_t vulkan_uuid[16];

static VkInstance instance;
static PFN_vkGetInstanceProcAddr real_lookup;

PFN_vkVoidFunction real_function(const char *name) { return real_lookup(instance, name); }

static bool is_added(const char *extension) {
    const char *const *added = ADDED_EXTENSIONS;
    while (*added && strcmp(*added, extension) != 0) added++;
    return *added;
}

static VkResult list_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *list) {
    VkResult result = REAL(vkEnumerateDeviceExtensionProperties)(gpu, layer, count, list);
    for (const char *const *added = ADDED_EXTENSIONS; *added; added++, ++*count)
        if (list) strcpy(list[*count].extensionName, *added);
    return result;
}

static void describe_sharing(VkPhysicalDevice gpu, const void *kind, VkExternalSemaphoreProperties *sharing) {
    REQUIRE(gpu && kind);
    sharing->externalSemaphoreFeatures =
        VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *given, const void *host, VkDevice *out) {
    const char *names[16];
    VkDeviceCreateInfo info = *given;
    info.ppEnabledExtensionNames = names;
    info.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < given->enabledExtensionCount; i++) {
        const char *name = given->ppEnabledExtensionNames[i];
        if (!is_added(name)) names[info.enabledExtensionCount++] = name;
    }
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    REAL(vkGetPhysicalDeviceProperties2)(gpu, &properties);
    memcpy(vulkan_uuid, ids.deviceUUID, sizeof vulkan_uuid);
    VkResult result = REAL(vkCreateDevice)(gpu, &info, host, out);
    fake_device = *out;
    return result;
}

static VkResult create_semaphore(VkDevice device, const VkSemaphoreCreateInfo *given, const void *host,
                                 VkSemaphore *out) {
    VkSemaphoreCreateInfo info = *given;
    const VkBaseInStructure *first = info.pNext;
    if (first->sType == VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO) info.pNext = first->pNext;
    return REAL(vkCreateSemaphore)(device, &info, host, out);
}

VkResult copy_value(VkDevice device, VkSemaphore original, VkSemaphore import) {
    VkSemaphoreSignalInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = import};
    REAL(vkGetSemaphoreCounterValue)(device, original, &signal.value);
    return REAL(vkSignalSemaphore)(device, &signal);
}

static PFN_vkVoidFunction device_lookup(VkDevice device, const char *name) {
    POSE(vkCreateSemaphore, create_semaphore);
    return sharing_function(name) ? sharing_function(name) : REAL(vkGetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance asked, const char *name) {
    if (!real_lookup) find_real_lookup(&real_lookup);
    if (asked) instance = asked;
    POSE(vkEnumerateDeviceExtensionProperties, list_extensions);
    POSE(vkGetPhysicalDeviceExternalSemaphoreProperties, describe_sharing);
    POSE(vkCreateDevice, create_device);
    POSE(vkGetDeviceProcAddr, device_lookup);
    return sharing_function(name) ? sharing_function(name) : real_lookup(asked, name);
}
