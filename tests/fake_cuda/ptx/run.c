/* Runs the threads of a block in turn, each up to the next barrier, and the blocks of a cluster likewise. */
#include "ptx.h"

#include <tgmath.h>

enum { NOBODY = 0, SEVERAL = UINT16_MAX };

/* Who has touched four bytes of shared memory since the last barrier. A cluster's threads count from 1. */
typedef struct {
    uint16_t reader, writer;
} users;

typedef struct {
    char *shared;
    users *users;
    uint64_t *slots;
    const instruction *next;
    /* It has arrived at its cluster's barrier, and has yet to wait there. */
    bool has_arrived;
} block;

typedef struct {
    const grid *grid;
    block *cluster, *running;
    /* Since the cluster's last barrier, whether some block has used its own shared memory, and that of another. */
    bool has_used[2];
    region known[8];
    size_t oldest;
} machine;

static float f32(uint64_t bits) {
    float value;
    return memcpy(&value, &bits, sizeof value), value;
}

static double f64(uint64_t bits) {
    double value;
    return memcpy(&value, &bits, sizeof value), value;
}

static uint64_t bits32(float value) {
    uint32_t bits;
    return memcpy(&bits, &value, sizeof bits), bits;
}

static uint64_t bits64(double value) {
    uint64_t bits;
    return memcpy(&bits, &value, sizeof bits), bits;
}

