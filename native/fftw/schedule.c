/* Turns a problem into the library's plans. */
#include "schedule.h"

#include <stdlib.h>

#include "steps.h"

struct formulas {
    const char *load, *store;
};

/*
 * The halfcomplex and Hartley kinds are complex transforms of real numbers. Halfcomplex order has the real part of bin
 * k at k, and its imaginary part at n - k. The transformed axis is the plan's last.
 */
static const struct formulas FORMULAS[] = {
    [R2HC] = {NULL, "where(2 * index(-1) <= size(-1), real(x), -imag(x))"},
    [HC2R] = {"twice = 2 * index(-1); x * where(twice % size(-1) == 0, 1, where(twice < size(-1), 2, 2j))", "real(x)"},
    [DHT] = {NULL, "real(x) - imag(x)"},
};

static int32_t library_r2r(enum axis_kind kind) {
    static const int32_t types[] = {
        [REDFT00] = KFFT_DCT_1, [REDFT10] = KFFT_DCT_2, [REDFT01] = KFFT_DCT_3, [REDFT11] = KFFT_DCT_4,
        [RODFT00] = KFFT_DST_1, [RODFT10] = KFFT_DST_2, [RODFT01] = KFFT_DST_3, [RODFT11] = KFFT_DST_4,
    };
    return types[kind];
}

static int32_t library_kind(enum operation operation) {
    switch (operation) {
    case REAL_FFT:
    case REAL_INVERSE: return KFFT_KIND_REAL;
    case TRIGONOMETRIC: return KFFT_KIND_R2R;
    default: return KFFT_KIND_COMPLEX;
    }
}

static uint32_t library_format(const struct layout *layout, int real_bytes, int64_t *imag_offset) {
    uint32_t number = real_bytes == sizeof(double) ? KFFT_FORMAT_F64 : KFFT_FORMAT_F32;
    int parts = part_axis(layout);
    if (layout->n[parts] == 1) return number;
    bool paired = layout->stride[parts] == 1;
    for (int axis = 0; axis < parts; axis++) paired &= layout->stride[axis] % 2 == 0;
    if (paired) return number | KFFT_FORMAT_COMPLEX;
    *imag_offset = layout->stride[parts];
    return number | KFFT_FORMAT_SPLIT;
}

/* Takes strides in reals, from the signal to the spectrum. */
static kfft_status append_axis(kfft_plan_desc *desc, struct loop loop, bool transformed, int32_t r2r) {
    if (desc->rank == KFFT_MAX_RANK) return FAILED_TO_FIT_LAYOUT;
    uint32_t axis = desc->rank++;
    desc->shape[axis] = (uint64_t)loop.n;
    desc->signal_strides[axis] = loop.from / (desc->signal_format & KFFT_FORMAT_COMPLEX ? 2 : 1);
    desc->spectrum_strides[axis] = loop.to / (desc->spectrum_format & KFFT_FORMAT_COMPLEX ? 2 : 1);
    desc->r2r[axis] = r2r;
    if (transformed) desc->axes |= 1u << axis;
    return KFFT_OK;
}

static kfft_status describe_axes(kfft_plan_desc *desc, const struct problem *problem, struct step step,
                                 const struct layout *signal, const struct layout *spectrum) {
    struct loops batch = {0};
    for (int axis = 0; axis < problem->rank; axis++) {
        if (axis >= step.first && axis < step.end) continue;
        loops_add(&batch, (struct loop){signal->n[axis], signal->stride[axis], spectrum->stride[axis]});
    }
    loops_merge(&batch);
    for (int i = 0; i < batch.count; i++) TRY(append_axis(desc, batch.loop[i], false, 0));
    for (int axis = step.first; axis < step.end; axis++) {
        int32_t r2r = step.operation == TRIGONOMETRIC ? library_r2r(problem->axes[axis].kind) : 0;
        TRY(append_axis(desc, (struct loop){signal->n[axis], signal->stride[axis], spectrum->stride[axis]}, true, r2r));
    }
    return KFFT_OK;
}

static kfft_status create_plan(const struct problem *problem, const struct schedule *schedule, struct step step,
                               struct stage *stage) {
    bool inverse = step.operation == COMPLEX_FFT ? problem->backward != schedule->placement.swapped
                                                 : step.operation == REAL_INVERSE;
    stage->direction = inverse ? KFFT_INVERSE : KFFT_FORWARD;
    kfft_plan_desc desc = {
        .struct_size = sizeof desc,
        .kind = library_kind(step.operation),
        .precision = problem->real_bytes == sizeof(double) ? KFFT_PRECISION_F64 : KFFT_PRECISION_F32,
        .norm = KFFT_NORM_NONE,
        .prepare = KFFT_PREPARE_NOTHING,
        .operation = stage->direction,
    };
    if (step.operation == HALFCOMPLEX_OR_HARTLEY) {
        desc.load = FORMULAS[problem->axes[step.first].kind].load;
        desc.store = FORMULAS[problem->axes[step.first].kind].store;
    }
    const struct layout *signal = &schedule->layouts[inverse ? stage->to : stage->from];
    const struct layout *spectrum = &schedule->layouts[inverse ? stage->from : stage->to];
    desc.signal_format = library_format(signal, problem->real_bytes, &desc.signal_imag_offset);
    desc.spectrum_format = library_format(spectrum, problem->real_bytes, &desc.spectrum_imag_offset);
    TRY(describe_axes(&desc, problem, step, signal, spectrum));
    struct device device;
    TRY(device_get(&device));
    return kfft_plan_create(device.handle, &desc, &stage->plan);
}

