#include "trial.h"

#include <stdlib.h>

#include "draw.h"
#include "part.h"

enum place { LOAD, MIDDLE, STORE, PLACES };

static const double SCALAR = 0.375;

/* It tells the axes apart, and an index from a frequency. See `weight`. */
#define WEIGHT "w = 3 + s * (freq(0) / size(0) + 2 * freq(-1) / size(-1) + index(1) / size(1))  # not out, nor sum(a)\n"

static const char *const TEXTS[PLACES][INTO_ARRAY + 1] = {
    {[WITH_INDICES] = WEIGHT "x * w", [WITH_ARRAY] = WEIGHT "x * w * a",
     [WITHOUT_INPUT] = WEIGHT "w * ((index(0) * 7 + index(1) * 3 + index(-1)) % 5 - 1.5)"},
    {[WITH_INDICES] = WEIGHT "x * (w + 1j)", [WITH_ARRAY] = WEIGHT "x * w * b[...]"},
    {[WITH_INDICES] = WEIGHT "abs(x) * w", [WITH_ARRAY] = WEIGHT "x * w * c", [INTO_OUTPUT] = WEIGHT "out += x * w",
     [INTO_ARRAY] = WEIGHT "c = abs(x) * w"},
};

static enum style style_at(const struct trial *trial, enum place place) {
    return place == LOAD ? trial->load : place == MIDDLE ? trial->middle : trial->store;
}

static bool is_spectrum(const struct trial *trial, enum place place) {
    return place == MIDDLE || trial->operation == (place == LOAD ? KFFT_INVERSE : KFFT_FORWARD);
}

static bool is_halved(const struct trial *trial, enum place place) {
    return is_spectrum(trial, place) && trial->desc.kind == KFFT_KIND_REAL;
}

static uint32_t format_of(const struct trial *trial, bool is_complex) {
    uint32_t real = trial->desc.precision == KFFT_PRECISION_F64 ? KFFT_FORMAT_F64 : KFFT_FORMAT_F32;
    return is_complex ? real | KFFT_FORMAT_COMPLEX : real;
}

static uint32_t data_format(const struct trial *trial, enum place place) {
    bool takes_magnitude = place == STORE && trial->store == WITH_INDICES;
    return format_of(trial, !takes_magnitude && (trial->desc.kind == KFFT_KIND_COMPLEX || is_spectrum(trial, place)));
}

static bool has_array(const struct trial *trial, enum place place) {
    return style_at(trial, place) == WITH_ARRAY || style_at(trial, place) == INTO_ARRAY;
}

static kfft_array_desc array_at(const struct trial *trial, enum place place) {
    static const char *const NAMES[PLACES] = {"a", "b", "c"};
    return (kfft_array_desc){.name = NAMES[place],
                             .format = place == LOAD ? KFFT_FORMAT_I16 : format_of(trial, place == MIDDLE),
                             .broadcast = style_at(trial, place) == WITH_ARRAY ? trial->broadcast : 0};
}

kfft_status trial_plan(struct trial *trial, kfft_mpi_plan **plan) {
    kfft_mpi_plan_desc *desc = &trial->desc;
    desc->struct_size = sizeof *desc;
    desc->load = TEXTS[LOAD][trial->load], desc->middle = TEXTS[MIDDLE][trial->middle];
    desc->store = TEXTS[STORE][trial->store];
    desc->arrays = trial->arrays, desc->array_count = 0;
    for (enum place place = LOAD; place < PLACES; place++)
        if (has_array(trial, place)) trial->arrays[desc->array_count++] = array_at(trial, place);
    if (desc->load || desc->middle || desc->store) desc->scalars = "s", desc->operation = trial->operation;
    return kfft_mpi_plan_create(world.comm, world.device, desc, plan);
}

static long double weight(const struct trial *trial, enum place place, const uint64_t at[3]) {
    uint32_t last = trial->desc.rank - 1;
    const uint64_t *n = trial->desc.shape;
    long double first = (long double)at[0] / n[0] - (at[0] >= (n[0] + 1) / 2);
    long double final = (long double)at[last] / n[last] - (!is_halved(trial, place) && at[last] >= (n[last] + 1) / 2);
    return 3 + SCALAR * (first + 2 * final + (long double)at[1] / n[1]);
}

/* Applies a formula, or in the middle the filter. `other` is its array, or what the output held. */
static void apply(const struct trial *trial, enum place place, struct field *field, const struct field *other) {
    for (uint64_t point = 0, at[3]; point < field_points(field); point++) {
        field_indices(field, point, at);
        number *x = &field->values[point], y = other->values[point];
        long double w = weight(trial, place, at);
        switch (style_at(trial, place)) {
        case NO_FORMULA: *x *= place == MIDDLE ? y : 1; break;
        case WITH_INDICES: *x = place == LOAD ? *x * w : place == MIDDLE ? *x * (w + I) : cabsl(*x) * w; break;
        case WITH_ARRAY: *x *= w * y; break;
        case WITHOUT_INPUT: *x = w * ((at[0] * 7 + at[1] * 3 + at[trial->desc.rank - 1]) % 5 - 1.5L); break;
        case INTO_OUTPUT: *x = y + *x * w; break;
        case INTO_ARRAY: *x = cabsl(*x) * w; break;
        }
    }
}

