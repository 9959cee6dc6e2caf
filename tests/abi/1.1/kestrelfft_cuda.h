/*
 * KestrelFFT under CUDA: plans that run on your own device pointers, in your own streams. Link with -lkestrelfft.
 * Generated from src/ffi/cuda by `make header`; do not edit. The conventions of kestrelfft.h hold here too.
 * Since 1.1. It needs none of CUDA's headers or libraries: only the driver, for CUDA 12.0 or later, at run time.
 *
 * Start     Take a device with kfft_cuda_device_current, make a plan of it with kfft_plan_create, and kfft_cuda_fft.
 * Devices   A CUDA device is a kfft_device with KFFT_FEATURE_CUDA. It takes the kfft_device_ and kfft_plan_ calls of
 *           kestrelfft.h, tuning included. It has no pools, queues, kernels or semaphores: those calls get
 *           KFFT_ERROR_UNSUPPORTED, as does a Vulkan device or plan here.
 * Contexts  A device works in one context, and every call leaves the thread's current one as it was. Once that context
 *           is reset or destroyed, or a kernel has faulted in it, calls that use the GPU get KFFT_ERROR_DEVICE_LOST.
 * Streams   A `stream` is a cudaStream_t or CUstream of the device's context. NULL is the legacy default stream, and
 *           cudaStreamPerThread works. Only streams order work. Several may run one plan at once, each with its own
 *           scratch.
 * Graphs    A stream may be capturing. The graph then keeps the plan's kernels and tables for as long as it needs them.
 *           Without scratch of your own, it may get nodes that allocate and free. As with cudaDeviceSynchronize,
 *           kfft_device_finish spoils any capture in the context.
 * Waits     Freeing a kernel's memory waits for the context's work. Any call that compiles, trims or releases may do
 *           that, so a plan can be released while it runs.
 */

#ifndef KESTRELFFT_CUDA_H
#define KESTRELFFT_CUDA_H

#include "kestrelfft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

/**
 * As kfft_device_list, for the GPUs that CUDA sees, in its order. KFFT_ERROR_NO_DEVICE means that there is no driver,
 * one for a CUDA before 12.0, or no GPU.
 */
kfft_status kfft_cuda_device_list(kfft_device_info *infos, uint32_t capacity, uint32_t *count);

/**
 * Gives a new handle to the device that the whole process shares for the calling thread's current context. A thread
 * that has none gets the primary context of GPU 0, as from CUDA's runtime. Only the first call for a context opens a
 * device, and its cache of plans then outlasts the handles. Since other code may be using it,
 * kfft_device_shutdown only releases the one handle.
 */
kfft_status kfft_cuda_device_current(kfft_device **out);

/**
 * Opens a device of your own in `context`, a CUcontext. If that is NULL, `desc` may select a GPU by index or UUID, for
 * its primary context; by default the context is the one that kfft_cuda_device_current would use.
 *
 * `desc` may be NULL. Only the kfft_host_ calls ask its interrupt callback. KFFT_DEVICE_VALIDATE, _FORCE_STAGING and
 * _NO_INT64 get KFFT_ERROR_UNSUPPORTED, and a GPU below compute capability 7.0 gets KFFT_ERROR_NO_DEVICE.
 */
kfft_status kfft_cuda_device_create(const kfft_device_desc *desc, void *context, kfft_device **out);

/** Gives the device's CUcontext. The reference to a primary context that the library retained stays the library's. */
kfft_status kfft_cuda_device_get_context(kfft_device *device, void **context);

/* ---- Running plans ---- */

/** What may differ from one execution of a plan to the next. */
typedef struct kfft_cuda_exec_desc {
    uint32_t struct_size;
    /** KFFT_EXEC_ bits. */
    uint32_t flags;
    /** For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output. */
    const void *filter;
    /** Multiplies the input as it is loaded; NULL for none. It may not overlap the output. */
    const void *window;
    /**
     * Scratch of your own, with which nothing is allocated: 16-byte aligned, apart from the arrays, and unspecified
     * afterwards. NULL: the library takes what it needs from a pool of its own, in the stream's order.
     */
    void *scratch;
    /**
     * kfft_plan_get_info gives the size. Arrays that overlap only in part need its scratch_bytes, its input_bytes and
     * 512 more. With less, the batch is worked in slices if it can be, which may compile.
     */
    uint64_t scratch_bytes;
    /** Run as if the plan's first batch axis had this smaller length, with the same strides. 0: its whole length. */
    uint64_t batch;
    /** How many bytes there are at each array's pointer, so that too few can be refused. 0: not checked. */
    uint64_t input_bytes;
    uint64_t output_bytes;
    uint64_t filter_bytes;
    uint64_t window_bytes;
    /** A pointer for each of the plan's named arrays, in their order. */
    void *const *arrays;
    /** How many bytes there are at each of those. NULL, or 0 for one of them: not checked. */
    const uint64_t *array_bytes;
    /**
     * A value for each of the plan's scalars, in their order. They are in host memory, and are read during the call.
     */
    const double *scalars;
    /** For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0. */
    const uint64_t *origin;
    uint32_t array_count;
    uint32_t scalar_count;
} kfft_cuda_exec_desc;

/**
 * Adds a transform to `stream`; `direction` is KFFT_FORWARD or KFFT_INVERSE. Each pointer is the lowest address that
 * its layout touches, and is aligned to one real number. Only the output's elements are written. Input and output may
 * be the same or overlap: the result is as if the input had been read first.
 *
 * A use that kfft_plan_desc.prepare named neither compiles nor waits, if its pointers are aligned to two real numbers,
 * or for a map to 16 bytes. Any other compiles the first time.
 */
kfft_status kfft_cuda_fft(kfft_plan *plan, int32_t direction, const void *input, void *output, void *stream);

/**
 * As kfft_cuda_fft, for KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may be NULL.
 * `input` may be NULL if the plan's formulas do not read it, and `output` if they do not write it.
 */
kfft_status kfft_cuda_execute(kfft_plan *plan,
                              int32_t operation,
                              const struct kfft_cuda_exec_desc *desc,
                              const void *input,
                              void *output,
                              void *stream);

/* ---- Memory, without a toolkit ---- */

/**
 * Allocates KFFT_MEMORY_DEVICE or KFFT_MEMORY_HOST, aligned to 256 bytes and not zeroed. 0 bytes give NULL. The memory
 * lasts until it is freed or the device closes.
 */
kfft_status kfft_cuda_allocate(kfft_device *device, int32_t memory, uint64_t bytes, void **out);

/** Waits for the context's work, and frees what kfft_cuda_allocate gave on this device. Freeing NULL succeeds. */
kfft_status kfft_cuda_free(kfft_device *device, void *pointer);

/**
 * Adds a copy to `stream`, between ranges that do not overlap. Each may be device memory, pinned memory or any other
 * of the host's; with the last kind the call may wait. Keep both until the stream has finished the copy.
 */
kfft_status kfft_cuda_copy(kfft_device *device, const void *src, void *dst, uint64_t bytes, void *stream);

/** Waits for the work of `stream`, which is not being captured. A kernel that has failed is reported here. */
kfft_status kfft_cuda_synchronize(kfft_device *device, void *stream);

#ifdef __cplusplus
}
#endif

#endif
