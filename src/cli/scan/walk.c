// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "walk.h"

#include "cli/interruption.h"
#include "cli/io/report.h"

#include <argz.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

/* Its links lead to the system's programs and their runtimes. */
#define ALTERNATIVES "/etc/alternatives"

enum { OPEN_DIRECTORIES = 64 };

/* nftw() passes nothing of its caller's. fts would, but it holds a whole directory in memory. */
static struct {
    const struct rr_walk *walk;
    char *roots; /* the real paths that are walked, in turn, as an argz vector */
    size_t roots_size;
} state;

bool rr_path_is_within(const char *path, const char *directory)
{
    const size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* The innermost root that holds `path`, or NULL. */
static const char *root_of(const char *path)
{
    const char *found = NULL;

    for (const char *root = NULL; (root = argz_next(state.roots, state.roots_size, root));)
        if (rr_path_is_within(path, root) && (!found || strlen(root) > strlen(found)))
            found = root;
    return found;
}

static bool is_root(const char *path)
{
    const char *root = root_of(path);

    return root && strcmp(root, path) == 0;
}

static bool add_root(const char *path)
{
    return argz_add(&state.roots, &state.roots_size, path) == 0 ||
           rr_refuse(NULL, "cannot scan: out of memory");
}

bool rr_is_kernel_interface(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

static bool follow(const char *link)
{
    char target[PATH_MAX];
    struct stat file;

    if (!realpath(link, target) || stat(target, &file) != 0) {
        if (errno != ENOENT && errno != ELOOP && errno != ENOTDIR)
            state.walk->miss(state.walk->user, link);
        return true;
    }
    if (root_of(target) || rr_path_is_within(link, target) /* a loop */ ||
        rr_is_kernel_interface(target))
        return true;
    if (S_ISDIR(file.st_mode))
        return add_root(target);
    return !S_ISREG(file.st_mode) || state.walk->visit(state.walk->user, target, true);
}

static int consider(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    const bool has_own_turn = place->level > 0 && is_root(path);

    if (rr_interrupted())
        return FTW_STOP;
    switch (kind) {
    case FTW_D:
        return has_own_turn || rr_is_kernel_interface(path) ||
                       (place->level > 0 && strcmp(path, ALTERNATIVES) == 0)
                   ? FTW_SKIP_SUBTREE
                   : FTW_CONTINUE;
    case FTW_F:
        if (has_own_turn || !S_ISREG(file->st_mode) ||
            (place->level == 0 && rr_is_kernel_interface(path)))
            return FTW_CONTINUE;
        return state.walk->visit(state.walk->user, path, false) ? FTW_CONTINUE : FTW_STOP;
    case FTW_SL:
        return follow(path) ? FTW_CONTINUE : FTW_STOP;
    default:
        if (errno != ENOENT && !has_own_turn) /* unless it was removed since it was listed */
            state.walk->miss(state.walk->user, path);
        return FTW_CONTINUE;
    }
}

static bool add_named_roots(const char *const *paths)
{
    char real[PATH_MAX];

    for (; *paths; paths++) {
        if (!realpath(*paths, real))
            state.walk->miss(state.walk->user, *paths);
        else if (!is_root(real) && !add_root(real))
            return false;
    }
    return true;
}

bool rr_walk_files(const struct rr_walk *walk, const char *const *paths)
{
    char root[PATH_MAX];

    state.walk = walk;
    bool goes_on = add_named_roots(paths);
    for (size_t at = 0; goes_on && at < state.roots_size; at += strlen(root) + 1) {
        memccpy(root, state.roots + at, '\0', sizeof root); /* the vector moves as it grows */

        const int result = nftw(root, consider, OPEN_DIRECTORIES, FTW_PHYS | FTW_ACTIONRETVAL);
        if (result < 0)
            walk->miss(walk->user, root);
        goes_on = result != FTW_STOP;
    }
    free(state.roots);
    memset(&state, 0, sizeof state);
    return goes_on;
}
