/*
 * KestrelFFT: FFTs, memory pools and queues on Vulkan devices. Link with -lkestrelfft.
 * Generated from src/ffi by `make header`; do not edit.
 *
 * Start     Open a device. Make a pool, a queue and a plan of it, and a buffer from the pool. Then kfft_queue_write,
 *           kfft_queue_fft and kfft_queue_read. Or give a plan your own memory with kfft_host_fft. Sizes and offsets
 *           are in bytes; shapes list the slowest axis first.
 * Errors    Every fallible call returns a kfft_status, and kfft_last_error() then names the cause. After a refusal an
 *           output handle is NULL and nothing else has changed. KFFT_ERROR_TIMEOUT, KFFT_ERROR_INTERRUPTED and
 *           KFFT_ERROR_DEVICE_LOST are not refusals: work may have run. The library never prints, aborts or unwinds.
 * Handles   A released, foreign or wrong-typed handle gets KFFT_ERROR_INVALID_HANDLE. Releasing NULL succeeds.
 *           Children and accepted commands keep what they need alive, so release in any order, on any thread.
 * Threads   Every call is thread-safe. It works under any floating-point traps and rounding mode, and leaves those and
 *           the exception flags as they were.
 * Exit      A process may exit with live handles and work in flight. Exit handlers and destructors of globals that
 *           predate the first device run after the drivers have gone: they can still release, but other calls get
 *           KFFT_ERROR_DEVICE_LOST, as do those of other threads. With a device open, or with NVIDIA's driver, threads
 *           remain after the program's last one, so end it with exit and not with pthread_exit. On Windows,
 *           it is the handlers and destructors of DLLs that can only release.
 * Fork      Drivers do not survive a fork. In the child of a process that has listed or opened devices, every fallible
 *           call gets KFFT_ERROR_UNSUPPORTED. Fork first, or exec. With NVIDIA's driver, the child's exit skips the
 *           handlers that predate the driver, whose own would hang the parent.
 * Structs   Zero a struct, then set struct_size to its sizeof; that goes for result structs too. Zero is each field's
 *           default. Later releases only append fields.
 * Order     A queue's commands take effect in the order of the calls. So do commands on different queues that touch
 *           the same bytes, if one of them writes. No barrier or event is ever needed.
 */

#ifndef KESTRELFFT_H
#define KESTRELFFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses and the version ---- */

/** A timeout or deadline that never passes. */
#define KFFT_FOREVER UINT64_MAX

#define KFFT_VERSION_MAJOR 1

#define KFFT_VERSION_MINOR 1

#define KFFT_VERSION_PATCH 0

/** This header's version. A library whose kfft_version is at least this has all that the header declares. */
#define KFFT_VERSION (((KFFT_VERSION_MAJOR << 16) | (KFFT_VERSION_MINOR << 8)) | KFFT_VERSION_PATCH)

/** KFFT_OK or a KFFT_ERROR_ value. Later releases may add more. */
typedef int32_t kfft_status;

#define KFFT_OK 0

/** An argument is wrong on any device. */
#define KFFT_ERROR_INVALID_ARGUMENT 1

/** A handle is NULL, released, of another type or from another copy of the library. */
#define KFFT_ERROR_INVALID_HANDLE 2

/** There is no Vulkan loader, no driver that is recent enough, or no device that fits. */
#define KFFT_ERROR_NO_DEVICE 3

/** The request is valid, but this device cannot do it. */
#define KFFT_ERROR_UNSUPPORTED 4

#define KFFT_ERROR_OUT_OF_DEVICE_MEMORY 5

#define KFFT_ERROR_OUT_OF_HOST_MEMORY 6

/** The pool's max_bytes would be exceeded. */
#define KFFT_ERROR_POOL_LIMIT 7

/** The command would read bytes of an uninitialised buffer that nothing wrote. */
#define KFFT_ERROR_UNINITIALIZED 8

/** A non-blocking queue holds its max_commands. */
#define KFFT_ERROR_QUEUE_COMMAND_LIMIT 9

/** The command does not fit the queue's max_bytes: now, if the queue is non-blocking, or ever. */
#define KFFT_ERROR_QUEUE_BYTE_LIMIT 10

/** The queue's deadline has passed. */
#define KFFT_ERROR_DEADLINE 11

/** The wait ended first. The work goes on. */
#define KFFT_ERROR_TIMEOUT 12

/** The device and its buffers' contents are gone for good. Its handles can still be released. */
#define KFFT_ERROR_DEVICE_LOST 13

/** The driver could not map host memory into the process. */
#define KFFT_ERROR_MAP_FAILED 14

/** A tuning blob or a SPIR-V module is damaged. */
#define KFFT_ERROR_BAD_DATA 15

/** A fault in the library or the driver. */
#define KFFT_ERROR_INTERNAL 16

/** Since 1.1. The device's interrupt callback ended a wait. Commands that were accepted earlier go on. */
#define KFFT_ERROR_INTERRUPTED 17

/** The library's version, as major << 16 | minor << 8 | patch. */
uint32_t kfft_version(void);

/** The constant's name, such as "KFFT_ERROR_TIMEOUT". Never NULL, and valid for good. */
const char *kfft_status_name(kfft_status status);

/**
 * A sentence about the calling thread's last failure, valid until its next one. Empty if there was none; never NULL.
 */
const char *kfft_last_error(void);

/**
 * Since 1.1. Whether the calling thread can still use the library. Asking loads no driver and never waits for one.
 *
 * It gives KFFT_ERROR_UNSUPPORTED in a child that was forked after any attempt to list, open, inspect or adopt
 * devices. It gives KFFT_ERROR_DEVICE_LOST late in the exit of a process that has ever had a device: once the exit
 * handlers that were registered after the first one was opened have run. While a device that the library opened on a
 * CPU driver is alive, other threads get that as soon as the main thread begins to exit. Calls on handles then fail
 * with the same status, except that during the exit a release or a shutdown does nothing and succeeds. On Windows,
 * "late" is after all the program's own exit handlers, when the system ends the other threads and turns to the DLLs.
 */
kfft_status kfft_process_status(void);

/* ---- Choosing a device ---- */

/**
 * The device that the variable KFFT_DEVICE names, by index, UUID or part of its name. If it is unset: a discrete GPU,
 * else an integrated one, else a CPU driver.
 */
#define KFFT_SELECT_DEFAULT 0

#define KFFT_SELECT_INDEX 1

#define KFFT_SELECT_UUID 2

/**
 * For kfft_device_desc.flags, like the next four: turn on Vulkan's validation layers, with synchronization
 * validation. Their messages go to the log.
 */
#define KFFT_DEVICE_VALIDATE 1

/** Transfer through staging memory even where the host can reach the device's. */
#define KFFT_DEVICE_FORCE_STAGING 2

/** Behave as a device without 64-bit integers. */
#define KFFT_DEVICE_NO_INT64 4

/** Behave as a device without f64. */
#define KFFT_DEVICE_NO_F64 8

/** Behave as a device without 16-bit storage. */
#define KFFT_DEVICE_NO_F16 16

/** Messages of the validation layers. */
#define KFFT_LOG_WARNING 0

/** Also what the planner chose and measured. */
#define KFFT_LOG_INFO 1

/** Also every access, barrier, submission and wait. */
#define KFFT_LOG_TRACE 2

/**
 * Receives one message, valid during the call. It may run on any thread, several at once, until the device and all its
 * children are released, and must not call the library. The wording of messages is not part of the ABI.
 */
typedef void (*kfft_log_fn)(void *user, int32_t level, const char *message);

/**
 * Asked about every 50 ms while a call waits for the device: for results, for room in a queue, for memory, for the
 * timings of KFFT_PLAN_MEASURE, or for host arrays. If it returns anything but 0, that call gives up with
 * KFFT_ERROR_INTERRUPTED. Its command is then not accepted, though a write, a read or a transform of host arrays may
 * have stored some of its bytes. Compiling and the wait of a closing device are never interrupted.
 *
 * It runs on the thread that made the call, so on several at once, until the device and all its children are released.
 * It may call the library, but must neither shut the device down nor repeat the call that is waiting.
 */
