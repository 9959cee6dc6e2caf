/* Turns a module's text into instructions. */
#include "ptx.h"

#include <ctype.h>

#define POISON 0x7ff8dead7fc0deadull

typedef struct {
    char name[16];
    /* 0 for a single register. */
    unsigned long count;
    uint32_t *slots;
} family;

/* A label, and the place of the instruction after it. */
typedef struct {
    int32_t label, place;
} mark;

typedef struct {
    kernel *kernel;
    family families[32];
    size_t family_count;
    char shared[64], parameter[64];
    /* A hash table of the literals' slots. */
    uint32_t *literals;
    size_t capacity;
} parser;

static uint32_t new_slot(parser *self, uint64_t value) {
    REQUIRE(self->kernel->slots + 1 < self->capacity);
    return self->kernel->initial[self->kernel->slots] = value, self->kernel->slots++;
}

static uint32_t literal(parser *self, uint64_t value) {
    size_t place = (value * 0x9e3779b97f4a7c15 >> 32) % self->capacity;
    while (self->literals[place] && self->kernel->initial[self->literals[place]] != value)
        place = (place + 1) % self->capacity;
    return self->literals[place] ? self->literals[place] : (self->literals[place] = new_slot(self, value));
}

static uint32_t operand(parser *self, const char *word) {
    if (word[0] == '0' && (word[1] == 'f' || word[1] == 'd')) return literal(self, strtoull(word + 2, NULL, 16));
    if (isdigit(word[0]) || word[0] == '-') return literal(self, strtoull(word, NULL, 10));
    if (strcmp(word, self->shared) == 0 || strcmp(word, self->parameter) == 0) return ZERO;
    if (strcmp(word, "%tid.x") == 0) return THREAD;
    if (strcmp(word, "%ctaid.x") == 0) return BLOCK;
    size_t letters = strcspn(word, "0123456789");
    unsigned long index = strtoul(word + letters, NULL, 10);
    for (family *each = self->families; each < self->families + self->family_count; each++) {
        if (strncmp(each->name, word, letters) != 0 || each->name[letters]) continue;
        if (word[letters] ? index >= each->count : each->count != 0) continue;
        return each->slots[index] ? each->slots[index] : (each->slots[index] = new_slot(self, POISON));
    }
    DIE("the operand %s is not declared", word);
}

static void declare(parser *self, const char *word) {
    REQUIRE(self->family_count < COUNT(self->families));
    family *added = &self->families[self->family_count++];
    REQUIRE(sscanf(word, "%15[^<]<%lu>", added->name, &added->count) >= 1);
    added->slots = zeroed((added->count + 1) * sizeof *added->slots);
}

static bool is(const char *word, const char *expected) { return strcmp(word, expected) == 0; }

static void directive(parser *self, char **words, size_t count) {
    kernel *out = self->kernel;
    if (is(words[0], ".reg")) {
        for (size_t i = 2; i < count; i++) declare(self, words[i]);
    } else if (is(words[0], ".extern") && count == 6 && is(words[1], ".shared")) {
        snprintf(self->shared, sizeof self->shared, "%s", words[5]);
    } else if (is(words[0], ".visible") && count == 9 && is(words[1], ".entry") && is(words[6], ".b8")) {
        snprintf(out->name, sizeof out->name, "%s", words[2]);
        snprintf(self->parameter, sizeof self->parameter, "%s", words[7]);
        out->parameter_bytes = (unsigned)atoi(words[8]);
    } else if (is(words[0], ".target") && count == 2) {
        REQUIRE(sscanf(words[1], "sm_%u", &out->capability) == 1);
    } else if (is(words[0], ".reqntid") && count == 2) {
        out->threads = (unsigned)atoi(words[1]);
    } else if (is(words[0], ".reqnctapercluster") && count == 2 && out->capability >= 90) {
        out->cluster_size = (unsigned)atoi(words[1]);
    } else if (!is(words[0], ".version") && !is(words[0], ".address_size")) {
        DIE("the directive %s is not known in this form", words[0]);
    }
}

static bool skip(const char **text, const char *prefix) {
    return strncmp(*text, prefix, strlen(prefix)) == 0 && (*text += strlen(prefix));
}

