/*
 * Runs a guru problem on both libraries. FFTW always runs out of place, into an arena of guards, which shows both the
 * values and the places of the output. In the layer's arena, every other number must then keep its bits.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "compare.h"

enum { MARGIN = 16 };

/* Indices in an arena: for each side, of its first real and imaginary part. */
struct places {
    int64_t parts[2][2];
    int64_t arena_reals;
};

struct pointers {
    void *ri, *ii, *ro, *io;
};

static int length(const fftw_iodim64 *list) {
    int rank = 0;
    while (rank < MAX_DIMS && list[rank].n != 0) rank++;
    return rank;
}

static bool is_split(const struct guru_case *problem) { return problem->parts[0] || problem->parts[1]; }

/* All axes of a side, with strides in reals in `is`. */
static int side_axes(const struct guru_case *problem, int side, fftw_iodim64 *axes) {
    int rank = length(problem->dims), count = rank + length(problem->batch);
    bool complex = is_complex(problem->transform, side);
    for (int i = 0; i < count; i++) {
        axes[i] = i < rank ? problem->dims[i] : problem->batch[i - rank];
        axes[i].is = (side == 0 ? axes[i].is : axes[i].os) * (complex && !is_split(problem) ? 2 : 1);
        if (i == rank - 1 && complex && problem->transform != C2C) axes[i].n = axes[i].n / 2 + 1;
    }
    return count;
}

static struct places place(const struct guru_case *problem) {
    int64_t reach = 0;
    for (int side = 0; side < 2; side++) {
        fftw_iodim64 axes[2 * MAX_DIMS];
        for (int i = side_axes(problem, side, axes); i-- > 0;) reach += (axes[i].n - 1) * labs(axes[i].is);
    }
    /* Four regions, each with room on both sides of its origin. */
    int64_t region = 2 * (reach + MARGIN);
    struct places places = {.arena_reals = 4 * region};
    for (int side = 0; side < 2; side++) {
        int64_t origin = region / 2 + (side == 1 && !problem->in_place ? 2 * region : 0);
        enum parts parts = problem->parts[side];
        places.parts[side][0] = origin;
        places.parts[side][1] = origin + (parts == APART ? region : parts == IMAGINARY_FIRST ? -1 : 1);
    }
    return places;
}

static struct pointers point(const struct places *places, void *input_arena, void *output_arena) {
    return (struct pointers){real_at(input_arena, places->parts[0][0]), real_at(input_arena, places->parts[0][1]),
                             real_at(output_arena, places->parts[1][0]), real_at(output_arena, places->parts[1][1])};
}

static void randomize(const fftw_iodim64 *axes, int count, void *origin) {
    if (count == 0) fill_random(origin, 1);
    for (int64_t i = 0; count > 0 && i < axes->n; i++) randomize(axes + 1, count - 1, real_at(origin, i * axes->is));
}

/* A NaN, so that it also shows wherever it enters a sum. */
static const uint64_t GUARD = UINT64_C(0x7ff8a5a57fc5a5a5);

static void *guarded_arena(int64_t reals) {
    void *arena = malloc((size_t)reals * real_bytes);
    for (int64_t i = 0; i < reals; i++) memcpy(real_at(arena, i), &GUARD, real_bytes);
    return arena;
}

static bool is_guard(void *arena, int64_t index) { return memcmp(real_at(arena, index), &GUARD, real_bytes) == 0; }

