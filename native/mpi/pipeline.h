/* Runs a stage and the exchange after it, so that transforms, both directions of the bus and MPI all work at once. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include "copier.h"
#include "transform.h"

struct pipeline {
    const struct exchange *exchange;
    const struct transform *transform;
    struct copier *copier;
    /* The stage's. Its output has the slots' chunks if the exchange cuts the stage, and otherwise the whole box. */
    struct operands operands;
    /* The next stage's input. */
    struct place target;
    const struct memory *pinned;
    /* As many for each slot as the exchange needs. */
    MPI_Request *requests;
};

/* What the pipeline needs at `operands.output`, and at `pinned`. */
uint64_t pipeline_device_bytes(const struct exchange *exchange);
uint64_t pipeline_pinned_bytes(const struct exchange *exchange);

/* Compiles the stage and the copies. */
kfft_status pipeline_prepare(const struct exchange *exchange, struct transform *transform, struct copier *copier);

/*
 * Collective. Returns when the target is complete. After a failure, which `status` may already be, it leaves the device
 * alone but still sends and receives every message, so that no peer is left waiting.
 */
kfft_status pipeline_run(const struct pipeline *pipeline, kfft_status status);

#endif
