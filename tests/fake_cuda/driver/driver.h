/* What the parts of the posing driver share. One lock guards all of it, and only tasks run without that lock. */
#ifndef DRIVER_H
#define DRIVER_H

#include "../fake.h"

#include <pthread.h>

#include "../fake_cuda.h"

#define STATUSES(X) \
    X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(DEINITIALIZED, 4) X(NO_DEVICE, 100) \
    X(INVALID_DEVICE, 101) X(INVALID_IMAGE, 200) X(INVALID_CONTEXT, 201) X(NO_BINARY_FOR_GPU, 209) X(INVALID_PTX, 218) \
    X(INVALID_HANDLE, 400) X(ILLEGAL_STATE, 401) X(NOT_FOUND, 500) X(NOT_READY, 600) X(ILLEGAL_ADDRESS, 700) \
    X(LAUNCH_OUT_OF_RESOURCES, 701) X(CONTEXT_IS_DESTROYED, 709) X(LAUNCH_FAILED, 719) X(NOT_SUPPORTED, 801) \
    X(STREAM_CAPTURE_UNSUPPORTED, 900) X(STREAM_CAPTURE_INVALIDATED, 901) X(STREAM_CAPTURE_IMPLICIT, 906) \
    X(STREAM_CAPTURE_WRONG_THREAD, 908) X(UNKNOWN, 999)
#define ENUMERATOR(name, value) name = value,
enum { STATUSES(ENUMERATOR) SUCCESS = 0 };

#define TRY(call) \
    do { \
        int failure = (call); \
        if (failure) return failure; \
    } while (0)

/* calls.c */

enum {
    /* The call may come before cuInit. */
    EARLY = 1,
    IN_CONTEXT = 2,
    /* A capture forbids the call, outside the relaxed mode. */
    UNSAFE = 4,
    WAITS = 8,
    /* An injected failure does not stop the call, which ends with `return injected`. */
    RELEASES = 16,
    /* The call needs neither memory nor the GPU, so it is failed only by name. */
    RELIABLE = 32
};

extern pthread_mutex_t lock;
extern __thread int injected;
extern __thread bool in_callback;

/* Starts each function of the driver, and holds the lock until it returns. */
#define ENTER(traits) \
    __attribute__((cleanup(leave))) int refusal = enter(__func__, traits); \
    if (refusal) return refusal
int enter(const char *function, int traits);
void leave(const int *refusal);
void count_call(const char *name);
int64_t setting(const char *variable, int64_t otherwise);
void start_thread(void *(*run)(void *), void *argument);

/* objects.c */

typedef enum { CONTEXT, STREAM, EVENT, MEMORY, POOL, MODULE, LINK, GRAPH, USER_OBJECT, IMPORT, KINDS } kind;

/* The start of each object. None is ever freed, so that a use after its end is seen. */
typedef struct object {
    kind kind;
    bool alive, counted;
    /* The context that it ends with, or NULL. */
    struct context *owner;
    void (*clean_up)(void *self);
    struct object *next_alive, *previous_alive, *older;
} object;

extern object *alive[KINDS];
#define EACH(type, each, kind) for (type *each = (type *)alive[kind]; each; each = (type *)each->base.next_alive)

void *create(kind kind, size_t bytes, struct context *owner);
void revive(object *ended);
/* For what the program did not ask for, and so cannot leak. */
void exempt(object *self);
void destroy(object *self);
void destroy_all_of(const struct context *owner);
#define USE(handle, kind) use(handle, kind, __func__)
void *use(void *handle, kind kind, const char *function);

/* gpus.c */

typedef struct gpu {
    const char *name;
    int capability, processors, shared_bytes;
    uint64_t used_bytes, withheld_bytes;
    struct context *primary;
    struct pool *default_pool;
} gpu;

/* NULL if there is none. */
gpu *gpu_at(int ordinal);
int ordinal_of(const gpu *self);
uint64_t total_bytes(void);

/* contexts.c */

typedef struct context {
    object base;
    gpu *gpu;
    uint64_t id;
    int retained, sticky_error;
} context;

context *current(void);

/* streams.c */

/* The start of a piece of work, which is copied whole. */
typedef struct task {
    void (*run)(const struct task *);
    size_t bytes;
    struct task *next;
} task;
#define TASK(type, run, ...) (&(type){{run, sizeof(type), NULL}, __VA_ARGS__}.base)

enum { LEGACY = 1, PER_THREAD = 2 };

typedef struct stream {
    object base;
    /* The special handle that names it, or 0. */
    uintptr_t special;
    pthread_t thread;
    bool blocking, served;
    /* Tasks run only once something needs them, so that whatever does not wait is seen not to. */
    uint64_t enqueued, needed, done;
    task *first, *last;
    struct graph *capture;
} stream;

/* The stream that a handle names, which must be of the current context. */
int find_stream(void *handle, stream **out);
task *copy_of(const task *work);
int enqueue(stream *self, const task *work);
void hurry(stream *self, uint64_t tasks);
void finish(stream *self, uint64_t tasks);
void finish_context(const context *owner);

/* graphs.c */

/* Each returns the status of a call that the captures in progress may forbid. */
int check_unsafe_call(void);
int check_wait_for(const context *owner, const stream *only);
int check_legacy_use(const stream *self, bool invalidate);
int capture_task(struct graph *self, const task *work);

/* memory.c */

typedef struct allocation {
    object base;
    /* A device address cannot be followed on the host, and is never used again. */
    uint64_t address, bytes;
    /* NULL while stream order does not allow an access. */
    char *contents;
    /* NULL for pinned memory. */
    gpu *gpu;
    enum { PLAIN, PINNED, POOLED, CAPTURED, IMPORTED } origin;
    bool freed;
} allocation;

int allocate(gpu *place, context *owner, uint64_t bytes, allocation **out);
void fill_with_poison(allocation *self);
/* Its bytes count as free from now on, though work in flight may still use it. */
void give_back(allocation *self);
bool is_device_address(uint64_t address);
allocation *allocation_at(uint64_t address);

#endif