typedef int32_t (*kfft_interrupt_fn)(void *user);

/** Which device to open, and how. */
typedef struct kfft_device_desc {
    uint32_t struct_size;
    /** KFFT_DEVICE_ bits. */
    uint32_t flags;
    /** A KFFT_SELECT_ constant. */
    int32_t select;
    /** For KFFT_SELECT_INDEX: the place in kfft_device_list. */
    uint32_t index;
    /** For KFFT_SELECT_UUID. */
    uint8_t uuid[16];
    /** Behave as a device with this much shared memory per workgroup (at least 16384), if that is less. 0: no limit. */
    uint32_t max_shared_bytes;
    /** Likewise for threads per workgroup (at least 128). */
    uint32_t max_threads;
    /** Likewise for workgroups per dispatch. */
    uint32_t max_groups;
    /** How many plans, and how many kernels, the device remembers after their release. 0: 256. */
    uint32_t cache_entries;
    /** NULL: no logging. */
    kfft_log_fn log;
    void *log_user;
    /** The most detailed KFFT_LOG_ level to receive. */
    int32_t log_level;
    /** Must be 0. */
    uint32_t reserved;
    /** Since 1.1. NULL: waits are never interrupted. */
    kfft_interrupt_fn interrupt;
    void *interrupt_user;
} kfft_device_desc;

/* ---- What a device offers ---- */

#define KFFT_DEVICE_TYPE_OTHER 0

#define KFFT_DEVICE_TYPE_DISCRETE 1

#define KFFT_DEVICE_TYPE_INTEGRATED 2

#define KFFT_DEVICE_TYPE_VIRTUAL 3

#define KFFT_DEVICE_TYPE_CPU 4

/** The library can run on the device. */
#define KFFT_FEATURE_USABLE 1

#define KFFT_FEATURE_F64 2

#define KFFT_FEATURE_F16 4

/** Queues can make marks. */
#define KFFT_FEATURE_MARKS 8

/** Buffers can be exported and imported as file descriptors, or on Windows as NT handles. */
#define KFFT_FEATURE_SHARED_BUFFERS 16

/** So can semaphores. */
#define KFFT_FEATURE_SHARED_SEMAPHORES 32

/** kfft_buffer_import_host works. */
#define KFFT_FEATURE_HOST_IMPORT 64

/** Since 1.1. The device is of the CUDA back end, which kestrelfft_cuda.h describes. */
#define KFFT_FEATURE_CUDA 128

typedef struct kfft_device_info {
    uint32_t struct_size;
    /** The place in kfft_device_list, or in kfft_cuda_device_list. */
    uint32_t index;
    /** A KFFT_DEVICE_TYPE_ constant. */
    int32_t device_type;
    /** KFFT_FEATURE_ bits. */
    uint32_t features;
    /** The same as in Vulkan and CUDA. */
    uint8_t uuid[16];
    /** The largest device-local heap. */
    uint64_t memory_bytes;
    /** The PCI vendor. */
    uint32_t vendor_id;
    /** Per workgroup. */
    uint32_t max_shared_bytes;
    /** Per workgroup. */
    uint32_t max_threads;
    uint32_t subgroup_size;
    /** Multiprocessors or compute units; 0 if the driver does not say. */
    uint32_t processors;
    /** How many hardware queues the library spreads its queues over. */
    uint32_t hardware_queues;
    char name[256];
    char driver[256];
    /** Why the device is not usable; empty if it is. */
    char rejection[256];
    /** What the address and size of imported host memory must be multiples of; 0 without KFFT_FEATURE_HOST_IMPORT. */
    uint64_t host_import_alignment;
    /** Since 1.1. No buffer in device memory can be larger. Some drivers stop near 4 GiB, whatever memory_bytes is. */
    uint64_t max_buffer_bytes;
} kfft_device_info;

/* ---- Devices ---- */

/** A GPU, with a cache of plans and kernels. Objects of two devices never mix, even on one GPU. */
typedef struct kfft_device kfft_device;

/**
 * Stores in `count` how many Vulkan devices there are, usable or not, and describes the first `capacity` of them.
 * Set struct_size in infos[0]; it holds for the whole array. `infos` may be NULL if `capacity` is 0.
 */
kfft_status kfft_device_list(kfft_device_info *infos, uint32_t capacity, uint32_t *count);

/**
 * Opens a device; a NULL `desc` opens the default one. KFFT_ERROR_NO_DEVICE says what is missing, and why each device
 * was passed over.
 */
kfft_status kfft_device_create(const kfft_device_desc *desc, struct kfft_device **out);

/** Describes an open device, with the limits and features that its descriptor left it. */
kfft_status kfft_device_get_info(struct kfft_device *device, kfft_device_info *info);

/**
 * Submits all the device's queues, released ones included, and waits for their commands so far. A CUDA device
 * waits for all the work of its context, and takes no timeout but KFFT_FOREVER.
 */
kfft_status kfft_device_finish(struct kfft_device *device, uint64_t timeout_ns);

/**
 * Forgets cached plans and kernels, and returns the library's own idle scratch, staging and table memory to the
 * driver, waiting for the work that last used it. A CUDA device returns only the scratch of work that was awaited.
 */
kfft_status kfft_device_trim(struct kfft_device *device);

/**
 * The device closes with the last of its handles and its children's. That last release waits for work in flight, and
 * drops the commands that still wait for a semaphore's signal.
 */
kfft_status kfft_device_release(struct kfft_device *device);

/**
 * Releases the device and every handle that came from it, and returns once its queues' work has finished, calls on
 * other threads have returned, and all its Vulkan objects are destroyed. From then on no callback runs, and whatever
 * the library borrowed (an adopted device, wrapped buffers, imported host memory) may be destroyed. Waits for a signal
 * that has not come are given up. Command buffers of your own that use its objects must have finished first.
 */
kfft_status kfft_device_shutdown(struct kfft_device *device);

/* ---- Pools ---- */

#define KFFT_MEMORY_DEVICE 0

/** Pinned host memory, which can be mapped, and which the device reads and writes over the bus. */
#define KFFT_MEMORY_HOST 1

/** Start with a retention cap of zero. */
#define KFFT_POOL_RETAIN_NOTHING 1

/** A retention cap that keeps everything. */
#define KFFT_UNLIMITED UINT64_MAX

/**
 * Takes slabs of memory from the driver and cuts buffers from them in constant time. Released memory is reused at
 * once, even while its last owner's work is in flight: the next owner's commands are ordered behind that work.
 */
typedef struct kfft_pool kfft_pool;

typedef struct kfft_pool_desc {
    uint32_t struct_size;
    /** A KFFT_MEMORY_ constant. */
    int32_t memory;
    /** A cap on what the pool holds from the driver. 0: none. */
    uint64_t max_bytes;
    /**
     * The first retention cap; see kfft_pool_set_retention. 0: the default retention, which keeps slabs without a
     * buffer until the pool must grow. It then returns, without waiting, those that are too small for the request,
     * unless kfft_pool_reserve asked for them.
     */
    uint64_t retain_bytes;
    /** KFFT_POOL_ bits. */
    uint32_t flags;
    /** Must be 0. */
    uint32_t reserved;
} kfft_pool_desc;

typedef struct kfft_pool_stats {
    uint32_t struct_size;
    /** How many allocations the pool holds from the driver. */
    uint32_t slabs;
    /** The capacities of the live buffers. */
    uint64_t used_bytes;
    /** Released and not yet reused, with work on them unfinished. */
    uint64_t pending_bytes;
    /** Held from the driver: used, pending and idle. */
    uint64_t reserved_bytes;
    uint64_t peak_used_bytes;
    uint64_t peak_pending_bytes;
    uint64_t peak_reserved_bytes;
    /** The largest buffer that needs no new slab. */
    uint64_t largest_free_bytes;
    /** Buffers so far that start in memory which the pool had never handed out. */
    uint64_t fresh_count;
    /** The other buffers so far. Empty ones count as neither. */
    uint64_t reused_count;
} kfft_pool_stats;

