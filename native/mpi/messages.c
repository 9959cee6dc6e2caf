#include "messages.h"

#include <stddef.h>

#include "box.h"

#ifndef MAX_MESSAGE_BYTES
#define MAX_MESSAGE_BYTES (1 << 30)
#endif

uint64_t messages_needed(uint64_t bytes) {
    return divide_up(bytes, MAX_MESSAGE_BYTES);
}

void messages_send(struct messages *messages, int peer, const char *address, uint64_t bytes) {
    for (uint64_t sent = 0; sent < bytes; sent += MAX_MESSAGE_BYTES)
        MPI_Isend(address ? address + sent : NULL, address ? (int)MIN(bytes - sent, MAX_MESSAGE_BYTES) : 0, MPI_BYTE,
                  peer, 0, messages->comm, &messages->requests[messages->count++]);
}

void messages_receive(struct messages *messages, int peer, char *address, uint64_t bytes) {
    for (uint64_t received = 0; received < bytes; received += MAX_MESSAGE_BYTES)
        MPI_Irecv(address + received, (int)MIN(bytes - received, MAX_MESSAGE_BYTES), MPI_BYTE, peer, 0, messages->comm,
                  &messages->requests[messages->count++]);
}

bool messages_poll(struct messages *messages) {
    int have_ended;
    MPI_Testall(messages->count, messages->requests, &have_ended, MPI_STATUSES_IGNORE);
    if (have_ended) messages->count = 0;
    return have_ended;
}
