// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_search.h"

#include "cli/interruption.h"
#include "cli/io/inspect.h"
#include "cli/io/report.h"
#include "cli/scan/walk.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CANNOT_SEARCH "cannot search for keys"
#define TEMPORARY ".regrsa-"

struct walk {
    struct rr_key_search *search;
    FTS *tree;
    void *directories[2]; /* tsearch()'s trees of the real paths entered: outside backups, and in */
};

static void free_file(struct rr_found_file *file)
{
    free(file->path);
    free(file->real_path);
    free(file->reason);
}

static bool make_room(struct rr_key_search *search)
{
    if (search->count < search->capacity)
        return true;
    void *grown = reallocarray(search->files, 2 * search->capacity + 1, sizeof *search->files);
    if (grown) {
        search->files = grown;
        search->capacity = 2 * search->capacity + 1;
    }
    return grown != NULL;
}

static bool add(struct rr_key_search *search, const FTSENT *entry, enum rr_file_kind kind,
                const char *reason)
{
    struct rr_found_file file = {.path = strdup(entry->fts_path),
                                 .real_path = realpath(entry->fts_path, NULL),
                                 .kind = kind,
                                 .reason = strdup(reason),
                                 .status = *entry->fts_statp};

    if (!file.real_path)
        file.real_path = strdup(entry->fts_path);
    if (!file.path || !file.real_path || !file.reason || !make_room(search)) {
        free_file(&file);
        return rr_refuse_errno(CANNOT_SEARCH);
    }
    search->files[search->count++] = file;
    return true;
}

static bool is_named(const FTSENT *entry)
{
    return entry->fts_level == FTS_ROOTLEVEL;
}

