/* Events. The stand-in does not capture them. */
#include "driver.h"

#include <time.h>

enum { DISABLE_TIMING = 2, PATIENCE = 4 };

typedef struct {
    object base;
    bool timed;
    /* Where it was last recorded. */
    stream *stream;
    uint64_t tasks, queries;
    struct timespec reached;
} event;

typedef struct {
    task base;
    event *event;
} record_task;

static bool is_pending(const event *self) { return self->stream && self->stream->done < self->tasks; }

static void record_now(const task *work) {
    clock_gettime(CLOCK_MONOTONIC, &((const record_task *)work)->event->reached);
}

int cuEventCreate(event **out, unsigned flags) {
    ENTER(IN_CONTEXT);
    *out = create(EVENT, sizeof **out, current());
    return (*out)->timed = !(flags & DISABLE_TIMING), SUCCESS;
}

int cuEventDestroy_v2(void *handle) {
    ENTER(RELEASES);
    return destroy(USE(handle, EVENT)), injected;
}

int cuEventRecord(void *handle, void *stream_handle) {
    ENTER(IN_CONTEXT);
    event *self = USE(handle, EVENT);
    stream *place;
    TRY(find_stream(stream_handle, &place));
    if (self->base.owner != current()) return INVALID_HANDLE;
    REQUIRE(!place->capture);
    TRY(enqueue(place, TASK(record_task, record_now, self)));
    return self->stream = place, self->tasks = place->enqueued, SUCCESS;
}

int cuEventSynchronize(void *handle) {
    ENTER(UNSAFE | WAITS);
    event *self = USE(handle, EVENT);
    if (self->stream) finish(self->stream, self->tasks);
    return self->base.owner->sticky_error;
}

/* Asking again and again is a wait too, but the first answers are no. */
int cuEventQuery(void *handle) {
    ENTER(UNSAFE);
    event *self = USE(handle, EVENT);
    if (is_pending(self) && ++self->queries % PATIENCE) return NOT_READY;
    if (self->stream) finish(self->stream, self->tasks);
    return self->base.owner->sticky_error;
}

int cuEventElapsedTime(float *milliseconds, void *first, void *second) {
    ENTER(0);
    const event *start = USE(first, EVENT), *end = USE(second, EVENT);
    if (!start->timed || !end->timed || !start->stream || !end->stream) return INVALID_HANDLE;
    if (is_pending(start) || is_pending(end)) return NOT_READY;
    time_t seconds = end->reached.tv_sec - start->reached.tv_sec;
    *milliseconds = (float)(seconds * 1000000000 + end->reached.tv_nsec - start->reached.tv_nsec) / 1e6f;
    return SUCCESS;
}
