/* One operation of a plan on random data, held to the reference. */
#ifndef TRIAL_H
#define TRIAL_H

#include "world.h"

/* What a formula does, which decides where the layer may run it. */
enum style { NO_FORMULA, WITH_INDICES, WITH_ARRAY, WITHOUT_INPUT, INTO_OUTPUT, INTO_ARRAY };

struct trial {
    /* With all but its formulas, which trial_plan writes. */
    kfft_mpi_plan_desc desc;
    int32_t operation;
    /* WITHOUT_INPUT is for a load, and the last two styles are for a store. */
    enum style load, middle, store;
    /* The axes along which the formulas' arrays repeat. */
    uint32_t broadcast;
    bool is_in_place;
    /* In real numbers: how far the arrays lie into their buffers. */
    uint64_t offset;
    /* Unless they are NULL, these are called just before the execution and just after it. */
    void (*before)(void), (*after)(void);
    kfft_array_desc arrays[3];
};

/* All three are collective. */
kfft_status trial_plan(struct trial *trial, kfft_mpi_plan **plan);

/* Checks the results, if the execution succeeds. */
kfft_status trial_run(const struct trial *trial, kfft_mpi_plan *plan, const char *name);

/* Plans, runs and releases, all of which must succeed. Gives the operation's sizes. */
kfft_mpi_plan_info trial_check(struct trial trial, const char *name);

#endif
