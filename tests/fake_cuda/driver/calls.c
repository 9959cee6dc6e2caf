/* What each call of the driver passes first: it is counted, checked and perhaps failed. */
#include "driver.h"

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
__thread int injected;
__thread bool in_callback;

static pid_t initialised_in;
static bool exiting;
static int64_t all_calls;
static struct {
    const char *name;
    int64_t calls;
} counts[128];
static struct {
    char function[64];
    long countdown;
    int status, happened;
} fault;

int64_t setting(const char *variable, int64_t otherwise) {
    return getenv(variable) ? atoll(getenv(variable)) : otherwise;
}

void start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0);
}

static size_t row_of(const char *name) {
    size_t row = 0;
    while (counts[row].name && strcmp(counts[row].name, name) != 0) row++;
    return REQUIRE(row + 1 < COUNT(counts)), row;
}

void count_call(const char *name) {
    size_t row = row_of(name);
    counts[row].name = name;
    counts[row].calls++;
}

int64_t fake_cuda_calls(const char *function) {
    pthread_mutex_lock(&lock);
    int64_t calls = function ? counts[row_of(function)].calls : all_calls;
    return pthread_mutex_unlock(&lock), calls;
}

int fake_cuda_fail(const char *function, int64_t nth, int status) {
    pthread_mutex_lock(&lock);
    int happened = fault.happened;
    snprintf(fault.function, sizeof fault.function, "%s", function ? function : "any");
    fault.countdown = (long)nth, fault.status = status, fault.happened = 0;
    return pthread_mutex_unlock(&lock), happened;
}

__attribute__((constructor)) static void read_fault(void) {
    const char *text = getenv("FAKE_CUDA_FAIL");
    REQUIRE(!text || sscanf(text, "%63[^:]:%ld:%d", fault.function, &fault.countdown, &fault.status) == 3);
}

static int inject(const char *function, bool is_reliable) {
    bool meant = (strcmp(fault.function, "any") == 0 && !is_reliable) || strcmp(fault.function, function) == 0;
    if (!meant || fault.countdown <= 0 || --fault.countdown > 0) return SUCCESS;
    if ((fault.status == ILLEGAL_ADDRESS || fault.status == LAUNCH_FAILED) && current())
        current()->sticky_error = fault.status;
    return fault.happened = 1, fault.status;
}

/* The lock may have been held at the fork, so a child never takes it. */
static bool forked(void) {
    pid_t process = __atomic_load_n(&initialised_in, __ATOMIC_SEQ_CST);
    return process && process != getpid();
}

int enter(const char *function, int traits) {
    if (in_callback) DIE("%s was called from a callback", function);
    if (forked()) return NOT_INITIALIZED;
    pthread_mutex_lock(&lock);
    all_calls++, count_call(function);
    if (exiting) return DEINITIALIZED;
    if (!initialised_in && !(traits & EARLY)) return NOT_INITIALIZED;
    if (traits & IN_CONTEXT) {
        if (!current()) return INVALID_CONTEXT;
        if (!current()->base.alive) return CONTEXT_IS_DESTROYED;
        TRY(current()->sticky_error);
    }
    if (traits & UNSAFE) TRY(check_unsafe_call());
    if (traits & WAITS) count_call("waits");
    injected = inject(function, traits & RELIABLE);
    return traits & RELEASES ? SUCCESS : injected;
}

void leave(const int *refusal) {
    if (*refusal != NOT_INITIALIZED || !forked()) pthread_mutex_unlock(&lock);
}

/* Then a dead thread may hold the lock. */
#ifdef _WIN32
enum { EXIT_ENDS_THREADS = 1 };
#else
enum { EXIT_ENDS_THREADS = 0 };
#endif

static void deinitialise(void) {
    if (forked()) return;
    pthread_mutex_lock(&lock);
    exiting = true;
    pthread_mutex_unlock(&lock);
}

int cuInit(unsigned flags) {
    ENTER(EARLY);
    if (flags) return INVALID_VALUE;
    if (!gpu_at(0)) return NO_DEVICE;
    if (!initialised_in && !EXIT_ENDS_THREADS) atexit(deinitialise);
    return __atomic_store_n(&initialised_in, getpid(), __ATOMIC_SEQ_CST), SUCCESS;
}

int cuDriverGetVersion(int *version) {
    ENTER(EARLY);
    return *version = (int)setting("FAKE_CUDA_VERSION", 13000), SUCCESS;
}

int cuGetErrorName(int status, const char **name) {
#define NAME(known, value) \
    if (status == value) return *name = "CUDA_ERROR_" #known, SUCCESS;
    STATUSES(NAME)
    return *name = status ? NULL : "CUDA_SUCCESS", status ? INVALID_VALUE : SUCCESS;
}
