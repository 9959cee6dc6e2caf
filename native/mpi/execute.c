/* The calls that run a plan. */
#include <stdio.h>

#include "arguments.h"
#include "plan.h"

static kfft_status get_ready(struct plan *plan, const struct call *call, struct program **program,
                             struct operands *operands) {
    TRY(plan_program(plan, call->operation, program));
    TRY(arguments_read(*program, call, operands));
    plan->workspace.copier.back_end->lanes[OUTBOUND] = call->lane;
    return program_prepare(*program, &plan->workspace);
}

/* Both lanes, whatever happens. The first failure keeps its sentence. */
static kfft_status drain(struct back_end *back_end, kfft_status status) {
    char sentence[SENTENCE_BYTES];
    for (enum lane lane = OUTBOUND; lane < LANES; lane++) {
        if (status) snprintf(sentence, sizeof sentence, "%s", kfft_mpi_last_error());
        kfft_status own = back_end->calls->finish(back_end, lane);
        status = status ? fail(status, "%s", sentence) : own;
    }
    return status;
}

static kfft_status run_together(struct plan *plan, const struct call *call) {
    const struct team *team = &plan->problem.team;
    struct back_end *back_end = plan->workspace.copier.back_end;
    struct program *program = NULL;
    struct operands operands = {0};
    kfft_status status = get_ready(plan, call, &program, &operands);
    /* A bad queue or stream shows here, before any rank starts. So does a failure of the caller's earlier work. */
    if (!status) status = drain(back_end, KFFT_OK);
    if (!status) status = back_end->calls->enter(back_end);
    bool has_entered = !status;

    const struct fact facts[] = {
        {"the operation", (uint64_t)call->operation},
        {"a scalar", status ? 0 : digest(0, operands.scalars, operands.scalar_count * sizeof *operands.scalars)},
    };
    status = team_agree_on(team, status, facts, sizeof facts / sizeof *facts);
    if (!status) status = team_agree(team, drain(back_end, program_run(program, &plan->workspace, &operands)));
    if (has_entered) back_end->calls->leave(back_end);
    return status;
}

static kfft_status run(kfft_mpi_plan *handle, struct call call) {
    struct plan *plan;
    TRY(plan_find(handle, &plan));
    if (plan->problem.team.size > 1) {
        struct team still_valid;
        TRY(team_of(plan->problem.team.comm, &still_valid));
        return run_together(plan, &call);
    }
    struct program *program;
    struct operands operands;
    TRY(get_ready(plan, &call, &program, &operands));
    return program_run(program, &plan->workspace, &operands);
}

kfft_status kfft_mpi_queue_fft(kfft_queue *queue, kfft_mpi_plan *plan, int32_t direction, kfft_buffer *input,
                               kfft_buffer *output) {
    return run(plan, (struct call){false, direction, true, NULL, input, output, queue});
}

kfft_status kfft_mpi_queue_convolve(kfft_queue *queue, kfft_mpi_plan *plan, kfft_buffer *filter, kfft_buffer *input,
                                    kfft_buffer *output) {
    kfft_exec_desc desc = {.struct_size = sizeof desc, .filter = filter};
    return kfft_mpi_queue_execute(queue, plan, KFFT_CONVOLVE, &desc, input, output);
}

kfft_status kfft_mpi_queue_execute(kfft_queue *queue, kfft_mpi_plan *plan, int32_t operation,
                                   const kfft_exec_desc *desc, kfft_buffer *input, kfft_buffer *output) {
    return run(plan, (struct call){false, operation, false, desc, input, output, queue});
}

kfft_status kfft_mpi_cuda_fft(kfft_mpi_plan *plan, int32_t direction, const void *input, void *output, void *stream) {
    return run(plan, (struct call){true, direction, true, NULL, (void *)input, output, stream});
}

kfft_status kfft_mpi_cuda_execute(kfft_mpi_plan *plan, int32_t operation, const kfft_cuda_exec_desc *desc,
                                  const void *input, void *output, void *stream) {
    return run(plan, (struct call){true, operation, false, desc, (void *)input, output, stream});
}