/** A NULL `desc` gives an uncapped device pool with the default retention. */
kfft_status kfft_pool_create(kfft_device *device, const struct kfft_pool_desc *desc, struct kfft_pool **out);

kfft_status kfft_pool_get_stats(struct kfft_pool *pool, struct kfft_pool_stats *stats);

/**
 * Caps the bytes that the pool keeps in slabs without a buffer: 0 keeps none, KFFT_UNLIMITED all, even those that
 * later buffers have outgrown. A slab that work still uses goes later, at a release or a wait; this call does not
 * wait.
 */
kfft_status kfft_pool_set_retention(struct kfft_pool *pool, uint64_t bytes);

/**
 * Makes sure that `bytes` contiguous bytes are free, so that later buffers need not call the driver. A lower retention
 * cap is raised to `bytes`, and the default retention keeps them when the pool grows.
 */
kfft_status kfft_pool_reserve(struct kfft_pool *pool, uint64_t bytes);

/**
 * Returns slabs without a buffer to the driver, until at most `keep_bytes` of them are left. Waits for the work that
 * last used them.
 */
kfft_status kfft_pool_trim(struct kfft_pool *pool, uint64_t keep_bytes);

/** The pool's buffers stay valid, and its memory goes back to the driver with the last of them. */
kfft_status kfft_pool_release(struct kfft_pool *pool);

/* ---- Buffers ---- */

/**
 * Never zero the buffer. Reading bytes that nothing wrote then gets KFFT_ERROR_UNINITIALIZED, until it is committed.
 */
#define KFFT_BUFFER_UNINITIALIZED 1

/** Give the buffer an allocation of its own, which counts towards the pool's cap and is never kept for reuse. */
#define KFFT_BUFFER_DEDICATED 2

/**
 * As KFFT_BUFFER_DEDICATED, and the buffer can be exported or given to CUDA. Only in a KFFT_MEMORY_DEVICE pool, on a
 * device with KFFT_FEATURE_SHARED_BUFFERS.
 */
#define KFFT_BUFFER_EXPORTABLE 4

/** A range of device or pinned host memory, or a view of part of one. */
typedef struct kfft_buffer kfft_buffer;

typedef struct kfft_buffer_info {
    uint32_t struct_size;
    /** A KFFT_MEMORY_ constant. */
    int32_t memory;
    uint64_t bytes;
    /** What the buffer takes from its pool. For a view, the same as `bytes`. */
    uint64_t capacity;
    /** 1 if its memory served an earlier buffer, else 0. */
    uint32_t reused;
    /** 1 if all of it may be read, else 0. */
    uint32_t initialized;
} kfft_buffer_info;

/**
 * Creates a buffer that reads as zeros; bytes that are overwritten first are never zeroed. `flags` has KFFT_BUFFER_
 * bits. The call waits for the device only where it would otherwise run out of memory.
 */
kfft_status kfft_buffer_create(kfft_pool *pool, uint64_t bytes, uint32_t flags, struct kfft_buffer **out);

/**
 * Creates a buffer for a packed row-major array of `rank` axes (at most KFFT_MAX_RANK), slowest first. Unless
 * `strides` is NULL, it receives the `rank` strides, in elements.
 */
kfft_status kfft_buffer_create_shaped(kfft_pool *pool,
                                      uint64_t element_bytes,
                                      uint32_t rank,
                                      const uint64_t *shape,
                                      uint32_t flags,
                                      int64_t *strides,
                                      struct kfft_buffer **out);

/**
 * Creates a handle to `bytes` bytes at `offset`. It shares their contents and state, and keeps the whole buffer alive.
 */
kfft_status kfft_buffer_view(struct kfft_buffer *buffer, uint64_t offset, uint64_t bytes, struct kfft_buffer **out);

kfft_status kfft_buffer_get_info(struct kfft_buffer *buffer, struct kfft_buffer_info *info);

/**
 * Allows all bytes of an uninitialised buffer or view to be read, whatever they hold. Call it after writing through a
 * mapping, which the library cannot see.
 */
kfft_status kfft_buffer_commit(struct kfft_buffer *buffer);

/**
 * Waits for all commands so far that touch a KFFT_MEMORY_HOST buffer, and gives its address (NULL if it is empty).
 * The address stays valid until the buffer is released, and needs no unmapping or flushing. After a later command on
 * those bytes, map again or wait for the queue before touching them.
 */
kfft_status kfft_buffer_map(struct kfft_buffer *buffer, void **out);

/**
 * Gives the address at which kernels find the buffer (0 if it is empty), for a kernel that follows pointers. It does
 * not change. A dispatch that uses it must still declare the buffer, with KFFT_PASS_NOTHING.
 */
kfft_status kfft_buffer_get_address(struct kfft_buffer *buffer, uint64_t *address);

/** The memory goes back to its pool with the last view of it. Commands that use it still complete. */
kfft_status kfft_buffer_release(struct kfft_buffer *buffer);

/* ---- Queues ---- */

/** A full queue refuses a command instead of waiting for room. */
#define KFFT_QUEUE_NONBLOCKING 1

/**
 * An ordered, bounded stream of commands. Work that takes the device about 50 microseconds or more starts by itself.
 * Shorter commands are collected into batches, and begin at the latest when the queue is submitted, waited on, full or
 * released, or when another queue needs their results.
 */
typedef struct kfft_queue kfft_queue;

typedef struct kfft_queue_desc {
    uint32_t struct_size;
    /** KFFT_QUEUE_ bits. */
    uint32_t flags;
    /** A bound on the commands that are accepted and not yet complete. One call is one command. 0: 4096. */
    uint64_t max_commands;
    /** A bound on the bytes of those commands' destinations. A single command above it is always refused. 0: none. */
    uint64_t max_bytes;
} kfft_queue_desc;

typedef struct kfft_queue_load {
    uint32_t struct_size;
    /** The queue's KFFT_QUEUE_ bits. */
    uint32_t flags;
    /** Accepted and not yet complete. */
    uint64_t commands;
    uint64_t bytes;
    /** The bounds in force; KFFT_UNLIMITED for none. */
    uint64_t max_commands;
    uint64_t max_bytes;
    /** Pinned memory that holds the data of unfinished writes. */
    uint64_t staged_bytes;
} kfft_queue_load;

/**
 * A NULL `desc` gives a blocking queue with the default bounds. Queues are spread over the device's hardware queues,
 * so one's transfers can overlap another's transforms.
 */
kfft_status kfft_queue_create(kfft_device *device, const struct kfft_queue_desc *desc, struct kfft_queue **out);

/** Starts all accepted commands. Unless `ticket` is NULL, it receives a number that stands for them on this queue. */
kfft_status kfft_queue_submit(struct kfft_queue *queue, uint64_t *ticket);

/** Waits for one of this queue's tickets. KFFT_ERROR_TIMEOUT means not yet; a timeout of 0 polls. */
kfft_status kfft_queue_wait(struct kfft_queue *queue, uint64_t ticket, uint64_t timeout_ns);

/**
 * Makes the later commands of `queue` wait, on the device, for a ticket of `other`. Commands that share bytes never
 * need this.
 */
kfft_status kfft_queue_wait_for(struct kfft_queue *queue, struct kfft_queue *other, uint64_t ticket);

/** Submits, and waits for all commands so far. A timeout of 0 submits and polls. */
kfft_status kfft_queue_finish(struct kfft_queue *queue, uint64_t timeout_ns);

/** As kfft_queue_finish, and on success reports the commands and bytes that were outstanding. Either may be NULL. */
kfft_status kfft_queue_flush(struct kfft_queue *queue, uint64_t timeout_ns, uint64_t *commands, uint64_t *bytes);

/** A snapshot of what the queue holds. It submits nothing. */
kfft_status kfft_queue_get_load(struct kfft_queue *queue, struct kfft_queue_load *load);

/** CLOCK_MONOTONIC, or on Windows the performance counter, in nanoseconds. */
uint64_t kfft_now(void);

/**
 * From this time of kfft_now on, new commands get KFFT_ERROR_DEADLINE, and so do those that are waiting for room.
 * Accepted commands still complete. KFFT_FOREVER clears the deadline. Cheap enough to call before every command.
 */
