#include "draw.h"

static uint64_t state;

void draw_seed(uint64_t seed) {
    state = seed;
}

/* SplitMix64. */
uint64_t draw(uint64_t count) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % count;
}

double draw_number(void) {
    return (double)draw(1 << 24) / (1 << 23) - 1;
}

/* Shares `box` among `count` places from `first` on, by cuts along the axes in the mask. Keeps that of `wanted`. */
static void cut(kfft_mpi_box box, unsigned axes, int first, int count, int wanted, kfft_mpi_box *kept) {
    if (count == 1) {
        if (first == wanted) *kept = box;
        return;
    }
    uint64_t axis;
    do axis = draw(3);
    while (!(axes >> axis & 1));
    int before = 1 + (int)draw((uint64_t)count - 1);
    uint64_t extent = box.extent[axis], fair = extent * (uint64_t)before / (uint64_t)count;
    kfft_mpi_box rest = box;
    box.extent[axis] = draw(2) ? fair : draw(extent + 1);
    rest.origin[axis] += box.extent[axis], rest.extent[axis] -= box.extent[axis];
    cut(box, axes, first, before, wanted, kept);
    cut(rest, axes, first + before, count - before, wanted, kept);
}

kfft_mpi_box draw_box(uint32_t axes, const uint64_t *shape) {
    kfft_mpi_box all = {0}, own = {0};
    bool has_order = draw(2);
    for (uint32_t axis = 0; axis < axes; axis++) {
        all.extent[axis] = shape[axis];
        if (!has_order) continue;
        uint64_t other = draw(axis + 1);
        all.order[axis] = all.order[other], all.order[other] = axis;
    }
    int holders = draw(4) ? world.size : 1 + (int)draw((uint64_t)world.size);
    int place = (world.rank + (int)draw((uint64_t)world.size)) % world.size;
    cut(all, 1 + (unsigned)draw((1u << axes) - 1), 0, holders, place, &own);
    return own;
}
