/* Random problems on random boxes. Usage: random vulkan|cuda SEED COUNT LONGEST_AXIS */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/draw.h"
#include "support/trial.h"

static const int32_t OPERATIONS[] = {KFFT_FORWARD, KFFT_INVERSE, KFFT_CONVOLVE};

static void draw_boxes(kfft_mpi_plan_desc *desc) {
    uint64_t bins[3] = {desc->shape[0], desc->shape[1], desc->shape[2]};
    if (desc->kind == KFFT_KIND_REAL) bins[desc->rank - 1] = bins[desc->rank - 1] / 2 + 1;
    uint32_t flags = draw(2) ? KFFT_MPI_TRANSPOSED : 0;
    MUST((draw(2) ? kfft_mpi_make_slabs : kfft_mpi_make_pencils)(world.comm, flags, desc));
    if (draw(4)) desc->signal_box = draw_box(desc->rank, desc->shape);
    if (draw(4)) desc->spectrum_box = draw_box(desc->rank, bins);
    if (draw(2)) desc->output_box = draw_box(desc->rank, desc->shape);
}

static struct trial draw_trial(uint64_t longest) {
    struct trial trial = {.desc = {.struct_size = sizeof trial.desc}};
    kfft_mpi_plan_desc *desc = &trial.desc;
    desc->kind = draw(2) ? KFFT_KIND_REAL : KFFT_KIND_COMPLEX;
    desc->precision = draw(2) ? KFFT_PRECISION_F64 : KFFT_PRECISION_F32;
    desc->norm = (int32_t)draw(4);
    desc->rank = draw(3) ? 3 : 2;
    desc->prepare = KFFT_PREPARE_NOTHING;
    uint64_t points = 1;
    for (uint32_t axis = 0; axis < desc->rank; axis++)
        points *= desc->shape[axis] = 1 + draw(desc->rank == 2 ? 4 * longest : longest);
    if (draw(4)) desc->chunk_bytes = 1 + points * 8 / (uint64_t)world.size / (1 + draw(12));
    draw_boxes(desc);
    trial.operation = OPERATIONS[draw(3)];
    if (draw(2)) {
        static const enum style STORES[] = {NO_FORMULA, WITH_INDICES, WITH_ARRAY, INTO_OUTPUT, INTO_ARRAY};
        trial.load = (enum style)draw(WITHOUT_INPUT + 1);
        trial.middle = trial.operation == KFFT_CONVOLVE ? (enum style)draw(WITH_ARRAY + 1) : NO_FORMULA;
        trial.store = STORES[draw(5)];
        trial.broadcast = draw(2) ? (uint32_t)draw(1u << desc->rank) : 0;
    }
    trial.is_in_place = trial.store != INTO_OUTPUT && !draw(3);
    trial.offset = draw(3) ? 0 : draw(5);
    return trial;
}

int main(int argc, char **argv) {
    if (argc != 5) return EXIT_FAILURE;
    world_begin(argv[1]);
    uint64_t seed = strtoull(argv[2], NULL, 10), count = strtoull(argv[3], NULL, 10), bytes[2] = {0, 0};
    for (uint64_t index = 0; index < count; index++) {
        char name[80];
        snprintf(name, sizeof name, "problem %" PRIu64 " of seed %" PRIu64 " on %d ranks", index, seed, world.size);
        draw_seed((seed << 32) + (index << 8) + (uint64_t)world.size);
        struct trial trial = draw_trial(strtoull(argv[4], NULL, 10));
        kfft_mpi_plan *plan;
        if (!check(!trial_plan(&trial, &plan), "%s: %s", name, kfft_mpi_last_error())) continue;
        /* The second run finds the first one's data in the plan's memory, which it may have to enlarge. */
        for (int run = 0; run < 2; run++) {
            kfft_mpi_plan_info info = {.struct_size = sizeof info};
            check(!trial_run(&trial, plan, name), "%s: %s", name, kfft_mpi_last_error());
            MUST(kfft_mpi_plan_get_info(plan, trial.operation, &info));
            bytes[0] += info.direct_bytes, bytes[1] += info.sent_bytes - info.direct_bytes;
            if (!trial.desc.operation && !draw(3)) trial.operation = OPERATIONS[draw(3)];
        }
        MUST(kfft_mpi_plan_release(plan));
    }
    MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_UINT64_T, MPI_SUM, world.comm);
    if (!world.rank) printf("Sent from:%s%s.\n", bytes[0] ? " device" : "", bytes[1] ? " pinned" : "");
    return world_end("random");
}
