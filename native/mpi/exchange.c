#include "exchange.h"

#include "messages.h"

enum {
    /* Filling and draining the pipeline take two rounds, so a box should have several. */
    USUAL_ROUNDS = 8,
    MIN_CHUNK_BYTES = 1 << 20,
    MAX_CHUNK_BYTES = 16 << 20,
    USUAL_PIECE_BYTES = 256 << 10,
    /* A run of device memory is a message. For many short ones, the detour through pinned memory is faster. */
    FEW_MESSAGES = 16,
    LONG_MESSAGE_BYTES = 64 << 10,
    ALIGNMENT = 256,
    /* Chunks that cut rows do so at multiples of this many points, which keeps a kernel's accesses whole. */
    ROW_STEP = 16,
};

static uint64_t element_bytes(const struct exchange *exchange) {
    return format_bytes(exchange->from->output.format);
}

static unsigned cut_axes(const struct exchange *exchange) {
    return exchange->problem->axes & ~exchange->from->distribution.whole;
}

bool exchange_cuts_stage(const struct exchange *exchange) {
    return !stage_is_idle(exchange->from) && cut_axes(exchange);
}

/* Along an axis that the boxes cut, which the stage does not transform, and along which every chunk has all peers. */
struct box exchange_chunk(const struct exchange *exchange, int rank, uint64_t round) {
    const struct spread *spread = &exchange->from->output;
    struct box box = distribution_box(&exchange->from->distribution, rank, spread->shape);
    unsigned candidates = cut_axes(exchange) ? cut_axes(exchange) : exchange->problem->axes;
    uint32_t best = 0;
    uint64_t most = 0;
    for (int place = 0; place < AXES; place++) {
        uint32_t axis = spread->order.axes[place];
        uint64_t chunks = MIN(box.extent[axis], exchange->rounds);
        if (candidates >> axis & 1 && chunks > most) best = axis, most = chunks;
    }
    uint64_t length = divide_up(box.extent[best], exchange->rounds);
    if (best == spread->order.axes[exchange->problem->desc.rank - 1] && length > ROW_STEP)
        length = round_up(length, ROW_STEP);
    struct box slice = box;
    slice.origin[best] += round * length, slice.extent[best] = length;
    return box_intersection(box, slice);
}

/* Where a rank has a chunk: packed in a slot if it is made by itself, or else in the whole box. */
static struct layout source_layout(const struct exchange *exchange, int rank, struct box chunk) {
    const struct spread *spread = &exchange->from->output;
    return exchange_cuts_stage(exchange) ? layout_packed(chunk, spread->order, 0)
                                         : stage_layout(exchange->from, spread, rank);
}

struct ends {
    struct box box;
    struct layout source, target;
};

static bool find_ends(const struct exchange *exchange, uint64_t round, int sender, int receiver, struct ends *ends) {
    struct box chunk = exchange_chunk(exchange, sender, round);
    ends->source = source_layout(exchange, sender, chunk);
    ends->target = stage_layout(exchange->to, &exchange->to->input, receiver);
    ends->box = box_intersection(chunk, ends->target.box);
    return box_points(ends->box);
}

static struct runs runs_between(const struct exchange *exchange, struct box box, const struct layout *from,
                                const struct layout *to) {
    return runs_of(box, exchange->from->output.order, element_bytes(exchange), from, to);
}

bool exchange_own_piece(const struct exchange *exchange, uint64_t round, struct runs *runs) {
    int rank = exchange->problem->team.rank;
    struct ends ends;
    if (!find_ends(exchange, round, rank, rank, &ends)) return false;
    *runs = runs_between(exchange, ends.box, &ends.source, &ends.target);
    return true;
}

/* Each rank starts with its neighbour, so that they do not all send to the same one. */
bool walk_next(struct walk *walk, struct piece *piece) {
    const struct exchange *exchange = walk->exchange;
    int rank = exchange->problem->team.rank, size = exchange->problem->team.size;
    while (++walk->distance < size) {
        int peer = piece->peer = (rank + (walk->is_sending ? walk->distance : size - walk->distance)) % size;
        struct ends ends;
        if (!find_ends(exchange, walk->round, walk->is_sending ? rank : peer, walk->is_sending ? peer : rank, &ends))
            continue;
        struct runs *runs = &piece->runs;
        *runs = runs_between(exchange, ends.box, &ends.source, &ends.target);
        piece->is_direct =
            exchange->problem->is_direct && (runs_count(runs) <= FEW_MESSAGES || runs->bytes >= LONG_MESSAGE_BYTES);
        if (piece->is_direct) return true;

        struct layout packed = layout_packed(ends.box, exchange->from->output.order, 0);
        *runs = walk->is_sending ? runs_between(exchange, ends.box, &ends.source, &packed)
                                 : runs_between(exchange, ends.box, &packed, &ends.target);
        (walk->is_sending ? &runs->to : &runs->from)->offset = walk->pinned_bytes;
        walk->pinned_bytes += round_up(piece_bytes(piece), ALIGNMENT);
        return true;
    }
    return false;
}

static uint64_t count_rounds(const struct exchange *exchange) {
    const struct problem *problem = exchange->problem;
    struct shape shape = exchange->from->output.shape;
    uint64_t largest = 0, chunk_bytes = problem->desc.chunk_bytes;
    for (int rank = 0; rank < problem->team.size; rank++)
        for (const struct stage *stage = exchange->from; stage <= exchange->to; stage++)
            largest = MAX(largest, box_points(distribution_box(&stage->distribution, rank, shape)));
    largest *= element_bytes(exchange);
    if (!chunk_bytes) {
        chunk_bytes = MIN(MAX(divide_up(largest, USUAL_ROUNDS), MIN_CHUNK_BYTES), MAX_CHUNK_BYTES);
        chunk_bytes = MAX(chunk_bytes, (uint64_t)problem->team.size * USUAL_PIECE_BYTES);
    }
    return MIN(divide_up(largest, chunk_bytes), MAX(MAX(shape.lengths[0], shape.lengths[1]), shape.lengths[2]));
}

/* Adds one direction of a round to the exchange's sizes, and returns how many requests it takes. */
static uint64_t measure(struct exchange *exchange, uint64_t round, bool is_sending) {
    struct walk walk = {.exchange = exchange, .round = round, .is_sending = is_sending};
    uint64_t requests = 0;
    for (struct piece piece; walk_next(&walk, &piece);) {
        uint64_t bytes = piece_bytes(&piece);
        uint64_t runs = piece.is_direct ? runs_count(&piece.runs) : 1;
        requests += runs * messages_needed(bytes / runs);
        *(is_sending ? &exchange->sent_bytes : &exchange->received_bytes) += bytes;
        if (is_sending && piece.is_direct) exchange->direct_bytes += bytes;
    }
    uint64_t *most = is_sending ? &exchange->send_bytes : &exchange->receive_bytes;
    *most = MAX(*most, walk.pinned_bytes);
    return requests;
}

struct exchange exchange_after(const struct problem *problem, const struct stage *from) {
    struct exchange exchange = {.problem = problem, .from = from, .to = from + 1};
    exchange.rounds = count_rounds(&exchange);
    /* The first chunk is the largest. */
    uint64_t points = box_points(exchange_chunk(&exchange, problem->team.rank, 0));
    exchange.chunk_bytes = round_up(points * element_bytes(&exchange), ALIGNMENT);
    for (uint64_t round = 0; round < exchange.rounds; round++) {
        uint64_t requests = measure(&exchange, round, true) + measure(&exchange, round, false);
        exchange.requests = MAX(exchange.requests, requests);
    }
    return exchange;
}