kfft_status kfft_queue_set_deadline(struct kfft_queue *queue, uint64_t deadline_ns);

/**
 * Enqueues a command that notes the device's time once all earlier ones have finished. A queue keeps its latest 1024
 * marks.
 */
kfft_status kfft_queue_mark(struct kfft_queue *queue, uint64_t *mark);

/** Waits for the mark `to`, and gives the device time since the earlier mark `from`. */
kfft_status kfft_queue_elapsed(struct kfft_queue *queue, uint64_t from, uint64_t to, uint64_t *ns);

/** Submits what the queue holds, which still completes. */
kfft_status kfft_queue_release(struct kfft_queue *queue);

/* ---- Transfers and fills ---- */

/**
 * Copies `bytes` bytes from the caller's memory, at any offset, and is done with `src` when it returns. It may
 * wait for the queue's earlier commands, even on a non-blocking queue, if it has more than 4 MiB or the queue already
 * stages 64 MiB. Behind a semaphore that has no signal yet, the first limit is 32 MiB. For a transfer that never
 * waits, copy from a KFFT_MEMORY_HOST buffer.
 */
kfft_status kfft_queue_write(kfft_queue *queue, kfft_buffer *dst, uint64_t offset, const void *src, uint64_t bytes);

/** Copies `bytes` bytes to the caller's memory, from any offset, and returns when they are in `dst`. */
kfft_status kfft_queue_read(kfft_queue *queue, kfft_buffer *src, uint64_t offset, void *dst, uint64_t bytes);

/** Enqueues a copy between any two buffers, at any offsets. Overlapping ranges behave as in memmove. */
kfft_status kfft_queue_copy(kfft_queue *queue,
                            kfft_buffer *src,
                            uint64_t src_offset,
                            kfft_buffer *dst,
                            uint64_t dst_offset,
                            uint64_t bytes);

/** Enqueues a fill, at any offset, with a pattern of 1 to 256 bytes. `bytes` is a multiple of `pattern_bytes`. */
kfft_status kfft_queue_fill(kfft_queue *queue,
                            kfft_buffer *dst,
                            uint64_t offset,
                            uint64_t bytes,
                            const void *pattern,
                            uint32_t pattern_bytes);

/** As kfft_queue_fill, with the pattern that `src` holds at `src_offset` when the command runs. It may lie in `dst`. */
kfft_status kfft_queue_fill_from(kfft_queue *queue,
                                 kfft_buffer *src,
                                 uint64_t src_offset,
                                 uint32_t pattern_bytes,
                                 kfft_buffer *dst,
                                 uint64_t dst_offset,
                                 uint64_t bytes);

/* ---- Formats, named arrays and frames ---- */

/** The most axes that an array may have. */
#define KFFT_MAX_RANK 8

/**
 * Since 1.1. A format is one of these kinds of number, perhaps with KFFT_FORMAT_COMPLEX or _SPLIT added. A format of 0
 * is the array's default. A bool takes one byte. Integers are stored rounded and saturated.
 */
#define KFFT_FORMAT_BOOL 1

#define KFFT_FORMAT_I8 2

#define KFFT_FORMAT_U8 3

#define KFFT_FORMAT_I16 4

#define KFFT_FORMAT_U16 5

#define KFFT_FORMAT_I32 6

#define KFFT_FORMAT_U32 7

#define KFFT_FORMAT_I64 8

#define KFFT_FORMAT_F16 9

#define KFFT_FORMAT_BF16 10

#define KFFT_FORMAT_F32 11

#define KFFT_FORMAT_F64 12

/** An element is two numbers side by side. */
#define KFFT_FORMAT_COMPLEX 256

/**
 * An element is two numbers, in two planes of the same layout. Strides count numbers. The array's imag_offset says how
 * many numbers after the real parts the imaginary ones lie, and may be negative. 0: as many as one plane spans.
 */
#define KFFT_FORMAT_SPLIT 512

/** Since 1.1. What an input reads as beyond the ends of a framed signal, here of 1 2 3. Zeros: 0 0 | 1 2 3 | 0 0. */
#define KFFT_EDGE_ZERO 0

/** 3 2 | 1 2 3 | 2 1 */
#define KFFT_EDGE_REFLECT 1

/** 1 1 | 1 2 3 | 3 3 */
#define KFFT_EDGE_NEAREST 2

/** 2 3 | 1 2 3 | 1 2 */
#define KFFT_EDGE_WRAP 3

/**
 * Since 1.1. Cuts a long signal into frames: point i of frame f is the signal's point start + f * hop + i. In the
 * buffer, `axis` then has `length` points, and `frame_axis` has one.
 */
typedef struct kfft_frames {
    /** The axis along which i counts. */
    uint32_t axis;
    /** The batch axis along which f counts. Ignored if `hop` is 0, which makes one frame. */
    uint32_t frame_axis;
    uint64_t length;
    uint64_t hop;
    /** Half a frame before the signal, for centred frames. */
    int64_t start;
    /**
     * A KFFT_EDGE_ constant for an input. An output has 0, and drops what lies beyond its ends, or it wraps a
     * single frame.
     */
    int32_t edge;
    /** Must be 0. */
    uint32_t reserved;
} kfft_frames;

/**
 * Since 1.1. An array that formulas read or write by name. It is indexed like the input's buffer in `load`, like the
 * whole spectrum in `middle`, and like the output's buffer in `store`.
 */
typedef struct kfft_array_desc {
    const char *name;
    /** KFFT_FORMAT_ constants. 0: real f32, or f64 in an f64 plan. */
    uint32_t format;
    /** Bit i set: the array repeats along axis i, whatever its stride there. */
    uint32_t broadcast;
    uint32_t frames_count;
    /** Must be 0. */
    uint32_t reserved;
    /** For KFFT_FORMAT_SPLIT; otherwise 0. */
    int64_t imag_offset;
    /** In its elements. All 0: packed row-major over the axes along which it does not repeat. */
    int64_t strides[KFFT_MAX_RANK];
    /**
     * Cuts it into frames, pads it or rolls it, at most once along each axis, as for the input or the output. It is
     * then not used after a sum.
     */
    const struct kfft_frames *frames;
} kfft_array_desc;

/* ---- Describing a transform ---- */

/** Signal to spectrum, with the exponent -2 pi i. */
#define KFFT_FORWARD (-1)

/** Spectrum to signal. */
#define KFFT_INVERSE 1

/** inverse(forward(input) * filter): a circular convolution, with the plan's norm on both transforms. */
#define KFFT_CONVOLVE 2

/** Complex signal, complex spectrum. Complex numbers are interleaved. */
#define KFFT_KIND_COMPLEX 0

/**
 * Real signal; the spectrum keeps n / 2 + 1 bins of the last transformed axis. The inverse treats a spectrum that is
 * not Hermitian as NumPy's irfftn does.
 */
#define KFFT_KIND_REAL 1

/** Cosine and sine transforms, as SciPy defines them. The inverse is idct or idst of the same type. */
#define KFFT_KIND_R2R 2

/**
 * Since 1.1. No transform: the spectrum is the signal, or what the formulas make of it. Every axis is a batch axis,
 * but may have an extent, an origin and a shift. Between equal kinds of number, and without formulas, it copies bits.
 */
#define KFFT_KIND_MAP 3

#define KFFT_PRECISION_F32 0

#define KFFT_PRECISION_F64 1

/** Input and output in f16. Arithmetic, intermediates, filters and windows are f32. */
#define KFFT_PRECISION_F16 2

/** The inverse is scaled by 1 / n. */
#define KFFT_NORM_BACKWARD 0

/** Both directions are scaled by 1 / sqrt(n); cosine and sine transforms are orthogonalised as in SciPy. */
#define KFFT_NORM_ORTHO 1

/** The forward transform is scaled by 1 / n. */
#define KFFT_NORM_FORWARD 2

/** Neither is scaled, as in FFTW and cuFFT. */
#define KFFT_NORM_NONE 3

