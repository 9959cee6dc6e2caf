/* Compiling, loading and launching kernels. */
#include "../ptx/ptx.h"
#include "driver.h"

enum { INPUT_PTX = 1, ERROR_LOG = 5, ERROR_LOG_BYTES = 6 };
enum { MAX_DYNAMIC_SHARED_BYTES = 8, SHARED_BYTES_WITHOUT_ASKING = 48 << 10 };
enum { LARGE_CLUSTERS = 14, PORTABLE_CLUSTER_SIZE = 8 };

/* It is also the handle of its one function. */
typedef struct {
    object base;
    kernel kernel;
    unsigned most_shared_bytes;
    bool has_large_clusters;
} module;

/* What takes the place of a compiled module. */
typedef struct {
    char magic[4];
    int capability;
    char text[];
} cubin;

typedef struct {
    object base;
    cubin *result;
} linker;

typedef struct {
    task base;
    const module *module;
    unsigned blocks, threads, shared_bytes;
    char parameters[4096]; /* The limit of PTX before 8.1. */
} launch_task;

static const char MAGIC[4] = "\177ELF";

static void record_compilation(const char *text) {
    const char *directory = getenv("FAKE_CUDA_PTX");
    count_call("compilations");
    if (!directory) return;
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = text; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    char path[4096];
    snprintf(path, sizeof path, "%s/%016lx.ptx", directory, (unsigned long)hash);
    FILE *file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void clear_log(unsigned count, const int *options, void **values) {
    for (unsigned log = 0; log < count; log++) {
        for (unsigned size = 0; size < count; size++) {
            if (options[log] == ERROR_LOG && options[size] == ERROR_LOG_BYTES && values[size])
                *(char *)values[log] = 0, values[size] = NULL;
        }
    }
}

static void unload(void *self) { free_kernel(&((module *)self)->kernel); }

static int load(module **out, const char *image) {
    const cubin *compiled = strncmp(image, MAGIC, sizeof MAGIC) == 0 ? (const cubin *)image : NULL;
    const char *text = compiled ? compiled->text : image;
    if (strncmp(text, ".version", 8) != 0) return INVALID_IMAGE;
    if (compiled && compiled->capability != current()->gpu->capability) return NO_BINARY_FOR_GPU;
    if (!compiled) record_compilation(text);
    module *self = create(MODULE, sizeof *self, current());
    parse_kernel(text, &self->kernel);
    self->base.clean_up = unload, self->most_shared_bytes = SHARED_BYTES_WITHOUT_ASKING;
    if (self->kernel.capability > (unsigned)current()->gpu->capability) return destroy(&self->base), INVALID_PTX;
    return *out = self, SUCCESS;
}

int cuModuleLoadData(module **out, const char *image) {
    ENTER(IN_CONTEXT | UNSAFE);
    return load(out, image);
}

int cuModuleUnload(void *handle) {
    ENTER(IN_CONTEXT | UNSAFE | WAITS | RELEASES);
    module *self = USE(handle, MODULE);
    if (self->base.owner != current()) DIE("a module was unloaded from another context");
    return finish_context(current()), destroy(&self->base), injected;
}

int cuModuleGetFunction(module **out, void *handle, const char *name) {
    ENTER(IN_CONTEXT);
    module *self = USE(handle, MODULE);
    if (self->base.owner != current()) return INVALID_HANDLE;
    return strcmp(name, self->kernel.name) == 0 ? (*out = self, SUCCESS) : NOT_FOUND;
}

/* The interpreter has no registers to run out of. */
int cuFuncGetAttribute(int *value, int attribute, void *function) {
    ENTER(IN_CONTEXT);
    module *self = USE(function, MODULE);
    if (self->base.owner != current()) return INVALID_HANDLE;
    enum { LOCAL_BYTES = 3, REGISTERS = 4 };
    if (attribute != LOCAL_BYTES && attribute != REGISTERS) return INVALID_VALUE;
    return *value = attribute == REGISTERS ? 255 : 0, SUCCESS;
}

int cuFuncSetAttribute(void *function, int attribute, int value) {
    ENTER(IN_CONTEXT);
    module *self = USE(function, MODULE);
    if (self->base.owner != current()) return INVALID_HANDLE;
    if (attribute == LARGE_CLUSTERS) return self->has_large_clusters = value, SUCCESS;
    REQUIRE(attribute == MAX_DYNAMIC_SHARED_BYTES);
    if (value < 0 || value > current()->gpu->shared_bytes) return INVALID_VALUE;
    return self->most_shared_bytes = (unsigned)value, SUCCESS;
}

static void forget_result(void *self) { free(((linker *)self)->result); }

int cuLinkCreate_v2(unsigned count, const int *options, void **values, linker **out) {
    ENTER(IN_CONTEXT);
    *out = create(LINK, sizeof **out, current());
    return (*out)->base.clean_up = forget_result, clear_log(count, options, values), SUCCESS;
}

int cuLinkAddData_v2(void *handle, int type, const char *text, size_t bytes, const char *name, unsigned count,
                     const int *options, void **values) {
    ENTER(IN_CONTEXT);
    linker *self = USE(handle, LINK);
    REQUIRE(type == INPUT_PTX && !self->result && bytes > 0 && text[bytes - 1] == 0);
    (void)name, clear_log(count, options, values), record_compilation(text);
    self->result = zeroed(sizeof(cubin) + bytes);
    memcpy(self->result->magic, MAGIC, sizeof MAGIC), memcpy(self->result->text, text, bytes);
    return self->result->capability = current()->gpu->capability, SUCCESS;
}

int cuLinkComplete(void *handle, cubin **out, size_t *bytes) {
    ENTER(IN_CONTEXT);
    REQUIRE(*out = ((linker *)USE(handle, LINK))->result);
    return *bytes = sizeof(cubin) + strlen((*out)->text) + 1, SUCCESS;
}

int cuLinkDestroy(void *handle) {
    ENTER(RELEASES);
    return destroy(USE(handle, LINK)), injected;
}

/* All that follows the first page. */
static char *const host_memory = (char *)4096;

static region reachable(const void *finder, uint64_t address) {
    const context *place = finder;
    region found = {0, 0, NULL};
    pthread_mutex_lock(&lock);
    const allocation *memory = allocation_at(address);
    if (memory && (!memory->gpu || (memory->base.owner ? memory->base.owner == place : memory->gpu == place->gpu)))
        found = (region){memory->address, memory->bytes, &memory->contents};
    else if (!is_device_address(address) && setting("FAKE_CUDA_HOST_MEMORY", 0))
        found = (region){(uint64_t)host_memory, (1ull << 56) - (uint64_t)host_memory, &host_memory};
    return pthread_mutex_unlock(&lock), found;
}

static void launch_now(const task *work) {
    const launch_task *launch = (const launch_task *)work;
    const module *self = launch->module;
    if (!self->base.alive) DIE("a kernel was to run after its module was unloaded");
    run_grid(&(grid){&self->kernel, launch->blocks, launch->threads, launch->shared_bytes, launch->parameters,
                     reachable, self->base.owner, setting("FAKE_CUDA_BACKWARDS", 0)});
    pthread_mutex_lock(&lock);
    count_call("kernels");
    pthread_mutex_unlock(&lock);
}

int cuLaunchKernel(void *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *handle, void **parameters,
                   void **extra) {
    ENTER(IN_CONTEXT);
    const module *self = USE(function, MODULE);
    launch_task launch = {{launch_now, sizeof launch, NULL}, self, blocks, threads, shared_bytes, {0}};
    stream *place;
    TRY(find_stream(handle, &place));
    if (self->base.owner != current()) return INVALID_HANDLE;
    REQUIRE(blocks_y == 1 && blocks_z == 1 && threads_y == 1 && threads_z == 1 && !extra);
    REQUIRE(self->kernel.parameter_bytes <= sizeof launch.parameters);
    if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > 1024) return INVALID_VALUE;
    if (self->kernel.threads && threads != self->kernel.threads) return INVALID_VALUE;
    if (shared_bytes > self->most_shared_bytes) return INVALID_VALUE;
    unsigned size = self->kernel.cluster_size;
    if (blocks % size || size > (unsigned)PORTABLE_CLUSTER_SIZE << self->has_large_clusters) return INVALID_VALUE;
    memcpy(launch.parameters, parameters[0], self->kernel.parameter_bytes);
    TRY(enqueue(place, &launch.base));
    /* The host does not wait before it reads or frees its own memory. */
    if (setting("FAKE_CUDA_HOST_MEMORY", 0)) finish(place, place->enqueued);
    return SUCCESS;
}
