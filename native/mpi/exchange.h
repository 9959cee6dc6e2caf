/*
 * What goes where between two stages. Each rank cuts its box into chunks, one for each round. The part of a chunk that
 * lies in some rank's next box is a piece. Sender and receiver both work out every piece, so no sizes are sent.
 */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include "stages.h"

/* How many rounds are under way at once: one going down, one in MPI, one going up, and one to spare. */
enum { SLOTS = 4 };

struct exchange {
    const struct problem *problem;
    const struct stage *from, *to;
    uint64_t rounds;
    /* The most that a round of this rank needs. */
    uint64_t chunk_bytes, send_bytes, receive_bytes, requests;
    /* Over all rounds. */
    uint64_t sent_bytes, received_bytes, direct_bytes;
};

struct piece {
    int peer;
    /* MPI moves its runs between the two devices' arrays. Otherwise they are copied to or from pinned memory. */
    bool is_direct;
    /* Offsets in pinned memory count from the slot's sending or receiving part, where the piece is packed. */
    struct runs runs;
};

/* Goes through the pieces of a round that this rank sends to others, or those that it receives from them. */
struct walk {
    const struct exchange *exchange;
    uint64_t round;
    bool is_sending;
    int distance;
    uint64_t pinned_bytes;
};

/* The exchange after the stage `from`. */
struct exchange exchange_after(const struct problem *problem, const struct stage *from);

/* Whether the stage before runs chunk by chunk. It cannot if one rank has the whole array. */
bool exchange_cuts_stage(const struct exchange *exchange);

/* It may be empty. */
struct box exchange_chunk(const struct exchange *exchange, int rank, uint64_t round);

/* The piece that stays on this rank, if there is one. */
bool exchange_own_piece(const struct exchange *exchange, uint64_t round, struct runs *runs);

bool walk_next(struct walk *walk, struct piece *piece);

static inline uint64_t piece_bytes(const struct piece *piece) {
    return runs_count(&piece->runs) * piece->runs.bytes;
}

static inline uint64_t exchange_slots(const struct exchange *exchange) {
    return MIN(exchange->rounds, SLOTS);
}

#endif
