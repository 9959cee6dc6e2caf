/* An interpreter for the PTX that the library emits: one kernel to a module. */
#ifndef PTX_H
#define PTX_H

#include "../fake.h"

/* The operations on floats of one type, whose value is f(bits), and whose bits are to_bits(value). */
#define FLOATING(X, T, t, type, f, to_bits) \
    X(MOV_##T, "mov." t, a) \
    X(ADD_##T, "add.rn." t, to_bits(f(a) + f(b))) \
    X(SUB_##T, "sub.rn." t, to_bits(f(a) - f(b))) \
    X(MUL_##T, "mul.rn." t, to_bits(f(a) * f(b))) \
    X(FMA_##T, "fma.rn." t, to_bits(fma(f(a), f(b), f(c)))) \
    X(NEG_##T, "neg." t, to_bits(-f(a))) \
    X(ABS_##T, "abs." t, to_bits(fabs(f(a)))) \
    X(MIN_##T, "min." t, to_bits(fmin(f(a), f(b)))) \
    X(MAX_##T, "max." t, to_bits(fmax(f(a), f(b)))) \
    X(ROUND_##T, "cvt.rni." t "." t, to_bits(rint(f(a)))) \
    X(FLOOR_##T, "cvt.rmi." t "." t, to_bits(floor(f(a)))) \
    X(FROM_S32_##T, "cvt.rn." t ".s32", to_bits((type)(int32_t)a)) \
    X(FROM_U32_##T, "cvt.rn." t ".u32", to_bits((type)(uint32_t)a)) \
    X(TO_S32_##T, "cvt.rzi.s32." t, saturated(f(a), INT32_MIN, INT32_MAX)) \
    X(TO_U32_##T, "cvt.rzi.u32." t, saturated(f(a), 0, UINT32_MAX)) \
    X(LESS_##T, "setp.lt." t, f(a) < f(b)) \
    X(AT_MOST_##T, "setp.le." t, f(a) <= f(b)) \
    X(EQUAL_##T, "setp.eq." t, f(a) == f(b)) \
    X(NAN_##T, "setp.nan." t, isnan(f(a)) || isnan(f(b))) \
    X(SELP_##T, "selp." t, c ? a : b)

/* Each operation's mnemonic, and its result from the bits a, b and c of its sources. */
#define ARITHMETIC(X) \
    FLOATING(X, F32, "f32", float, f32, bits32) \
    FLOATING(X, F64, "f64", double, f64, bits64) \
    X(RCP_F32, "rcp.approx.ftz.f32", bits32(flushed(1 / flushed(f32(a))))) \
    X(DIV_F64, "div.rn.f64", bits64(f64(a) / f64(b))) \
    X(SQRT_F32, "sqrt.approx.f32", bits32(sqrt(f32(a)))) \
    X(SQRT_F64, "sqrt.rn.f64", bits64(sqrt(f64(a)))) \
    X(TO_DOUBLE, "cvt.f64.f32", bits64(f32(a))) \
    X(FROM_DOUBLE, "cvt.rn.f32.f64", bits32((float)f64(a))) \
    X(FROM_HALF, "cvt.f32.f16", bits32(from_half(a))) \
    X(TO_HALF, "cvt.rn.f16.f32", to_half(f32(a))) \
    X(MOV_U32, "mov.u32", (uint32_t)a) \
    X(MOV_B16, "mov.b16", (uint16_t)a) \
    X(MOV_B32, "mov.b32", (uint32_t)a) \
    X(MOV_B64, "mov.b64", a | b << 32) \
    X(TO_GLOBAL, "cvta.to.global.u64", a) \
    X(WIDEN, "cvt.u64.u32", (uint32_t)a) \
    X(NARROW, "cvt.u32.u64", (uint32_t)a) \
    X(ADD_U32, "add.u32", (uint32_t)(a + b)) \
    X(SUB_U32, "sub.u32", (uint32_t)(a - b)) \
    X(MUL_U32, "mul.lo.u32", (uint32_t)(a * b)) \
    X(MUL_HIGH, "mul.hi.u32", a * b >> 32) \
    X(MAD_U32, "mad.lo.u32", (uint32_t)(a * b + c)) \
    X(DIV_U32, "div.u32", b ? a / b : UINT32_MAX) \
    X(REM_U32, "rem.u32", b ? a % b : UINT32_MAX) \
    X(MIN_U32, "min.u32", a < b ? a : b) \
    X(MAX_U32, "max.u32", a < b ? b : a) \
    X(SHL_B32, "shl.b32", b < 32 ? (uint32_t)(a << b) : 0) \
    X(SHR_U32, "shr.u32", b < 32 ? a >> b : 0) \
    X(SHR_S32, "shr.s32", (uint32_t)((int32_t)a >> (b < 32 ? b : 31))) \
    X(BFE_S32, "bfe.s32", (uint32_t)((int32_t)(a << (32 - b - c)) >> (32 - c))) \
    X(SHR_U64, "shr.u64", b < 64 ? a >> b : 0) \
    X(AND_B32, "and.b32", a & b) \
    X(OR_B32, "or.b32", a | b) \
    X(XOR_B32, "xor.b32", a ^ b) \
    X(SELP_U32, "selp.u32", c ? a : b) \
    X(LESS_U32, "setp.lt.u32", a < b) \
    X(LESS_S32, "setp.lt.s32", (int32_t)a < (int32_t)b) \
    X(EQUAL_U32, "setp.eq.u32", a == b) \
    X(MOV_PRED, "mov.pred", a != 0) \
    X(NOT, "not.pred", !a) \
    X(AND, "and.pred", a && b) \
    X(OR, "or.pred", a || b) \
    X(XOR, "xor.pred", !a != !b) \
    X(ADD_S64, "add.s64", a + b) \
    X(MAD_WIDE, "mad.wide.u32", (uint64_t)(uint32_t)a * (uint32_t)b + c) \
    X(MAD_S64, "mad.lo.s64", a * b + c) \
    X(MAP_TO_RANK, "mapa.shared::cluster.u32", (uint32_t)(a % RANK_BYTES + b * RANK_BYTES))

/* How far apart the shared memories of a cluster's blocks lie. */
enum { RANK_BYTES = 1 << 24 };

#define OPERATION(name, mnemonic, result) name,
typedef enum { ARITHMETIC(OPERATION) LOAD, STORE, ATOMIC_ADD, FENCE, BRANCH, BARRIER, ARRIVE, WAIT, RETURN } operation;
typedef enum { GLOBAL, SHARED, CLUSTER, PARAMETER } space;

/* A thread has a slot for each register that is used, and for each distinct literal. These come first. */
enum { ZERO, ONE, THREAD, BLOCK, FIXED_SLOTS };

typedef struct {
    operation operation;
    /* Slots. An access has its address, and then its numbers. */
    uint32_t guard, operands[5];
    bool is_guard_negated;
    space space;
    uint32_t number_bytes, numbers;
    /* In bytes for an access. A branch has the place of its target. */
    int32_t offset;
} instruction;

typedef struct {
    char name[64];
    /* `threads` is 0 if the kernel takes any number. */
    unsigned capability, threads, parameter_bytes, cluster_size;
    instruction *code;
    /* What each slot holds when a thread starts. */
    uint64_t *initial;
    uint32_t slots;
} kernel;

/* Aborts on what it does not know. */
void parse_kernel(const char *text, kernel *out);
void free_kernel(kernel *self);

/* Memory that a kernel may reach. It is gone once `*contents` is NULL. */
typedef struct {
    uint64_t address, bytes;
    char *const *contents;
} region;

typedef struct {
    const kernel *kernel;
    unsigned blocks, threads, shared_bytes;
    const char *parameters;
    /* Gives a region of no bytes if there is none at the address. */
    region (*find)(const void *finder, uint64_t address);
    const void *finder;
    /* The last block runs first. */
    bool backwards;
} grid;

/* Aborts on an access that is misaligned, out of bounds, or races with another thread's in shared memory. */
void run_grid(const grid *self);

#endif
