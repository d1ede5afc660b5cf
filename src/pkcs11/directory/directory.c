// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The table of names, and how one name is brought up to date. */
#include "directory.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

bool rr_directory_init(struct rr_directory *directory, const regrsa_config *config)
{
    const char *path = regrsa_directory_setting(config);

    directory->path = strdup(path ? path : "");
    return directory->path != NULL;
}

/* ---- The tree of names, under rr_tables_lock() ----------------------------------------------- */

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct rr_key_files *)one)->name,
                  ((const struct rr_key_files *)other)->name);
}

static struct rr_key_files **find_node(struct rr_directory *directory, const char *name)
{
    return tfind(&(struct rr_key_files){.name = name}, &directory->names, compare_names);
}

static void remove_handles(struct rr_key_files *files)
{
    for (int range = 0; files && range < RR_HANDLE_RANGES; range++)
        rr_handles_remove(&files->handles[range]);
}

/* What was read of a name, beside what was known of it. */
struct change {
    struct rr_key_files *known, *fresh; /* either may be NULL */
    struct rr_key_stamps stamps;
    bool keeps_key, keeps_certificates;
};

static void give_handles(const struct change *change)
{
    for (int range = 0; range < RR_HANDLE_RANGES; range++) {
        const bool stays =
            range == RR_CERTIFICATES ? change->keeps_certificates : change->keeps_key;

        if (stays && change->known->handles[range].first)
            rr_handles_move(&change->fresh->handles[range], &change->known->handles[range]);
        else
            rr_handles_add(&change->fresh->handles[range]); /* a search reports a failure */
    }
}

/* Gives the tree's reference to `known` to the caller. False if memory runs out. */
static bool replace(struct rr_directory *directory, const struct change *change)
{
    struct rr_key_files *fresh = change->fresh;

    if (fresh) {
        struct rr_key_files **node = tsearch(fresh, &directory->names, compare_names);

        if (!node)
            return false;
        *node = rr_key_files_share(fresh);
        fresh->stamps = change->stamps;
        give_handles(change);
        directory->name_count += !change->known;
    } else {
        tdelete(change->known, &directory->names, compare_names);
        directory->name_count--;
    }
    remove_handles(change->known);
    return true;
}

static void renew_private_handle(const void *node, VISIT visit, int depth)
{
    struct rr_key_files *files = *(struct rr_key_files *const *)node;

    (void)depth;
    if (visit == postorder || visit == leaf) {
        rr_handles_remove(&files->handles[RR_PRIVATE_KEY]);
        rr_handles_add(&files->handles[RR_PRIVATE_KEY]);
    }
}

void rr_directory_renew_private_handles(struct rr_directory *directory)
{
    rr_tables_lock();
    twalk(directory->names, renew_private_handle);
    rr_tables_unlock();
}

static void forget(void *files)
{
    rr_tables_lock();
    remove_handles(files);
    rr_tables_unlock();
    rr_key_files_release(files);
}

void rr_directory_clear(struct rr_directory *directory)
{
    rr_listing_release(directory->listing);
    tdestroy(directory->names, forget);
    free(directory->path);
}

/* ---- One name -------------------------------------------------------------------------------- */

static bool make_path(char path[PATH_MAX], const struct rr_directory *directory, const char *name,
                      const char *ending)
{
    if (strlen(directory->path) + strlen(name) + strlen(ending) + sizeof("/") > PATH_MAX)
        return false;
    stpcpy(stpcpy(stpcpy(stpcpy(path, directory->path), "/"), name), ending);
    return true;
}

/* Returns whether the fresh files say anything new. */
static bool compare_contents(struct change *change)
{
    struct rr_key_files *known = change->known;
    const bool same_file = regrsa_entry_same_sealed_key(known->entry, change->fresh->entry);

    change->keeps_key = same_file || rr_key_files_same_public_key(known, change->fresh);
    if (!change->keeps_key)
        return true;
    change->keeps_certificates = !rr_key_files_order_is_outdated(known) &&
                                 regrsa_entry_same_certificates(known->entry, change->fresh->entry);
    change->fresh->is_alias = known->is_alias;
    change->fresh->earlier = rr_key_files_share(same_file ? known->earlier : known);
    return !same_file || !change->keeps_certificates;
}

