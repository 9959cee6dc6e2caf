/* What the layer must know of a formula's text. The core has checked it. */
#ifndef FORMULA_H
#define FORMULA_H

#include <stdbool.h>

enum formula { LOAD, MIDDLE, STORE, FORMULAS };

/* Whether `text`, which may be NULL, has a value of this name. */
bool formula_names(const char *text, const char *name);

/* Whether it calls this function. Functions have names of their own. */
bool formula_calls(const char *text, const char *name);

#endif
