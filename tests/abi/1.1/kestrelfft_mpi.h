/*
 * KestrelFFT over MPI: 2D and 3D transforms of an array that is spread over the GPUs of many ranks. Since 1.1.
 * Compile with mpicc, and link with -lkestrelfft_mpi -lkestrelfft. The conventions of kestrelfft.h hold here too.
 *
 * Start     After MPI_Init, open a device with kfft_mpi_device_create. Describe the whole array in a
 *           kfft_mpi_plan_desc, and this rank's part by its boxes, or let kfft_mpi_make_slabs choose them. Then
 *           kfft_mpi_plan_create and kfft_mpi_queue_fft.
 * Ranks     A call that is "collective" is made by every rank of the communicator, in the same order, even by those
 *           whose boxes are empty. As in kestrelfft.h, a field named `rank` is a number of axes.
 * Errors    If a collective call fails on one rank, it fails on all. Each gets the status of the lowest rank that
 *           failed, and kfft_mpi_last_error() names that rank and the cause. Only a rank that passes no valid
 *           communicator or plan cannot tell the others. If MPI itself fails within a plan, it ends the job.
 * Threads   MPI is called only on the caller's thread. A plan takes one call at a time.
 */

#ifndef KESTRELFFT_MPI_H
#define KESTRELFFT_MPI_H

#include <mpi.h>

#include "kestrelfft.h"
#include "kestrelfft_cuda.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/** As kfft_last_error, for the calling thread's last failure in a function of this header. */
const char *kfft_mpi_last_error(void);

/**
 * Collective. Lets the ranks give up together after a call of kestrelfft.h or kestrelfft_cuda.h: each passes the status
 * that it got. It succeeds if all passed KFFT_OK, and otherwise fails with the status and the kfft_last_error of the
 * lowest rank that did not.
 */
kfft_status kfft_mpi_share_status(MPI_Comm comm, kfft_status status);

/* ---- A GPU for each rank ---- */

/**
 * Collective. As kfft_device_create, but by default the ranks of a node take its GPUs in turn, and share them if there
 * are too few. Only the best kind counts: discrete GPUs, else integrated ones, else any other. `desc` may be NULL. If
 * it selects a device, or the variable KFFT_DEVICE names one, the rank takes that.
 */
kfft_status kfft_mpi_device_create(MPI_Comm comm, const kfft_device_desc *desc, kfft_device **out);

/**
 * Collective. The same for the GPUs that CUDA sees, each in its primary context. To use that GPU through CUDA's runtime
 * too, pass the `index` from kfft_device_get_info to cudaSetDevice.
 */
kfft_status kfft_mpi_cuda_device_create(MPI_Comm comm, const kfft_device_desc *desc, kfft_device **out);

/* ---- Describing a transform ---- */

/**
 * The part of a global array that one rank holds, packed in its buffer. Real rows have no padding, even in place.
 * The boxes of all ranks cover the array and do not overlap. They may have any sizes. Entries past the array's `rank`
 * are ignored. This struct never grows.
 */
typedef struct kfft_mpi_box {
    /** For each axis of the global array, the first index in the box. */
    uint64_t origin[KFFT_MAX_RANK];
    /** For each axis, how many points the box has. If one is 0, the box is empty. */
    uint64_t extent[KFFT_MAX_RANK];
    /**
     * The axes as they lie in the buffer, slowest first, the same in every box that is not empty. All 0: row-major.
     * With {1, 0, 2}, the point (i, j, k) of the box is element (j * extent[0] + i) * extent[2] + k.
     */
    uint32_t order[KFFT_MAX_RANK];
} kfft_mpi_box;

/** For kfft_mpi_plan_desc.flags, like the next: plan the ranks' own transforms with KFFT_PLAN_MEASURE. */
#define KFFT_MPI_PLAN_MEASURE 1

/** Exchange through pinned memory even where MPI says that it takes CUDA's device pointers. */
#define KFFT_MPI_PLAN_FORCE_STAGING 2

