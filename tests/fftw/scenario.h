/* Runs each scenario in a process of its own, with a device, an environment and libraries of its own. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <stdbool.h>

/* Of the layer's lines on standard error, `lines` in all, each must contain `words`. */
void run_scenario(const char *name, bool (*scenario)(void), int ending_signal, int lines, const char *words);

#define RUN(scenario, ...) run_scenario(#scenario, scenario, __VA_ARGS__)

/* Forks, and gives the child's result. A child that hangs is ended, and fails. */
bool passes_in_a_child(bool (*scenario)(void));

#endif
