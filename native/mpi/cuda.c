/* The core has no calls for streams and events, so those come from CUDA's driver, which the core has loaded. */
#include <dlfcn.h>
#include <stdlib.h>

#include "back_end.h"

enum { NON_BLOCKING_STREAM = 1, UNTIMED_EVENT = 2 };
enum { OUT_OF_MEMORY = 2, INVALID_HANDLE = 400, NOT_READY = 600 };

struct driver {
    int (*cuCtxPushCurrent_v2)(void *context);
    int (*cuCtxPopCurrent_v2)(void **context);
    int (*cuStreamCreate)(void **stream, unsigned flags);
    int (*cuStreamDestroy_v2)(void *stream);
    int (*cuEventCreate)(void **event, unsigned flags);
    int (*cuEventRecord)(void *event, void *stream);
    int (*cuEventQuery)(void *event);
    int (*cuEventDestroy_v2)(void *event);
};

struct cuda {
    struct back_end base;
    void *library;
    struct driver driver;
    void *events[LANES][SLOTS];
};

#define FIND(self, name) \
    TRY((*(void **)&self->driver.name = dlsym(self->library, #name)) \
            ? KFFT_OK \
            : fail(KFFT_ERROR_UNSUPPORTED, "CUDA's driver has no " #name))

#define CALL(self, name, ...) status_of(#name, cuda(self)->driver.name(__VA_ARGS__))

static struct cuda *cuda(struct back_end *self) {
    return (struct cuda *)self;
}

static kfft_status status_of(const char *function, int result) {
    if (!result) return KFFT_OK;
    /* Those from 700 to 719 are a kernel's faults, which end the context. */
    kfft_status status = result == OUT_OF_MEMORY           ? KFFT_ERROR_OUT_OF_DEVICE_MEMORY
                         : result == INVALID_HANDLE        ? KFFT_ERROR_INVALID_ARGUMENT
                         : result >= 700 && result <= 719 ? KFFT_ERROR_DEVICE_LOST
                                                           : KFFT_ERROR_INTERNAL;
    return fail(status, "%s failed with CUDA's error %d", function, result);
}

/* An MPI that takes device pointers needs the context to be current too. */
static kfft_status enter(struct back_end *self) {
    void *context;
    TRY(core(kfft_cuda_device_get_context(self->device, &context)));
    return CALL(self, cuCtxPushCurrent_v2, context);
}

static void leave(struct back_end *self) {
    void *context;
    cuda(self)->driver.cuCtxPopCurrent_v2(&context);
}

static kfft_status take(struct back_end *self, int32_t kind, struct memory *memory) {
    TRY(core(kfft_cuda_allocate(self->device, kind, memory->bytes, &memory->base)));
    if (kind == KFFT_MEMORY_HOST) memory->host = memory->base;
    return KFFT_OK;
}

static void give_back(struct back_end *self, struct memory *memory) {
    kfft_cuda_free(self->device, memory->base);
}

static kfft_status execute(struct back_end *self, enum lane lane, kfft_plan *plan, int32_t operation,
                           const struct operands *operands) {
    void *arrays[MAX_ARRAYS + 1];
    for (uint32_t i = 0; i < operands->array_count; i++) arrays[i] = place_pointer(operands->arrays[i]);
    kfft_cuda_exec_desc desc = {
        .struct_size = sizeof desc, .flags = operands->flags, .arrays = arrays, .array_count = operands->array_count,
        .scalars = operands->scalars, .scalar_count = operands->scalar_count, .origin = operands->origin};
    return core(kfft_cuda_execute(plan, operation, &desc, place_pointer(operands->input),
                                  place_pointer(operands->output), self->lanes[lane]));
}

static kfft_status copy(struct back_end *self, enum lane lane, struct place from, struct place to, uint64_t bytes) {
    return core(kfft_cuda_copy(self->device, place_pointer(from), place_pointer(to), bytes, self->lanes[lane]));
}

static kfft_status mark(struct back_end *self, enum lane lane, uint64_t slot) {
    return CALL(self, cuEventRecord, cuda(self)->events[lane][slot], self->lanes[lane]);
}

static kfft_status poll_mark(struct back_end *self, enum lane lane, uint64_t slot, bool *is_reached) {
    int result = cuda(self)->driver.cuEventQuery(cuda(self)->events[lane][slot]);
    *is_reached = !result;
    return result == NOT_READY ? KFFT_OK : status_of("cuEventQuery", result);
}

static kfft_status finish(struct back_end *self, enum lane lane) {
    return core(kfft_cuda_synchronize(self->device, self->lanes[lane]));
}

static void close_cuda(struct back_end *base) {
    struct cuda *self = cuda(base);
    void *context;
    /* A context that has gone took its streams and events along. */
    if (base->lanes[INBOUND] && !kfft_cuda_device_get_context(base->device, &context)) {
        for (int lane = 0; lane < LANES; lane++)
            for (int slot = 0; slot < SLOTS && self->events[lane][slot]; slot++)
                self->driver.cuEventDestroy_v2(self->events[lane][slot]);
        self->driver.cuStreamDestroy_v2(base->lanes[INBOUND]);
    }
    if (self->library) dlclose(self->library);
    free(self);
}

static kfft_status find_driver(struct cuda *self) {
    self->library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!self->library) return fail(KFFT_ERROR_UNSUPPORTED, "%s", dlerror());
    FIND(self, cuCtxPushCurrent_v2);
    FIND(self, cuCtxPopCurrent_v2);
    FIND(self, cuStreamCreate);
    FIND(self, cuStreamDestroy_v2);
    FIND(self, cuEventCreate);
    FIND(self, cuEventRecord);
    FIND(self, cuEventQuery);
    FIND(self, cuEventDestroy_v2);
    return KFFT_OK;
}

static kfft_status create_stream_and_events(struct back_end *self) {
    TRY(CALL(self, cuStreamCreate, &self->lanes[INBOUND], NON_BLOCKING_STREAM));
    for (int lane = 0; lane < LANES; lane++)
        for (int slot = 0; slot < SLOTS; slot++)
            TRY(CALL(self, cuEventCreate, &cuda(self)->events[lane][slot], UNTIMED_EVENT));
    return KFFT_OK;
}

kfft_status cuda_open(kfft_device *device, bool has_exchanges, struct back_end **out) {
    static const struct back_end_calls CALLS = {enter, leave, take,      give_back, execute,
                                                copy,  mark,  poll_mark, finish,    close_cuda};
    struct cuda *self;
    TRY(allocate(1, sizeof *self, &self));
    *out = &self->base;
    self->base = (struct back_end){.calls = &CALLS, .device = device};
    if (!has_exchanges) return KFFT_OK;

    TRY(find_driver(self));
    TRY(enter(*out));
    kfft_status status = create_stream_and_events(*out);
    leave(*out);
    return status;
}
