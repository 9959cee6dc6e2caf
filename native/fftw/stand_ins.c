/*
 * A plan of FFTW's depends on whether it is in place, on the arrays' alignment, and on the distance from the real parts
 * to the imaginary ones. That can be terabytes, so the range is only reserved, and the pages of the parts are opened.
 */
#include "stand_ins.h"

#include <sys/mman.h>
#include <unistd.h>

#include "layout.h"

/* Maps the sides from `first` to `last` together, at the same places within their pages as the caller's. */
static bool map_sides(struct stand_ins *stand_ins, const struct problem *problem, const struct arrays *arrays,
                      enum side first, enum side last) {
    int64_t page = sysconf(_SC_PAGESIZE);
    uintptr_t base = (uintptr_t)arrays->re[first] & -(uintptr_t)page;
    struct range parts[4], whole = {0, 0};
    int count = 0;
    for (enum side side = first; side <= last; side++) {
        struct range reach = layout_reach(problem, side);
        for (int part = 0; part < part_count(problem, side); part++) {
            int64_t origin = (int64_t)((uintptr_t)(part ? arrays->im : arrays->re)[side] - base);
            struct range pages = {(origin + reach.begin) & -page, (origin + reach.end + page - 1) & -page};
            if (pages.begin < whole.begin) whole.begin = pages.begin;
            if (pages.end > whole.end) whole.end = pages.end;
            parts[count++] = pages;
        }
    }
    size_t bytes = (size_t)(whole.end - whole.begin);
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return false;
    stand_ins->mappings[first] = (struct mapping){memory, bytes};

    char *new_base = memory - whole.begin;
    for (enum side side = first; side <= last; side++) {
        stand_ins->arrays.re[side] = new_base + (int64_t)((uintptr_t)arrays->re[side] - base);
        stand_ins->arrays.im[side] = new_base + (int64_t)((uintptr_t)arrays->im[side] - base);
    }
    for (const struct range *pages = parts; pages < parts + count; pages++) {
        if (mprotect(new_base + pages->begin, (size_t)(pages->end - pages->begin), PROT_READ | PROT_WRITE) != 0) {
            return false;
        }
    }
    return true;
}

bool stand_ins_map(struct stand_ins *stand_ins, const struct problem *problem, const struct arrays *arrays) {
    *stand_ins = (struct stand_ins){0};
    bool mapped = is_in_place(arrays) ? map_sides(stand_ins, problem, arrays, INPUT, OUTPUT)
                                      : map_sides(stand_ins, problem, arrays, INPUT, INPUT) &&
                                            map_sides(stand_ins, problem, arrays, OUTPUT, OUTPUT);
    if (!mapped) stand_ins_unmap(stand_ins);
    return mapped;
}

void stand_ins_unmap(const struct stand_ins *stand_ins) {
    for (enum side side = INPUT; side <= OUTPUT; side++) {
        if (stand_ins->mappings[side].memory) munmap(stand_ins->mappings[side].memory, stand_ins->mappings[side].bytes);
    }
}