/**
 * Describes a transform along all axes of a global array. All but the boxes is the same on every rank. A field without
 * a comment means what it does in kfft_plan_desc.
 */
typedef struct kfft_mpi_plan_desc {
    uint32_t struct_size;
    /** KFFT_KIND_COMPLEX or KFFT_KIND_REAL. */
    int32_t kind;
    /** KFFT_PRECISION_F32 or KFFT_PRECISION_F64. */
    int32_t precision;
    int32_t norm;
    /** The number of axes: 2 or 3. */
    uint32_t rank;
    /** KFFT_MPI_PLAN_ bits. */
    uint32_t flags;
    /** Of the global signal. */
    uint64_t shape[KFFT_MAX_RANK];
    /** This rank's part of the input of a forward transform or a convolution, and of an inverse's output. */
    kfft_mpi_box signal_box;
    /**
     * Its part of the output of a forward transform, the input of an inverse one, and a convolution's filter. A real
     * signal's spectrum has n / 2 + 1 bins along the last axis. Ignored if the plan has a `middle` that names no array.
     */
    kfft_mpi_box spectrum_box;
    /** Its part of a convolution's output. If this is empty on every rank, the output lies like the input. */
    kfft_mpi_box output_box;
    int32_t operation;
    uint32_t prepare;
    /** In these formulas `index`, `freq` and `size` speak of the global array. Sums get KFFT_ERROR_UNSUPPORTED. */
    const char *load;
    const char *middle;
    const char *store;
    const char *scalars;
    /**
     * Each has only a `name`, a `format` that is not split, and `broadcast`. A rank holds the part in the input's box
     * for `load`, in spectrum_box for `middle` and in the output's box for `store`, packed in that box's order.
     */
    const kfft_array_desc *arrays;
    uint32_t array_count;
    /** Must be 0. */
    uint32_t reserved;
    /** About how many bytes of a box are transformed and sent at a time. 0: the library chooses. */
    uint64_t chunk_bytes;
} kfft_mpi_plan_desc;

/**
 * For the next two calls: leave the spectrum on the ranks that finish it, which saves an exchange in each
 * direction. Its boxes then have the whole of axis 0, and the order {1, 0, 2}, or {1, 0} in 2D.
 */
#define KFFT_MPI_TRANSPOSED 1

/**
 * Sets signal_box and spectrum_box to this rank's slabs, from the `kind`, `rank` and `shape` in `desc`. Axis 0 is
 * shared out in the order of the ranks, and the first ones get a plane more if it does not divide. With
 * KFFT_MPI_TRANSPOSED in `flags`, the spectrum is cut along axis 1 instead. Slabs take the fewest exchanges.
 */
kfft_status kfft_mpi_make_slabs(MPI_Comm comm, uint32_t flags, kfft_mpi_plan_desc *desc);

/**
 * As kfft_mpi_make_slabs, but a row-major grid of ranks, as nearly square as their number allows, cuts axes 0 and 1.
 * With KFFT_MPI_TRANSPOSED it cuts axes 1 and 2 of the spectrum. Pencils can keep more ranks busy than there are
 * planes. In 2D they are slabs.
 */
kfft_status kfft_mpi_make_pencils(MPI_Comm comm, uint32_t flags, kfft_mpi_plan_desc *desc);

/* ---- Plans ---- */

/** One rank's share of a transform, with the device memory and the pinned memory that its exchanges need. */
typedef struct kfft_mpi_plan kfft_mpi_plan;

/** One operation of a plan, on this rank. */
typedef struct kfft_mpi_plan_info {
    uint32_t struct_size;
    /** How often the ranks exchange the array. 0 means one plain plan, on the rank that holds it all. */
    uint32_t exchanges;
    /** The least that each buffer must hold. One that needs 0 bytes may be NULL. */
    uint64_t input_bytes;
    uint64_t output_bytes;
    uint64_t filter_bytes;
    /** KFFT_FORMAT_ constants. 0 for an array that the formulas do not use. */
    uint32_t input_format;
    uint32_t output_format;
    /** What the plan holds for the operation. Operations share it. The rank's own transforms may take scratch too. */
    uint64_t device_bytes;
    uint64_t pinned_bytes;
    /** In how many chunks the exchanges go, all together. */
    uint64_t chunks;
    /** What one execution sends to other ranks, and receives from them. */
    uint64_t sent_bytes;
    uint64_t received_bytes;
    /** The part of sent_bytes that MPI takes straight from device memory. */
    uint64_t direct_bytes;
} kfft_mpi_plan_info;