/* Returns whether the words are a load or a store. */
static bool parse_access(parser *self, char **words, size_t count, instruction *out) {
    const char *rest = words[0];
    if (skip(&rest, "ld.")) out->operation = LOAD;
    else if (skip(&rest, "st.")) out->operation = STORE;
    else return false;
    if (skip(&rest, "global.cs.") || skip(&rest, "global.cg.") || skip(&rest, "global.")) out->space = GLOBAL;
    else if (skip(&rest, "acquire.gpu.global.") || skip(&rest, "relaxed.gpu.global.")) out->space = GLOBAL;
    else if (skip(&rest, "shared.")) out->space = SHARED;
    else if (skip(&rest, "shared::cluster.")) out->space = CLUSTER;
    else if (skip(&rest, "param.")) out->space = PARAMETER;
    else return false;
    out->numbers = skip(&rest, "v2.") ? 2 : skip(&rest, "v4.") ? 4 : 1;
    out->number_bytes = rest[0] && strchr("buf", rest[0]) ? (uint32_t)atoi(rest + 1) / 8 : 0;
    if (!out->number_bytes || count != 3 + out->numbers) return false;
    char **address = words + (out->operation == LOAD ? 1 + out->numbers : 1);
    char **numbers = words + (out->operation == LOAD ? 1 : 3);
    out->operands[0] = operand(self, address[0]), out->offset = atoi(address[1]);
    for (uint32_t i = 0; i < out->numbers; i++) out->operands[1 + i] = operand(self, numbers[i]);
    return true;
}

static int32_t label(const char *word) {
    int32_t number;
    REQUIRE(sscanf(word, "$L%d", &number) == 1);
    return number;
}

static instruction parse_instruction(parser *self, char **words, size_t count) {
#define MNEMONIC(name, mnemonic, result) mnemonic,
    static const char *const MNEMONICS[] = {ARITHMETIC(MNEMONIC)};
    instruction out = {.guard = ONE};
    if (words[0][0] == '@' && count > 1) {
        out.is_guard_negated = words[0][1] == '!';
        out.guard = operand(self, *words++ + 1 + out.is_guard_negated), count--;
    }
    if (is(words[0], "bra") && count == 2) return out.operation = BRANCH, out.offset = label(words[1]), out;
    if (parse_access(self, words, count, &out)) return out;
    if (is(words[0], "ret")) return out.operation = RETURN, out;
    if (is(words[0], "fence.acq_rel.cta")) return out.operation = FENCE, out;
    if (is(words[0], "barrier.cluster.arrive.aligned")) return out.operation = ARRIVE, out;
    if (is(words[0], "barrier.cluster.arrive.relaxed.aligned")) return out.operation = ARRIVE, out;
    if (is(words[0], "barrier.cluster.wait.aligned")) return out.operation = WAIT, out;
    bool adds = is(words[0], "atom.relaxed.gpu.global.add.u32") || is(words[0], "atom.release.gpu.global.add.u32");
    if (adds && count == 5) {
        out.operands[0] = operand(self, words[1]), out.operands[1] = operand(self, words[2]);
        out.offset = atoi(words[3]), out.operands[2] = operand(self, words[4]);
        return out.operation = ATOMIC_ADD, out;
    }
    if (is(words[0], "bar.sync") && out.guard == ONE) return out.operation = BARRIER, out;
    for (out.operation = 0; out.operation < COUNT(MNEMONICS); out.operation++) {
        if (!is(words[0], MNEMONICS[out.operation]) || count > COUNT(out.operands)) continue;
        for (size_t i = 1; i < count; i++) out.operands[i - 1] = operand(self, words[i]);
        return out;
    }
    DIE("the instruction %s is not known in this form", words[0]);
}

void parse_kernel(const char *text, kernel *out) {
    size_t lines = 1, length = 0, label_count = 0;
    for (const char *at = text; *at; at++) lines += *at == '\n';
    parser self = {.kernel = out, .capacity = 6 * lines + FIXED_SLOTS};
    *out = (kernel){.code = zeroed(lines * sizeof *out->code), .slots = FIXED_SLOTS, .cluster_size = 1};
    out->initial = zeroed(self.capacity * sizeof *out->initial), out->initial[ONE] = 1;
    self.literals = zeroed(self.capacity * sizeof *self.literals);
    mark *labels = zeroed(lines * sizeof *labels);
    char *copy = strdup(text), *rest = copy, *line, *words[16], *place;
    while ((line = strsep(&rest, "\n"))) {
        size_t count = 0;
        while ((words[count] = strtok_r(count ? NULL : line, " \t,;+(){}[]", &place))) REQUIRE(++count < COUNT(words));
        if (count && words[0][0] == '.') directive(&self, words, count);
        else if (count && words[0][0] == '$') labels[label_count++] = (mark){label(words[0]), (int32_t)length};
        else if (count) out->code[length++] = parse_instruction(&self, words, count);
    }
    for (instruction *at = out->code; at < out->code + length; at++) {
        if (at->operation != BRANCH) continue;
        const mark *target = labels;
        while (target < labels + label_count && target->label != at->offset) target++;
        if (target == labels + label_count) DIE("the label $L%d is not defined", at->offset);
        at->offset = target->place;
    }
    free(labels);
    REQUIRE(length && out->code[length - 1].operation == RETURN);
    while (self.family_count) free(self.families[--self.family_count].slots);
    free(self.literals);
    free(copy);
}

void free_kernel(kernel *self) {
    free(self->code);
    free(self->initial);
}