#define KFFT_DCT_1 1

#define KFFT_DCT_2 2

#define KFFT_DCT_3 3

#define KFFT_DCT_4 4

#define KFFT_DST_1 5

#define KFFT_DST_2 6

#define KFFT_DST_3 7

#define KFFT_DST_4 8

/**
 * The forward transform stores |X|^2 as real numbers, in which spectrum_strides then count. The plan has no inverse.
 */
#define KFFT_PLAN_POWER 1

/** Convolution multiplies by the conjugate of the filter, which gives correlation. */
#define KFFT_PLAN_CORRELATE 2

/** A window holds complex numbers instead of real ones. Only for operations whose input is complex. */
#define KFFT_PLAN_COMPLEX_WINDOW 4

/**
 * Time the best few recipes on scratch data instead of trusting the cost model. The device remembers the choice.
 * Without the memory for a copy of the arrays, the cost model decides after all.
 */
#define KFFT_PLAN_MEASURE 8

/**
 * Since 1.1. For lengths that do not come again: use general kernels, which compile once for a whole range of lengths
 * but run several times slower. They serve Fourier transforms along one axis, without formulas or a window.
 * transforms.md has the whole rule. All else is planned as usual.
 */
#define KFFT_PLAN_GENERAL 16

#define KFFT_PREPARE_FORWARD 1

#define KFFT_PREPARE_INVERSE 2

#define KFFT_PREPARE_CONVOLVE 4

/** Prepare the operations for use in place. */
#define KFFT_PREPARE_IN_PLACE 8

/** Prepare the operations for use with a window. */
#define KFFT_PREPARE_WINDOW 16

/** If no operation is named, prepare none in place of both directions. */
#define KFFT_PREPARE_NOTHING 32

/** Prepare the operations for use with KFFT_EXEC_OVERWRITE_INPUT. */
#define KFFT_PREPARE_OVERWRITE_INPUT 64

#define KFFT_SHIFT_NONE 0

/**
 * The axis is stored as NumPy's fftshift leaves it: index 0 lies at n / 2. Writing applies fftshift, reading
 * ifftshift.
 */
#define KFFT_SHIFT_FFTSHIFT 1

/** The axis is stored as ifftshift leaves it. Writing applies ifftshift, reading fftshift. */
#define KFFT_SHIFT_IFFTSHIFT 2

/**
 * Describes a transform between a signal and a spectrum. Arrays are indexed by axis, slowest first, as in C and NumPy;
 * entries past `rank` are ignored.
 *
 * A buffer begins at the lowest address that its layout touches, so strides may be negative, and is aligned to one
 * real number. An input's elements may overlap. An output's may not: with its axes sorted by |stride|, each stride
 * must exceed the span of the smaller ones.
 */
typedef struct kfft_plan_desc {
    uint32_t struct_size;
    /** A KFFT_KIND_ constant. */
    int32_t kind;
    /** A KFFT_PRECISION_ constant. */
    int32_t precision;
    /** A KFFT_NORM_ constant. */
    int32_t norm;
    /** Of the whole array, batch axes included: 1 to KFFT_MAX_RANK. */
    uint32_t rank;
    /** Bit i set: axis i is transformed. 0: all are. The others are batch axes. */
    uint32_t axes;
    /** Of the signal. A transformed axis has 1 to 2^30 points; a batch axis may have none. */
    uint64_t shape[KFFT_MAX_RANK];
    /** In the signal's elements. All 0: packed row-major. */
    int64_t signal_strides[KFFT_MAX_RANK];
    /** In the spectrum's elements. All 0: packed row-major. */
    int64_t spectrum_strides[KFFT_MAX_RANK];
    /** For KFFT_KIND_R2R: a KFFT_DCT_ or KFFT_DST_ constant on each transformed axis. Otherwise 0. */
    int32_t r2r[KFFT_MAX_RANK];
    /** KFFT_PLAN_ bits. */
    uint32_t flags;
    /**
     * KFFT_PREPARE_ bits: what to compile at creation. Anything else compiles at its first use. If no operation is
     * named, both directions are prepared, or the plan's only operation.
     */
    uint32_t prepare;
    /**
     * How many points of a transformed axis the signal's buffer holds, starting at signal_origin. The others read as
     * zeros and are not written, which pads an input and crops an output. 0: all from the origin on.
     */
    uint64_t signal_extent[KFFT_MAX_RANK];
    uint64_t signal_origin[KFFT_MAX_RANK];
    /** A KFFT_SHIFT_ constant for each transformed axis. Origin and extent count along the shifted axis. */
    int32_t signal_shift[KFFT_MAX_RANK];
    /** The same three for the spectrum. */
    uint64_t spectrum_extent[KFFT_MAX_RANK];
    uint64_t spectrum_origin[KFFT_MAX_RANK];
    int32_t spectrum_shift[KFFT_MAX_RANK];
    /**
     * The layout of a convolution's output, which is shifted like the signal. If these three are all 0, it is the
     * signal's. Otherwise they default like the signal's: to the whole axis, packed.
     */
    uint64_t output_extent[KFFT_MAX_RANK];
    uint64_t output_origin[KFFT_MAX_RANK];
    int64_t output_strides[KFFT_MAX_RANK];
    /**
     * Of a convolution's filter: a whole spectrum in natural order, in complex elements. A stride on a batch axis
     * gives each channel its own filter. All 0: packed over the transformed axes, and shared by the batch.
     */
    int64_t filter_strides[KFFT_MAX_RANK];
    /**
     * Of a window, which is indexed like the input's buffer; a stride of 0 repeats it along that axis. All 0: packed
     * over the transformed axes, and shared by the batch.
     */
    int64_t window_strides[KFFT_MAX_RANK];
    /**
     * Since 1.1, like the fields after it. KFFT_FORMAT_ constants, for arrays that hold other numbers than `kind` and
     * `precision` say. Strides count the elements of these formats.
     */
    uint32_t signal_format;
    uint32_t spectrum_format;
    uint32_t output_format;
    uint32_t filter_format;
    uint32_t window_format;
    /**
     * KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE: the only operation of the plan. 0: a plan with `middle` convolves,
     * one with other formulas or with frames goes forward, and any other does all three.
     */
    int32_t operation;
    /** For KFFT_FORMAT_SPLIT; otherwise 0. */
    int64_t signal_imag_offset;
    int64_t spectrum_imag_offset;
    int64_t output_imag_offset;
    int64_t filter_imag_offset;
    int64_t window_imag_offset;
    /**
     * Formulas like NumPy's, or NULL: for each point `x` of the input as it is read, of a convolution's spectrum, and
     * of the result as it is written. For example "x * window / 32768" and "10 * log10(mean(abs2(x), 0) + floor)".
     * They take the places of the window, the filter and KFFT_PLAN_POWER. formulas.md defines the language.
     */
    const char *load;
    const char *middle;
    const char *store;
    /** The names of the formulas' scalars, with commas or spaces between them. NULL: none. */
    const char *scalars;
    /** The arrays that the formulas name. */
    const kfft_array_desc *arrays;
    /** At most one for each axis. */
    const kfft_frames *input_frames;
    const kfft_frames *output_frames;
    uint32_t array_count;
    uint32_t input_frames_count;
    uint32_t output_frames_count;
    /** Bit i set: axis i is a part of the halved axis of a larger real spectrum, so its `freq` is its `index`. */
    uint32_t global_halved_axes;
    /** The lengths of a larger array whose indices the formulas see, from each execution's `origin` on. 0: `shape`. */
    uint64_t global_shape[KFFT_MAX_RANK];
} kfft_plan_desc;

/* ---- Plans ---- */

/** A transform with its kernels and tables. It holds no scratch, and may run on several queues at once. */
typedef struct kfft_plan kfft_plan;

