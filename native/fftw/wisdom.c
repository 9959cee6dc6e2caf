/*
 * The text is "(kestrelfft-1 fftw_wisdom (RIGOR KEY) ...)", with fftwf_wisdom in single precision. FFTW's wisdom goes
 * in front, joined by a plus sign: FFTW stops at its own closing parenthesis, so both libraries read the same file.
 */
#include "wisdom.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define OWN_FORMAT "kestrelfft-1"

enum { JOINT = '+' };

struct wisdom {
    struct entry {
        uint64_t key;
        enum rigor rigor;
    } *entries;
    size_t count, capacity;
    char *foreign;
};

static pthread_mutex_t wisdom_lock = PTHREAD_MUTEX_INITIALIZER;
static struct wisdom of_precision[2];

static void lock(void) { pthread_mutex_lock(&wisdom_lock); }
static void unlock(void) { pthread_mutex_unlock(&wisdom_lock); }

__attribute__((constructor)) static void hold_lock_across_fork(void) { pthread_atfork(lock, unlock, unlock); }

static struct wisdom *wisdom_of(int real_bytes) { return &of_precision[real_bytes == sizeof(double)]; }

static const char *tag_of(int real_bytes) { return real_bytes == sizeof(double) ? "fftw_wisdom" : "fftwf_wisdom"; }

