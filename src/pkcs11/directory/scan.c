// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The look-ups that concern every name of the directory. */
#include "directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum { KEYS_READ_AHEAD = 256 };

bool rr_directory_has_readable_key(const struct rr_directory *directory)
{
    DIR *stream = opendir(directory->path);
    bool found = false;

    if (!stream)
        return false;
    for (const struct dirent *file; !found && (file = readdir(stream));)
        found = fnmatch("[!.]*" REGRSA_KEY_ENDING, file->d_name, 0) == 0 &&
                faccessat(dirfd(stream), file->d_name, R_OK, AT_EACCESS) == 0;
    closedir(stream);
    return found;
}

static void read_new_names(struct rr_directory *directory, size_t limit)
{
    regrsa_directory *names;

    if (regrsa_directory_open(&names, directory->config) != REGRSA_OK)
        return;
    for (size_t i = 0; i < regrsa_directory_count(names) && i < limit; i++)
        if (!rr_directory_knows(directory, regrsa_directory_name(names, i)))
            rr_key_files_release(rr_directory_refresh(directory, regrsa_directory_name(names, i)));
    regrsa_directory_close(names);
}

void rr_directory_read_ahead(struct rr_directory *directory)
{
    if (!atomic_exchange(&directory->has_read_ahead, true))
        read_new_names(directory, KEYS_READ_AHEAD);
}

static struct rr_listing *share_listing(struct rr_directory *directory)
{
    rr_tables_lock();
    if (!directory->listing)
        directory->listing = rr_listing_new(directory->names, directory->name_count);

    struct rr_listing *listing = directory->listing;
    if (listing)
        listing->references++;
    rr_tables_unlock();
    return listing;
}

struct rr_listing *rr_directory_scan(struct rr_directory *directory)
{
    const struct rr_file_stamp stamp = rr_file_stamp(directory->path);
    struct rr_listing *known = share_listing(directory);

    if (!known)
        return NULL;
    for (size_t i = 0; i < known->count + known->damaged_count; i++)
        rr_key_files_release(rr_directory_refresh(directory, known->by_name[i]->name));
    rr_listing_release(known);
    read_new_names(directory, SIZE_MAX);

    rr_tables_lock();
    directory->stamp = stamp;
    rr_tables_unlock();
    return share_listing(directory);
}

static bool has_same_names(struct rr_directory *directory)
{
    const struct rr_file_stamp stamp = rr_file_stamp(directory->path);

    rr_tables_lock();
    const bool is_unchanged = rr_file_is_unchanged(&directory->stamp, &stamp);
    rr_tables_unlock();
    return is_unchanged;
}

struct rr_listing *rr_directory_list(struct rr_directory *directory)
{
    return has_same_names(directory) ? share_listing(directory) : rr_directory_scan(directory);
}

static struct rr_key_files *having_id(struct rr_key_files *files, struct rr_bytes id)
{
    if (files && !memcmp(files->alias_id, id.data, REGRSA_KEY_ID_SIZE))
        return files;
    rr_key_files_release(files);
    return NULL;
}

/* Takes over the reference to the listing. */
static struct rr_key_files *find_listed(struct rr_directory *directory, struct rr_listing *listing,
                                        struct rr_bytes id)
{
    const struct rr_key_files *listed = listing ? rr_listing_find_id(listing, id.data) : NULL;
    struct rr_key_files *files = listed ? rr_directory_refresh(directory, listed->name) : NULL;

    rr_listing_release(listing);
    return having_id(files, id);
}

/* OpenSSH searches by ID for each signature, so a key that is where it was spares the scan. */
struct rr_key_files *rr_directory_find_id(struct rr_directory *directory, struct rr_bytes id)
{
    struct rr_key_files *files = NULL;

    if (id.size < REGRSA_KEY_ID_SIZE)
        return NULL;
    if (id.size > REGRSA_KEY_ID_SIZE) {
        const struct rr_bytes name = {(const uint8_t *)id.data + REGRSA_KEY_ID_SIZE,
                                      id.size - REGRSA_KEY_ID_SIZE};

        return having_id(rr_directory_find_name(directory, name), id);
    }
    if (has_same_names(directory))
        files = find_listed(directory, share_listing(directory), id);
    return files ? files : find_listed(directory, rr_directory_scan(directory), id);
}