/** The sizes of one operation of a plan. */
typedef struct kfft_plan_info {
    uint32_t struct_size;
    /** Kernels per execution. Each is one trip through memory, unless it is linked to the one before it. */
    uint32_t passes;
    /** The least that each buffer must hold. */
    uint64_t input_bytes;
    uint64_t output_bytes;
    /** 0 unless the operation is KFFT_CONVOLVE. */
    uint64_t filter_bytes;
    uint64_t window_bytes;
    /** Scratch for the whole batch at once, out of place. With less to be had, the batch is worked in slices. */
    uint64_t scratch_bytes;
    /** Likewise when input and output are the same buffer. A copy of the input, if one is needed, is never sliced. */
    uint64_t in_place_scratch_bytes;
    /**
     * Since 1.1, like the fields after it. KFFT_FORMAT_ constants, with the defaults filled in. 0 for an array that
     * the operation does not use, whose bytes are 0 too.
     */
    uint32_t input_format;
    uint32_t output_format;
    uint32_t filter_format;
    uint32_t window_format;
    /** How many named arrays and scalars an execution must give. */
    uint32_t array_count;
    uint32_t scalar_count;
    /**
     * What the cost model expects the device to take, out of place. It serves to compare plans, and may be far off on
     * a GPU that the model was not fitted to.
     */
    uint64_t estimated_nanoseconds;
} kfft_plan_info;

/** Since 1.1. One of a plan's named arrays. */
typedef struct kfft_array_info {
    uint32_t struct_size;
    /** KFFT_FORMAT_ constants, with the default filled in. */
    uint32_t format;
    /** The least that its buffer must hold. */
    uint64_t bytes;
    /** KFFT_ACCESS_READ, _WRITE, or both. */
    uint32_t access;
    uint32_t reserved;
} kfft_array_info;

/**
 * Plans a transform and compiles its kernels. Equal plans and kernels are shared through the device's cache, so asking
 * again is cheap. KFFT_ERROR_UNSUPPORTED means that the device lacks the precision.
 */
kfft_status kfft_plan_create(kfft_device *device, const kfft_plan_desc *desc, struct kfft_plan **out);

/** Plans `batch` packed transforms of `n` points, with KFFT_NORM_BACKWARD. `kind` is KFFT_KIND_COMPLEX or _REAL. */
kfft_status kfft_plan_create_1d(kfft_device *device,
                                int32_t kind,
                                int32_t precision,
                                uint64_t batch,
                                uint64_t n,
                                struct kfft_plan **out);

/** As kfft_plan_create_1d, for the array `[batch][rows][columns]`. */
kfft_status kfft_plan_create_2d(kfft_device *device,
                                int32_t kind,
                                int32_t precision,
                                uint64_t batch,
                                uint64_t rows,
                                uint64_t columns,
                                struct kfft_plan **out);

/** As kfft_plan_create_1d, for the array `[batch][planes][rows][columns]`. */
kfft_status kfft_plan_create_3d(kfft_device *device,
                                int32_t kind,
                                int32_t precision,
                                uint64_t batch,
                                uint64_t planes,
                                uint64_t rows,
                                uint64_t columns,
                                struct kfft_plan **out);

/**
 * `operation` is KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE. Nothing is compiled, unless the plan has
 * KFFT_PLAN_MEASURE and has yet to measure this operation.
 */
kfft_status kfft_plan_get_info(struct kfft_plan *plan, int32_t operation, struct kfft_plan_info *info);

/** Since 1.1. `index` is the array's place in kfft_plan_desc.arrays. */
kfft_status kfft_plan_get_array_info(struct kfft_plan *plan, uint32_t index, struct kfft_array_info *info);

/**
 * Describes an operation's passes out of place, on one line, for people: the wording is not part of the ABI. Like
 * snprintf, it writes at most `capacity` bytes, the closing NUL included. Unless `needed` is NULL, it receives the
 * capacity that the whole text takes.
 */
kfft_status kfft_plan_describe(struct kfft_plan *plan,
                               int32_t operation,
                               char *text,
                               uint64_t capacity,
                               uint64_t *needed);

/** Commands that use the plan still complete. */
kfft_status kfft_plan_release(struct kfft_plan *plan);

/* ---- Running plans ---- */

/** The input may be used as scratch, and is unspecified afterwards. */
#define KFFT_EXEC_OVERWRITE_INPUT 1

/** What may differ from one execution of a plan to the next. */
typedef struct kfft_exec_desc {
    uint32_t struct_size;
    /** KFFT_EXEC_ bits. */
    uint32_t flags;
    /** For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output. */
    kfft_buffer *filter;
    /** Multiplies the input as it is loaded; NULL for none. It may not overlap the output. */
    kfft_buffer *window;
    /** Where scratch comes from, for the length of this execution. NULL: the device's own pool. */
    kfft_pool *scratch_pool;
    /** Where each array begins in its buffer, in bytes. */
    uint64_t input_offset;
    uint64_t output_offset;
    uint64_t filter_offset;
    uint64_t window_offset;
    /** Run as if the plan's first batch axis had this smaller length, with the same strides. 0: its whole length. */
    uint64_t batch;
    /**
     * Scratch of the caller's own, in place of a pool's: 16-byte aligned, apart from the arrays, and unspecified
     * afterwards. kfft_plan_get_info gives its size; with less, the batch is worked in slices if it can be.
     */
    kfft_buffer *scratch;
    /** Since 1.1, like the fields after it. A buffer for each of the plan's named arrays, in their order. */
    kfft_buffer *const *arrays;
    /** Where each of those begins in its buffer, in bytes. NULL: at 0. */
    const uint64_t *array_offsets;
    /** A value for each of the plan's scalars, in their order. */
    const double *scalars;
    /** For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0. */
    const uint64_t *origin;
    uint32_t array_count;
    uint32_t scalar_count;
} kfft_exec_desc;

/**
 * Enqueues a transform; `direction` is KFFT_FORWARD or KFFT_INVERSE. Only the output's elements are written. Input and
 * output may be the same or overlap: the result is as if the input had been read first. The same complex layout at the
 * same address, and FFTW's padded real layout, cost no extra trip through memory.
 */
kfft_status kfft_queue_fft(kfft_queue *queue,
                           kfft_plan *plan,
                           int32_t direction,
                           kfft_buffer *input,
                           kfft_buffer *output);

/**
 * Enqueues KFFT_CONVOLVE with a complex or real plan. By default `filter` is one packed spectrum over the transformed
 * axes, in natural order, shared by the whole batch. It may not overlap the output.
 */
kfft_status kfft_queue_convolve(kfft_queue *queue,
                                kfft_plan *plan,
                                kfft_buffer *filter,
                                kfft_buffer *input,
                                kfft_buffer *output);

/**
 * Enqueues KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may be NULL. `input` may be
 * NULL if the plan's formulas do not read it, and `output` if they do not write it.
 */
kfft_status kfft_queue_execute(kfft_queue *queue,
                               kfft_plan *plan,
                               int32_t operation,
                               const struct kfft_exec_desc *desc,
                               kfft_buffer *input,
                               kfft_buffer *output);

/* ---- Arrays in the host's memory ---- */

/**
 * Since 1.1. Gets the fraction of a transform that is done, on the thread that made the call: 0 before anything is
 * written, then more about every hundredth or every 50 ms, and 1 at the end. Before the end, returning anything but 0
 * cancels the transform with KFFT_ERROR_INTERRUPTED. It may call the library, but must not shut the device down.
 */
typedef int32_t (*kfft_progress_fn)(void *user, double fraction);

/** Since 1.1. What may differ from one transform of host arrays to the next. All its pointers are the host's. */
typedef struct kfft_host_exec_desc {
    uint32_t struct_size;
    /** Must be 0. */
    uint32_t flags;
    /**
     * The most device memory to use, for buffers, scratch and tables together. 0: what is free. 2 MiB is enough for up
     * to 2^24 points whose lengths have no prime factor above 1000, but sums and frames keep their axes whole.
     */
    uint64_t max_device_bytes;
    /** Under Vulkan, where the buffers and the scratch come from. NULL: the device's own pool. */
    kfft_pool *pool;
    /** NULL: none. */
    kfft_progress_fn progress;
    void *progress_user;
    /** For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output. */
    const void *filter;
    /** Multiplies the input as it is loaded; NULL for none. It may not overlap the output. */
    const void *window;
    /** How many bytes there are at each array's pointer, so that too few can be refused. 0: not checked. */
    uint64_t input_bytes;
    uint64_t output_bytes;
    uint64_t filter_bytes;
    uint64_t window_bytes;
    /** A pointer for each of the plan's named arrays, in their order. */
    void *const *arrays;
    /** How many bytes there are at each of those. NULL, or 0 for one of them: not checked. */
    const uint64_t *array_bytes;
    /** A value for each of the plan's scalars, in their order. */
    const double *scalars;
    /** For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0. */
    const uint64_t *origin;
    uint32_t array_count;
    uint32_t scalar_count;
} kfft_host_exec_desc;

