#include "stages.h"

struct layout stage_layout(const struct stage *stage, const struct spread *spread, int rank) {
    return layout_packed(distribution_box(&stage->distribution, rank, spread->shape), spread->order, 0);
}

static void add(struct stages *stages, const struct stop *stop, int32_t operation) {
    stages->at[stages->count++] =
        (struct stage){.distribution = stop->distribution, .axes = stop->axes, .operation = operation};
}

static kfft_status add_transform(const struct problem *problem, int32_t direction, struct stages *stages) {
    struct route route;
    TRY(route_find(problem, &problem->signal, &problem->spectrum, problem->axes, &route));
    for (int i = 0; i < route.count; i++)
        add(stages, &route.stops[direction == KFFT_FORWARD ? i : route.count - 1 - i], direction);
    return KFFT_OK;
}

/*
 * The product happens where the filter is, or else where a forward transform ends soonest. The axes that are whole
 * there are left for that stage, which takes them forward and back around the product as one of the core's
 * convolutions. A halved axis must come first, so it is left only if all are.
 */
static kfft_status add_convolution(const struct problem *problem, struct stages *stages) {
    struct route there, back;
    struct stop middle = {problem->spectrum, 0};
    if (!middle.distribution.boxes) {
        TRY(route_find(problem, &problem->signal, NULL, problem->axes, &there));
        middle = there.stops[there.count - 1];
    }
    middle.axes = middle.distribution.whole & problem->axes;
    if (middle.axes != problem->axes) middle.axes &= ~problem->halved;
    unsigned others = problem->axes & ~middle.axes;
    TRY(route_find(problem, &problem->signal, &middle.distribution, others, &there));
    TRY(route_find(problem, problem_side(problem, KFFT_CONVOLVE, STORE), &middle.distribution, others, &back));
    for (int i = 0; i < there.count - 1; i++) add(stages, &there.stops[i], KFFT_FORWARD);
    add(stages, &middle, KFFT_CONVOLVE);
    stages->at[stages->count - 1].formulas = 1 << MIDDLE;
    for (int i = back.count - 2; i >= 0; i--) add(stages, &back.stops[i], KFFT_INVERSE);
    return KFFT_OK;
}

/* A formula rides on the nearest transform, unless it needs the caller's arrays. Then it may be a stage by itself. */
static void place_formulas(const struct problem *problem, bool reads_input, struct stages *stages) {
    struct stage *first = stages->at, *last = first + stages->count - 1;
    bool load_may_move = reads_input && !problem_has_arrays(problem, LOAD);
    bool store_may_move = !formula_names(problem->formulas[STORE], "out") && !problem_has_arrays(problem, STORE);
    if (problem->formulas[LOAD]) first[!first->axes && load_may_move].formulas |= 1 << LOAD;
    if (problem->formulas[STORE]) last[-(!last->axes && store_may_move)].formulas |= 1 << STORE;
}

/*
 * MPI takes device memory as whole runs. They are longest if the axes that the exchange leaves alone are the fastest,
 * and the axis that it joins is the slowest.
 */
static struct order order_for_long_runs(const struct problem *problem, const struct stage *from, struct order order) {
    const struct distribution *before = &from->distribution, *after = &from[1].distribution;
    unsigned changed = distribution_changes(before, after, problem->team.size, from->output.shape);
    unsigned groups[] = {changed & after->whole, changed & ~after->whole, ~changed};
    struct order sorted;
    int count = 0;
    for (int group = 0; group < 3; group++)
        for (int place = 0; place < AXES; place++)
            if (groups[group] >> order.axes[place] & 1) sorted.axes[count++] = order.axes[place];
    return sorted;
}

/* Both sides of an exchange have one order, so that only transforms transpose, and copies move whole rows. */
static struct order order_after(const struct problem *problem, const struct stage *stage, struct order signal) {
    if (stage_is_idle(stage)) return stage->input.order;
    return problem->is_direct ? order_for_long_runs(problem, stage, signal) : signal;
}

static void describe_arrays(const struct problem *problem, int32_t operation, uint32_t output_format,
                            struct stages *stages) {
    bool is_halved = problem->halved && operation == KFFT_INVERSE;
    struct order last_order = problem_side(problem, operation, STORE)->order;
    struct spread now = {is_halved ? problem->spectrum_shape : problem->signal_shape,
                         problem_side(problem, operation, LOAD)->order,
                         problem_format(problem, is_halved || !problem->halved)};
    for (struct stage *stage = stages->at, *last = stage + stages->count - 1; stage <= last; stage++) {
        bool has_halved_axis = stage->axes & problem->halved;
        stage->input = now;
        stage->is_halved = is_halved && !has_halved_axis;
        if (has_halved_axis) {
            is_halved = stage->operation == KFFT_FORWARD;
            now.shape = is_halved ? problem->spectrum_shape : problem->signal_shape;
            now.format = problem_format(problem, is_halved);
        }
        if (stage->formulas >> STORE & 1) now.format = output_format;
        stage->output = now;
        bool fills_output = stage == last || (stage + 1 == last && stage_is_idle(last));
        now.order = fills_output ? last_order : order_after(problem, stage, problem->signal.order);
        stage->output.order = now.order;
    }
}

kfft_status stages_find(const struct problem *problem, int32_t operation, struct stages *stages) {
    kfft_plan_info model = {.struct_size = sizeof model};
    TRY(core(kfft_plan_get_info(problem->model, operation, &model)));
    stages->count = 0;
    TRY(operation == KFFT_CONVOLVE ? add_convolution(problem, stages) : add_transform(problem, operation, stages));
    place_formulas(problem, model.input_format != 0, stages);
    describe_arrays(problem, operation, model.output_format, stages);
    stages->input_format = model.input_format, stages->output_format = model.output_format;
    return KFFT_OK;
}