/* Few patterns, since a key in use that is taken for a backup stops working when it is left. */
bool rr_is_name_of_backup(const char *name)
{
    static const char *const patterns[] = {
        "*~",
        "?(*.|*.key[-_]|*.pem[-_])@(bak|backup|backups|old|orig|save)*([-_.0-9])",
        "*.@(key|pem)[-_.]+([-_.0-9])",
    };

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_in_backup(const FTSENT *entry)
{
    while (!is_named(entry) && !rr_is_name_of_backup(entry->fts_name))
        entry = entry->fts_parent;
    return !is_named(entry);
}

static bool skip(struct rr_key_search *search, const FTSENT *entry, const char *reason)
{
    return is_named(entry) ? rr_refuse(NULL, "cannot use \"%s\": %s", entry->fts_path, reason)
                           : add(search, entry, RR_FILE_SKIPPED, reason);
}

static bool add_unreadable(struct rr_key_search *search, const FTSENT *entry, int error)
{
    char reason[160];

    if (rr_interrupted())
        return false;
    if (error == ENOENT && !is_named(entry)) /* it was removed since it was listed */
        return true;
    if (error == ENOENT)
        return skip(search, entry, strerror(error));
    (void)snprintf(reason, sizeof reason, "cannot read it, so it may hold a key: %s",
                   strerror(error));
    return add(search, entry, RR_FILE_BLOCKED, reason);
}

static const char *obstacle_in(const struct rr_inspection *found, const struct stat *file)
{
    if (!found->is_key_file)
        return "it is an archive or other binary file, which rewriting would spoil; move it "
               "elsewhere, and keep the old vault for as long as you keep it";
    if (found->has_vault)
        return "it holds a vault too, as a backup does; move it elsewhere, or split it";
    if (file->st_size > REGRSA_MAX_FILE_SIZE)
        return "it is larger than 1 MiB; put its sealed key in a file of its own";
    return NULL;
}

static bool consider_file(struct rr_key_search *search, const FTSENT *entry)
{
    struct rr_inspection found;

    if (!is_named(entry) && strncmp(entry->fts_name, TEMPORARY, strlen(TEMPORARY)) == 0)
        return skip(search, entry, "a write that was interrupted left it; you can delete it");
    if (!rr_inspect_file(&found, entry->fts_path))
        return add_unreadable(search, entry, errno);
    if (found.has_encoded_key)
        return add(search, entry, RR_FILE_BLOCKED,
                   "it holds a sealed key inside base64; decode that to a file, move it, and "
                   "encode it again");
    if (found.has_sealed_key) {
        const char *obstacle = obstacle_in(&found, entry->fts_statp);

        if (obstacle)
            return add(search, entry, RR_FILE_BLOCKED, obstacle);
        return add(search, entry, is_in_backup(entry) ? RR_FILE_BACKUP : RR_FILE_WITH_KEYS, "");
    }
    if (found.is_compressed)
        return skip(search, entry, "it is compressed; any key in it still needs the old vault");
    if (is_named(entry))
        return skip(search, entry, "it is not a sealed key");
    search->without_keys++;
    return !found.has_vault || add(search, entry, RR_FILE_VAULT, "");
}

/* The reason, which fts does not give, is that of following the link. */
static bool consider_broken_link(struct rr_key_search *search, const FTSENT *entry)
{
    struct stat target;

    if (stat(entry->fts_path, &target) != 0 && errno != ENOENT && errno != ELOOP &&
        errno != ENOTDIR)
        return add_unreadable(search, entry, errno);
    return skip(search, entry, "it is a symbolic link that leads to no file");
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* However many links lead to a directory, it is searched once, and once more as a backup. */
static bool consider_directory(struct walk *walk, FTSENT *entry)
{
    char *real_path = realpath(entry->fts_path, NULL);

    if (!real_path) {
        fts_set(walk->tree, entry, FTS_SKIP);
        return add_unreadable(walk->search, entry, errno);
    }
    char *const *entered =
        (char *const *)tsearch(real_path, &walk->directories[is_in_backup(entry)], compare_paths);
    if (!entered || *entered != real_path) {
        free(real_path);
        fts_set(walk->tree, entry, FTS_SKIP);
    }
    return entered || rr_refuse_errno(CANNOT_SEARCH);
}

static bool consider(struct walk *walk, FTSENT *entry)
{
    struct rr_key_search *search = walk->search;

    if ((entry->fts_info == FTS_D || entry->fts_info == FTS_F) &&
        rr_is_kernel_interface(entry->fts_path)) {
        fts_set(walk->tree, entry, FTS_SKIP);
        return skip(search, entry, "it is in /proc or /sys");
    }
    switch (entry->fts_info) {
    case FTS_D:
        return consider_directory(walk, entry);
    case FTS_DP:
    case FTS_DC: /* a loop, back to a directory that is being searched */
        return true;
    case FTS_F:
        return consider_file(search, entry);
    case FTS_SLNONE:
        return consider_broken_link(search, entry);
    case FTS_DEFAULT:
        return skip(search, entry, "it is not a regular file");
    default:
        return entry->fts_errno == ELOOP ? consider_broken_link(search, entry)
                                         : add_unreadable(search, entry, entry->fts_errno);
    }
}

/* Of a file that was found in several ways, the entry that has its keys moved comes first. */
static int compare_files(const void *one, const void *other)
{
    const struct rr_found_file *a = one, *b = other;
    const int order = strcmp(a->real_path, b->real_path);

    if (order != 0 || a->kind != b->kind)
        return order ? order : (int)a->kind - (int)b->kind;
    return strcmp(a->path, b->path);
}

static void sort_and_drop_repeats(struct rr_key_search *search)
{
    size_t kept = 0;

    qsort(search->files, search->count, sizeof *search->files, compare_files);
    for (size_t i = 0; i < search->count; i++) {
        if (kept > 0 && strcmp(search->files[kept - 1].real_path, search->files[i].real_path) == 0)
            free_file(&search->files[i]);
        else
            search->files[kept++] = search->files[i];
    }
    search->count = kept;
}

bool rr_search_for_keys(struct rr_key_search *search, const char *const *paths)
{
    struct walk walk = {search, fts_open((char *const *)paths, FTS_LOGICAL, NULL), {NULL}};
    bool searched = true;

    *search = (struct rr_key_search){.paths = paths};
    if (!walk.tree)
        return rr_refuse_errno(CANNOT_SEARCH);
    while (searched) {
        errno = 0;
        FTSENT *entry = fts_read(walk.tree);

        if (!entry) {
            searched = errno == 0 || rr_refuse_errno(CANNOT_SEARCH);
            break;
        }
        searched = !rr_interrupted() && consider(&walk, entry);
    }
    fts_close(walk.tree);
    tdestroy(walk.directories[false], free);
    tdestroy(walk.directories[true], free);
    if (search->count > 0)
        sort_and_drop_repeats(search);
    return searched;
}

void rr_key_search_free(struct rr_key_search *search)
{
    for (size_t i = 0; i < search->count; i++)
        free_file(&search->files[i]);
    free(search->files);
}
