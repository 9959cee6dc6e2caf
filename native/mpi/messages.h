/* Sending and receiving any number of bytes, though MPI counts them in an int. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Those that are under way. Between two ranks they match in the order in which they were added. */
struct messages {
    MPI_Comm comm;
    MPI_Request *requests;
    int count;
};

/* How many requests `bytes` take. */
uint64_t messages_needed(uint64_t bytes);

/* With NULL for `address`, the messages are empty, which also ends the peer's wait. */
void messages_send(struct messages *messages, int peer, const char *address, uint64_t bytes);

void messages_receive(struct messages *messages, int peer, char *address, uint64_t bytes);

/* Whether all have ended. They are then forgotten. */
bool messages_poll(struct messages *messages);

#endif
