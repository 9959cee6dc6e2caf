#include "problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda_support.h"
#include "sized.h"

static const char *const FORMULA_NAMES[FORMULAS] = {"load", "middle", "store"};

uint32_t problem_format(const struct problem *problem, bool is_complex) {
    uint32_t number = problem->desc.precision == KFFT_PRECISION_F64 ? KFFT_FORMAT_F64 : KFFT_FORMAT_F32;
    return number | (is_complex ? KFFT_FORMAT_COMPLEX : 0);
}

uint64_t format_bytes(uint32_t format) {
    static const uint8_t BYTES[] = {
        [KFFT_FORMAT_BOOL] = 1, [KFFT_FORMAT_I8] = 1,   [KFFT_FORMAT_U8] = 1,  [KFFT_FORMAT_I16] = 2,
        [KFFT_FORMAT_U16] = 2,  [KFFT_FORMAT_I32] = 4,  [KFFT_FORMAT_U32] = 4, [KFFT_FORMAT_I64] = 8,
        [KFFT_FORMAT_F16] = 2,  [KFFT_FORMAT_BF16] = 2, [KFFT_FORMAT_F32] = 4, [KFFT_FORMAT_F64] = 8};
    uint32_t number = format & ~(uint32_t)KFFT_FORMAT_COMPLEX;
    return number < sizeof BYTES ? BYTES[number] * (format & KFFT_FORMAT_COMPLEX ? 2u : 1u) : 0;
}

static bool is_spectrum(int32_t operation, enum formula formula) {
    return formula == MIDDLE || operation == (formula == LOAD ? KFFT_INVERSE : KFFT_FORWARD);
}

const struct distribution *problem_side(const struct problem *problem, int32_t operation, enum formula formula) {
    if (is_spectrum(operation, formula)) return &problem->spectrum;
    bool is_own_output = operation == KFFT_CONVOLVE && formula == STORE && problem->output.boxes;
    return is_own_output ? &problem->output : &problem->signal;
}

struct layout problem_layout(const struct problem *problem, int32_t operation, enum formula formula,
                             unsigned broadcast) {
    const struct distribution *side = problem_side(problem, operation, formula);
    struct shape shape = is_spectrum(operation, formula) ? problem->spectrum_shape : problem->signal_shape;
    return layout_packed(distribution_box(side, problem->team.rank, shape), side->order, broadcast);
}

bool problem_has_arrays(const struct problem *problem, enum formula formula) {
    for (uint32_t i = 0; i <= problem->desc.array_count; i++)
        if (problem->arrays[i].formulas >> formula & 1) return true;
    return false;
}

kfft_status problem_read_shapes(struct problem *problem, const kfft_mpi_plan_desc *given) {
    const kfft_mpi_plan_desc *desc = &problem->desc;
    TRY(sized_read("desc", given, sizeof *desc, &problem->desc, sizeof *desc));
    REQUIRE(desc->kind == KFFT_KIND_COMPLEX || desc->kind == KFFT_KIND_REAL,
            "kind is %d, but must be KFFT_KIND_COMPLEX or KFFT_KIND_REAL", desc->kind);
    REQUIRE(desc->rank == 2 || desc->rank == 3, "desc->rank is %u, but the array must have 2 or 3 axes", desc->rank);
    struct shape shape = {{1, 1, 1}};
    uint64_t room = (uint64_t)1 << 52;
    for (uint32_t axis = 0; axis < desc->rank; axis++) {
        uint64_t length = shape.lengths[axis] = desc->shape[axis];
        REQUIRE(length >= 1 && length <= 1 << 30, "shape[%u] is %" PRIu64 ", outside 1 to 2^30", axis, length);
        room /= length;
    }
    REQUIRE(room, "shape has more than 2^52 points");
    uint32_t last = desc->rank - 1;
    problem->axes = (1u << desc->rank) - 1;
    problem->halved = desc->kind == KFFT_KIND_REAL ? 1u << last : 0;
    problem->signal_shape = problem->spectrum_shape = shape;
    if (problem->halved) problem->spectrum_shape.lengths[last] = shape.lengths[last] / 2 + 1;
    return KFFT_OK;
}

