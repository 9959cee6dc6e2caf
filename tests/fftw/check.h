/* Counts checks, and reports those that fail. */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>

#define CHECK(condition) check(condition, "%s:%d: %s", __FILE__, __LINE__, #condition)

__attribute__((format(printf, 2, 3))) bool check(bool passed, const char *format, ...);

/* Prints the counts, and gives the exit status. */
int verdict(const char *suite);

#endif
