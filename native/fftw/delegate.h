/*
 * A problem as FFTW runs it. The layer promises more than FFTW does about planning, inputs and new arrays, so FFTW
 * works on packed copies wherever the caller's own arrays would break a promise.
 */
#ifndef DELEGATE_H
#define DELEGATE_H

#include <stdio.h>

#include "problem.h"

struct delegate;

/* There must be a peer, and `problem` must outlive the result. It never touches the arrays. NULL if FFTW refuses. */
struct delegate *delegate_create(const struct problem *problem, const struct arrays *arrays, unsigned flags,
                                 int threads);
void delegate_destroy(struct delegate *delegate);

/* NULL `arrays` stands for those of the planning. False, with nothing written, if memory is short. */
bool delegate_run(struct delegate *delegate, const struct arrays *arrays);

/* A call of one of FFTW's functions that execute, which differ only in how many arrays they take. */
struct call {
    int array_count;
    union {
        void (*two)(void *, void *, void *);
        void (*three)(void *, void *, void *, void *);
        void (*four)(void *, void *, void *, void *, void *);
    };
    void *plan, *arrays[4];
};

static inline void call_make(const struct call *call) {
    void *const *arrays = call->arrays;
    if (call->array_count == 4) call->four(call->plan, arrays[0], arrays[1], arrays[2], arrays[3]);
    else if (call->array_count == 3) call->three(call->plan, arrays[0], arrays[1], arrays[2]);
    else call->two(call->plan, arrays[0], arrays[1]);
}

/* The call that is all of delegate_run for the arrays of the planning. It has no arrays if there is more to do. */
struct call delegate_shortcut(const struct delegate *delegate);

/* Names the copies. `in_full` adds FFTW's own description, which takes several lines. */
void delegate_print(const struct delegate *delegate, bool in_full, FILE *file);

#endif