static kfft_status check_options(const kfft_mpi_plan_desc *desc) {
    const uint32_t uses = KFFT_PREPARE_FORWARD | KFFT_PREPARE_INVERSE | KFFT_PREPARE_CONVOLVE | KFFT_PREPARE_IN_PLACE |
                          KFFT_PREPARE_NOTHING | KFFT_PREPARE_OVERWRITE_INPUT;
    REQUIRE(desc->precision == KFFT_PRECISION_F32 || desc->precision == KFFT_PRECISION_F64,
            "precision is %d, but must be KFFT_PRECISION_F32 or KFFT_PRECISION_F64", desc->precision);
    REQUIRE(desc->flags <= (KFFT_MPI_PLAN_MEASURE | KFFT_MPI_PLAN_FORCE_STAGING),
            "flags is %#x, which has more than KFFT_MPI_PLAN_ bits", desc->flags);
    REQUIRE(!(desc->prepare & ~uses), "prepare is %#x, which has bits that do not apply", desc->prepare);
    REQUIRE(!desc->reserved, "reserved is %u, but must be 0", desc->reserved);
    if (desc->array_count > MAX_ARRAYS)
        return fail(KFFT_ERROR_UNSUPPORTED, "array_count is %u; the most is %d", desc->array_count, MAX_ARRAYS);
    REQUIRE(desc->arrays || !desc->array_count, "arrays is NULL, but array_count is %u", desc->array_count);
    for (uint32_t i = 0; i < desc->array_count; i++) {
        const kfft_array_desc *array = &desc->arrays[i];
        bool is_packed = !array->frames_count && !(array->format & KFFT_FORMAT_SPLIT);
        for (uint32_t axis = 0; axis < desc->rank; axis++) is_packed &= !array->strides[axis];
        REQUIRE(is_packed, "arrays[%u] has strides, frames or a split format, but must be packed like its box", i);
    }
    /* A rank would add up only its own chunk. */
    if (formula_calls(desc->store, "sum") || formula_calls(desc->store, "mean") ||
        formula_calls(desc->store, "overlap_add"))
        return fail(KFFT_ERROR_UNSUPPORTED, "store has a sum, which cannot span the ranks");
    return KFFT_OK;
}

static kfft_status create_model(struct problem *problem) {
    const kfft_mpi_plan_desc *desc = &problem->desc;
    kfft_plan_desc model = {
        .struct_size = sizeof model, .kind = desc->kind, .precision = desc->precision, .norm = desc->norm,
        .rank = desc->rank, .operation = desc->operation, .prepare = KFFT_PREPARE_NOTHING, .load = desc->load,
        .middle = desc->middle, .store = desc->store, .scalars = desc->scalars, .arrays = desc->arrays,
        .array_count = desc->array_count};
    for (uint32_t axis = 0; axis < desc->rank; axis++) model.shape[axis] = MIN(desc->shape[axis], 4);
    return core(kfft_plan_create(problem->device, &model, &problem->model));
}

static kfft_status copy_text(const char **text, char **copy) {
    if (!*text) return KFFT_OK;
    TRY(allocate(strlen(*text) + 1, 1, copy));
    *text = strcpy(*copy, *text);
    return KFFT_OK;
}

static kfft_status copy_formulas(struct problem *problem) {
    kfft_mpi_plan_desc *desc = &problem->desc;
    TRY(copy_text(&desc->load, &problem->formulas[LOAD]));
    TRY(copy_text(&desc->middle, &problem->formulas[MIDDLE]));
    TRY(copy_text(&desc->store, &problem->formulas[STORE]));
    TRY(copy_text(&desc->scalars, &problem->scalars));
    for (uint32_t i = 0; i < desc->array_count; i++) {
        struct array *array = &problem->arrays[i];
        kfft_array_info info = {.struct_size = sizeof info};
        TRY(core(kfft_plan_get_array_info(problem->model, i, &info)));
        *array = (struct array){.format = info.format, .broadcast = desc->arrays[i].broadcast, .access = info.access};
        snprintf(array->name, sizeof array->name, "%s", desc->arrays[i].name);
        for (int formula = 0; formula < FORMULAS; formula++)
            array->formulas |= (unsigned)formula_names(problem->formulas[formula], array->name) << formula;
    }
    desc->arrays = NULL;
    problem->operation = desc->operation;
    if (!desc->operation)
        problem->operation = desc->middle ? KFFT_CONVOLVE : desc->load || desc->store ? KFFT_FORWARD : 0;
    kfft_plan_info info = {.struct_size = sizeof info};
    TRY(core(kfft_plan_get_info(problem->model, problem->operation ? problem->operation : KFFT_FORWARD, &info)));
    problem->scalar_count = info.scalar_count;
    if (desc->middle || (problem->operation && problem->operation != KFFT_CONVOLVE)) return KFFT_OK;

    problem->arrays[desc->array_count] = (struct array){
        .name = "kfft_filter", .format = problem_format(problem, true), .formulas = 1 << MIDDLE};
    const char *product = "x * kfft_filter";
    return copy_text(&product, &problem->formulas[MIDDLE]);
}

