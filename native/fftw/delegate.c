#include "delegate.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "overlap.h"
#include "peer.h"
#include "route.h"
#include "scratch.h"
#include "stand_ins.h"

/* FFTW's plans for aligned arrays hold for all arrays at the same address modulo this. */
enum { FFTW_ALIGNMENT = 16 };

struct delegate {
    const struct fftw *fftw;
    const struct problem *problem;
    struct arrays arrays;
    struct range near_distances;
    unsigned flags;
    int threads;
    /* For the arrays of the planning, and all that are placed like them. */
    enum route route;
    void *plan;
    /* For other arrays, with both sides copied. Made at the first need. */
    _Atomic(void *) general_plan;
    /* Of each side's copy. */
    size_t bytes[2];
    /* The input is packed already, and its parts are pairs. */
    bool input_is_packed;
};

static bool is_copied(enum route route, enum side side) { return (int)route > (int)side; }

/* The axes keep their order, so that FFTW takes a copy of packed arrays for the arrays themselves, wisdom included. */
static struct layout layout_of_copy(const struct problem *problem, enum side side) {
    struct layout layout = layout_of_side(problem, side, 1);
    return layout_squeezed(&layout);
}

static void point_at(struct arrays *arrays, enum side side, char *copy, int real_bytes) {
    arrays->re[side] = copy;
    arrays->im[side] = copy + real_bytes;
}

static void *make_plan(const struct delegate *delegate, enum route route, unsigned flags) {
    /* Planning only looks at the addresses of these. */
    static alignas(SCRATCH_ALIGNMENT) char copies[2][SCRATCH_ALIGNMENT];
    struct problem problem = *delegate->problem;
    struct arrays arrays = delegate->arrays;
    for (enum side side = INPUT; is_copied(route, side); side++) {
        struct layout layout = layout_of_copy(delegate->problem, side);
        for (int axis = 0; axis < problem.rank; axis++) problem.axes[axis].stride[side] = layout.stride[axis];
        point_at(&arrays, side, copies[side], problem.real_bytes);
    }
    if (route != NOTHING_COPIED) flags &= ~(unsigned)FLAG_PRESERVE_INPUT;
    else if (!is_in_place(&arrays)) flags |= FLAG_PRESERVE_INPUT;

    struct stand_ins stand_ins;
    if (flags_measure(flags) && stand_ins_map(&stand_ins, &problem, &arrays)) {
        void *plan = peer_borrow_plan(&problem, &stand_ins.arrays, flags, delegate->threads);
        stand_ins_unmap(&stand_ins);
        return plan;
    }
    return peer_borrow_plan(&problem, &arrays, flags_measure(flags) ? flags | FLAG_ESTIMATE : flags, delegate->threads);
}

static bool try_route(struct delegate *delegate, enum route route, unsigned flags) {
    delegate->route = route;
    delegate->plan = make_plan(delegate, route, flags);
    return delegate->plan != NULL;
}

static bool find_route(struct delegate *delegate) {
    enum transform transform = delegate->problem->transform;
    unsigned flags = delegate->flags;
    enum route least = route_needed(delegate->problem, &delegate->arrays);
    bool destroys_input = !is_in_place(&delegate->arrays) && !(flags & FLAG_PRESERVE_INPUT) &&
                          (transform == C2R || (flags & FLAG_DESTROY_INPUT));
    /* The route on which FFTW sees the program's own request, for which it may have wisdom. */
    enum route asked = destroys_input && least == NOTHING_COPIED ? INPUT_COPIED : least;
    if (flags_measure(flags) && try_route(delegate, asked, flags | FLAG_WISDOM_ONLY)) return true;

    /* FFTW preserves the input of these two for free. For the others a copy is faster than its own way. */
    for (enum route route = transform == C2C || transform == R2C ? least : asked; route <= BOTH_COPIED; route++) {
        if (try_route(delegate, route, flags)) return true;
    }
    return false;
}

static bool is_packed(const struct problem *problem, const struct arrays *arrays, enum side side) {
    struct layout layout = layout_of_arrays(problem, arrays, side);
    return layout.stride[part_axis(&layout)] == 1 && layout_is_dense(&layout) && layout_origin(&layout) == 0;
}

struct delegate *delegate_create(const struct problem *problem, const struct arrays *arrays, unsigned flags,
                                 int threads) {
    struct delegate *delegate = malloc(sizeof *delegate);
    if (!delegate) return NULL;
    *delegate = (struct delegate){.fftw = lookup_fftw(problem->real_bytes),
                                  .problem = problem,
                                  .arrays = *arrays,
                                  .near_distances = distances_that_may_overlap(problem, arrays),
                                  .flags = flags,
                                  .threads = threads};
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        delegate->bytes[side] = (size_t)(problem_reals(problem, side) * problem->real_bytes);
    }
    if (!find_route(delegate)) {
        free(delegate);
        return NULL;
    }
    delegate->input_is_packed = delegate->route != NOTHING_COPIED && is_packed(problem, arrays, INPUT);
    return delegate;
}

void delegate_destroy(struct delegate *delegate) {
    if (!delegate) return;
    peer_return_plan(delegate->problem->real_bytes, delegate->plan);
    peer_return_plan(delegate->problem->real_bytes, delegate->general_plan);
    free(delegate);
}

