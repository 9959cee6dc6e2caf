#include "arguments.h"

#include <inttypes.h>
#include <stddef.h>

#include "sized.h"

/* One of the caller's arrays. */
struct given {
    const char *name;
    struct place place;
    /* What lies from its place on, or UINT64_MAX if that is not known; and what its box takes. */
    uint64_t room, bytes;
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
    *given = (struct given){name, {buffer, offset}, info.bytes - MIN(offset, info.bytes), 0};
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
    return (struct given){name, {(void *)pointer, 0}, bytes ? bytes : UINT64_MAX, 0};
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
    for (uint32_t i = 0; i < desc.array_count; i++) {
        uint64_t bytes = desc.array_bytes ? desc.array_bytes[i] : 0;
        all->arrays[i] = at_pointer(problem->arrays[i].name, desc.arrays[i], bytes);
    }
    return KFFT_OK;
}

/* An array of which nothing is needed gets no place. */
static kfft_status accept(struct given *given, uint64_t bytes, struct place *place) {
    if (!bytes) return KFFT_OK;
    REQUIRE(given->place.base, "%s is NULL, but its box takes %" PRIu64 " bytes", given->name, bytes);
    REQUIRE(given->room >= bytes, "%s has %" PRIu64 " bytes, but its box takes %" PRIu64, given->name,
            given->room, bytes);
    given->bytes = bytes;
    *place = given->place;
    return KFFT_OK;
}

/* A wrapped Vulkan buffer may have no address. */
static bool find_address(bool is_cuda, const struct given *given, uint64_t *address) {
    *address = (uintptr_t)given->place.base;
    return is_cuda || !kfft_buffer_get_address(given->place.base, address);
}

static kfft_status check_apart(bool is_cuda, const struct given *one, const struct given *other) {
    uint64_t first = 0, second = 0;
    if (one == other || !one->bytes || !other->bytes) return KFFT_OK;
    bool have_one_base = one->place.base == other->place.base;
    if (!have_one_base && !(find_address(is_cuda, one, &first) && find_address(is_cuda, other, &second)))
        return KFFT_OK;
    first += one->place.offset, second += other->place.offset;
    REQUIRE(first >= second + other->bytes || second >= first + one->bytes, "%s overlaps %s", one->name, other->name);
    return KFFT_OK;
}

/* The core sees only the arrays of one stage at a time. */
static kfft_status check_overlaps(const struct problem *problem, const struct all_given *all) {
    uint32_t count = problem->desc.array_count;
    for (uint32_t i = 0; i <= count; i++) {
        const struct given *read = i < count ? &all->arrays[i] : &all->filter;
        TRY(check_apart(problem->is_cuda, read, &all->output));
        for (uint32_t other = 0; other < count; other++)
            if (problem->arrays[other].access & KFFT_ACCESS_WRITE)
                TRY(check_apart(problem->is_cuda, read, &all->arrays[other]));
    }
    return KFFT_OK;
}

kfft_status arguments_read(const struct program *program, const struct call *call, struct operands *operands) {
    const struct problem *problem = program->problem;
    const kfft_mpi_plan_info *info = &program->info;
    struct all_given all;
    REQUIRE(!call->is_fft || call->operation != KFFT_CONVOLVE, "direction must be KFFT_FORWARD or KFFT_INVERSE");
    if (call->is_cuda != problem->is_cuda)
        return fail(KFFT_ERROR_UNSUPPORTED, "the plan is of a %s device; use kfft_mpi_%s_execute",
                    problem->is_cuda ? "CUDA" : "Vulkan", problem->is_cuda ? "cuda" : "queue");
    TRY((call->is_cuda ? read_cuda : read_vulkan)(problem, call, &all, operands));
    if (all.has_unsupported_option)
        return fail(KFFT_ERROR_UNSUPPORTED, "desc may have no window, batch, scratch or origin");
    bool takes_filter = call->operation == KFFT_CONVOLVE && !problem->desc.middle;
    REQUIRE(takes_filter || !all.filter.place.base, "filter is given, but only a convolution without `middle` has one");

    uint32_t count = problem->desc.array_count;
    TRY(accept(&all.input, info->input_bytes, &operands->input));
    TRY(accept(&all.output, info->output_bytes, &operands->output));
    TRY(accept(&all.filter, info->filter_bytes, &operands->arrays[count]));
    for (uint32_t i = 0; i < count; i++)
        TRY(accept(&all.arrays[i], array_bytes(&problem->arrays[i]), &operands->arrays[i]));
    return check_overlaps(problem, &all);
}
