/* Copies of runs, between the device and pinned memory or within the device. They do all the packing. */
#ifndef COPIER_H
#define COPIER_H

#include "back_end.h"

struct copier {
    struct back_end *back_end;
    /* A list of the core's maps, one for each pattern of runs. */
    struct map *maps;
};

/* Compiles what these runs of elements need. */
kfft_status copier_prepare(struct copier *copier, const struct runs *runs, uint32_t format);

/* The runs' offsets count from `from` and `to`. */
kfft_status copier_copy(struct copier *copier, enum lane lane, const struct runs *runs, uint32_t format,
                        struct place from, struct place to);

void copier_release(struct copier *copier);

#endif
