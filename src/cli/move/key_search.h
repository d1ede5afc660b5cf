/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds the files that hold sealed keys, by their content and not by their names. */
#ifndef RR_CLI_MOVE_KEY_SEARCH_H
#define RR_CLI_MOVE_KEY_SEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum rr_file_kind {
    RR_FILE_WITH_KEYS,
    RR_FILE_BACKUP, /* it has keys, and every path that led to it is named as backups are */
    RR_FILE_VAULT,
    RR_FILE_SKIPPED, /* nothing suggests that it holds a key, but it was not searched */
    RR_FILE_BLOCKED, /* it holds keys, or may, and they cannot be moved */
};

struct rr_found_file {
    char *path;      /* as it was given, or found */
    char *real_path; /* with no symbolic link */
    enum rr_file_kind kind;
    char *reason; /* why it is skipped or blocked */
    struct stat status;
};

struct rr_key_search {
    const char *const *paths;
    struct rr_found_file *files; /* each real path once, in their order */
    size_t count, capacity;
    size_t without_keys; /* the files that were read to their end, and are not listed */
};

/*
 * Searches `paths`, which ends with NULL, to any depth and through symbolic links. Fails, and
 * reports it, if one of `paths` is neither a directory nor a file that holds a sealed key.
 */
bool rr_search_for_keys(struct rr_key_search *search, const char *const *paths);

/* Whether a file or a directory is named as backups are, such as "a.key.bak" or "old". */
bool rr_is_name_of_backup(const char *name);

/* May follow a failure. */
void rr_key_search_free(struct rr_key_search *search);

#endif
