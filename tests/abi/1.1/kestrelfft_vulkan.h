/*
 * KestrelFFT inside a Vulkan application. Generated from src/ffi/vulkan by `make header`; do not edit.
 * The conventions of kestrelfft.h hold here too.
 *
 * Ownership  The library destroys nothing that it did not create. kfft_device_shutdown returns when it has finished
 *            with all that it borrowed. It cannot check Vulkan's handles, so they must be alive and of one device.
 * The queue  The library locks an adopted VkQueue through lock_queue and unlock_queue. Without them, the application
 *            keeps off the queue, vkDeviceWaitIdle included, while any call on the device or its children runs.
 * Barriers   The library's work runs in the compute and transfer stages. It cannot see the application's.
 *            A recorded execution starts with a barrier from those two stages, and has those that it needs inside.
 *            The caller's are the barrier before it from any other stage, and the one after it to whatever comes next,
 *            the host included.
 *            Against the commands of a kfft_queue, use a semaphore (kfft_queue_signal_semaphore and _wait_semaphore),
 *            or wait on the host. On an adopted queue, kfft_queue_submit and a barrier of the caller's to or from
 *            those two stages do as well, unless the commands are held back for a semaphore.
 */

#ifndef KESTRELFFT_VULKAN_H
#define KESTRELFFT_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "kestrelfft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

/** No release names more extensions than this. */
#define KFFT_VULKAN_MAX_EXTENSIONS 32

/** Runs on any thread, and must not call the library. */
typedef void (*kfft_vulkan_queue_fn)(void *user, VkQueue queue);

/** A device as Vulkan knows it. */
typedef struct kfft_vulkan_device {
    uint32_t struct_size;
    /** Of `queue`. It must support compute. */
    uint32_t queue_family;
    /** NULL: the system loader's vkGetInstanceProcAddr. */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    /** Created with an apiVersion of 1.2 or later. */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    /**
     * What `device` was created from. Its features and extensions are read during adoption, and only those are used.
     */
    const VkDeviceCreateInfo *create_info;
    /**
     * Called before and after each of the library's submissions, so that the application can take the lock that guards
     * its own. Do not call the library while holding that lock. If both are NULL, the library uses the queue only
     * during calls on this device and its children, and the application must not use it then.
     */
    kfft_vulkan_queue_fn lock_queue;
    kfft_vulkan_queue_fn unlock_queue;
    void *user;
} kfft_vulkan_device;

/**
 * Before creating the device: turns on the features that the library needs, and those it can use that the GPU has, and
 * changes no other field. Only timelineSemaphore and bufferDeviceAddress must stay on. `application` needs only its
 * instance and physical device. A GPU that the library cannot run on gets KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_vulkan_get_features(const struct kfft_vulkan_device *application,
                                     VkPhysicalDeviceFeatures *core,
                                     VkPhysicalDeviceVulkan11Features *v11,
                                     VkPhysicalDeviceVulkan12Features *v12);

/**
 * Likewise for device extensions, which are needed only for sharing and on MoltenVK. Stores in `count` how many there
 * are, and the first `capacity` of their names, which are valid for good. `names` may be NULL if `capacity` is 0.
 */
kfft_status kfft_vulkan_get_extensions(const struct kfft_vulkan_device *application,
                                       const char **names,
                                       uint32_t capacity,
                                       uint32_t *count);

/**
 * Makes a device handle that works on the application's device and queue. `desc` may be NULL; it cannot select a
 * device or turn on validation. Call kfft_device_shutdown before destroying the VkDevice.
 */
kfft_status kfft_vulkan_adopt(const struct kfft_vulkan_device *application,
                              const kfft_device_desc *desc,
                              kfft_device **out);

/**
 * Gives the Vulkan handles of any device, up to and including `device`; the later fields are NULL. They stay the
 * library's, unless it adopted them. Destroy what you create on them before the device closes.
 */
