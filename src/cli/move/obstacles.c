// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "obstacles.h"

#include "cli/arguments.h"
#include "cli/scan/walk.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Replacing a file changes one of its names. Any other keeps the old key, and nothing leads to it.
 */
static bool has_unknown_names(const struct rr_key_search *search, const struct rr_found_file *file)
{
    nlink_t names = 0;

    for (size_t i = 0; i < search->count && names < file->status.st_nlink; i++)
        names +=
            &search->files[i] == file ||
            (file->status.st_nlink > 1 && search->files[i].status.st_dev == file->status.st_dev &&
             search->files[i].status.st_ino == file->status.st_ino);
    return names < file->status.st_nlink;
}

static bool is_in_directory(const char *path, const char *directory)
{
    char real[PATH_MAX];

    return path && realpath(path, real) && strcmp(dirname(real), directory) == 0;
}

/* Whether `path` leads to `file`, without passing through anything above `directory`. */
static bool names_part_of(const char *path, const char *directory, const char *file)
{
    char real[PATH_MAX];

    return realpath(path, real) && rr_path_is_within(real, directory) &&
           rr_path_is_within(file, real);
}

/* A directory with a vault of its own is a backup, unless the operator says otherwise by naming it.
 */
static bool is_backed_up_with(const struct rr_call *call, const char *const *paths,
                              const struct rr_found_file *file, const struct rr_found_file *vault)
{
    char copy[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", vault->real_path);
    const char *directory = dirname(copy);
    if (!rr_path_is_within(file->real_path, directory) ||
        is_in_directory(regrsa_config_get(call->config, REGRSA_SETTING_VAULT), directory) ||
        is_in_directory(rr_option(call, "to"), directory))
        return false;
    for (const char *const *path = paths; *path; path++)
        if (names_part_of(*path, directory, file->real_path))
            return false;
    return true;
}

const char *rr_obstacle_to_moving(const struct rr_call *call, const struct rr_key_search *search,
                                  const struct rr_found_file *file)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->files[i].kind == RR_FILE_VAULT &&
            is_backed_up_with(call, search->paths, file, &search->files[i]))
            return "it is in a directory with a vault of its own, as a backup is; move that "
                   "directory elsewhere, or name it to have its keys moved";
    if (file->kind == RR_FILE_BACKUP)
        return "its path suggests a backup, which should still open with the vault as it was; move "
               "it elsewhere, or name it to have its keys moved";
    if (has_unknown_names(search, file))
        return "it has a hard link elsewhere, which would keep the old key; name that too (\"find "
               "-samefile\" finds it), or replace this file with a copy";
    return NULL;
}