static inline struct call call_for(const struct delegate *delegate, void *plan, const struct arrays *arrays) {
    const struct fftw *fftw = delegate->fftw;
    char *const *re = arrays->re, *const *im = arrays->im;
    switch (delegate->problem->transform) {
    case C2C:
        if (delegate->problem->backward) re = arrays->im, im = arrays->re;
        return (struct call){4, .four = fftw->execute_split_dft, plan, {re[INPUT], im[INPUT], re[OUTPUT], im[OUTPUT]}};
    case R2C: return (struct call){3, .three = fftw->execute_split_dft_r2c, plan, {re[INPUT], re[OUTPUT], im[OUTPUT]}};
    case C2R: return (struct call){3, .three = fftw->execute_split_dft_c2r, plan, {re[INPUT], im[INPUT], re[OUTPUT]}};
    default: return (struct call){2, .two = fftw->execute_r2r, plan, {re[INPUT], re[OUTPUT]}};
    }
}

static inline void call_fftw(const struct delegate *delegate, void *plan, const struct arrays *arrays) {
    struct call call = call_for(delegate, plan, arrays);
    call_make(&call);
}

struct call delegate_shortcut(const struct delegate *delegate) {
    bool is_all = delegate->route == NOTHING_COPIED && delegate->threads == 1;
    return is_all ? call_for(delegate, delegate->plan, &delegate->arrays) : (struct call){0};
}

static void copy_side(const struct problem *problem, enum side side, const struct arrays *arrays, char *copy) {
    struct layout own = layout_of_arrays(problem, arrays, side), packed = layout_of_copy(problem, side);
    if (side == INPUT) layout_copy(&own, arrays->re[side], &packed, copy, problem->real_bytes);
    else layout_copy(&packed, copy, &own, arrays->re[side], problem->real_bytes);
}

static bool run_on_copies(const struct delegate *delegate, void *plan, enum route route, const struct arrays *arrays) {
    const struct problem *problem = delegate->problem;
    size_t output_offset = (delegate->bytes[INPUT] + SCRATCH_ALIGNMENT - 1) & -(size_t)SCRATCH_ALIGNMENT;
    struct scratch scratch = scratch_borrow(output_offset + (route == BOTH_COPIED ? delegate->bytes[OUTPUT] : 0));
    if (!scratch.memory) return false;
    struct arrays copies = *arrays;
    point_at(&copies, INPUT, scratch.memory, problem->real_bytes);
    if (route == BOTH_COPIED) point_at(&copies, OUTPUT, scratch.memory + output_offset, problem->real_bytes);

    if (delegate->input_is_packed && part_distance(arrays, INPUT) == problem->real_bytes) {
        memcpy(scratch.memory, arrays->re[INPUT], delegate->bytes[INPUT]);
    } else {
        copy_side(problem, INPUT, arrays, scratch.memory);
    }
    call_fftw(delegate, plan, &copies);
    if (route == BOTH_COPIED) copy_side(problem, OUTPUT, arrays, copies.re[OUTPUT]);
    scratch_return(scratch);
    return true;
}

/* Whether the plan for the arrays of the planning holds for these too. */
static bool fits(const struct delegate *delegate, const struct arrays *arrays) {
    const struct arrays *planned = &delegate->arrays;
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        if (is_copied(delegate->route, side)) continue;
        bool realigned = bytes_between(planned->re[side], arrays->re[side]) % FFTW_ALIGNMENT != 0;
        if (realigned && !(delegate->flags & FLAG_UNALIGNED)) return false;
        if (part_distance(arrays, side) != part_distance(planned, side)) return false;
    }
    if (delegate->route != NOTHING_COPIED) return true;
    if (is_in_place(planned)) return is_in_place(arrays);
    return !range_holds(delegate->near_distances, bytes_between(arrays->re[INPUT], arrays->re[OUTPUT])) ||
           !sides_may_overlap(delegate->problem, arrays);
}

static void *general_plan(struct delegate *delegate) {
    if (delegate->general_plan) return delegate->general_plan;
    /* An execution should not stop to measure, and FFTW uses its wisdom even when it estimates. */
    void *plan = make_plan(delegate, BOTH_COPIED, FLAG_ESTIMATE), *none = NULL;
    if (!atomic_compare_exchange_strong(&delegate->general_plan, &none, plan)) {
        peer_return_plan(delegate->problem->real_bytes, plan);
    }
    return delegate->general_plan;
}

bool delegate_run(struct delegate *delegate, const struct arrays *arrays) {
    if (delegate->threads > 1) peer_note_threads(delegate->problem->real_bytes);
    if (!arrays) {
        arrays = &delegate->arrays;
    } else if (!fits(delegate, arrays)) {
        void *plan = general_plan(delegate);
        return plan && run_on_copies(delegate, plan, BOTH_COPIED, arrays);
    }
    if (delegate->route != NOTHING_COPIED) return run_on_copies(delegate, delegate->plan, delegate->route, arrays);
    call_fftw(delegate, delegate->plan, arrays);
    return true;
}

void delegate_print(const struct delegate *delegate, bool in_full, FILE *file) {
    static const char *const routes[] = {"on the arrays", "on a copy of the input", "on copies of both sides"};
    fprintf(file, " %s", routes[delegate->route]);
    if (!in_full) return;
    fputc(' ', file);
    delegate->fftw->fprint_plan(delegate->plan, file);
}