enum action { KEEP, RESTAMP, REPLACE };

/* On entry change->stamps are those of the known files. */
static enum action look_at_files(const struct rr_directory *directory, struct change *change,
                                 const char *name)
{
    const struct rr_key_stamps before = change->stamps;
    struct rr_key_stamps now = {0};
    char path[PATH_MAX];

    if (!make_path(path, directory, name, REGRSA_CERTIFICATE_ENDING))
        return KEEP;
    now.certificates = rr_file_stamp(path);
    make_path(path, directory, name, REGRSA_KEY_ENDING);
    now.key = rr_file_stamp(path);
    if (now.key.error == ENOENT)
        return change->known && !rr_file_stamp(directory->path).error ? REPLACE : KEEP;
    if (now.key.error)
        return KEEP;
    if (change->known && rr_file_is_unchanged(&before.key, &now.key) &&
        rr_file_is_unchanged(&before.certificates, &now.certificates) &&
        !rr_key_files_order_is_outdated(change->known))
        return KEEP;

    const regrsa_status status = rr_key_files_read(&change->fresh, path, name);
    if (status == REGRSA_ERR_PERMISSION || status == REGRSA_ERR_MEMORY ||
        status == REGRSA_ERR_SYSTEM)
        return KEEP;
    /* A damaged file may only be half written, so its key is hidden, but keeps its handles. */
    now.is_damaged = status != REGRSA_OK;
    change->stamps = now;
    if (now.is_damaged)
        return change->known ? RESTAMP : KEEP;
    return !change->known || compare_contents(change) ? REPLACE : RESTAMP;
}

/* False if another thread has changed the name meanwhile. */
static bool apply(struct rr_directory *directory, const struct change *change, enum action action,
                  const char *name)
{
    struct rr_listing *outdated = NULL;
    bool is_replaced = false;
    bool is_changed = false;

    rr_tables_lock();
    struct rr_key_files **node = find_node(directory, name);
    const bool is_current = (node ? *node : NULL) == change->known;
    if (is_current && action == REPLACE) {
        is_replaced = replace(directory, change);
    } else if (is_current && node) {
        is_changed = change->known->stamps.is_damaged != change->stamps.is_damaged;
        change->known->stamps = change->stamps;
    }
    if (is_replaced || is_changed) {
        outdated = directory->listing;
        directory->listing = NULL;
    }
    rr_tables_unlock();

    rr_listing_release(outdated);
    if (is_replaced)
        rr_key_files_release(change->known);
    return is_current;
}

struct rr_key_files *rr_directory_refresh(struct rr_directory *directory, const char *name)
{
    struct rr_key_files *outcome = NULL;

    for (bool is_done = false; !is_done;) {
        struct change change = {0};

        rr_tables_lock();
        struct rr_key_files **node = find_node(directory, name);
        if (node) {
            change.known = rr_key_files_share(*node);
            change.stamps = change.known->stamps;
        }
        rr_tables_unlock();

        const enum action action = look_at_files(directory, &change, name);
        is_done = action == KEEP || apply(directory, &change, action, name);
        if (is_done && !change.stamps.is_damaged)
            outcome = rr_key_files_share(action == REPLACE ? change.fresh : change.known);
        rr_key_files_release(change.fresh);
        rr_key_files_release(change.known);
    }
    return outcome;
}

struct rr_key_files *rr_directory_find_name(struct rr_directory *directory, struct rr_bytes name)
{
    char text[NAME_MAX + 1] = "";

    if (name.size >= sizeof(text) || !directory->path[0])
        return NULL;
    memcpy(text, name.data, name.size);
    if (strlen(text) != name.size || text[0] == '.' || strchr(text, '/'))
        return NULL;
    return rr_directory_refresh(directory, text);
}

bool rr_directory_knows(struct rr_directory *directory, const char *name)
{
    rr_tables_lock();
    const bool found = find_node(directory, name) != NULL;
    rr_tables_unlock();
    return found;
}
