/* A box for every rank: the caller's, or the cells of an even grid. */
#ifndef DISTRIBUTION_H
#define DISTRIBUTION_H

#include "box.h"
#include "team.h"

struct distribution {
    /* The mask of the axes that no box cuts. */
    unsigned whole;
    /* The caller's, or NULL for a grid. */
    struct box *boxes;
    struct order order;
    /* A grid cuts each axis into `parts`, of which a rank has number rank / step % parts. */
    int parts[AXES], steps[AXES];
};

/* Cuts `slow` into `rows` parts and `fast` into `columns`, for ranks in row-major order. */
struct distribution distribution_grid(struct shape shape, int slow, int rows, int fast, int columns);

/* Whole axes take their lengths from `shape`, so a distribution serves a real signal and its spectrum alike. */
struct box distribution_box(const struct distribution *distribution, int rank, struct shape shape);

/* The mask of the axes along which some rank's boxes differ. */
unsigned distribution_changes(const struct distribution *a, const struct distribution *b, int ranks,
                              struct shape shape);

/* Collective. Gathers every rank's box, and checks that they tile `shape`. If all are empty, `optional` ones pass. */
kfft_status distribution_gather(const struct team *team, const char *name, const kfft_mpi_box *own, uint32_t axis_count,
                                struct shape shape, bool optional, struct distribution *distribution);

#endif
