/*
 * A round takes a slot and goes through four steps. Each step takes the rounds in order, as soon as they are ready:
 *
 *   step     needs                 does
 *   start    a free slot           posts the receives; transforms the chunk and downloads its pieces     (outbound)
 *   send     the outbound mark     posts the sends
 *   land     all its messages      uploads the received pieces, and copies the rank's own                (inbound)
 *   retire   the inbound mark      frees the slot
 *
 * So while round 2 is transformed and downloaded, round 1 is in MPI and round 0 is uploaded. The host polls, because
 * MPI moves data only while it is being called. No rank can wait for ever: the earliest round that is unfinished
 * anywhere has a slot on every rank.
 */
#include "pipeline.h"

#include <sched.h>

#include "messages.h"

struct run {
    const struct pipeline *pipeline;
    const struct exchange *exchange;
    struct back_end *back_end;
    struct messages messages[SLOTS];
    /* The first failure. */
    kfft_status status;
};

static struct box whole_box(const struct exchange *exchange) {
    return stage_layout(exchange->from, &exchange->from->output, exchange->problem->team.rank).box;
}

static struct box own_chunk(const struct exchange *exchange, uint64_t round) {
    return exchange_chunk(exchange, exchange->problem->team.rank, round);
}

uint64_t pipeline_device_bytes(const struct exchange *exchange) {
    if (exchange_cuts_stage(exchange)) return exchange_slots(exchange) * exchange->chunk_bytes;
    if (stage_is_idle(exchange->from)) return 0;
    return box_points(whole_box(exchange)) * format_bytes(exchange->from->output.format);
}

uint64_t pipeline_pinned_bytes(const struct exchange *exchange) {
    return exchange_slots(exchange) * (exchange->send_bytes + exchange->receive_bytes);
}

kfft_status pipeline_prepare(const struct exchange *exchange, struct transform *transform, struct copier *copier) {
    uint32_t format = exchange->from->output.format;
    for (uint64_t round = 0; round < exchange->rounds; round++) {
        struct box part = exchange_cuts_stage(exchange) ? own_chunk(exchange, round) : whole_box(exchange);
        if (!stage_is_idle(exchange->from)) TRY(transform_prepare(transform, part, 0));
        struct piece piece;
        if (exchange_own_piece(exchange, round, &piece.runs)) TRY(copier_prepare(copier, &piece.runs, format));
        for (int is_sending = 0; is_sending < 2; is_sending++)
            for (struct walk walk = {.exchange = exchange, .round = round, .is_sending = is_sending};
                 walk_next(&walk, &piece);)
                if (!piece.is_direct) TRY(copier_prepare(copier, &piece.runs, format));
    }
    return KFFT_OK;
}

static struct place source_of(const struct run *run, uint64_t round) {
    const struct operands *operands = &run->pipeline->operands;
    if (stage_is_idle(run->exchange->from)) return operands->input;
    if (!exchange_cuts_stage(run->exchange)) return operands->output;
    return place_after(operands->output, round % SLOTS * run->exchange->chunk_bytes);
}

static struct place pinned_of(const struct run *run, uint64_t round, bool is_sending) {
    uint64_t send_bytes = run->exchange->send_bytes, slot_bytes = send_bytes + run->exchange->receive_bytes;
    return (struct place){run->pipeline->pinned->base, round % SLOTS * slot_bytes + (is_sending ? 0 : send_bytes)};
}

static void post(struct run *run, uint64_t round, bool is_sending, int peer, char *address, uint64_t bytes) {
    struct messages *messages = &run->messages[round % SLOTS];
    if (is_sending)
        messages_send(messages, peer, run->status ? NULL : address, bytes);
    else
        messages_receive(messages, peer, address, bytes);
}

