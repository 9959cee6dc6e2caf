/* All that a plan needs of Vulkan or of CUDA. */
#ifndef BACK_END_H
#define BACK_END_H

#include "exchange.h"

/* A byte of a kfft_buffer, or one after a CUDA pointer. */
struct place {
    void *base;
    uint64_t offset;
};

struct memory {
    void *base;
    uint64_t bytes;
    /* Where the host finds pinned memory. */
    char *host;
    /* What the layer took from the heap for that, or NULL. */
    void *heap;
};

/* The arguments of an execution, under either back end. */
struct operands {
    struct place input, output, arrays[MAX_ARRAYS + 1];
    const double *scalars;
    const uint64_t *origin;
    kfft_pool *scratch_pool;
    uint32_t flags, array_count, scalar_count;
};

/*
 * Transforms and downloads go in the caller's queue or stream. Uploads have one of the plan's, so that both directions
 * of the bus work at once. Only the host orders the two, by their marks.
 */
enum lane { OUTBOUND, INBOUND, LANES };

struct back_end {
    const struct back_end_calls *calls;
    kfft_device *device;
    /* Queues or streams. */
    void *lanes[LANES];
};

struct back_end_calls {
    /* Around an execution with several ranks. `leave` follows only if `enter` succeeded. */
    kfft_status (*enter)(struct back_end *self);
    void (*leave)(struct back_end *self);
    /* `kind` is a KFFT_MEMORY_ constant. The memory is to be freed whatever happens. */
    kfft_status (*allocate)(struct back_end *self, int32_t kind, struct memory *memory);
    void (*free)(struct back_end *self, struct memory *memory);
    kfft_status (*execute)(struct back_end *self, enum lane lane, kfft_plan *plan, int32_t operation,
                           const struct operands *operands);
    kfft_status (*copy)(struct back_end *self, enum lane lane, struct place from, struct place to, uint64_t bytes);
    /* Starts a lane's work so far. Each lane has a mark for each slot. */
    kfft_status (*mark)(struct back_end *self, enum lane lane, uint64_t slot);
    kfft_status (*poll)(struct back_end *self, enum lane lane, uint64_t slot, bool *is_reached);
    kfft_status (*finish)(struct back_end *self, enum lane lane);
    void (*close)(struct back_end *self);
};

/* `out` is to be closed whatever happens, unless it is NULL. Without `has_exchanges`, it has only `execute`. */
kfft_status vulkan_open(kfft_device *device, bool has_exchanges, struct back_end **out);
kfft_status cuda_open(kfft_device *device, bool has_exchanges, struct back_end **out);

static inline struct place place_after(struct place place, uint64_t bytes) {
    return (struct place){place.base, place.offset + bytes};
}

/* Under CUDA. */
static inline char *place_pointer(struct place place) {
    return (char *)((uintptr_t)place.base + place.offset);
}

#endif
