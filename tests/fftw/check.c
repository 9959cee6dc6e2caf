#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int passes, failures;

bool check(bool passed, const char *format, ...) {
    if (passed) {
        passes++;
        return true;
    }
    failures++;
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stdout);
    vprintf(format, arguments);
    puts("");
    fflush(stdout);
    va_end(arguments);
    return false;
}

int verdict(const char *suite) {
    printf("%s: %d passed, %d failed\n", suite, passes, failures);
    return failures == 0 && passes > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