static void post_all(struct run *run, uint64_t round, bool is_sending) {
    struct walk walk = {.exchange = run->exchange, .round = round, .is_sending = is_sending};
    for (struct piece piece; walk_next(&walk, &piece);) {
        const struct runs *runs = &piece.runs;
        if (piece.is_direct) {
            char *array = place_pointer(is_sending ? source_of(run, round) : run->pipeline->target);
            const struct spacing *side = is_sending ? &runs->from : &runs->to;
            for (uint64_t i = 0; i < runs_count(runs); i++)
                post(run, round, is_sending, piece.peer, array + runs_offset(runs, side, i), runs->bytes);
        } else {
            uint64_t offset = pinned_of(run, round, is_sending).offset + (is_sending ? runs->to : runs->from).offset;
            post(run, round, is_sending, piece.peer, run->pipeline->pinned->host + offset, piece_bytes(&piece));
        }
    }
}

static kfft_status copy(const struct run *run, enum lane lane, const struct runs *runs, struct place from,
                        struct place to) {
    return copier_copy(run->pipeline->copier, lane, runs, run->exchange->from->output.format, from, to);
}

static kfft_status download(const struct run *run, uint64_t round) {
    struct place source = source_of(run, round);
    if (exchange_cuts_stage(run->exchange)) {
        struct operands operands = run->pipeline->operands;
        operands.output = source;
        TRY(transform_run(run->pipeline->transform, run->back_end, own_chunk(run->exchange, round), &operands));
    }
    struct walk walk = {.exchange = run->exchange, .round = round, .is_sending = true};
    for (struct piece piece; walk_next(&walk, &piece);)
        if (!piece.is_direct) TRY(copy(run, OUTBOUND, &piece.runs, source, pinned_of(run, round, true)));
    return run->back_end->calls->mark(run->back_end, OUTBOUND, round % SLOTS);
}

/* Only this lane writes the target, since Vulkan would order two queues whose strided writes interleave. */
static kfft_status upload(const struct run *run, uint64_t round) {
    struct place target = run->pipeline->target;
    struct walk walk = {.exchange = run->exchange, .round = round};
    struct piece piece;
    if (exchange_own_piece(run->exchange, round, &piece.runs))
        TRY(copy(run, INBOUND, &piece.runs, source_of(run, round), target));
    while (walk_next(&walk, &piece))
        if (!piece.is_direct) TRY(copy(run, INBOUND, &piece.runs, pinned_of(run, round, false), target));
    return run->back_end->calls->mark(run->back_end, INBOUND, round % SLOTS);
}

static bool has_reached(struct run *run, enum lane lane, uint64_t round) {
    bool is_reached = false;
    if (!run->status) run->status = run->back_end->calls->poll(run->back_end, lane, round % SLOTS, &is_reached);
    return is_reached || run->status;
}

/* The target may be the stage's input, in place, so nothing may arrive until that has been read. */
static kfft_status transform_whole_box(const struct run *run) {
    TRY(transform_run(run->pipeline->transform, run->back_end, whole_box(run->exchange), &run->pipeline->operands));
    return run->back_end->calls->finish(run->back_end, OUTBOUND);
}

kfft_status pipeline_run(const struct pipeline *pipeline, kfft_status status) {
    const struct exchange *exchange = pipeline->exchange;
    struct run run = {pipeline, exchange, pipeline->copier->back_end, .status = status};
    MPI_Comm comm = exchange->problem->team.comm;
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        run.messages[slot] = (struct messages){comm, pipeline->requests + slot * exchange->requests, 0};
    if (!run.status && !stage_is_idle(exchange->from) && !exchange_cuts_stage(exchange))
        run.status = transform_whole_box(&run);

    for (uint64_t started = 0, sent = 0, landed = 0, retired = 0; retired < exchange->rounds;) {
        if (sent < started && has_reached(&run, OUTBOUND, sent)) {
            post_all(&run, sent++, true);
        } else if (started < MIN(exchange->rounds, retired + SLOTS)) {
            post_all(&run, started, false);
            if (!run.status) run.status = download(&run, started);
            started++;
        } else if (landed < sent && messages_poll(&run.messages[landed % SLOTS])) {
            if (!run.status) run.status = upload(&run, landed);
            landed++;
        } else if (retired < landed && has_reached(&run, INBOUND, retired)) {
            retired++;
        } else {
            /* A peer that is ahead may be waiting for this rank to take its messages. */
            int has_message;
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &has_message, MPI_STATUS_IGNORE);
            sched_yield();
        }
    }
    return run.status;
}