static kfft_status read_own(struct problem *problem, const kfft_mpi_plan_desc *desc) {
    kfft_device_info info = {.struct_size = sizeof info};
    TRY(problem_read_shapes(problem, desc));
    TRY(check_options(&problem->desc));
    TRY(core(kfft_device_get_info(problem->device, &info)));
    problem->is_cuda = info.features & KFFT_FEATURE_CUDA;
    TRY(create_model(problem));
    return copy_formulas(problem);
}

static uint64_t digest_text(uint64_t value, const char *text) {
    return text ? digest(value, text, strlen(text) + 1) : value;
}

static kfft_status compare_descriptors(const struct problem *problem) {
    const kfft_mpi_plan_desc *desc = &problem->desc;
    uint64_t arrays = 0;
    for (uint32_t i = 0; i < desc->array_count; i++) {
        const struct array *array = &problem->arrays[i];
        arrays = digest(digest_text(arrays, array->name), (uint32_t[]){array->format, array->broadcast}, 8);
    }
    const uint64_t *lengths = problem->signal_shape.lengths;
    const struct fact facts[] = {
        {"kind", (uint64_t)desc->kind},
        {"precision", (uint64_t)desc->precision},
        {"norm", (uint64_t)desc->norm},
        {"desc->rank", desc->rank},
        {"flags", desc->flags},
        {"shape[0]", lengths[0]},
        {"shape[1]", lengths[1]},
        {"shape[2]", lengths[2]},
        {"load", digest_text(0, desc->load)},
        {"middle", digest_text(0, desc->middle)},
        {"store", digest_text(0, desc->store)},
        {"scalars", digest_text(0, desc->scalars)},
        {"arrays", arrays},
        {"operation", (uint64_t)problem->operation},
        {"prepare", desc->prepare},
        {"chunk_bytes", desc->chunk_bytes},
    };
    return team_agree_on(&problem->team, KFFT_OK, facts, sizeof facts / sizeof *facts);
}

static kfft_status gather_boxes(struct problem *problem) {
    const kfft_mpi_plan_desc *desc = &problem->desc;
    const struct team *team = &problem->team;
    struct shape signal = problem->signal_shape, spectrum = problem->spectrum_shape;
    TRY(distribution_gather(team, "signal_box", &desc->signal_box, desc->rank, signal, false, &problem->signal));
    if (!desc->middle || problem_has_arrays(problem, MIDDLE))
        TRY(distribution_gather(team, "spectrum_box", &desc->spectrum_box, desc->rank, spectrum, false,
                                &problem->spectrum));
    return distribution_gather(team, "output_box", &desc->output_box, desc->rank, signal, true, &problem->output);
}

static bool hold_the_same(const struct layout *a, const struct layout *b, unsigned broadcast) {
    for (int axis = 0; axis < AXES; axis++) {
        if (broadcast >> axis & 1) continue;
        if (a->box.origin[axis] != b->box.origin[axis] || a->box.extent[axis] != b->box.extent[axis]) return false;
        if (a->box.extent[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
    }
    return true;
}

static kfft_status lay_out(const struct problem *problem, struct array *array) {
    const char *user = NULL;
    for (enum formula formula = LOAD; formula < FORMULAS; formula++) {
        if (!(array->formulas >> formula & 1)) continue;
        struct layout layout = problem_layout(problem, problem->operation, formula, array->broadcast);
        if (!box_points(layout.box)) continue;
        REQUIRE(!user || hold_the_same(&array->layout, &layout, array->broadcast),
                "%s and %s both use the array \"%s\", but their boxes differ", user, FORMULA_NAMES[formula],
                array->name);
        array->layout = layout, user = FORMULA_NAMES[formula];
    }
    return KFFT_OK;
}

kfft_status problem_create(struct problem *problem, kfft_device *device, const kfft_mpi_plan_desc *desc) {
    const struct team *team = &problem->team;
    problem->device = device;
    TRY(team_agree(team, read_own(problem, desc)));
    TRY(compare_descriptors(problem));
    TRY(gather_boxes(problem));

    int is_direct = problem->is_cuda && !(problem->desc.flags & KFFT_MPI_PLAN_FORCE_STAGING) && team->size > 1 &&
                    mpi_takes_device_pointers();
    MPI_Allreduce(MPI_IN_PLACE, &is_direct, 1, MPI_INT, MPI_MIN, team->comm);
    problem->is_direct = is_direct;

    kfft_status status = KFFT_OK;
    for (uint32_t i = 0; i <= problem->desc.array_count && !status; i++) status = lay_out(problem, &problem->arrays[i]);
    return team_agree(team, status);
}

void problem_release(struct problem *problem) {
    kfft_plan_release(problem->model);
    for (int formula = 0; formula < FORMULAS; formula++) free(problem->formulas[formula]);
    free(problem->scalars);
    free(problem->signal.boxes);
    free(problem->spectrum.boxes);
    free(problem->output.boxes);
}