static struct field random_field(const struct trial *trial, enum place place, uint32_t format, uint32_t broadcast) {
    const kfft_mpi_plan_desc *desc = &trial->desc;
    uint64_t shape[3] = {desc->shape[0], desc->shape[1], desc->rank == 3 ? desc->shape[2] : 1}, at[3];
    if (is_halved(trial, place)) shape[desc->rank - 1] = shape[desc->rank - 1] / 2 + 1;
    struct field field = field_of_zeros(shape);
    for (uint64_t point = 0; point < field_points(&field); point++) {
        field.values[point] = format == KFFT_FORMAT_I16 ? (double)draw(200) - 100 : draw_number();
        if (format & KFFT_FORMAT_COMPLEX) field.values[point] += I * draw_number();
        field_indices(&field, point, at);
        for (int axis = 0; axis < 3; axis++) at[axis] *= !(broadcast >> axis & 1);
        field.values[point] = *field_at(&field, at);
    }
    return field;
}

static kfft_mpi_box box_at(const struct trial *trial, enum place place) {
    const kfft_mpi_plan_desc *desc = &trial->desc;
    if (is_spectrum(trial, place)) return desc->spectrum_box;
    uint64_t points = box_size(&desc->output_box, desc->rank);
    MPI_Allreduce(MPI_IN_PLACE, &points, 1, MPI_UINT64_T, MPI_SUM, world.comm);
    return trial->operation == KFFT_CONVOLVE && place == STORE && points ? desc->output_box : desc->signal_box;
}

static struct part part_at(const struct trial *trial, enum place place, uint32_t format, uint32_t broadcast,
                           uint64_t room) {
    kfft_mpi_box box = box_at(trial, place);
    for (int axis = 0; axis < 3; axis++)
        if (broadcast >> axis & 1 && box.extent[axis]) box.extent[axis] = 1;
    uint64_t offset = trial->offset * (trial->desc.precision == KFFT_PRECISION_F64 ? 8 : 4);
    return part_create(&box, trial->desc.rank, format, offset, room);
}

struct setup {
    struct field signal, others[PLACES];
    /* The middle's array may be the filter. */
    struct part input, output, arrays[PLACES];
    bool has_filter;
};

static struct setup set_up(const struct trial *trial) {
    struct setup setup = {.has_filter = trial->operation == KFFT_CONVOLVE && !trial->middle};
    setup.signal = random_field(trial, LOAD, data_format(trial, LOAD), 0);
    for (enum place place = LOAD; place < PLACES; place++) {
        kfft_array_desc array = array_at(trial, place);
        if (style_at(trial, place) == INTO_OUTPUT) array.format = data_format(trial, STORE);
        setup.others[place] = random_field(trial, place, array.format, array.broadcast);
        if (!has_array(trial, place) && !(place == MIDDLE && setup.has_filter)) continue;
        setup.arrays[place] = part_at(trial, place, array.format, array.broadcast, 0);
        part_write(&setup.arrays[place], style_at(trial, place) == INTO_ARRAY ? NULL : &setup.others[place]);
    }
    setup.output = part_at(trial, STORE, data_format(trial, STORE), 0, 0);
    setup.input = part_at(trial, LOAD, data_format(trial, LOAD), 0, trial->is_in_place ? setup.output.bytes : 0);
    part_write(&setup.output, trial->store == INTO_OUTPUT ? &setup.others[STORE] : NULL);
    part_write(&setup.input, &setup.signal);
    if (trial->is_in_place) {
        gpu_free(setup.output.memory);
        setup.output.memory = setup.input.memory, setup.output.capacity = setup.input.capacity;
    }
    return setup;
}

/* An empty part is NULL. */
static void *argument(const struct part *part) {
    return !part->bytes ? NULL : world.is_cuda ? (char *)part->memory + part->offset : part->memory;
}

