/*
 * A shortest path. A state is a distribution and the axes that are done. A step is an exchange to a grid that has more
 * axes whole, where those are all transformed; a real signal's halved axis comes first. Every rank finds the same path.
 *
 * Take 4 ranks, and write a grid by the parts of its axes. From slabs 4×1×1, axes 1 and 2 are done at once. An exchange
 * to 1×4×1 does axis 0, and if the caller wants those slabs, that is the whole route. From pencils 2×2×1 to 1×2×2,
 * the way through 2×1×2 sends half of each box twice, and so beats that through 1×1×4, which sends 3/4 and then 3/4.
 */
#include "route.h"

#include <stdlib.h>

/* A pass over a box costs about this much of sending it, as the bus is so much slower than device memory. */
static const double PASS = 1.0 / 30;
/* What an exchange costs besides its bytes, as a part of the mean box. */
static const double OVERHEAD = 0.1;

struct choice {
    bool is_known;
    double cost;
    int next;
};

struct search {
    const struct problem *problem;
    const struct distribution *end;
    unsigned axes;
    /* The start, the end if there is one, and the grids. */
    struct distribution *places;
    int count;
    /* For each place, and each mask of axes that are done. */
    struct choice (*choices)[1 << AXES];
    /* From each place to each, once the halved axis is done. 0: not known yet. */
    double *exchanges;
};

static bool is_signal(const struct search *search, unsigned done) {
    return search->problem->halved & search->axes & ~done;
}

static unsigned transformed_at(const struct search *search, int place, unsigned done) {
    unsigned whole = search->places[place].whole;
    return is_signal(search, done) && !(whole & search->problem->halved) ? 0 : whole & search->axes & ~done;
}

/* The busiest rank decides. The unit is a complex number. */
static double exchange_cost(const struct search *search, int from, int to, bool of_signal) {
    const struct problem *problem = search->problem;
    struct shape shape = of_signal ? problem->signal_shape : problem->spectrum_shape;
    uint64_t moved = 0, largest = 0, all = 0;
    for (int rank = 0; rank < problem->team.size; rank++) {
        struct box before = distribution_box(&search->places[from], rank, shape);
        struct box after = distribution_box(&search->places[to], rank, shape);
        uint64_t kept = box_points(box_intersection(before, after));
        moved = MAX(moved, MAX(box_points(before), box_points(after)) - kept);
        largest = MAX(largest, box_points(after));
        all += box_points(after);
    }
    double cost = (double)moved + PASS * (double)largest + OVERHEAD * (double)all / problem->team.size;
    return of_signal ? cost / 2 : cost;
}

static double step_cost(const struct search *search, int from, int to, unsigned done) {
    if (is_signal(search, done)) return exchange_cost(search, from, to, true);
    double *known = &search->exchanges[from * search->count + to];
    return *known > 0 ? *known : (*known = exchange_cost(search, from, to, false));
}

static bool is_end(const struct search *search, int place) {
    const struct problem *problem = search->problem;
    return !search->end ||
           !distribution_changes(&search->places[place], search->end, problem->team.size, problem->spectrum_shape);
}

/* The cheapest way on from `place`, whose own axes are in `done`. `next` is 0 at the end. */
static struct choice choose(const struct search *search, int place, unsigned done) {
    struct choice *best = &search->choices[place][done];
    if (best->is_known) return *best;
    *best = (struct choice){.is_known = true};
    if (done == search->axes) {
        if (!is_end(search, place)) best->cost = step_cost(search, place, 1, done), best->next = 1;
        return *best;
    }
    for (int next = 1; next < search->count; next++) {
        unsigned more = transformed_at(search, next, done);
        if (!more) continue;
        double cost = step_cost(search, place, next, done) + choose(search, next, done | more).cost;
        if (!best->next || cost < best->cost) best->cost = cost, best->next = next;
    }
    return *best;
}

/* Counts them, and stores them unless `grids` is NULL. In 2D there are only slabs. */
static int list_grids(const struct problem *problem, struct distribution *grids) {
    int ranks = problem->team.size, axis_count = (int)problem->desc.rank, count = 0;
    struct shape shape = problem->signal_shape;
    for (int rows = ranks; rows >= 1; rows--) {
        bool is_slab = rows == ranks;
        if (ranks % rows || (!is_slab && (rows == 1 || axis_count == 2))) continue;
        for (int slow = 0; slow < axis_count; slow++)
            for (int turn = 1; turn < (is_slab ? 2 : axis_count); turn++, count++)
                if (grids)
                    grids[count] = distribution_grid(shape, slow, rows, (slow + turn) % axis_count, ranks / rows);
    }
    return count;
}

static void follow(const struct search *search, struct route *route) {
    unsigned done = 0;
    int place = 0;
    route->count = 0;
    do {
        unsigned axes = transformed_at(search, place, done);
        route->stops[route->count++] = (struct stop){search->places[place], axes};
        done |= axes;
        place = choose(search, place, done).next;
    } while (place);
}

kfft_status route_find(const struct problem *problem, const struct distribution *start, const struct distribution *end,
                       unsigned axes, struct route *route) {
    int given = end ? 2 : 1;
    struct search search = {.problem = problem, .end = end, .axes = axes, .count = given + list_grids(problem, NULL)};
    size_t count = (size_t)search.count;
    kfft_status status = allocate(count, sizeof *search.places, &search.places);
    if (!status) status = allocate(count, sizeof *search.choices, &search.choices);
    if (!status) status = allocate(count * count, sizeof *search.exchanges, &search.exchanges);
    if (!status) {
        search.places[0] = *start;
        if (end) search.places[1] = *end;
        list_grids(problem, search.places + given);
        follow(&search, route);
    }
    free(search.places);
    free(search.choices);
    free(search.exchanges);
    return status;
}
