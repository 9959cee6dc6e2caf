/* A GPU for each rank. */
#include <stdbool.h>
#include <stdlib.h>

#include "sized.h"
#include "team.h"

static int preference(const kfft_device_info *info) {
    if (!(info->features & KFFT_FEATURE_USABLE)) return 0;
    switch (info->device_type) {
    case KFFT_DEVICE_TYPE_DISCRETE: return 4;
    case KFFT_DEVICE_TYPE_INTEGRATED: return 3;
    case KFFT_DEVICE_TYPE_CPU: return 1;
    default: return 2;
    }
}

/* If no device is usable, `desc` stays as it is, and the core says why. */
static void select_in_turn(const kfft_device_info *infos, uint32_t count, int place, kfft_device_desc *desc) {
    int best = 1, equals = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (preference(&infos[i]) > best) best = preference(&infos[i]), equals = 0;
        equals += preference(&infos[i]) == best;
    }
    int turn = 0;
    for (uint32_t i = 0; i < count; i++)
        if (preference(&infos[i]) == best && turn++ == place % equals)
            desc->select = KFFT_SELECT_INDEX, desc->index = infos[i].index;
}

static kfft_status select_device(bool is_cuda, int place, kfft_device_desc *desc) {
    kfft_status (*list)(kfft_device_info *, uint32_t, uint32_t *) = is_cuda ? kfft_cuda_device_list : kfft_device_list;
    uint32_t capacity, count;
    kfft_device_info *infos;
    TRY(core(list(NULL, 0, &capacity)));
    TRY(allocate(capacity, sizeof *infos, &infos));
    infos->struct_size = sizeof *infos;
    kfft_status status = core(list(infos, capacity, &count));
    if (!status) select_in_turn(infos, count < capacity ? count : capacity, place, desc);
    free(infos);
    return status;
}

static kfft_status open_own(bool is_cuda, int place, const kfft_device_desc *given, kfft_device **out) {
    kfft_device_desc desc = {.struct_size = sizeof desc};
    REQUIRE(out, "out is NULL");
    if (given) TRY(sized_read("desc", given, sizeof desc.struct_size, &desc, sizeof desc));
    const char *named = is_cuda ? NULL : getenv("KFFT_DEVICE");
    if (desc.select == KFFT_SELECT_DEFAULT && !(named && *named)) TRY(select_device(is_cuda, place, &desc));
    return core(is_cuda ? kfft_cuda_device_create(&desc, NULL, out) : kfft_device_create(&desc, out));
}

static kfft_status open_together(bool is_cuda, MPI_Comm comm, const kfft_device_desc *desc, kfft_device **out) {
    struct team team;
    int place;
    if (out) *out = NULL;
    TRY(team_of(comm, &team));
    kfft_status status = team_place_on_node(&team, &place);
    status = team_agree(&team, status ? status : open_own(is_cuda, place, desc, out));
    if (status && out) kfft_device_release(*out), *out = NULL;
    return status;
}

kfft_status kfft_mpi_device_create(MPI_Comm comm, const kfft_device_desc *desc, kfft_device **out) {
    return open_together(false, comm, desc, out);
}

kfft_status kfft_mpi_cuda_device_create(MPI_Comm comm, const kfft_device_desc *desc, kfft_device **out) {
    return open_together(true, comm, desc, out);
}