/**
 * Collective. Plans a transform on this rank's device, of either back end. Keep the handle `device` until the plan is
 * released. The plan works in a duplicate of `comm`, so its messages never meet yours. Boxes that overlap or leave a
 * gap, and descriptors that differ between ranks, get KFFT_ERROR_INVALID_ARGUMENT.
 */
kfft_status kfft_mpi_plan_create(MPI_Comm comm,
                                 kfft_device *device,
                                 const kfft_mpi_plan_desc *desc,
                                 kfft_mpi_plan **out);

/** `operation` is KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE. Nothing is compiled, and no device memory is taken. */
kfft_status kfft_mpi_plan_get_info(kfft_mpi_plan *plan, int32_t operation, kfft_mpi_plan_info *info);

/** Describes this rank's part of the array at `index` in kfft_mpi_plan_desc.arrays. */
kfft_status kfft_mpi_plan_get_array_info(kfft_mpi_plan *plan, uint32_t index, kfft_array_info *info);

/** Collective, but may also follow MPI_Finalize. kfft_device_shutdown does not release these plans. */
kfft_status kfft_mpi_plan_release(kfft_mpi_plan *plan);

/* ---- Running plans ---- */

/**
 * Collective. Runs a transform after the commands of `queue` so far, and later commands see its result. `direction` is
 * KFFT_FORWARD or KFFT_INVERSE. With more than one rank, the call waits until all have finished. With one, it is
 * kfft_queue_fft.
 *
 * Input and output may be the same or overlap. A separate input is never changed. If a buffer is missing or too small
 * on some rank, or the ranks ask for different operations, none writes anything. After other failures the outputs are
 * unspecified. Either way the plan can run again.
 */
kfft_status kfft_mpi_queue_fft(kfft_queue *queue,
                               kfft_mpi_plan *plan,
                               int32_t direction,
                               kfft_buffer *input,
                               kfft_buffer *output);

/**
 * Collective. As kfft_mpi_queue_fft, for KFFT_CONVOLVE. `filter` is this rank's box of a spectrum, as the plan's
 * forward transform makes it. It may not overlap the output.
 */
kfft_status kfft_mpi_queue_convolve(kfft_queue *queue,
                                    kfft_mpi_plan *plan,
                                    kfft_buffer *filter,
                                    kfft_buffer *input,
                                    kfft_buffer *output);

/**
 * Collective. As kfft_mpi_queue_fft, for any operation, with the options in `desc`, which may be NULL. Its scalars are
 * the same on every rank. It has no `window`, `batch`, `scratch` or `origin`.
 */
kfft_status kfft_mpi_queue_execute(kfft_queue *queue,
                                   kfft_mpi_plan *plan,
                                   int32_t operation,
                                   const kfft_exec_desc *desc,
                                   kfft_buffer *input,
                                   kfft_buffer *output);

/**
 * Collective. As kfft_mpi_queue_fft, for a plan of a CUDA device, on device pointers and in `stream`. With more than
 * one rank, the stream may not be capturing.
 */
kfft_status kfft_mpi_cuda_fft(kfft_mpi_plan *plan, int32_t direction, const void *input, void *output, void *stream);

/** Collective. As kfft_mpi_queue_execute, for a plan of a CUDA device. */
kfft_status kfft_mpi_cuda_execute(kfft_mpi_plan *plan,
                                  int32_t operation,
                                  const kfft_cuda_exec_desc *desc,
                                  const void *input,
                                  void *output,
                                  void *stream);

#ifdef __cplusplus
}
#endif

#endif
