/* What the stand-in for CUDA uses of POSIX, and MinGW lacks. */
#include <stdlib.h>
#include <string.h>

/* Only such memory can go to free. It is aligned for the widest access of a kernel. */
#define posix_memalign(out, alignment, bytes) (!(*(out) = malloc(bytes)))

static inline char *strsep(char **rest, const char *separators) {
    char *start = *rest;
    if (start && (*rest = strpbrk(start, separators))) *(*rest)++ = 0;
    return start;
}
