/* Host memory for the copies that FFTW works on. Each thread keeps its largest block for its next execution. */
#ifndef SCRATCH_H
#define SCRATCH_H

#include <stddef.h>

enum { SCRATCH_ALIGNMENT = 64 };

struct scratch {
    char *memory;
    size_t bytes;
};

/* Its memory is NULL if there is none. A program's parallel loop may execute again before it is returned. */
struct scratch scratch_borrow(size_t bytes);
void scratch_return(struct scratch scratch);

/* Frees the calling thread's block, as the thread's end does. */
void scratch_trim(void);

#endif
