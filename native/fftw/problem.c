/* Checks the arguments of FFTW's planners, and reduces them to a list of axes. */
#include "problem.h"

/* Keeps every later product of lengths, strides and element sizes within 64 bits. */
static const int64_t MAX_REALS = INT64_C(1) << 52;

static bool multiply(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product) && *product <= MAX_REALS && *product >= -MAX_REALS;
}

static bool is_real_fourier(enum transform transform) { return transform == R2C || transform == C2R; }

static struct problem without_axes(const struct request *request) {
    /* FFTW takes every sign but FFTW_FORWARD for backward. */
    bool backward = request->transform == C2R || (request->transform == C2C && request->sign != -1);
    return (struct problem){.transform = request->transform, .real_bytes = request->real_bytes, .backward = backward};
}

/* Takes strides in the caller's units. */
static bool append(struct problem *problem, const struct request *request, struct axis axis, bool halved) {
    if (axis.n < (axis.kind == BATCH ? 0 : axis.kind == REDFT00 ? 2 : 1)) return false;
    if (axis.n == 0) problem->empty = true;
    /* A cosine or sine transform of one point still scales it. */
    bool scales = axis.kind >= REDFT00 && axis.kind <= RODFT11;
    if (axis.n <= 1 && !scales && !halved) return true;

    for (enum side side = INPUT; side <= OUTPUT; side++) {
        int64_t unit = axis.n == 1 ? 0 : is_complex(problem->transform, side) && !request->split ? 2 : 1;
        if (!multiply(axis.stride[side], unit, &axis.stride[side])) return false;
    }
    if (problem->rank == MAX_AXES) return false;
    problem->axes[problem->rank++] = axis;
    return true;
}

static bool append_transformed(struct problem *problem, const struct request *request, struct axis axis,
                               const int *kinds, int kind_index, bool last) {
    axis.kind = FOURIER;
    if (problem->transform == R2R) {
        if (!kinds || kinds[kind_index] < R2HC || kinds[kind_index] > RODFT11) return false;
        axis.kind = (enum axis_kind)kinds[kind_index];
    }
    return append(problem, request, axis, last && is_real_fourier(problem->transform));
}

static bool finish(struct problem *problem, const struct request *request) {
    /* A real transform of rank 0 equals one of a single point. */
    if (is_real_fourier(problem->transform) && problem_is_copy(problem) &&
        !append(problem, request, (struct axis){.n = 1, .kind = FOURIER}, true)) {
        return false;
    }
    int64_t points = 1, reach;
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        if (!multiply(points, axis->n, &points) || !multiply(axis->n, axis->stride[INPUT], &reach) ||
            !multiply(axis->n, axis->stride[OUTPUT], &reach)) {
            return false;
        }
    }
    return true;
}

static bool is_list(const struct dimensions *list) {
    return list->rank == 0 || (list->rank > 0 && (list->narrow || list->wide || (list->n && list->is && list->os)));
}

static struct axis dimension(const struct dimensions *list, int i) {
    if (list->narrow) return (struct axis){list->narrow[i].n, {list->narrow[i].is, list->narrow[i].os}, BATCH};
    if (list->wide) return (struct axis){list->wide[i].n, {list->wide[i].is, list->wide[i].os}, BATCH};
    return (struct axis){list->n[i], {list->is[i], list->os[i]}, BATCH};
}

bool problem_from_guru(struct problem *problem, const struct request *request, const struct guru *guru) {
    *problem = without_axes(request);
    if (!is_list(&guru->batch) || !is_list(&guru->transformed)) return false;
    for (int i = 0; i < guru->batch.rank; i++) {
        if (!append(problem, request, dimension(&guru->batch, i), false)) return false;
    }
    for (int i = 0, last = guru->transformed.rank - 1; i <= last; i++) {
        struct axis axis = dimension(&guru->transformed, i);
        if (!append_transformed(problem, request, axis, guru->kinds, guru->kinds_reversed ? last - i : i, i == last)) {
            return false;
        }
    }
    return finish(problem, request);
}

/* Where the caller lists the axis that is `i`th in row-major order. */
static int listed(const struct many *many, int i) { return many->column_major ? many->rank - 1 - i : i; }

/* The length that an axis has in memory. */
static int64_t embedded_length(const struct request *request, const struct many *many, enum side side, int i) {
    if (many->sides[side].n) return many->sides[side].n[listed(many, i)];
    int64_t n = many->n[listed(many, i)];
    if (i < many->rank - 1 || !is_real_fourier(request->transform)) return n;
    if (is_complex(request->transform, side)) return n / 2 + 1;
    return is_in_place(&request->arrays) ? 2 * (n / 2 + 1) : n;
}

bool problem_from_many(struct problem *problem, const struct request *request, const struct many *many) {
    *problem = without_axes(request);
    if (many->rank < 0 || (many->rank > 0 && !many->n)) return false;
    struct axis batch = {many->howmany, {many->sides[INPUT].distance, many->sides[OUTPUT].distance}, BATCH};
    if (!append(problem, request, batch, false)) return false;

    for (int i = 0; i < many->rank; i++) {
        struct axis axis = {.n = many->n[listed(many, i)]};
        for (enum side side = INPUT; side <= OUTPUT; side++) {
            int64_t *stride = &axis.stride[side];
            *stride = many->sides[side].stride;
            for (int inner = i + 1; inner < many->rank && axis.n > 1; inner++) {
                if (!multiply(*stride, embedded_length(request, many, side, inner), stride)) return false;
            }
        }
        if (!append_transformed(problem, request, axis, many->kinds, listed(many, i), i == many->rank - 1)) {
            return false;
        }
    }
    return finish(problem, request);
}

int64_t problem_length(const struct problem *problem, int axis, enum side side) {
    bool halved = axis == problem->rank - 1 && problem->transform != C2C && is_complex(problem->transform, side);
    return halved ? problem->axes[axis].n / 2 + 1 : problem->axes[axis].n;
}

int64_t problem_reals(const struct problem *problem, enum side side) {
    int64_t reals = part_count(problem, side);
    for (int axis = 0; axis < problem->rank; axis++) reals *= problem_length(problem, axis, side);
    return reals;
}

int problem_batch_rank(const struct problem *problem) {
    int rank = 0;
    while (rank < problem->rank && problem->axes[rank].kind == BATCH) rank++;
    return rank;
}

bool problem_is_copy(const struct problem *problem) { return problem_batch_rank(problem) == problem->rank; }