static uint64_t mix(uint64_t key, int64_t value) {
    key = (key ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return key ^ key >> 29;
}

static uint64_t key_of(const struct problem *problem, bool in_place) {
    uint64_t key = mix(mix(mix(mix(0, problem->transform), problem->backward), problem->empty), in_place);
    for (const struct axis *axis = problem->axes; axis < problem->axes + problem->rank; axis++) {
        key = mix(mix(mix(mix(key, axis->kind), axis->n), axis->stride[INPUT]), axis->stride[OUTPUT]);
    }
    return key;
}

static struct entry *find(const struct wisdom *wisdom, uint64_t key) {
    for (size_t i = 0; i < wisdom->count; i++) {
        if (wisdom->entries[i].key == key) return &wisdom->entries[i];
    }
    return NULL;
}

static bool make_room(struct wisdom *wisdom, size_t more) {
    if (wisdom->count + more <= wisdom->capacity) return true;
    size_t capacity = 2 * (wisdom->count + more);
    struct entry *entries = realloc(wisdom->entries, capacity * sizeof *entries);
    if (!entries) return false;
    wisdom->entries = entries;
    wisdom->capacity = capacity;
    return true;
}

/* There must be room. */
static void record(struct wisdom *wisdom, struct entry entry) {
    struct entry *known = find(wisdom, entry.key);
    if (!known) wisdom->entries[wisdom->count++] = entry;
    else if (known->rigor < entry.rigor) known->rigor = entry.rigor;
}

static void clear(struct wisdom *wisdom) {
    free(wisdom->entries);
    free(wisdom->foreign);
    *wisdom = (struct wisdom){0};
}

void wisdom_add(const struct problem *problem, bool in_place, enum rigor rigor) {
    struct wisdom *wisdom = wisdom_of(problem->real_bytes);
    lock();
    if (make_room(wisdom, 1)) record(wisdom, (struct entry){key_of(problem, in_place), rigor});
    unlock();
}

bool wisdom_covers(const struct problem *problem, bool in_place, enum rigor rigor) {
    const struct wisdom *wisdom = wisdom_of(problem->real_bytes);
    lock();
    const struct entry *known = find(wisdom, key_of(problem, in_place));
    /* FFTW's wisdom is opaque, and a program that brings it expects its plans. */
    bool covered = wisdom->foreign || (known && known->rigor >= rigor);
    unlock();
    return covered;
}

void wisdom_forget(int real_bytes) {
    lock();
    clear(wisdom_of(real_bytes));
    unlock();
}

/* Closes a memory stream, and gives its text if that is whole. */
static char *close_text(FILE *file, char **text, bool wanted) {
    wanted &= !ferror(file);
    if (fclose(file) == 0 && wanted) return *text;
    free(*text);
    return NULL;
}

char *wisdom_text(int real_bytes) {
    char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    if (!file) return NULL;
    const struct wisdom *wisdom = wisdom_of(real_bytes);
    lock();
    if (wisdom->foreign) fprintf(file, "%s%c", wisdom->foreign, JOINT);
    fprintf(file, "(" OWN_FORMAT " %s\n", tag_of(real_bytes));
    for (size_t i = 0; i < wisdom->count; i++) {
        fprintf(file, "  (%u %016" PRIx64 ")\n", (unsigned)wisdom->entries[i].rigor, wisdom->entries[i].key);
    }
    unlock();
    fputs(")\n", file);
    return close_text(file, &text, true);
}

bool wisdom_export(int real_bytes, void (*write_char)(char, void *), void *data) {
    char *text = wisdom_text(real_bytes);
    if (!text) return false;
    for (const char *next = text; *next; next++) write_char(*next, data);
    free(text);
    return true;
}

/* Reads one parenthesised expression and nothing after it. NULL if there is none. */
static char *read_expression(int (*read_char)(void *), void *data) {
    int c = read_char(data);
    while (c > 0 && isspace((unsigned char)c)) c = read_char(data);
    char *text = NULL;
    size_t length;
    FILE *file = c == '(' ? open_memstream(&text, &length) : NULL;
    if (!file) return NULL;
    size_t depth = 0;
    for (; c > 0 && fputc(c, file) != EOF; c = read_char(data)) {
        if (c == '(') depth++;
        if (c == ')' && --depth == 0) break;
    }
    return close_text(file, &text, depth == 0);
}

/* What follows the format's name and the precision's tag. NULL if the tag is wrong, or the name's beginning. */
static const char *after_heading(const char *text, const char *format, int real_bytes) {
    char name[64], tag[16];
    int length = 0;
    if (!text || sscanf(text, "(%63s %15[a-z_]%n", name, tag, &length) != 2) return NULL;
    return strncmp(text + 1, format, strlen(format)) == 0 && strcmp(tag, tag_of(real_bytes)) == 0 ? text + length : NULL;
}

static bool parse_entries(const char *text, struct wisdom *parsed) {
    while (text) {
        unsigned rigor;
        uint64_t key;
        int length = 0;
        text += strspn(text, " \t\r\n");
        if (*text == ')') return true;
        sscanf(text, "(%1u %16" SCNx64 ")%n", &rigor, &key, &length);
        if (length == 0 || rigor > EXHAUSTIVE || !make_room(parsed, 1)) break;
        parsed->entries[parsed->count++] = (struct entry){key, (enum rigor)rigor};
        text += length;
    }
    return false;
}

static bool parse(int real_bytes, int (*read_char)(void *), void *data, struct wisdom *parsed) {
    char *text = read_expression(read_char, data);
    if (after_heading(text, "fftw-3.", real_bytes)) {
        parsed->foreign = text;
        if (read_char(data) != JOINT) return true;
        text = read_expression(read_char, data);
    }
    bool valid = parse_entries(after_heading(text, OWN_FORMAT " ", real_bytes), parsed);
    free(text);
    return valid;
}

bool wisdom_import(int real_bytes, int (*read_char)(void *), void *data) {
    struct wisdom parsed = {0}, *wisdom = wisdom_of(real_bytes);
    bool valid = parse(real_bytes, read_char, data, &parsed);
    lock();
    valid = valid && make_room(wisdom, parsed.count);
    for (size_t i = 0; valid && i < parsed.count; i++) record(wisdom, parsed.entries[i]);
    if (valid && parsed.foreign) {
        free(wisdom->foreign);
        wisdom->foreign = parsed.foreign;
        parsed.foreign = NULL;
    }
    unlock();
    clear(&parsed);
    return valid;
}

static int read_from_file(void *file) { return fgetc(file); }

bool wisdom_import_file(int real_bytes, FILE *file) { return file && wisdom_import(real_bytes, read_from_file, file); }

bool wisdom_import_path(int real_bytes, const char *path) {
    FILE *file = path ? fopen(path, "r") : NULL;
    bool imported = wisdom_import_file(real_bytes, file);
    if (file) fclose(file);
    return imported;
}

bool wisdom_import_system(int real_bytes) {
    return wisdom_import_path(real_bytes, real_bytes == sizeof(double) ? "/etc/fftw/wisdom" : "/etc/fftw/wisdomf");
}
