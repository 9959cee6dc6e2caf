/* Plans and their handles. */
#ifndef PLAN_H
#define PLAN_H

#include "program.h"

enum { OPERATIONS = 3 };

struct plan {
    /* In the list of live plans. A handle is a key, never used twice, so that a released one can be refused. */
    struct plan *next;
    uintptr_t key;
    struct problem problem;
    struct workspace workspace;
    /* Each is made at its first use. */
    struct program *programs[OPERATIONS];
};

kfft_status plan_find(kfft_mpi_plan *handle, struct plan **plan);

kfft_status plan_program(struct plan *plan, int32_t operation, struct program **program);

#endif
