#include <stdlib.h>

#include "back_end.h"

struct vulkan {
    struct back_end base;
    /* By KFFT_MEMORY_ constant. */
    kfft_pool *pools[2];
    /* 0 if the device imports no host memory. */
    uint64_t import_alignment;
    uint64_t tickets[LANES][SLOTS];
    /* The lane's last wait failed, so it may have work left. */
    bool is_busy[LANES];
};

static struct vulkan *vulkan(struct back_end *self) {
    return (struct vulkan *)self;
}

static kfft_status enter(struct back_end *self) {
    (void)self;
    return KFFT_OK;
}

static void leave(struct back_end *self) {
    (void)self;
}

/* A driver's own pinned memory may be of a kind that neither a network card nor another process can be given. */
static bool import_from_heap(struct vulkan *self, struct memory *memory) {
    uint64_t alignment = self->import_alignment;
    if (!alignment) return false;
    uint64_t bytes = round_up(memory->bytes, alignment);
    if (allocate(bytes + alignment, 1, &memory->heap)) return false;
    kfft_buffer *buffer;
    memory->host = (char *)round_up((uintptr_t)memory->heap, alignment);
    if (kfft_buffer_import_host(self->base.device, memory->host, bytes, &buffer)) {
        free(memory->heap);
        memory->heap = NULL;
        return false;
    }
    memory->base = buffer;
    return true;
}

static kfft_status take(struct back_end *self, int32_t kind, struct memory *memory) {
    if (kind == KFFT_MEMORY_HOST && import_from_heap(vulkan(self), memory)) return KFFT_OK;
    kfft_buffer *buffer;
    TRY(core(kfft_buffer_create(vulkan(self)->pools[kind], memory->bytes, KFFT_BUFFER_UNINITIALIZED, &buffer)));
    memory->base = buffer;
    TRY(core(kfft_buffer_commit(buffer)));
    void *host = NULL;
    if (kind == KFFT_MEMORY_HOST) TRY(core(kfft_buffer_map(buffer, &host)));
    memory->host = host;
    return KFFT_OK;
}

static void give_back(struct back_end *self, struct memory *memory) {
    kfft_buffer_release(memory->base);
    if (!memory->heap) return;
    bool may_be_in_use = vulkan(self)->is_busy[OUTBOUND] || vulkan(self)->is_busy[INBOUND];
    kfft_status status = may_be_in_use ? kfft_device_finish(self->device, KFFT_FOREVER) : KFFT_OK;
    /* Better a leak than a download into memory that has another owner. */
    if (!status || status == KFFT_ERROR_DEVICE_LOST) free(memory->heap);
}

static kfft_status execute(struct back_end *self, enum lane lane, kfft_plan *plan, int32_t operation,
                           const struct operands *operands) {
    kfft_buffer *arrays[MAX_ARRAYS + 1];
    uint64_t offsets[MAX_ARRAYS + 1];
    for (uint32_t i = 0; i < operands->array_count; i++)
        arrays[i] = operands->arrays[i].base, offsets[i] = operands->arrays[i].offset;
    kfft_exec_desc desc = {
        .struct_size = sizeof desc, .flags = operands->flags, .scratch_pool = operands->scratch_pool,
        .input_offset = operands->input.offset, .output_offset = operands->output.offset, .arrays = arrays,
        .array_offsets = offsets, .array_count = operands->array_count, .scalars = operands->scalars,
        .scalar_count = operands->scalar_count, .origin = operands->origin};
    kfft_buffer *input = operands->input.base, *output = operands->output.base;
    return core(kfft_queue_execute(self->lanes[lane], plan, operation, &desc, input, output));
}

static kfft_status copy(struct back_end *self, enum lane lane, struct place from, struct place to, uint64_t bytes) {
    return core(kfft_queue_copy(self->lanes[lane], from.base, from.offset, to.base, to.offset, bytes));
}

static kfft_status mark(struct back_end *self, enum lane lane, uint64_t slot) {
    return core(kfft_queue_submit(self->lanes[lane], &vulkan(self)->tickets[lane][slot]));
}

static kfft_status poll_mark(struct back_end *self, enum lane lane, uint64_t slot, bool *is_reached) {
    kfft_status status = kfft_queue_wait(self->lanes[lane], vulkan(self)->tickets[lane][slot], 0);
    *is_reached = !status;
    return status == KFFT_ERROR_TIMEOUT ? KFFT_OK : core(status);
}

static kfft_status finish(struct back_end *self, enum lane lane) {
    kfft_status status = core(kfft_queue_finish(self->lanes[lane], KFFT_FOREVER));
    vulkan(self)->is_busy[lane] = status && status != KFFT_ERROR_INVALID_HANDLE;
    return status;
}

static void close_vulkan(struct back_end *self) {
    kfft_queue_release(self->lanes[INBOUND]);
    kfft_pool_release(vulkan(self)->pools[KFFT_MEMORY_DEVICE]);
    kfft_pool_release(vulkan(self)->pools[KFFT_MEMORY_HOST]);
    free(self);
}

kfft_status vulkan_open(kfft_device *device, bool has_exchanges, struct back_end **out) {
    static const struct back_end_calls CALLS = {enter, leave, take,      give_back, execute,
                                                copy,  mark,  poll_mark, finish,    close_vulkan};
    struct vulkan *self;
    TRY(allocate(1, sizeof *self, &self));
    *out = &self->base;
    self->base = (struct back_end){.calls = &CALLS, .device = device};
    if (!has_exchanges) return KFFT_OK;

    kfft_device_info info = {.struct_size = sizeof info};
    TRY(core(kfft_device_get_info(device, &info)));
    self->import_alignment = info.host_import_alignment;
    for (int32_t kind = KFFT_MEMORY_DEVICE; kind <= KFFT_MEMORY_HOST; kind++) {
        kfft_pool_desc pool = {.struct_size = sizeof pool, .memory = kind, .flags = KFFT_POOL_RETAIN_NOTHING};
        TRY(core(kfft_pool_create(device, &pool, &self->pools[kind])));
    }
    kfft_queue *inbound;
    TRY(core(kfft_queue_create(device, NULL, &inbound)));
    self->base.lanes[INBOUND] = inbound;
    return KFFT_OK;
}