/** Since 1.1. What a transform of host arrays takes. */
typedef struct kfft_host_info {
    uint32_t struct_size;
    /** How often the data goes to the device and back. The time is about in proportion. */
    uint32_t crossings;
    /** Of the device's memory. */
    uint64_t device_bytes;
    /** The smallest max_device_bytes that would do. */
    uint64_t least_device_bytes;
    /** Of the host's memory, for data between crossings that the output cannot hold. */
    uint64_t host_bytes;
} kfft_host_info;

/**
 * Since 1.1. Transforms an array in your own memory, which may be a mapped file and larger than the device's, and
 * returns when the result is there. It works under both back ends, and from several threads at once.
 *
 * `direction` is KFFT_FORWARD or KFFT_INVERSE. Each pointer is the lowest address that its layout touches. Only the
 * output's elements are written. The addresses of input and output may be the same or overlap: the result is as if the
 * input had been read first. They may not be two mappings of the same memory. After a failure the output is
 * unspecified, but an input that is apart from it is intact.
 *
 * The first call compiles kernels for the pieces in which the array travels. A plan that serves only host arrays
 * should have KFFT_PREPARE_NOTHING, so that it compiles none for the whole.
 */
kfft_status kfft_host_fft(kfft_plan *plan, int32_t direction, const void *input, void *output);

/**
 * Since 1.1. As kfft_host_fft, for KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may
 * be NULL. `input` may be NULL if the plan's formulas do not read it, and `output` if they do not write it.
 *
 * A budget that is too small gives KFFT_ERROR_OUT_OF_DEVICE_MEMORY before anything is written, and the sentence has
 * the least that would do.
 */
kfft_status kfft_host_execute(kfft_plan *plan,
                              int32_t operation,
                              const struct kfft_host_exec_desc *desc,
                              const void *input,
                              void *output);

/**
 * Since 1.1. Does what kfft_host_execute would before it touches an array: it plans, compiles, and sees whether the
 * device has the memory. The arrays' pointers are only compared. NULL stands for an input, an output or an entry of
 * `arrays` that is apart from all others, but for no filter and no window.
 *
 * `info` may be NULL, which saves the search for least_device_bytes. That field is set even if the budget is refused.
 */
kfft_status kfft_host_prepare(kfft_plan *plan,
                              int32_t operation,
                              const struct kfft_host_exec_desc *desc,
                              const void *input,
                              const void *output,
                              struct kfft_host_info *info);

/* ---- Saving what a device has learnt ---- */

/**
 * Writes one versioned, checksummed blob: the choices of KFFT_PLAN_MEASURE, the driver's code for the kernels in the
 * device's cache, and everything imported. `size` receives its length. With a `capacity` of 0 that is all, and `data`
 * may be NULL; any other capacity that is too small is refused, as can happen if another thread plans in between. The
 * first export that includes a kernel compiles it again. The library itself never writes a file.
 */
kfft_status kfft_device_export_tuning(kfft_device *device, void *data, uint64_t capacity, uint64_t *size);

/**
 * Adds an exported blob to what the device knows. Plans created afterwards follow its choices without measuring, and
 * skip compiling the kernels that it holds. What comes from another GPU or driver is kept for the next export, and
 * otherwise ignored. A damaged blob gets KFFT_ERROR_BAD_DATA. A blob holds code that the driver runs, so import only
 * what you would trust as a library.
 */
kfft_status kfft_device_import_tuning(kfft_device *device, const void *data, uint64_t size);

/* ---- Kernels of your own ---- */

#define KFFT_ACCESS_READ 1

/** Bytes that the kernel leaves alone keep their values. With KFFT_ACCESS_READ, it also reads what was there. */
#define KFFT_ACCESS_WRITE 2

/** The kernel writes every byte, and reads none that it did not write, so a new buffer need not be zeroed. */
#define KFFT_ACCESS_OVERWRITE 4

/**
 * As the storage buffer at `set` and `binding`. A view must meet the device's alignment, which is at most 256 bytes.
 */
#define KFFT_PASS_BINDING 0

/** As a 64-bit device address, which the library stores in the push constants at `push_offset`. */
#define KFFT_PASS_ADDRESS 1

/** Not at all: the kernel gets it from kfft_buffer_get_address in some other way. */
#define KFFT_PASS_NOTHING 2

/**
 * A compute shader of the caller's. Its code is trusted: the library checks its interface, but a module that is not
 * valid SPIR-V for Vulkan 1.2, or that touches memory it was not given, can crash the process or corrupt any buffer.
 */
typedef struct kfft_kernel kfft_kernel;

/** The value of a specialisation constant. As an element of arrays, this struct never grows. */
typedef struct kfft_kernel_constant {
    uint32_t id;
    /** The size of the constant's type; 4 for a bool. */
    uint32_t bytes;
    const void *value;
} kfft_kernel_constant;

/** The library is done with all that this points to when the call returns. */
typedef struct kfft_kernel_desc {
    uint32_t struct_size;
    uint32_t constant_count;
    const struct kfft_kernel_constant *constants;
    /** A SPIR-V module of version 1.5 or earlier and at most 16 MiB, at any alignment. */
    const void *code;
    uint64_t code_bytes;
    /** NULL: "main". */
    const char *entry_point;
} kfft_kernel_desc;

/** An entry point, with its specialisation constants applied. */
typedef struct kfft_kernel_info {
    uint32_t struct_size;
    /** Threads per workgroup along x, y and z. */
    uint32_t group_size[3];
    uint32_t push_bytes;
    /** How many storage buffers it needs bound. */
    uint32_t bindings;
} kfft_kernel_info;

/** A buffer that a dispatch uses. Pass a view for a part of one. As an element of arrays, this struct never grows. */
typedef struct kfft_kernel_buffer {
    kfft_buffer *buffer;
    /** KFFT_ACCESS_READ, _WRITE, both, or _OVERWRITE. */
    uint32_t access;
    /** A KFFT_PASS_ constant. */
    int32_t pass;
    uint32_t set;
    uint32_t binding;
    uint32_t push_offset;
    /** Must be 0. */
    uint32_t reserved;
} kfft_kernel_buffer;

/** The library is done with all that this points to when the call returns. */
typedef struct kfft_dispatch_desc {
    uint32_t struct_size;
    uint32_t buffer_count;
    /** Every buffer that the kernel touches. */
    const struct kfft_kernel_buffer *buffers;
    /** The push constants. With the addresses, they must fill each member of the kernel's block. */
    const void *push;
    uint64_t push_bytes;
} kfft_dispatch_desc;

/**
 * Compiles an entry point of a module. Equal kernels are shared through the device's cache. A damaged module gets
 * KFFT_ERROR_BAD_DATA, a missing entry point or constant KFFT_ERROR_INVALID_ARGUMENT, and one that needs more than the
 * device has, or descriptors other than storage buffers, KFFT_ERROR_UNSUPPORTED. On an adopted device, capabilities
 * that the library does not know are taken to be enabled.
 */
kfft_status kfft_kernel_create(kfft_device *device, const struct kfft_kernel_desc *desc, struct kfft_kernel **out);

/** Describes what a dispatch of the kernel must supply. */
kfft_status kfft_kernel_get_info(struct kfft_kernel *kernel, struct kfft_kernel_info *info);

/** Commands that use the kernel still complete. */
kfft_status kfft_kernel_release(struct kfft_kernel *kernel);

