#include "program.h"

#include <stdlib.h>

static uint64_t box_bytes(const struct program *program, const struct stage *stage, const struct spread *spread) {
    return box_points(stage_layout(stage, spread, program->problem->team.rank).box) * format_bytes(spread->format);
}

static int array_after(int stage) {
    return FIRST_ARRAY + stage % 2;
}

/* Adds up what the exchanges need, and returns the most requests that one has at a time. */
static uint64_t measure(struct program *program) {
    kfft_mpi_plan_info *info = &program->info;
    uint64_t *bytes = program->memory_bytes, requests = 0;
    for (int i = 0; i < program->stages.count - 1; i++) {
        const struct exchange *exchange = &program->exchanges[i];
        const struct stage *next = exchange->to;
        if (!stage_is_idle(next))
            bytes[array_after(i)] = MAX(bytes[array_after(i)], box_bytes(program, next, &next->input));
        bytes[CHUNKS] = MAX(bytes[CHUNKS], pipeline_device_bytes(exchange));
        bytes[PINNED] = MAX(bytes[PINNED], pipeline_pinned_bytes(exchange));
        requests = MAX(requests, SLOTS * exchange->requests);
        info->exchanges++;
        info->chunks += exchange->rounds;
        info->sent_bytes += exchange->sent_bytes;
        info->received_bytes += exchange->received_bytes;
        info->direct_bytes += exchange->direct_bytes;
    }
    info->device_bytes = bytes[FIRST_ARRAY] + bytes[SECOND_ARRAY] + bytes[CHUNKS];
    info->pinned_bytes = bytes[PINNED];
    return requests;
}

static kfft_status lay_out(struct program *program, int32_t operation) {
    const struct problem *problem = program->problem;
    struct stages *stages = &program->stages;
    TRY(stages_find(problem, operation, stages));
    const struct stage *first = stages->at, *last = first + stages->count - 1;
    for (int i = 0; i < stages->count; i++) {
        program->transforms[i] = (struct transform){.problem = problem, .stage = first + i};
        if (first + i < last) program->exchanges[i] = exchange_after(problem, first + i);
    }
    const struct array *filter = &problem->arrays[problem->desc.array_count];
    program->info = (kfft_mpi_plan_info){
        .input_bytes = stages->input_format ? box_bytes(program, first, &first->input) : 0,
        .output_bytes = box_bytes(program, last, &last->output),
        .filter_bytes = operation == KFFT_CONVOLVE ? array_bytes(filter) : 0,
        .input_format = stages->input_format, .output_format = stages->output_format};
    return allocate(measure(program), sizeof *program->requests, &program->requests);
}

kfft_status program_create(const struct problem *problem, int32_t operation, struct program **out) {
    struct program *program;
    TRY(allocate(1, sizeof *program, &program));
    program->problem = problem;
    kfft_status status = lay_out(program, operation);
    if (status)
        program_release(program);
    else
        *out = program;
    return status;
}

static void empty(struct back_end *back_end, struct memory *memory) {
    if (memory->base) back_end->calls->free(back_end, memory);
    *memory = (struct memory){0};
}

static kfft_status make_room(struct workspace *workspace, int which, uint64_t bytes) {
    struct back_end *back_end = workspace->copier.back_end;
    struct memory *memory = &workspace->memories[which];
    if (memory->bytes >= bytes) return KFFT_OK;
    empty(back_end, memory);
    memory->bytes = bytes;
    int32_t kind = which == PINNED ? KFFT_MEMORY_HOST : KFFT_MEMORY_DEVICE;
    kfft_status status = back_end->calls->allocate(back_end, kind, memory);
    if (status) empty(back_end, memory);
    return status;
}

static struct box last_box(const struct program *program) {
    const struct stage *last = &program->stages.at[program->stages.count - 1];
    return stage_layout(last, &last->output, program->problem->team.rank).box;
}

static kfft_status compile(struct program *program, struct workspace *workspace) {
    int last = program->stages.count - 1;
    for (int i = 0; i < last; i++)
        TRY(pipeline_prepare(&program->exchanges[i], &program->transforms[i], &workspace->copier));
    if (stage_is_idle(&program->stages.at[last])) return KFFT_OK;
    uint32_t callers_uses = program->problem->desc.prepare & (KFFT_PREPARE_IN_PLACE | KFFT_PREPARE_OVERWRITE_INPUT);
    uint32_t uses = last ? KFFT_PREPARE_OVERWRITE_INPUT : callers_uses;
    return transform_prepare(&program->transforms[last], last_box(program), uses);
}

kfft_status program_prepare(struct program *program, struct workspace *workspace) {
    if (!program->is_compiled) TRY(compile(program, workspace));
    program->is_compiled = true;
    for (int which = 0; which < MEMORIES; which++) TRY(make_room(workspace, which, program->memory_bytes[which]));
    return KFFT_OK;
}

kfft_status program_run(const struct program *program, struct workspace *workspace, const struct operands *given) {
    const struct memory *memories = workspace->memories;
    struct operands operands = *given;
    int last = program->stages.count - 1;
    kfft_status status = KFFT_OK;
    for (int i = 0; i < last; i++) {
        struct pipeline pipeline = {
            .exchange = &program->exchanges[i], .transform = &program->transforms[i], .copier = &workspace->copier,
            .operands = operands, .target = {memories[array_after(i)].base, 0}, .pinned = &memories[PINNED],
            .requests = program->requests};
        /* A chunk's input lies among that of later ones. */
        pipeline.operands.flags = 0;
        pipeline.operands.output = (struct place){memories[CHUNKS].base, 0};
        if (stage_is_idle(pipeline.exchange->to)) pipeline.target = given->output;
        status = pipeline_run(&pipeline, status);
        operands.input = pipeline.target, operands.flags = KFFT_EXEC_OVERWRITE_INPUT;
    }
    if (status || stage_is_idle(&program->stages.at[last])) return status;
    return transform_run(&program->transforms[last], workspace->copier.back_end, last_box(program), &operands);
}

void program_release(struct program *program) {
    if (!program) return;
    for (int i = 0; i < MAX_STAGES; i++) transform_release(&program->transforms[i]);
    free(program->requests);
    free(program);
}

void workspace_release(struct workspace *workspace) {
    struct back_end *back_end = workspace->copier.back_end;
    if (!back_end) return;
    copier_release(&workspace->copier);
    for (int which = 0; which < MEMORIES; which++) empty(back_end, &workspace->memories[which]);
    back_end->calls->close(back_end);
}
