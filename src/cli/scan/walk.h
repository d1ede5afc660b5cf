/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Visits the regular files under some paths, also through symbolic links. Its memory does not grow
 * with their number: it remembers only the directories that a link leads out to.
 */
#ifndef RR_CLI_SCAN_WALK_H
#define RR_CLI_SCAN_WALK_H

#include <stdbool.h>
#include <stddef.h>

struct rr_walk {
    /* Given a real path. If a link led to it, it may come again. Returns whether to go on. */
    bool (*visit)(void *user, const char *path, bool may_repeat);

    /* For what cannot be listed or followed; errno has the cause. */
    void (*miss)(void *user, const char *path);
    void *user;
};

/* `paths` ends with NULL. Returns false if it was stopped, or after reporting a failure. */
bool rr_walk_files(const struct rr_walk *walk, const char *const *paths);

/* Whether it is in /proc or /sys, where reading may never end, or change the machine. */
bool rr_is_kernel_interface(const char *path);

/* Whether `path` is `directory` or lies under it. Both are real paths. */
bool rr_path_is_within(const char *path, const char *directory);

#endif
