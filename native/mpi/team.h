/*
 * The ranks of a communicator, and how they fail together. A rank that fails never leaves a collective call early. It
 * carries its status to the next team_agree, which all ranks reach whatever happened to them.
 */
#ifndef TEAM_H
#define TEAM_H

#include "error.h"

struct team {
    MPI_Comm comm;
    int rank, size;
};

/* Something that must be the same on every rank. */
struct fact {
    const char *name;
    uint64_t value;
};

enum { MAX_FACTS = 24 };

/* Checks the caller's communicator. Not collective. */
kfft_status team_of(MPI_Comm comm, struct team *team);

/* A team of the same ranks with a communicator of its own, in which MPI's errors are fatal. */
kfft_status team_duplicate(const struct team *team, struct team *copy);

void team_release(struct team *team);

/* This rank's place among those of its node. */
kfft_status team_place_on_node(const struct team *team, int *place);

/* Gives every rank the status and the sentence of the lowest one that failed. */
kfft_status team_agree(const struct team *team, kfft_status status);

/* The same, and if none failed, refuses facts that differ between ranks. */
kfft_status team_agree_on(const struct team *team, kfft_status status, const struct fact *facts, int count);

/* Adds bytes to a fact's value. */
uint64_t digest(uint64_t value, const void *bytes, size_t count);

#endif
