/* What the environment asks of the layer. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>

struct options {
    bool logging, forced, device_named;
};

/* Read once, at the first call. */
const struct options *options(void);

#endif
