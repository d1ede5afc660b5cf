// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "children.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUND_MICROSECONDS = 10000, ROUNDS_PER_SIGNAL = 100 };

/* Their ids in decimal, or NULL if there are none. */
static char *list_children(void)
{
    FILE *file = fopen("/proc/thread-self/children", "re");
    char *list = NULL;

    if (!file)
        return NULL;
    if (fscanf(file, "%m[0-9 ]", &list) != 1)
        list = NULL;
    (void)fclose(file);
    return list;
}

/* 0 at the end. */
static pid_t take_next(const char **list)
{
    return *list ? (pid_t)strtol(*list, (char **)list, 10) : 0;
}

static bool is_in(const char *list, pid_t wanted)
{
    pid_t child;

    while ((child = take_next(&list)) && child != wanted)
        continue;
    return child == wanted;
}

char *rr_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return list_children();
}

/* Returns whether there were any. As each one ends, its own children become ours. */
static bool signal_children(const char *earlier, int signal_number)
{
    char *const list = list_children();
    const char *rest = list;
    bool found = false;

    for (pid_t child; (child = take_next(&rest));) {
        if (is_in(earlier, child))
            continue;
        found = true;
        if (waitpid(child, NULL, WNOHANG) == 0)
            kill(child, signal_number);
    }
    free(list);
    return found;
}

/* SIGTERM first, so that ssh can restore a terminal. */
void rr_end_children(const char *earlier)
{
    for (int round = 0; round < 2 * ROUNDS_PER_SIGNAL; round++) {
        if (!signal_children(earlier, round < ROUNDS_PER_SIGNAL ? SIGTERM : SIGKILL))
            return;
        usleep(ROUND_MICROSECONDS);
    }
}
