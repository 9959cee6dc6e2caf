/* These take the place of functions of the library and of FFTW, note each call, and pass it on. */
#include "delegation.h"

#define LIBRARY(name) FROM(RTLD_NEXT, name)

struct spies spies = {.device_type = KFFT_DEVICE_TYPE_DISCRETE};

kfft_status kfft_device_list(kfft_device_info *infos, uint32_t capacity, uint32_t *count) {
    spies.listings++;
    kfft_status status = LIBRARY(kfft_device_list)(infos, capacity, count);
    for (uint32_t i = 0; status == KFFT_OK && i < *count && i < capacity; i++) infos[i].device_type = spies.device_type;
    return status;
}

kfft_status kfft_device_create(const kfft_device_desc *desc, kfft_device **device) {
    spies.openings++;
    kfft_device_desc limited = {.struct_size = sizeof limited, .flags = spies.device_flags};
    return LIBRARY(kfft_device_create)(spies.device_flags ? &limited : desc, device);
}

kfft_status kfft_plan_create(kfft_device *device, const kfft_plan_desc *desc, kfft_plan **plan) {
    spies.device_plans++;
    return spies.plan_failure ? spies.plan_failure : LIBRARY(kfft_plan_create)(device, desc, plan);
}

/* A failure comes once the library has begun to write. */
kfft_status kfft_host_execute(kfft_plan *plan, int32_t operation, const kfft_host_exec_desc *desc, const void *input,
                              void *output) {
    if (spies.before_run) spies.before_run();
    if (!spies.run_failure) return LIBRARY(kfft_host_execute)(plan, operation, desc, input, output);
    desc->progress(desc->progress_user, 0);
    return spies.run_failure;
}

void *load(const char *name) {
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle) return handle;
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
}

void *load_fftw(void) { return load("libfftw3.so.3"); }

/* Every planner of FFTW's in double precision ends in this function. */
void *fftw_mkapiplan(int sign, unsigned flags, void *problem) {
    spies.fftw_plannings++;
    int planners = ++spies.planners;
    if (planners > spies.most_planners) spies.most_planners = planners;
    if (spies.in_fftw_planner) spies.in_fftw_planner();
    void *fftw = load_fftw();
    void *plan = spies.fftw_refuses ? NULL : FROM(fftw, fftw_mkapiplan)(sign, flags, problem);
    dlclose(fftw);
    spies.planners--;
    return plan;
}
