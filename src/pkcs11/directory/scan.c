// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The look-ups that concern every name of the directory. */
#include "directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEYS_READ_AHEAD = 256 };

typedef char key_name[NAME_MAX + 1];

/* Returns the next key's file, or NULL at the end. `stream` may be NULL. */
static const char *next_key(DIR *stream, key_name name)
{
    const size_t ending = strlen(REGRSA_KEY_ENDING);

    for (const struct dirent *file; stream && (file = readdir(stream));) {
        const size_t length = strlen(file->d_name);

        if (file->d_name[0] != '.' && length > ending &&
            strcmp(file->d_name + length - ending, REGRSA_KEY_ENDING) == 0) {
            *(char *)mempcpy(name, file->d_name, length - ending) = '\0';
            return file->d_name;
        }
    }
    return NULL;
}

static void close_stream(DIR **stream)
{
    if (*stream)
        closedir(*stream);
}

#define CLOSED_AT_END __attribute__((cleanup(close_stream)))

bool rr_directory_has_readable_key(const struct rr_directory *directory)
{
    CLOSED_AT_END DIR *stream = opendir(directory->path);
    key_name name;

    for (const char *file; (file = next_key(stream, name));)
        if (faccessat(dirfd(stream), file, R_OK, AT_EACCESS) == 0)
            return true;
    return false;
}

static void read_new_names(struct rr_directory *directory)
{
    CLOSED_AT_END DIR *stream = opendir(directory->path);
    key_name name;

    while (next_key(stream, name))
        if (!rr_directory_knows(directory, name))
            rr_key_files_release(rr_directory_refresh(directory, name));
}

static size_t place_in_order(char *const *names, size_t count, const char *name)
{
    size_t low = 0;

    while (low < count) {
        const size_t middle = (low + count) / 2;

        if (strcmp(name, names[middle]) < 0)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Keeps only the first names in order, since sorting them all would slow every program's start. */
static size_t list_first_names(char *first[KEYS_READ_AHEAD], const char *path)
{
    CLOSED_AT_END DIR *stream = opendir(path);
    size_t count = 0;
    key_name name;

    while (next_key(stream, name)) {
        const size_t place = place_in_order(first, count, name);
        char *copy = place < KEYS_READ_AHEAD ? strdup(name) : NULL;

        if (!copy)
            continue;
        if (count == KEYS_READ_AHEAD)
            free(first[--count]);
        memmove(&first[place + 1], &first[place], (count++ - place) * sizeof(*first));
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses the names that memmove() moves
        first[place] = copy;
    }
    return count;
}

void rr_directory_read_ahead(struct rr_directory *directory)
{
    char *first[KEYS_READ_AHEAD];

    if (atomic_exchange(&directory->has_read_ahead, true))
        return;
    for (size_t left = list_first_names(first, directory->path); left > 0; left--) {
        rr_key_files_release(rr_directory_refresh(directory, first[left - 1]));
        free(first[left - 1]);
    }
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
    read_new_names(directory);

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
