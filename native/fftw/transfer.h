/* How one side of a problem travels between the caller's arrays and a device buffer. */
#ifndef TRANSFER_H
#define TRANSFER_H

#include "device.h"
#include "layout.h"

/* What a schedule assumes about the addresses of the arrays. */
struct placement {
    /* Per side: real and imaginary parts travel as two planes. */
    bool split[2];
    /* Both sides are interleaved with the imaginary part first, which is how split plans go backward. */
    bool swapped;
    bool c2r_in_place;
};

struct placement placement_of(const struct problem *problem, const struct arrays *arrays);

struct transfer {
    int real_bytes;
    int planes;
    /* One plane in the caller's memory, and in the buffer. Planes follow each other there. */
    struct layout host, plane;
    /* The two layouts are equal, and the span moves as it is. Otherwise the host gathers or scatters the elements. */
    bool direct;
};

/* `row_major` asks for that order in the buffer, whatever the caller's is. */
void transfer_choose(struct transfer *transfer, const struct problem *problem, struct placement placement,
                     enum side side, bool row_major);

/* The whole buffer, with all planes. */
struct layout transfer_layout(const struct transfer *transfer);

/* `planes` has the origin of each. If it is NULL, these only take the memory that they would need. */
kfft_status transfer_upload(const struct transfer *transfer, struct lane *lane, char *const *planes,
                            kfft_buffer *buffer);
kfft_status transfer_download(const struct transfer *transfer, struct lane *lane, kfft_buffer *buffer,
                              char *const *planes);

#endif
