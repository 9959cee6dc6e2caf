#include "transform.h"

/* The filter has a place after the caller's arrays. */
static bool uses_array(const struct transform *transform, uint32_t index) {
    return transform->problem->arrays[index].formulas & transform->stage->formulas;
}

static int32_t operation_of(const struct stage *stage) {
    return stage->axes ? stage->operation : KFFT_FORWARD;
}

static void set_strides(int64_t *strides, const struct layout *layout) {
    for (int axis = 0; axis < AXES; axis++) strides[axis] = (int64_t)layout->strides[axis];
}

static void describe_formulas(const struct transform *transform, kfft_plan_desc *desc, kfft_array_desc *arrays) {
    const struct problem *problem = transform->problem;
    const struct stage *stage = transform->stage;
    const char **texts[FORMULAS] = {&desc->load, stage->axes ? &desc->middle : &desc->store, &desc->store};
    for (int formula = 0; formula < FORMULAS; formula++)
        if (stage->formulas >> formula & 1) *texts[formula] = problem->formulas[formula];
    desc->scalars = problem->scalars;
    desc->global_halved_axes = stage->is_halved ? problem->halved : 0;
    for (int axis = 0; axis < AXES; axis++) desc->global_shape[axis] = problem->signal_shape.lengths[axis];
    desc->arrays = arrays;
    for (uint32_t i = 0; i <= problem->desc.array_count; i++) {
        if (!uses_array(transform, i)) continue;
        const struct array *array = &problem->arrays[i];
        kfft_array_desc *described = &arrays[desc->array_count++];
        *described = (kfft_array_desc){.name = array->name, .format = array->format, .broadcast = array->broadcast};
        set_strides(described->strides, &array->layout);
    }
}

kfft_status transform_prepare(struct transform *transform, struct box part, uint32_t uses) {
    const struct problem *problem = transform->problem;
    const struct stage *stage = transform->stage;
    uint64_t points = box_points(part);
    int size = transform->sizes[0].plan && transform->sizes[0].points != points;
    if (!points || transform->sizes[size].plan) return KFFT_OK;

    int32_t operation = operation_of(stage);
    kfft_plan_desc desc = {
        .struct_size = sizeof desc, .precision = problem->desc.precision, .rank = problem->desc.rank,
        .axes = stage->axes, .operation = operation, .prepare = uses};
    for (int axis = 0; axis < AXES; axis++)
        desc.shape[axis] = stage->axes >> axis & 1 ? problem->signal_shape.lengths[axis] : part.extent[axis];
    if (stage->axes) {
        desc.kind = stage->axes & problem->halved ? KFFT_KIND_REAL : KFFT_KIND_COMPLEX;
        /* Each norm is a product over the axes, so every stage applies its share. */
        desc.norm = problem->desc.norm;
        desc.flags = problem->desc.flags & KFFT_MPI_PLAN_MEASURE ? KFFT_PLAN_MEASURE : 0;
    } else {
        desc.kind = KFFT_KIND_MAP;
        desc.signal_format = stage->input.format, desc.spectrum_format = stage->output.format;
    }
    struct layout input = stage_layout(stage, &stage->input, problem->team.rank);
    struct layout output = layout_packed(part, stage->output.order, 0);
    set_strides(operation == KFFT_INVERSE ? desc.spectrum_strides : desc.signal_strides, &input);
    set_strides(operation == KFFT_INVERSE   ? desc.signal_strides
                : operation == KFFT_FORWARD ? desc.spectrum_strides
                                            : desc.output_strides,
                &output);
    kfft_array_desc arrays[MAX_ARRAYS + 1];
    if (stage->formulas) describe_formulas(transform, &desc, arrays);
    transform->sizes[size].points = points;
    return core(kfft_plan_create(problem->device, &desc, &transform->sizes[size].plan));
}

static struct place place_of(struct place whole, const struct layout *layout, struct box part, uint32_t format) {
    return whole.base ? place_after(whole, layout_offset(layout, part) * format_bytes(format)) : (struct place){0};
}

kfft_status transform_run(const struct transform *transform, struct back_end *back_end, struct box part,
                          const struct operands *whole) {
    const struct problem *problem = transform->problem;
    const struct stage *stage = transform->stage;
    if (!box_points(part)) return KFFT_OK;
    struct layout input = stage_layout(stage, &stage->input, problem->team.rank);
    struct operands operands = {.input = place_of(whole->input, &input, part, stage->input.format),
                                .output = whole->output, .flags = whole->flags, .scratch_pool = whole->scratch_pool};
    if (stage->formulas)
        operands.origin = part.origin, operands.scalars = whole->scalars, operands.scalar_count = whole->scalar_count;
    for (uint32_t i = 0; i <= problem->desc.array_count; i++) {
        const struct array *array = &problem->arrays[i];
        if (uses_array(transform, i))
            operands.arrays[operands.array_count++] = place_of(whole->arrays[i], &array->layout, part, array->format);
    }
    kfft_plan *plan = transform->sizes[transform->sizes[0].points != box_points(part)].plan;
    return back_end->calls->execute(back_end, OUTBOUND, plan, operation_of(stage), &operands);
}

void transform_release(struct transform *transform) {
    for (int size = 0; size < 2; size++) kfft_plan_release(transform->sizes[size].plan);
}
