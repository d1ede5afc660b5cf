/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Follows the key directory. A look-up reads again those files that have changed, and a key keeps
 * its handles for as long as its name holds the same key.
 *
 * What can no longer be reached stays as it was last read, because a server's workers give up the
 * right to read the files, or their view of the directory.
 */
#ifndef RR_PKCS11_DIRECTORY_H
#define RR_PKCS11_DIRECTORY_H

#include "listing.h"

struct rr_directory {
    char *path; /* empty if the settings are refused */
    atomic_bool has_read_ahead;

    /* Under rr_tables_lock(): */
    void *names; /* a tsearch() tree of struct rr_key_files */
    size_t name_count;
    struct rr_listing *listing; /* of those names, or NULL if they have changed since */
    struct rr_file_stamp stamp; /* at the latest scan */
};

/* Reads nothing. False if memory runs out; rr_directory_clear() may be called all the same. */
bool rr_directory_init(struct rr_directory *directory, const regrsa_config *config);
void rr_directory_clear(struct rr_directory *directory);

bool rr_directory_has_readable_key(const struct rr_directory *directory);

/* Reads the first keys, once, while the program still may. */
void rr_directory_read_ahead(struct rr_directory *directory);

/* Whether the name has been read, and has not been seen to go. */
bool rr_directory_knows(struct rr_directory *directory, const char *name);

/*
 * Each gives a reference, or NULL if there is no such key. The first takes a name that the
 * directory has listed, and the second any bytes. The ID may be an alias's.
 */
struct rr_key_files *rr_directory_refresh(struct rr_directory *directory, const char *name);
struct rr_key_files *rr_directory_find_name(struct rr_directory *directory, struct rr_bytes name);
struct rr_key_files *rr_directory_find_id(struct rr_directory *directory, struct rr_bytes id);

/*
 * Each gives a reference, or NULL if memory runs out. The first looks at every file. The second
 * does so only if a name has come or gone, and so may miss a file that was edited in place.
 */
struct rr_listing *rr_directory_scan(struct rr_directory *directory);
struct rr_listing *rr_directory_list(struct rr_directory *directory);

/* Makes the private keys' handles invalid, as a logout must. Needs exclusive access. */
void rr_directory_renew_private_handles(struct rr_directory *directory);

#endif
