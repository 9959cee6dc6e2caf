#include "plan.h"

#include <pthread.h>
#include <stdlib.h>

#include "sized.h"

static const struct {
    int32_t operation;
    uint32_t prepare;
} KNOWN[OPERATIONS] = {
    {KFFT_FORWARD, KFFT_PREPARE_FORWARD}, {KFFT_INVERSE, KFFT_PREPARE_INVERSE}, {KFFT_CONVOLVE, KFFT_PREPARE_CONVOLVE}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct plan *live;
/* Far from the core's handles and from small numbers. */
static uintptr_t last_key = (uintptr_t)0x6d70 << 48;

static kfft_mpi_plan *publish(struct plan *plan) {
    pthread_mutex_lock(&lock);
    plan->key = last_key += 16;
    plan->next = live, live = plan;
    pthread_mutex_unlock(&lock);
    return (kfft_mpi_plan *)plan->key;
}

static kfft_status look_up(kfft_mpi_plan *handle, bool withdraws, struct plan **plan) {
    pthread_mutex_lock(&lock);
    struct plan **link = &live;
    while (*link && (*link)->key != (uintptr_t)handle) link = &(*link)->next;
    *plan = *link;
    if (*plan && withdraws) *link = (*plan)->next;
    pthread_mutex_unlock(&lock);
    if (*plan) return KFFT_OK;
    return fail(KFFT_ERROR_INVALID_HANDLE, handle ? "plan was released, or is no kfft_mpi_plan" : "plan is NULL");
}

kfft_status plan_find(kfft_mpi_plan *handle, struct plan **plan) {
    return look_up(handle, false, plan);
}

kfft_status plan_program(struct plan *plan, int32_t operation, struct program **program) {
    int index = 0;
    while (index < OPERATIONS && KNOWN[index].operation != operation) index++;
    REQUIRE(index < OPERATIONS, "operation is %d, but must be KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE", operation);
    if (!plan->programs[index]) TRY(program_create(&plan->problem, operation, &plan->programs[index]));
    *program = plan->programs[index];
    return KFFT_OK;
}

static kfft_status prepare(struct plan *plan) {
    const struct problem *problem = &plan->problem;
    struct back_end **back_end = &plan->workspace.copier.back_end;
    TRY((problem->is_cuda ? cuda_open : vulkan_open)(problem->device, problem->team.size > 1, back_end));
    uint32_t named = problem->desc.prepare & (KFFT_PREPARE_FORWARD | KFFT_PREPARE_INVERSE | KFFT_PREPARE_CONVOLVE);
    for (int i = 0; i < OPERATIONS; i++) {
        int32_t operation = KNOWN[i].operation;
        bool is_usual = problem->operation ? operation == problem->operation : operation != KFFT_CONVOLVE;
        if (named ? !(named & KNOWN[i].prepare) : !is_usual || problem->desc.prepare & KFFT_PREPARE_NOTHING) continue;
        struct program *program;
        TRY(plan_program(plan, operation, &program));
        TRY(program_prepare(program, &plan->workspace));
    }
    return KFFT_OK;
}

static void destroy(struct plan *plan) {
    for (int i = 0; i < OPERATIONS; i++) program_release(plan->programs[i]);
    workspace_release(&plan->workspace);
    problem_release(&plan->problem);
    free(plan);
}

static kfft_status create(const struct team *team, kfft_device *device, const kfft_mpi_plan_desc *desc,
                          kfft_mpi_plan **out) {
    struct plan *plan = NULL;
    kfft_status status = out ? allocate(1, sizeof *plan, &plan) : fail(KFFT_ERROR_INVALID_ARGUMENT, "out is NULL");
    status = team_agree(team, status);
    if (!status) {
        plan->problem.team = *team;
        status = problem_create(&plan->problem, device, desc);
    }
    if (!status) status = team_agree(team, prepare(plan));
    if (!status)
        *out = publish(plan);
    else if (plan)
        destroy(plan);
    return status;
}

kfft_status kfft_mpi_plan_create(MPI_Comm comm, kfft_device *device, const kfft_mpi_plan_desc *desc,
                                 kfft_mpi_plan **out) {
    struct team callers, own;
    if (out) *out = NULL;
    TRY(team_of(comm, &callers));
    TRY(team_duplicate(&callers, &own));
    kfft_status status = create(&own, device, desc, out);
    if (status) team_release(&own);
    return status;
}

kfft_status kfft_mpi_plan_get_info(kfft_mpi_plan *handle, int32_t operation, kfft_mpi_plan_info *info) {
    struct plan *plan;
    struct program *program;
    TRY(plan_find(handle, &plan));
    TRY(plan_program(plan, operation, &program));
    return sized_write("info", info, &program->info, sizeof *info);
}

kfft_status kfft_mpi_plan_get_array_info(kfft_mpi_plan *handle, uint32_t index, kfft_array_info *info) {
    struct plan *plan;
    TRY(plan_find(handle, &plan));
    uint32_t count = plan->problem.desc.array_count;
    REQUIRE(index < count, "index is %u, but the plan has %u arrays", index, count);
    const struct array *array = &plan->problem.arrays[index];
    kfft_array_info known = {.format = array->format, .bytes = array_bytes(array), .access = array->access};
    return sized_write("info", info, &known, sizeof known);
}

kfft_status kfft_mpi_plan_release(kfft_mpi_plan *handle) {
    struct plan *plan;
    if (!handle) return KFFT_OK;
    TRY(look_up(handle, true, &plan));
    team_release(&plan->problem.team);
    destroy(plan);
    return KFFT_OK;
}
