/* A program with its own Vulkan device records a transform into its own command buffer. Link with -lvulkan too. */
#include "example.h"
#include "kestrelfft_vulkan.h"

#define VK(call) ((call) >= VK_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(EXIT_FAILURE)))

enum { N = 1 << 16, BIN = 1234 };

static const VkBufferUsageFlags USAGE = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

/* The application creates its device as it likes, with what the library asks for added. */
static kfft_device *open_device(kfft_vulkan_device *app) {
    VkApplicationInfo version = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &version};
    VkQueueFamilyProperties families[16];
    uint32_t count = 1, family_count = 16;
    VK(vkCreateInstance(&instance, NULL, &app->instance));
    VK(vkEnumeratePhysicalDevices(app->instance, &count, &app->physical_device));
    vkGetPhysicalDeviceQueueFamilyProperties(app->physical_device, &family_count, families);
    while (!(families[app->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT)) app->queue_family++;

    VkPhysicalDeviceFeatures core = {0};
    VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    const char *extensions[KFFT_VULKAN_MAX_EXTENSIONS];
    CHECK(kfft_vulkan_get_features(app, &core, &v11, &v12));
    CHECK(kfft_vulkan_get_extensions(app, extensions, KFFT_VULKAN_MAX_EXTENSIONS, &count));

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, app->queue_family, 1, &priority};
    VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v11, 0, 1, &queue, 0, NULL, count, extensions, &core};
    VK(vkCreateDevice(app->physical_device, &info, NULL, &app->device));
    vkGetDeviceQueue(app->device, app->queue_family, 0, &app->queue);

    kfft_device *device;
    app->create_info = &info;
    CHECK(kfft_vulkan_adopt(app, NULL, &device));
    return device;
}

static complex32 *create_mapped_buffer(const kfft_vulkan_device *app, VkBuffer *buffer, VkDeviceMemory *memory) {
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = N * sizeof(complex32), .usage = USAGE};
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offer;
    VK(vkCreateBuffer(app->device, &info, NULL, buffer));
    vkGetBufferMemoryRequirements(app->device, *buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(app->physical_device, &offer);
    uint32_t type = 0, coherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    while (!(needs.memoryTypeBits >> type & 1 && offer.memoryTypes[type].propertyFlags & coherent)) type++;

    void *mapping;
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                       VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
    VK(vkAllocateMemory(app->device, &allocation, NULL, memory));
    VK(vkBindBufferMemory(app->device, *buffer, *memory, 0));
    VK(vkMapMemory(app->device, *memory, 0, VK_WHOLE_SIZE, 0, &mapping));
    return mapping;
}

static void record_and_run(const kfft_vulkan_device *app, kfft_execution *execution) {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0, app->queue_family};
    VK(vkCreateCommandPool(app->device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                       VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkAllocateCommandBuffers(app->device, &one, &commands));
    VK(vkBeginCommandBuffer(commands, &begin));

    CHECK(kfft_execution_record(execution, commands));
    /* The barrier to whatever reads the result is the application's. */
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    vkCmdPipelineBarrier(commands, stages, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);

    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    VK(vkEndCommandBuffer(commands));
    VK(vkQueueSubmit(app->queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(app->queue));
    vkDestroyCommandPool(app->device, pool, NULL);
}

int main(void) {
    kfft_vulkan_device app = {.struct_size = sizeof app};
    kfft_device *device = open_device(&app);
    VkBuffer buffer;
    VkDeviceMemory memory;
    complex32 *data = create_mapped_buffer(&app, &buffer, &memory);
    for (int i = 0; i < N; i++) data[i] = tone(BIN, i, N);

    kfft_plan *plan;
    kfft_buffer *wrapped;
    kfft_execution *execution;
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, N, &plan));
    CHECK(kfft_vulkan_wrap_buffer(device, buffer, N * sizeof *data, USAGE, &wrapped));
    /* A descriptor could name scratch of the application's own. Without one, the execution holds the library's. */
    CHECK(kfft_execution_create(plan, KFFT_FORWARD, NULL, wrapped, wrapped, &execution));
    record_and_run(&app, execution);
    printf("A tone of %d points, transformed in the program's own command buffer, has a peak of %.1f.\n", N,
           data[BIN].re);
    int wrong = misses_peak(data, N, BIN);

    CHECK(kfft_device_shutdown(device));
    vkDestroyBuffer(app.device, buffer, NULL);
    vkFreeMemory(app.device, memory, NULL);
    vkDestroyDevice(app.device, NULL);
    vkDestroyInstance(app.instance, NULL);
    return verdict(wrong);
}