kfft_status kfft_vulkan_get_device(kfft_device *device, struct kfft_vulkan_device *native);

/**
 * Calls `work` with a VkQueue of that family, which the library does not use until it returns. Submit no wait there
 * ahead of its signal.
 */
kfft_status kfft_vulkan_use_queue(kfft_device *device, kfft_vulkan_queue_fn work, void *user);

/* ---- Buffers and semaphores ---- */

/** Where a buffer lies, as Vulkan knows it. */
typedef struct kfft_vulkan_buffer {
    uint32_t struct_size;
    VkBufferUsageFlags usage;
    /** Other buffers may lie in the same VkBuffer. */
    VkBuffer buffer;
    uint64_t offset;
    uint64_t bytes;
} kfft_vulkan_buffer;

/**
 * Makes a buffer handle for all of a bound VkBuffer that was created with this size and usage, for the device's queue
 * family. Take a view for a part. It belongs to no pool, and may be read at once. Keep the VkBuffer until the handle
 * and its views are released and the work that uses them has finished.
 *
 * With VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, transforms run on it directly. Without, they copy it to scratch and
 * back on the device. Those copies, transfers and fills need the transfer usages.
 */
kfft_status kfft_vulkan_wrap_buffer(kfft_device *device,
                                    VkBuffer buffer,
                                    uint64_t bytes,
                                    VkBufferUsageFlags usage,
                                    kfft_buffer **out);

/**
 * Stores the zeros of a new buffer, waits for all commands on it so far, and tells where it lies. That holds until the
 * buffer is released, which must wait for the application's own work on it. Commit an uninitialised buffer that only
 * the application writes. One that is exportable or imported belongs to VK_QUEUE_FAMILY_EXTERNAL between commands.
 */
kfft_status kfft_vulkan_get_buffer(kfft_buffer *buffer, struct kfft_vulkan_buffer *native);

/**
 * Makes a handle for a timeline semaphore of the application's. Keep the VkSemaphore until the handle is released and
 * the queues that used it have finished.
 */
kfft_status kfft_vulkan_wrap_semaphore(kfft_device *device, VkSemaphore semaphore, kfft_semaphore **out);

/** Gives the timeline semaphore behind a handle. Keep the handle until the application's work on it has finished. */
kfft_status kfft_vulkan_get_semaphore(kfft_semaphore *semaphore, VkSemaphore *native);

/* ---- Recording ---- */

/**
 * One operation of a plan on given buffers, ready to be recorded any number of times. It keeps its kernels, tables,
 * buffers and scratch alive, whatever other handles are released.
 */
typedef struct kfft_execution kfft_execution;

/**
 * Takes what kfft_queue_execute does, and does all that recording must not: it compiles, stores the zeros of new
 * buffers, and waits for the library's commands on them. The output then counts as written. The scalars keep the
 * values that they have now.
 *
 * Scratch is `desc->scratch`, or else is taken from a pool until the execution is released. It needs the size that
 * kfft_plan_get_info gives, and for each array in a VkBuffer without device addresses, the array's size plus 512
 * bytes.
 */
kfft_status kfft_execution_create(kfft_plan *plan,
                                  int32_t operation,
                                  const kfft_exec_desc *desc,
                                  kfft_buffer *input,
                                  kfft_buffer *output,
                                  struct kfft_execution **out);

/**
 * Records the execution into a command buffer of the device's queue family, outside a render pass. It never compiles,
 * allocates device memory, submits or waits. It changes the bound compute pipeline and the push constants. Runs of one
 * execution share its scratch, so they must not overlap on different queues.
 */
kfft_status kfft_execution_record(struct kfft_execution *execution, VkCommandBuffer commands);

/** Release it only when no command buffer that holds it is running or will be submitted again. */
kfft_status kfft_execution_release(struct kfft_execution *execution);

#ifdef __cplusplus
}
#endif

#endif
