/*
 * The text is "(kestrelfft-1 fftw_wisdom (RIGOR KEY) ...)", with fftwf_wisdom in single precision. FFTW's wisdom goes
 * in front, joined by a plus sign: FFTW stops at its own closing parenthesis, so both libraries read the same file.
 */
#include "wisdom.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "locks.h"
#include "peer.h"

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

static struct wisdom of_precision[2];

static void lock(void) { lock_take(WISDOM_LOCK); }
static void unlock(void) { lock_release(WISDOM_LOCK); }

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

static bool import_into_peer(int real_bytes, const char *text) {
    peer_enter(real_bytes);
    bool imported = lookup_fftw(real_bytes)->import_wisdom_from_string(text);
    peer_leave(real_bytes);
    return imported;
}

void wisdom_hand_over(int real_bytes) {
    struct wisdom *wisdom = wisdom_of(real_bytes);
    lock();
    char *text = wisdom->foreign;
    wisdom->foreign = NULL;
    unlock();
    if (text) import_into_peer(real_bytes, text);
    free(text);
}

/* The caller frees the text. NULL without memory. */
static char *export_from_peer(int real_bytes) {
    peer_enter(real_bytes);
    wisdom_hand_over(real_bytes);
    char *text = lookup_fftw(real_bytes)->export_wisdom_to_string();
    peer_leave(real_bytes);
    /* The joint must follow the last parenthesis at once. */
    char *last = text ? strrchr(text, ')') : NULL;
    if (last) last[1] = '\0';
    return text;
}

/* Closes a memory stream, and gives its text if that is whole. */
static char *close_text(FILE *file, char **text, bool wanted) {
    wanted &= !ferror(file);
    if (fclose(file) == 0 && wanted) return *text;
    free(*text);
    return NULL;
}

char *wisdom_text(int real_bytes) {
    bool has_peer = peer_for_plans(real_bytes);
    char *text = NULL, *of_peer = has_peer ? export_from_peer(real_bytes) : NULL;
    size_t length;
    FILE *file = of_peer || !has_peer ? open_memstream(&text, &length) : NULL;
    if (!file) {
        free(of_peer);
        return NULL;
    }
    const struct wisdom *wisdom = wisdom_of(real_bytes);
    lock();
    if (of_peer || wisdom->foreign) fprintf(file, "%s%c", of_peer ? of_peer : wisdom->foreign, JOINT);
    free(of_peer);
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

/* What follows the format's name and the precision's tag. NULL unless the name begins with `format`. */
static const char *after_heading(const char *text, const char *format, int real_bytes) {
    char tag[16];
    int length = 0;
    if (!text || sscanf(text, "(%*s %15[a-z_]%n", tag, &length) != 1) return NULL;
    bool matches = strncmp(text + 1, format, strlen(format)) == 0 && strcmp(tag, tag_of(real_bytes)) == 0;
    return matches ? text + length : NULL;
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
    if (valid && parsed.foreign && peer_for_plans(real_bytes)) {
        /* FFTW refuses the wisdom of another build or thread library, which need not cost the layer its own. */
        valid = import_into_peer(real_bytes, parsed.foreign) || parsed.count > 0;
        free(parsed.foreign);
        parsed.foreign = NULL;
    }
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
