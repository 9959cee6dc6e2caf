/* One operation on this rank: its stages and exchanges, and the memory between them. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "pipeline.h"

/* Stages take turns with two arrays for their inputs. The other two are the pipelines'. */
enum { FIRST_ARRAY, SECOND_ARRAY, CHUNKS, PINNED, MEMORIES };

/* What a plan's programs share. It grows to the most that any of them needs. */
struct workspace {
    struct copier copier;
    struct memory memories[MEMORIES];
};

struct program {
    const struct problem *problem;
    struct stages stages;
    /* After each stage but the last. */
    struct exchange exchanges[MAX_STAGES - 1];
    struct transform transforms[MAX_STAGES];
    MPI_Request *requests;
    uint64_t memory_bytes[MEMORIES];
    kfft_mpi_plan_info info;
    bool is_compiled;
};

/* Neither this nor the next is collective. */
kfft_status program_create(const struct problem *problem, int32_t operation, struct program **out);

/* Compiles, and makes room in the workspace. It can be repeated, after a failure too. */
kfft_status program_prepare(struct program *program, struct workspace *workspace);

/* Collective, once all have prepared. It only enqueues the last stage, and returns this rank's own status. */
kfft_status program_run(const struct program *program, struct workspace *workspace, const struct operands *given);

void program_release(struct program *program);

void workspace_release(struct workspace *workspace);

#endif
