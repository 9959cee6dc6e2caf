#include "arguments.h"

#include <inttypes.h>
#include <stddef.h>

#include "sized.h"

/* One of the caller's arrays. `room` is what lies from its place on, or UINT64_MAX if that is not known. */
struct given {
    const char *name;
    struct place place;
    uint64_t room;
};

struct all_given {
    struct given input, output, filter, arrays[MAX_ARRAYS];
    bool has_unsupported_option;
};

static kfft_status check_counts(const struct problem *problem, const struct operands *operands, const void *arrays) {
    REQUIRE(operands->array_count == problem->desc.array_count, "array_count is %u, but the plan has %u arrays",
            operands->array_count, problem->desc.array_count);
    REQUIRE(operands->scalar_count == problem->scalar_count, "scalar_count is %u, but the plan has %u scalars",
            operands->scalar_count, problem->scalar_count);
    REQUIRE(arrays || !operands->array_count, "arrays is NULL, but array_count is %u", operands->array_count);
    REQUIRE(operands->scalars || !operands->scalar_count, "scalars is NULL, but scalar_count is %u",
            operands->scalar_count);
    REQUIRE(operands->flags <= KFFT_EXEC_OVERWRITE_INPUT, "flags is %#x, which has more than KFFT_EXEC_ bits",
            operands->flags);
    return KFFT_OK;
}

static kfft_status in_buffer(const char *name, kfft_buffer *buffer, uint64_t offset, struct given *given) {
    kfft_buffer_info info = {.struct_size = sizeof info};
    kfft_status status = buffer ? kfft_buffer_get_info(buffer, &info) : KFFT_OK;
    if (status) return fail(status, "%s: %s", name, kfft_last_error());
    *given = (struct given){name, {buffer, offset}, info.bytes - MIN(offset, info.bytes)};
    return KFFT_OK;
}

static kfft_status read_vulkan(const struct problem *problem, const struct call *call, struct all_given *all,
                               struct operands *operands) {
    kfft_exec_desc desc = {0};
    if (call->desc) TRY(sized_read("desc", call->desc, offsetof(kfft_exec_desc, arrays), &desc, sizeof desc));
    *operands = (struct operands){.flags = desc.flags, .scratch_pool = desc.scratch_pool, .scalars = desc.scalars,
                                  .scalar_count = desc.scalar_count, .array_count = desc.array_count};
    TRY(check_counts(problem, operands, desc.arrays));
    all->has_unsupported_option = desc.window || desc.batch || desc.scratch || desc.origin;
    TRY(in_buffer("input", call->input, desc.input_offset, &all->input));
    TRY(in_buffer("output", call->output, desc.output_offset, &all->output));
    TRY(in_buffer("filter", desc.filter, desc.filter_offset, &all->filter));
    for (uint32_t i = 0; i < desc.array_count; i++)
        TRY(in_buffer(problem->arrays[i].name, desc.arrays[i], desc.array_offsets ? desc.array_offsets[i] : 0,
                      &all->arrays[i]));
    return KFFT_OK;
}

static struct given at_pointer(const char *name, const void *pointer, uint64_t bytes) {
    return (struct given){name, {(void *)pointer, 0}, bytes ? bytes : UINT64_MAX};
}

static kfft_status read_cuda(const struct problem *problem, const struct call *call, struct all_given *all,
                             struct operands *operands) {
    kfft_cuda_exec_desc desc = {0};
    if (call->desc) TRY(sized_read("desc", call->desc, offsetof(kfft_cuda_exec_desc, arrays), &desc, sizeof desc));
    *operands = (struct operands){.flags = desc.flags, .scalars = desc.scalars, .scalar_count = desc.scalar_count,
                                  .array_count = desc.array_count};
    TRY(check_counts(problem, operands, desc.arrays));
    all->has_unsupported_option = desc.window || desc.batch || desc.scratch || desc.origin;
    all->input = at_pointer("input", call->input, desc.input_bytes);
    all->output = at_pointer("output", call->output, desc.output_bytes);
    all->filter = at_pointer("filter", desc.filter, desc.filter_bytes);
    for (uint32_t i = 0; i < desc.array_count; i++)
        all->arrays[i] = at_pointer(problem->arrays[i].name, desc.arrays[i], desc.array_bytes ? desc.array_bytes[i] : 0);
    return KFFT_OK;
}

/* An array of which nothing is needed gets no place. */
static kfft_status accept(const struct given *given, uint64_t bytes, struct place *place) {
    if (!bytes) return KFFT_OK;
    REQUIRE(given->place.base, "%s is NULL, but its box takes %" PRIu64 " bytes", given->name, bytes);
    REQUIRE(given->room >= bytes, "%s has %" PRIu64 " bytes, but its box takes %" PRIu64, given->name, given->room, bytes);
    *place = given->place;
    return KFFT_OK;
}

kfft_status arguments_read(const struct program *program, const struct call *call, struct operands *operands) {
    const struct problem *problem = program->problem;
    const kfft_mpi_plan_info *info = &program->info;
    struct all_given all;
    REQUIRE(!call->is_fft || call->operation != KFFT_CONVOLVE, "direction must be KFFT_FORWARD or KFFT_INVERSE");
    if (call->is_cuda != problem->is_cuda)
        return fail(KFFT_ERROR_UNSUPPORTED, problem->is_cuda ? "the plan is of a CUDA device; use kfft_mpi_cuda_execute"
                                                             : "the plan is of a Vulkan device; use kfft_mpi_queue_execute");
    TRY((call->is_cuda ? read_cuda : read_vulkan)(problem, call, &all, operands));
    if (all.has_unsupported_option)
        return fail(KFFT_ERROR_UNSUPPORTED, "desc has a window, a batch, scratch or an origin, which do not apply here");
    bool takes_filter = call->operation == KFFT_CONVOLVE && !problem->desc.middle;
    REQUIRE(takes_filter || !all.filter.place.base, "filter is given, but only a convolution without `middle` has one");

    uint32_t count = problem->desc.array_count;
    TRY(accept(&all.input, info->input_bytes, &operands->input));
    TRY(accept(&all.output, info->output_bytes, &operands->output));
    TRY(accept(&all.filter, info->filter_bytes, &operands->arrays[count]));
    for (uint32_t i = 0; i < count; i++)
        TRY(accept(&all.arrays[i], array_bytes(&problem->arrays[i]), &operands->arrays[i]));
    return KFFT_OK;
}
