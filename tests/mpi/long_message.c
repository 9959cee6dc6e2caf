/* More bytes than an int can count, from rank 0 to rank 1. The sender touches few pages, and so takes little memory. */
#include <stdlib.h>

#include "../../native/mpi/messages.h"
#include "../fftw/check.h"

static const uint64_t BYTES = ((uint64_t)1 << 31) + 12345, STEP = 1 << 24;

static char mark(uint64_t place) {
    return (char)(1 + place % 127);
}

int main(void) {
    int rank;
    MPI_Request requests[8];
    struct messages messages = {MPI_COMM_WORLD, requests, 0};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *bytes = calloc(BYTES + 1, 1);
    if (!bytes) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    if (rank == 0) {
        for (uint64_t place = 0; place < BYTES; place += STEP) bytes[place] = mark(place);
        bytes[BYTES - 1] = bytes[BYTES] = 1;
        messages_send(&messages, 1, bytes, BYTES);
    } else {
        messages_receive(&messages, 0, bytes, BYTES);
    }
    CHECK((uint64_t)messages.count == messages_needed(BYTES));
    while (!messages_poll(&messages)) continue;
    for (uint64_t place = 0; place < BYTES; place += STEP) CHECK(bytes[place] == mark(place));
    CHECK(bytes[BYTES - 1] == 1 && bytes[BYTES] == (rank == 0));
    free(bytes);
    MPI_Finalize();
    return verdict("long_message");
}