/* The library takes strides that are all 0 for packed ones, and likewise a distance of 0 between the parts. */
static bool can_be_described(const struct layout *layout, int64_t part_distance, int real_bytes) {
    bool moves = false, has_one_element = true;
    for (int axis = 0; axis < part_axis(layout); axis++) {
        moves |= layout->n[axis] > 1 && layout->stride[axis] != 0;
        has_one_element &= layout->n[axis] == 1;
    }
    bool parts_are_apart = layout->n[part_axis(layout)] == 1 || (part_distance && part_distance % real_bytes == 0);
    return parts_are_apart && (moves || has_one_element);
}

static kfft_status lay_out(struct schedule *schedule, const struct problem *problem, enum side side) {
    int64_t distance = schedule->placement.part_distance[side];
    struct layout given = layout_of_side(problem, side, distance / problem->real_bytes);
    schedule->layouts[side] = schedule->packs ? layout_row_major(&given) : given;
    return schedule->packs || can_be_described(&given, distance, problem->real_bytes) ? KFFT_OK : FAILED_TO_FIT_LAYOUT;
}

char *schedule_start(const struct schedule *schedule, const struct arrays *arrays, enum side side, int real_bytes) {
    char *origin = schedule->placement.swapped ? arrays->im[side] : arrays->re[side];
    return origin - layout_origin(&schedule->layouts[side]) * real_bytes;
}

static kfft_status build(struct schedule *schedule, const struct problem *problem, const struct steps *steps,
                         const struct arrays *arrays) {
    struct device device;
    TRY(device_get(&device));
    /* The library only compares these. The arrays of the planning may be NULL, and copies do not exist yet. */
    const void *starts[2] = {NULL, NULL};
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        TRY(lay_out(schedule, problem, side));
        if (!schedule->packs && arrays->re[side]) {
            starts[side] = schedule_start(schedule, arrays, side, problem->real_bytes);
        }
    }
    int crossing = problem->transform == C2R ? steps->count - 1 : 0;
    for (int i = 0; i < steps->count; i++) {
        struct stage *stage = &schedule->stages[i];
        *stage = (struct stage){.from = i <= crossing ? INPUT : OUTPUT, .to = i < crossing ? INPUT : OUTPUT};
        TRY(create_plan(problem, schedule, steps->step[i], stage));
        schedule->stage_count++;
        const void *from = i == crossing ? starts[INPUT] : stage, *to = i == crossing ? starts[OUTPUT] : stage;
        kfft_host_exec_desc desc = {.struct_size = sizeof desc, .pool = device.pool};
        TRY(kfft_host_prepare(stage->plan, stage->direction, &desc, from, to, NULL));
    }
    return KFFT_OK;
}

static void release_stages(struct schedule *schedule) {
    while (schedule->stage_count > 0) kfft_plan_release(schedule->stages[--schedule->stage_count].plan);
}

kfft_status schedule_create(const struct problem *problem, const struct arrays *arrays, struct schedule **created) {
    struct steps steps;
    steps_list(&steps, problem);
    struct schedule *schedule = calloc(1, sizeof *schedule + (size_t)steps.count * sizeof(struct stage));
    if (!schedule) return FAILED_TO_ALLOCATE;
    schedule->placement = placement_of(problem, arrays);
    schedule->blurs_mirrored_bins = problem->transform == R2C && steps.count > 1;
    /* The first stages of such a plan would overwrite its input. */
    bool needs_copy = problem->transform == C2R && steps.count > 1;
    kfft_status status = needs_copy ? FAILED_TO_FIT_LAYOUT : build(schedule, problem, &steps, arrays);
    /* The library refuses an output whose axes interleave. */
    if (status == FAILED_TO_FIT_LAYOUT || status == KFFT_ERROR_INVALID_ARGUMENT) {
        release_stages(schedule);
        schedule->packs = true;
        status = build(schedule, problem, &steps, arrays);
    }
    if (status == KFFT_OK) *created = schedule;
    else schedule_destroy(schedule);
    return status;
}

void schedule_destroy(struct schedule *schedule) {
    if (schedule) release_stages(schedule);
    free(schedule);
}