static kfft_status execute(const struct trial *trial, kfft_mpi_plan *plan, const struct setup *setup) {
    void *pointers[PLACES], *filter = setup->has_filter ? argument(&setup->arrays[MIDDLE]) : NULL;
    void *input = trial->load == WITHOUT_INPUT ? NULL : argument(&setup->input);
    void *output = trial->store == INTO_ARRAY ? NULL : argument(&setup->output);
    kfft_buffer *buffers[PLACES];
    uint64_t offset = setup->input.offset, offsets[PLACES] = {offset, offset, offset};
    uint32_t count = 0, scalar_count = trial->desc.scalars != NULL;
    for (enum place place = LOAD; place < PLACES; place++)
        if (has_array(trial, place)) buffers[count] = pointers[count] = argument(&setup->arrays[place]), count++;
    kfft_cuda_exec_desc cuda = {.struct_size = sizeof cuda, .filter = filter, .arrays = pointers, .array_count = count,
                                .scalars = &SCALAR, .scalar_count = scalar_count};
    kfft_exec_desc vulkan = {.struct_size = sizeof vulkan, .filter = filter, .arrays = buffers, .array_count = count,
                             .scalars = &SCALAR, .scalar_count = scalar_count, .array_offsets = offsets,
                             .input_offset = offset, .output_offset = offset, .filter_offset = offset};
    return world.is_cuda ? kfft_mpi_cuda_execute(plan, trial->operation, &cuda, input, output, world.stream)
                         : kfft_mpi_queue_execute(world.queue, plan, trial->operation, &vulkan, input, output);
}

/* Those of docs/transforms.md, and a formula may add as much as a transform does. */
static double bound(const struct trial *trial) {
    double one = trial->desc.precision == KFFT_PRECISION_F64 ? 1.5e-15 : 5e-7;
    return one * (1 + (trial->operation == KFFT_CONVOLVE) + (trial->load || trial->middle || trial->store));
}

static void check_sizes(const struct trial *trial, kfft_mpi_plan *plan, const struct setup *setup) {
    kfft_mpi_plan_info info = {.struct_size = sizeof info};
    MUST(kfft_mpi_plan_get_info(plan, trial->operation, &info));
    CHECK(info.input_bytes == (trial->load == WITHOUT_INPUT ? 0 : setup->input.bytes));
    CHECK(info.output_bytes == (trial->store == INTO_ARRAY ? 0 : setup->output.bytes));
    CHECK(info.output_format == (trial->store == INTO_ARRAY ? 0 : setup->output.format));
    CHECK(info.filter_bytes == (setup->has_filter ? setup->arrays[MIDDLE].bytes : 0));
    uint32_t index = 0;
    for (enum place place = LOAD; place < PLACES; place++) {
        kfft_array_info array = {.struct_size = sizeof array};
        if (!has_array(trial, place)) continue;
        MUST(kfft_mpi_plan_get_array_info(plan, index++, &array));
        CHECK(array.bytes == setup->arrays[place].bytes && array.format == setup->arrays[place].format);
    }
}

static void check_results(const struct trial *trial, struct setup *setup, const char *name) {
    struct field *field = &setup->signal;
    if (!trial->is_in_place) check(part_error(&setup->input, field, 0) == 0, "%s: the input has changed", name);
    apply(trial, LOAD, field, &setup->others[LOAD]);
    if (trial->operation != KFFT_INVERSE) reference_transform(field, &trial->desc, KFFT_FORWARD);
    if (trial->operation == KFFT_CONVOLVE) apply(trial, MIDDLE, field, &setup->others[MIDDLE]);
    if (trial->operation != KFFT_FORWARD) reference_transform(field, &trial->desc, KFFT_INVERSE);
    apply(trial, STORE, field, &setup->others[STORE]);
    double error = trial->store == INTO_ARRAY
                       ? part_error(&setup->arrays[STORE], field, 0)
                       : part_error(&setup->output, field, trial->is_in_place ? setup->input.bytes : 0);
    check(error <= bound(trial), "%s: the error is %.2e", name, error);
}

kfft_status trial_run(const struct trial *trial, kfft_mpi_plan *plan, const char *name) {
    struct setup setup = set_up(trial);
    if (trial->before) trial->before();
    kfft_status status = execute(trial, plan, &setup);
    if (trial->after) trial->after();
    if (!status) check_sizes(trial, plan, &setup), check_results(trial, &setup, name);
    for (enum place place = LOAD; place < PLACES; place++)
        free(setup.others[place].values), gpu_free(setup.arrays[place].memory);
    free(setup.signal.values), gpu_free(setup.input.memory);
    if (!trial->is_in_place) gpu_free(setup.output.memory);
    return status;
}

kfft_mpi_plan_info trial_check(struct trial trial, const char *name) {
    kfft_mpi_plan *plan;
    kfft_mpi_plan_info info = {.struct_size = sizeof info};
    must(trial_plan(&trial, &plan), "kfft_mpi_plan_create");
    check(!trial_run(&trial, plan, name), "%s: %s", name, kfft_mpi_last_error());
    MUST(kfft_mpi_plan_get_info(plan, trial.operation, &info));
    MUST(kfft_mpi_plan_release(plan));
    return info;
}
