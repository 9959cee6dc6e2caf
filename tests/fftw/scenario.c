#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { WATCHDOG_SECONDS = 300 };

static int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

bool passes_in_a_child(bool (*scenario)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(WATCHDOG_SECONDS);
        _exit(!scenario());
    }
    return status_of(child) == 0;
}

void run_scenario(const char *name, bool (*scenario)(void), int ending_signal, int lines, const char *words) {
    FILE *errors = tmpfile();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(WATCHDOG_SECONDS);
        dup2(fileno(errors), STDERR_FILENO);
        exit(!scenario());
    }
    int status = status_of(child), seen = 0, matching = 0;
    bool ended_well = ending_signal ? WIFSIGNALED(status) && WTERMSIG(status) == ending_signal : status == 0;
    rewind(errors);
    for (char line[2048]; fgets(line, sizeof line, errors);) {
        if (!ended_well) fputs(line, stdout);
        if (!strstr(line, "kestrelfft_fftw: ")) continue;
        seen++;
        matching += strstr(line, words) != NULL;
    }
    fclose(errors);
    check(ended_well && seen == lines && matching == lines, "%s: wait status %d, %d lines, %d with \"%s\"", name,
          status, seen, matching, words);
}