static float from_half(uint64_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

/* A fraction that rounds up to the next power of two carries into the exponent. */
static uint64_t to_half(float value) {
    if (isnan(value)) return 0x7fff;
    float size = fminf(fabsf(value), 65536);
    int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
    return (signbit(value) ? 0x8000 : 0) + (uint64_t)((exponent + 14) * 1024 + lrintf(ldexpf(size, 10 - exponent)));
}

static float flushed(float value) { return fpclassify(value) == FP_SUBNORMAL ? value * 0 : value; }

static uint32_t saturated(double value, double least, double most) {
    return isnan(value) ? 0 : (uint32_t)(int64_t)fmin(fmax(value, least), most);
}

static char *reach_global(machine *self, uint64_t address, uint32_t bytes) {
    region *found = self->known;
    while (found < self->known + COUNT(self->known) && address - found->address >= found->bytes) found++;
    if (found == self->known + COUNT(self->known)) {
        found = &self->known[self->oldest++ % COUNT(self->known)];
        *found = self->grid->find(self->grid->finder, address);
    }
    if (!found->bytes || !*found->contents || address - found->address + bytes > found->bytes)
        DIE("a kernel reached %#lx, which is outside its context's live allocations", (unsigned long)address);
    return *found->contents + (address - found->address);
}

static char *reach_shared(machine *self, uint64_t address, uint32_t bytes, const instruction *at, uint16_t thread) {
    bool is_remote = at->space == CLUSTER, writes = at->operation == STORE;
    block *owner = is_remote ? self->cluster + address / RANK_BYTES : self->running;
    if (is_remote) address %= RANK_BYTES;
    REQUIRE(owner < self->cluster + self->grid->kernel->cluster_size);
    self->has_used[is_remote] = true;
    if (self->has_used[!is_remote] || self->running->has_arrived)
        DIE("the blocks of a cluster may race for shared memory, with no barrier between");
    if (address + bytes > self->grid->shared_bytes)
        DIE("a kernel reached byte %lu of %u of shared memory", (unsigned long)address, self->grid->shared_bytes);
    for (users *each = owner->users + address / 4; each < owner->users + (address + bytes + 3) / 4; each++) {
        if ((each->writer && each->writer != thread) || (writes && each->reader && each->reader != thread))
            DIE("two threads race for byte %lu of shared memory, with no barrier between", (unsigned long)address);
        if (writes) each->writer = thread;
        else each->reader = each->reader == NOBODY || each->reader == thread ? thread : SEVERAL;
    }
    return owner->shared + address;
}

static void transfer(machine *self, const instruction *at, uint64_t *slots) {
    uint64_t address = slots[at->operands[0]] + (uint64_t)(int64_t)at->offset;
    uint32_t bytes = at->numbers * at->number_bytes;
    bool writes = at->operation == STORE;
    uint16_t thread = (uint16_t)((size_t)(self->running - self->cluster) * self->grid->threads + slots[THREAD] + 1);
    if (address & (bytes - 1))
        DIE("a kernel's access to %u bytes is misaligned: %#lx", bytes, (unsigned long)address);
    REQUIRE(at->space != PARAMETER || (!writes && address + bytes <= self->grid->kernel->parameter_bytes));
    char *memory = at->space == GLOBAL      ? reach_global(self, address, bytes)
                   : at->space == PARAMETER ? (char *)self->grid->parameters + address
                                            : reach_shared(self, (uint32_t)address, bytes, at, thread);
    for (uint32_t i = 0; i < at->numbers; i++, memory += at->number_bytes) {
        uint64_t *slot = &slots[at->operands[1 + i]];
        if (at->number_bytes == 8) writes ? (*(uint64_t *)memory = *slot) : (*slot = *(uint64_t *)memory);
        if (at->number_bytes == 4) writes ? (*(uint32_t *)memory = (uint32_t)*slot) : (*slot = *(uint32_t *)memory);
        if (at->number_bytes == 2) writes ? (*(uint16_t *)memory = (uint16_t)*slot) : (*slot = *(uint16_t *)memory);
        if (at->number_bytes == 1) writes ? (*(uint8_t *)memory = (uint8_t)*slot) : (*slot = *(uint8_t *)memory);
    }
}

/* Returns the barrier or the end at which the thread stopped. */
static const instruction *run_thread(machine *self, const instruction *at, uint64_t *slots) {
    for (;; at++) {
        if (!slots[at->guard] != at->is_guard_negated) continue;
        uint64_t a = slots[at->operands[1]], b = slots[at->operands[2]], c = slots[at->operands[3]];
        switch (at->operation) {
#define CASE(name, mnemonic, result) \
    case name: slots[at->operands[0]] = (result); break;
            ARITHMETIC(CASE)
        case LOAD:
        case STORE: transfer(self, at, slots); break;
        case ATOMIC_ADD:
            slots[at->operands[0]] =
                __sync_fetch_and_add((uint32_t *)reach_global(self, a + (uint64_t)at->offset, 4), (uint32_t)b);
            break;
        case FENCE: break;
        case BRANCH: at = self->grid->kernel->code + at->offset - 1; break;
        case BARRIER:
        case ARRIVE:
        case WAIT:
        case RETURN: return at;
        }
    }
}

static size_t user_bytes(const grid *launch) { return (launch->shared_bytes / 4 + 1) * sizeof(users); }

/* Up to its cluster's next barrier, or its end. Returns which. */
static const instruction *run_block(machine *self, block *own) {
    for (self->running = own;;) {
        const instruction *end = NULL;
        for (size_t thread = 0; thread < self->grid->threads; thread++) {
            const instruction *stop = run_thread(self, own->next, own->slots + thread * self->grid->kernel->slots);
            if (thread && stop != end) DIE("the threads of a block reached different barriers");
            end = stop;
        }
        own->next = end + 1;
        if (end->operation == BARRIER) {
            memset(own->users, NOBODY, user_bytes(self->grid));
            continue;
        }
        if (own->has_arrived != (end->operation == WAIT)) DIE("a block's arrivals and waits do not alternate");
        own->has_arrived = end->operation == ARRIVE;
        if (!own->has_arrived) return end;
    }
}

static void run_cluster(machine *self, unsigned first) {
    const grid *launch = self->grid;
    const kernel *program = launch->kernel;
    block *const blocks = self->cluster, *const last = blocks + program->cluster_size - 1;
    for (block *each = blocks; each <= last; each++) {
        memset(each->shared, 0xff, launch->shared_bytes);
        each->next = program->code;
        for (size_t thread = 0; thread < launch->threads; thread++) {
            uint64_t *slots = memcpy(each->slots + thread * program->slots, program->initial, program->slots * 8);
            slots[THREAD] = thread, slots[BLOCK] = first + (uint64_t)(each - blocks);
        }
    }
    /* Until the first barrier some blocks may not have started, and so have no shared memory. */
    for (const instruction *end = NULL; !end || end->operation != RETURN;) {
        self->has_used[0] = !end, self->has_used[1] = false;
        for (block *each = blocks; each <= last; each++) memset(each->users, NOBODY, user_bytes(launch));
        end = run_block(self, blocks);
        for (block *each = blocks + 1; each <= last; each++)
            if (run_block(self, each) != end) DIE("the blocks of a cluster reached different barriers");
    }
    if (self->has_used[1]) DIE("a block wrote to the shared memory of one that may have ended");
}

void run_grid(const grid *launch) {
    unsigned size = launch->kernel->cluster_size;
    machine self = {.grid = launch, .cluster = zeroed(size * sizeof(block))};
    for (block *each = self.cluster; each < self.cluster + size; each++) {
        each->shared = zeroed(launch->shared_bytes + 1), each->users = zeroed(user_bytes(launch));
        each->slots = zeroed((size_t)launch->threads * launch->kernel->slots * sizeof(uint64_t));
    }
    for (unsigned done = 0; done < launch->blocks; done += size)
        run_cluster(&self, launch->backwards ? launch->blocks - size - done : done);
    for (block *each = self.cluster; each < self.cluster + size; each++)
        free(each->slots), free(each->users), free(each->shared);
    free(self.cluster);
}
