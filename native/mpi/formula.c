#include "formula.h"

#include <string.h>

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

/* Within brackets, the end of a line is a space too. */
static const char *after_space(const char *text, bool is_in_brackets) {
    for (;; text += strcspn(text, "\n")) {
        text += strspn(text, is_in_brackets ? " \t\r\f\v\n" : " \t\r\f\v");
        if (*text != '#') return text;
    }
}

/* A number such as 1.e3 or 2j is one word, so no name is found inside it. */
static bool has_word(const char *text, const char *name, bool is_call) {
    int depth = 0;
    while (text && *(text = after_space(text, true))) {
        size_t length = strspn(text, WORD);
        bool is_name = length == strlen(name) && !strncmp(text, name, length);
        if (is_name && (*after_space(text + length, depth > 0) == '(') == is_call) return true;
        depth += (*text == '(') - (*text == ')');
        text += length ? length : 1;
    }
    return false;
}

bool formula_names(const char *text, const char *name) {
    return has_word(text, name, false);
}

bool formula_calls(const char *text, const char *name) {
    return has_word(text, name, true);
}