#define PLAN_GURU(guru, dims, batch) \
    switch (problem->transform) { \
    case C2C: \
        if (!split) return CALL(library, guru##_dft)(rank, dims, batch_rank, batch, at.ri, at.ro, sign, flags); \
        return CALL(library, guru##_split_dft)(rank, dims, batch_rank, batch, at.ri, at.ii, at.ro, at.io, flags); \
    case R2C: \
        return split ? CALL(library, guru##_split_dft_r2c)(rank, dims, batch_rank, batch, at.ri, at.ro, at.io, flags) \
                     : CALL(library, guru##_dft_r2c)(rank, dims, batch_rank, batch, at.ri, at.ro, flags); \
    case C2R: \
        return split ? CALL(library, guru##_split_dft_c2r)(rank, dims, batch_rank, batch, at.ri, at.ii, at.ro, flags) \
                     : CALL(library, guru##_dft_c2r)(rank, dims, batch_rank, batch, at.ri, at.ro, flags); \
    default: return CALL(library, guru##_r2r)(rank, dims, batch_rank, batch, at.ri, at.ro, problem->kinds, flags); \
    }

static fftw_iodim narrowed(fftw_iodim64 dim) { return (fftw_iodim){(int)dim.n, (int)dim.is, (int)dim.os}; }

static fftw_plan make_plan(enum library library, const struct guru_case *problem, struct pointers at, unsigned flags) {
    int rank = length(problem->dims), batch_rank = length(problem->batch);
    int sign = problem->backward ? FFTW_BACKWARD : FFTW_FORWARD;
    bool split = is_split(problem);
    if (problem->wide) PLAN_GURU(plan_guru64, problem->dims, problem->batch)
    fftw_iodim dims[MAX_DIMS], batch[MAX_DIMS];
    for (int i = 0; i < MAX_DIMS; i++) {
        dims[i] = narrowed(problem->dims[i]);
        batch[i] = narrowed(problem->batch[i]);
    }
    PLAN_GURU(plan_guru, dims, batch)
}

static void execute_on_new_arrays(const struct guru_case *problem, fftw_plan plan, struct pointers at) {
    if (is_split(problem)) {
        if (problem->transform == C2C) CALL(LAYER, execute_split_dft)(plan, at.ri, at.ii, at.ro, at.io);
        if (problem->transform == R2C) CALL(LAYER, execute_split_dft_r2c)(plan, at.ri, at.ro, at.io);
        if (problem->transform == C2R) CALL(LAYER, execute_split_dft_c2r)(plan, at.ri, at.ii, at.ro);
        return;
    }
    if (problem->transform == C2C) CALL(LAYER, execute_dft)(plan, at.ri, at.ro);
    if (problem->transform == R2C) CALL(LAYER, execute_dft_r2c)(plan, at.ri, at.ro);
    if (problem->transform == C2R) CALL(LAYER, execute_dft_c2r)(plan, at.ri, at.ro);
    if (problem->transform == R2R) CALL(LAYER, execute_r2r)(plan, at.ri, at.ro);
}

static bool run_reference(const struct guru_case *problem, struct pointers at) {
    fftw_plan plan = make_plan(REFERENCE, problem, at, FFTW_ESTIMATE);
    if (plan) CALL(REFERENCE, execute)(plan);
    CALL(REFERENCE, destroy_plan)(plan);
    return plan != NULL;
}

static struct guru_case packed_form(struct guru_case problem) {
    int rank = length(problem.dims);
    for (int side = 0; side < 2; side++) {
        fftw_iodim64 axes[2 * MAX_DIMS];
        ptrdiff_t stride = 1;
        for (int i = side_axes(&problem, side, axes); i-- > 0; stride *= axes[i].n) {
            fftw_iodim64 *dim = i < rank ? &problem.dims[i] : &problem.batch[i - rank];
            *(side == 0 ? &dim->is : &dim->os) = stride;
        }
        if (problem.parts[side] != INTERLEAVED) problem.parts[side] = APART;
    }
    problem.in_place = false;
    return problem;
}

static void copy_axes(const fftw_iodim64 *from, void *source, const fftw_iodim64 *to, void *target, int count) {
    if (count == 0) memcpy(target, source, real_bytes);
    for (int64_t i = 0; count > 0 && i < from->n; i++) {
        copy_axes(from + 1, real_at(source, i * from->is), to + 1, real_at(target, i * to->is), count - 1);
    }
}

static void copy_side(int side, const struct guru_case *from, void *source, const struct guru_case *to, void *target) {
    fftw_iodim64 from_axes[2 * MAX_DIMS], to_axes[2 * MAX_DIMS];
    side_axes(from, side, from_axes);
    int count = side_axes(to, side, to_axes);
    for (int part = 0; part < (is_complex(from->transform, side) ? 2 : 1); part++) {
        copy_axes(from_axes, real_at(source, place(from).parts[side][part]), to_axes,
                  real_at(target, place(to).parts[side][part]), count);
    }
}

static bool run_packed_reference(const struct guru_case *problem, void *input_arena, void *output_arena) {
    struct guru_case packed = packed_form(*problem);
    struct places places = place(&packed);
    void *arena = guarded_arena(places.arena_reals);
    copy_side(0, problem, input_arena, &packed, arena);
    bool planned = run_reference(&packed, point(&places, arena, arena));
    copy_side(1, &packed, arena, problem, output_arena);
    free(arena);
    return planned;
}

static bool run_layer(const struct guru_case *problem, const struct places *places, void *arena) {
    size_t bytes = (size_t)places->arena_reals * real_bytes;
    void *untouchable = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *planned = problem->new_arrays ? untouchable : arena;
    /* Enough for FFTW to begin measuring, if the plan goes to it. */
    CALL(LAYER, set_timelimit)(0.01);
    fftw_plan plan = make_plan(LAYER, problem, point(places, planned, planned), problem->flags);
    CALL(LAYER, set_timelimit)(FFTW_NO_TIMELIMIT);
    if (plan && problem->new_arrays) execute_on_new_arrays(problem, plan, point(places, arena, arena));
    else if (plan) CALL(LAYER, execute)(plan);
    CALL(LAYER, destroy_plan)(plan);
    munmap(untouchable, bytes);
    return plan != NULL;
}

void compare_guru(const struct guru_case *problem) {
    struct places places = place(problem);
    int64_t reals = places.arena_reals;
    void *before = guarded_arena(reals), *expected = guarded_arena(reals), *arena = guarded_arena(reals);
    fftw_iodim64 axes[2 * MAX_DIMS];
    int count = side_axes(problem, 0, axes);
    for (int part = 0; part < (is_complex(problem->transform, 0) ? 2 : 1); part++) {
        randomize(axes, count, real_at(before, places.parts[0][part]));
    }

    memcpy(arena, before, (size_t)reals * real_bytes);
    bool reference_planned = problem->packed_reference ? run_packed_reference(problem, arena, expected)
                                                       : run_reference(problem, point(&places, arena, expected));
    memcpy(arena, before, (size_t)reals * real_bytes);
    bool layer_planned = run_layer(problem, &places, arena);

    struct distance distance = {0};
    int outputs = 0, strays = 0;
    bool input_may_go = problem->transform == C2R && problem->in_place;
    for (int64_t i = 0; i < reals; i++) {
        if (!is_guard(expected, i)) {
            distance_add(&distance, get_real(expected, i), get_real(arena, i));
            outputs++;
        } else if (!input_may_go || is_guard(before, i)) {
            strays += memcmp(real_at(arena, i), real_at(before, i), real_bytes) != 0;
        }
    }
    double error = relative_error(distance);
    check(reference_planned && layer_planned && outputs > 0 && strays == 0 && error <= tolerance(),
          "%s, f%zu: planned by FFTW %d, by the layer %d; error %.2e in %d numbers; %d others written", problem->name,
          8 * real_bytes, reference_planned, layer_planned, error, outputs, strays);
    free(before);
    free(expected);
    free(arena);
}