/**
 * Enqueues a dispatch of so many workgroups, ordered like any other command by the buffers that `desc` declares. Its
 * bytes are those of the buffers that it writes. Bindings and push constants that do not match the kernel's are
 * refused.
 */
kfft_status kfft_queue_dispatch(kfft_queue *queue,
                                struct kfft_kernel *kernel,
                                const struct kfft_dispatch_desc *desc,
                                uint32_t groups_x,
                                uint32_t groups_y,
                                uint32_t groups_z);

/* ---- Shared memory ---- */

/**
 * The allocation is dedicated to its VkBuffer, and an importer must say so and repeat that buffer: its size,
 * exclusive sharing, and the usages storage buffer, device address, and transfer source and destination.
 */
#define KFFT_SHARED_DEDICATED 1

/**
 * An allocation as an opaque file descriptor, or on Windows as an NT handle, with all that an importer needs. Another
 * process gets the descriptor over a Unix socket or by inheritance, the handle through DuplicateHandle, and the other
 * fields as they are.
 */
typedef struct kfft_shared_buffer {
    uint32_t struct_size;
    /** Always the caller's to close. On Windows an export gives -1, and an import ignores it. */
    int32_t fd;
    /** Of the buffer, which starts at the allocation's first byte. It is also the VkBuffer's size. */
    uint64_t bytes;
    uint64_t allocation_bytes;
    /** Vulkan's memory type index. */
    uint32_t memory_type;
    /** KFFT_SHARED_ bits. */
    uint32_t flags;
    uint8_t device_uuid[16];
    /** For an import, all zeros skip the check that the driver is the same. */
    uint8_t driver_uuid[16];
    /** Since 1.1. On Windows an NT handle, always the caller's to close. Elsewhere it is NULL. */
    void *handle;
} kfft_shared_buffer;

/**
 * Gives a new descriptor (closed on exec) or handle (not inherited) of a whole buffer that is KFFT_BUFFER_EXPORTABLE
 * or was imported. The memory lives until the last of those and its last import are gone. The zeros of a new buffer
 * are stored first; commit an uninitialised one that only others write.
 *
 * The library cannot see what others do to the memory. Order that with a semaphore, or by finishing the queue.
 */
kfft_status kfft_buffer_export(kfft_buffer *buffer, struct kfft_shared_buffer *shared);

/**
 * Makes a buffer of memory that this library or any Vulkan program exported from the same GPU and driver; others get
 * KFFT_ERROR_UNSUPPORTED. It belongs to no pool, and may be read at once. The library duplicates the descriptor or
 * handle, so the caller's stays open whether or not the call succeeds. Commands on two imports of one allocation are
 * not ordered.
 */
kfft_status kfft_buffer_import(kfft_device *device, const struct kfft_shared_buffer *shared, kfft_buffer **out);

/**
 * Makes a KFFT_MEMORY_HOST buffer of the caller's own writable memory, without a copy. `address` and `bytes` are
 * multiples of the device's host_import_alignment. Keep the memory until the buffer and its views are released and the
 * queues that used them have finished. Touch it only as you would a mapping.
 */
kfft_status kfft_buffer_import_host(kfft_device *device, void *address, uint64_t bytes, kfft_buffer **out);

/* ---- Semaphores ---- */

/** The semaphore can be exported. Needs KFFT_FEATURE_SHARED_SEMAPHORES. */
#define KFFT_SEMAPHORE_EXPORTABLE 1

/**
 * The signal has been submitted already, and depends on nothing that has not, so the device can wait for it by itself.
 * If that is not true, all the device's queues may hang.
 */
#define KFFT_WAIT_SUBMITTED 1

/**
 * A 64-bit counter that only rises, for ordering queues against other processes, other APIs and the host. The
 * library's own commands never need one.
 */
typedef struct kfft_semaphore kfft_semaphore;

/** Creates a semaphore with the value 0. `flags` has KFFT_SEMAPHORE_ bits. */
kfft_status kfft_semaphore_create(kfft_device *device, uint32_t flags, struct kfft_semaphore **out);

/**
 * Gives a new opaque descriptor (closed on exec) of a KFFT_SEMAPHORE_EXPORTABLE semaphore. It is the caller's to
 * close. Windows has no descriptors, and gets KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_semaphore_export(struct kfft_semaphore *semaphore, int32_t *fd);

/**
 * Imports the opaque descriptor of a timeline semaphore of the same GPU and driver. The library duplicates `fd`, so
 * the caller's stays open whether or not the call succeeds. Windows gets KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_semaphore_import(kfft_device *device, int32_t fd, struct kfft_semaphore **out);

/**
 * Since 1.1. As kfft_semaphore_export, for Windows: gives a new opaque NT handle (not inherited), which is the
 * caller's to close. Other systems get KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_semaphore_export_handle(struct kfft_semaphore *semaphore, void **handle);

/**
 * Since 1.1. As kfft_semaphore_import, for Windows: `handle` is an opaque NT handle, and stays the caller's. Other
 * systems get KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_semaphore_import_handle(kfft_device *device, void *handle, struct kfft_semaphore **out);

/** The value that the semaphore has now. */
kfft_status kfft_semaphore_get_value(struct kfft_semaphore *semaphore, uint64_t *value);

/** Raises the semaphore to `value` from the host. No other signal of it may be pending. */
kfft_status kfft_semaphore_signal(struct kfft_semaphore *semaphore, uint64_t value);

/** Waits on the host until the semaphore has at least `value`. A timeout of 0 polls. */
kfft_status kfft_semaphore_wait(struct kfft_semaphore *semaphore, uint64_t value, uint64_t timeout_ns);

/** Commands that use the semaphore still complete. */
kfft_status kfft_semaphore_release(struct kfft_semaphore *semaphore);

/**
 * Submits the queue, to raise the semaphore to `value` once all its commands so far have finished. `value` must be
 * above every earlier one. Signals through one handle run in the order of the calls, even on different queues.
 */
kfft_status kfft_queue_signal_semaphore(kfft_queue *queue, struct kfft_semaphore *semaphore, uint64_t value);

/**
 * Makes the queue's later commands wait until the semaphore has at least `value`. It is a command like any other,
 * and the signal may come at any later time: until it has, a thread of the library holds back those commands and the
 * ones that need their results, while all others go on. Memory that held commands use is not reused. `flags` has
 * KFFT_WAIT_ bits.
 */
kfft_status kfft_queue_wait_semaphore(kfft_queue *queue,
                                      struct kfft_semaphore *semaphore,
                                      uint64_t value,
                                      uint32_t flags);

/* ---- Sharing buffers with CUDA ---- */

/**
 * Gives CUDA's device pointer to a buffer that is KFFT_BUFFER_EXPORTABLE or imported, or to a view of one. It is valid
 * in the GPU's primary context, which CUDA's runtime uses, until the buffer is released. As with cudaFree, CUDA's work
 * is then awaited: by the release, or by the call that sees the buffer's last command finish. The zeros of a new
 * buffer are stored first.
 *
 * CUDA's driver (12.0 or later) is loaded on demand. Without it, or if it does not have this GPU, the three CUDA calls
 * get KFFT_ERROR_UNSUPPORTED.
 */
kfft_status kfft_buffer_get_cuda_pointer(kfft_buffer *buffer, void **out);

/**
 * Submits the queue, and makes the later work of `stream` wait for its commands so far and for any queue's on
 * `buffer`. Like any command, it waits on the host only if the queue is full. `stream` is a cudaStream_t or CUstream
 * that is not being captured; NULL is the legacy default stream. Enqueue nothing on the buffer until it is taken back.
 * Other buffers that only this queue uses need no call of their own.
 */
kfft_status kfft_queue_give_to_cuda(kfft_queue *queue, kfft_buffer *buffer, void *stream);

/**
 * Makes the queue's later commands, and any queue's on `buffer`, wait for the work of `stream` so far. That work
 * must not depend on anything that has yet to be submitted. The whole buffer then counts as written. It need not have
 * been given first.
 */
kfft_status kfft_queue_take_from_cuda(kfft_queue *queue, kfft_buffer *buffer, void *stream);

#ifdef __cplusplus
}
#endif

#endif
