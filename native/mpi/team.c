#include "team.h"

#include <stdio.h>

/* Only the caller's communicator can return an error, if it has a handler that does. */
static kfft_status mpi(int code) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (code == MPI_SUCCESS) return KFFT_OK;
    MPI_Error_string(code, text, &length);
    return fail(KFFT_ERROR_INTERNAL, "MPI failed: %s", text);
}

kfft_status team_of(MPI_Comm comm, struct team *team) {
    int has_begun, has_ended, is_inter;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    REQUIRE(has_begun, "MPI_Init has not been called");
    REQUIRE(!has_ended, "MPI_Finalize has been called");
    REQUIRE(comm != MPI_COMM_NULL && comm, "comm is MPI_COMM_NULL");
    TRY(mpi(MPI_Comm_test_inter(comm, &is_inter)));
    REQUIRE(!is_inter, "comm is an intercommunicator");
    team->comm = comm;
    TRY(mpi(MPI_Comm_rank(comm, &team->rank)));
    return mpi(MPI_Comm_size(comm, &team->size));
}

kfft_status team_duplicate(const struct team *team, struct team *copy) {
    *copy = *team;
    TRY(mpi(MPI_Comm_dup(team->comm, &copy->comm)));
    /* A rank whose message failed could not tell its peer, which would wait for ever. */
    MPI_Comm_set_errhandler(copy->comm, MPI_ERRORS_ARE_FATAL);
    return KFFT_OK;
}

void team_release(struct team *team) {
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended) MPI_Comm_free(&team->comm);
}

kfft_status team_place_on_node(const struct team *team, int *place) {
    MPI_Comm node;
    TRY(mpi(MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &node)));
    MPI_Comm_rank(node, place);
    return mpi(MPI_Comm_free(&node));
}

static kfft_status share_failure(const struct team *team, int failed_rank, kfft_status status) {
    struct {
        kfft_status status;
        char sentence[SENTENCE_BYTES];
    } failure = {status, ""};
    snprintf(failure.sentence, sizeof failure.sentence, "%s", kfft_mpi_last_error());
    TRY(mpi(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, failed_rank, team->comm)));
    return fail(failure.status, "rank %d: %s", failed_rank, failure.sentence);
}

static kfft_status share_difference(const struct team *team, const struct fact *fact) {
    uint64_t first = fact->value;
    TRY(mpi(MPI_Bcast(&first, 1, MPI_UINT64_T, 0, team->comm)));
    if (fact->value == first) return team_agree(team, KFFT_OK);
    return team_agree(team, fail(KFFT_ERROR_INVALID_ARGUMENT, "%s is not the same as on rank 0", fact->name));
}

kfft_status team_agree_on(const struct team *team, kfft_status status, const struct fact *facts, int count) {
    if (team->size == 1) return status;
    /* One reduction finds the lowest rank that failed, and each fact's least value and, by its complement, its most. */
    int64_t least[1 + 2 * MAX_FACTS] = {status ? team->rank : team->size};
    for (int i = 0; i < count; i++) {
        least[1 + 2 * i] = (int64_t)facts[i].value;
        least[2 + 2 * i] = ~least[1 + 2 * i];
    }
    TRY(mpi(MPI_Allreduce(MPI_IN_PLACE, least, 1 + 2 * count, MPI_INT64_T, MPI_MIN, team->comm)));
    if (least[0] < team->size) return share_failure(team, (int)least[0], status);
    for (int i = 0; i < count; i++)
        if (least[1 + 2 * i] != ~least[2 + 2 * i]) return share_difference(team, &facts[i]);
    return KFFT_OK;
}

kfft_status team_agree(const struct team *team, kfft_status status) {
    return team_agree_on(team, status, NULL, 0);
}

/* FNV-1a. */
uint64_t digest(uint64_t value, const void *bytes, size_t count) {
    value ^= 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++) value = (value ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return value;
}

kfft_status kfft_mpi_share_status(MPI_Comm comm, kfft_status status) {
    struct team team;
    TRY(team_of(comm, &team));
    return team_agree(&team, core(status));
}
