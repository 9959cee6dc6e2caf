#include "copier.h"

#include <stdlib.h>
#include <string.h>

/* Few runs, or long ones, go to the GPU's copy engines one by one. For the rest, one kernel reaches over the bus. */
enum { FEW_RUNS = 4, LONG_RUN_BYTES = 1 << 20 };

struct map {
    struct map *next;
    /* Without offsets. */
    struct runs pattern;
    uint32_t format;
    kfft_plan *plan;
};

static bool needs_map(const struct runs *runs) {
    return runs_count(runs) > FEW_RUNS && runs->bytes < LONG_RUN_BYTES;
}

static kfft_status plan_map(kfft_device *device, const struct runs *runs, uint32_t format, kfft_plan **plan) {
    uint64_t element = format_bytes(format);
    kfft_plan_desc desc = {
        .struct_size = sizeof desc, .kind = KFFT_KIND_MAP, .rank = 3, .prepare = KFFT_PREPARE_FORWARD,
        .shape = {runs->counts[0], runs->counts[1], runs->bytes / element}, .signal_format = format,
        .signal_strides = {[2] = 1}, .spectrum_strides = {[2] = 1}};
    for (int level = 0; level < 2; level++) {
        desc.signal_strides[level] = (int64_t)(runs->from.strides[level] / element);
        desc.spectrum_strides[level] = (int64_t)(runs->to.strides[level] / element);
    }
    return core(kfft_plan_create(device, &desc, plan));
}

static kfft_status find_map(struct copier *copier, const struct runs *runs, uint32_t format, kfft_plan **plan) {
    struct runs pattern = *runs;
    pattern.from.offset = pattern.to.offset = 0;
    struct map *map = copier->maps;
    while (map && (map->format != format || memcmp(&map->pattern, &pattern, sizeof pattern))) map = map->next;
    if (!map) {
        TRY(allocate(1, sizeof *map, &map));
        *map = (struct map){copier->maps, pattern, format, NULL};
        copier->maps = map;
    }
    if (!map->plan) TRY(plan_map(copier->back_end->device, runs, format, &map->plan));
    *plan = map->plan;
    return KFFT_OK;
}

kfft_status copier_prepare(struct copier *copier, const struct runs *runs, uint32_t format) {
    kfft_plan *plan;
    return needs_map(runs) ? find_map(copier, runs, format, &plan) : KFFT_OK;
}

kfft_status copier_copy(struct copier *copier, enum lane lane, const struct runs *runs, uint32_t format,
                        struct place from, struct place to) {
    struct back_end *back_end = copier->back_end;
    if (needs_map(runs)) {
        kfft_plan *plan;
        TRY(find_map(copier, runs, format, &plan));
        struct operands operands = {.input = place_after(from, runs->from.offset),
                                    .output = place_after(to, runs->to.offset)};
        return back_end->calls->execute(back_end, lane, plan, KFFT_FORWARD, &operands);
    }
    for (uint64_t run = 0; run < runs_count(runs); run++)
        TRY(back_end->calls->copy(back_end, lane, place_after(from, runs_offset(runs, &runs->from, run)),
                                  place_after(to, runs_offset(runs, &runs->to, run)), runs->bytes));
    return KFFT_OK;
}

void copier_release(struct copier *copier) {
    while (copier->maps) {
        struct map *map = copier->maps;
        copier->maps = map->next;
        kfft_plan_release(map->plan);
        free(map);
    }
}
