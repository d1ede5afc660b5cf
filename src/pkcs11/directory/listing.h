/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The keys of the directory at one time. It is shared by counting references. */
#ifndef RR_PKCS11_LISTING_H
#define RR_PKCS11_LISTING_H

#include "key_files.h"

struct rr_listing {
    atomic_size_t references;
    size_t count;
    size_t damaged_count; /* these follow the others in by_name */
    size_t id_count;
    struct rr_key_files **by_id; /* without the aliases */
    struct rr_key_files *by_name[];
};

/*
 * Lists a tsearch() tree of `count` struct rr_key_files, and decides which are aliases. Needs
 * rr_tables_lock(). The result has one reference, or is NULL if memory runs out.
 */
struct rr_listing *rr_listing_new(const void *tree, size_t count);

/* Takes NULL too. Needs rr_tables_lock() to be free. */
void rr_listing_release(struct rr_listing *listing);

/* NULL if no key has this ID. */
const struct rr_key_files *rr_listing_find_id(const struct rr_listing *listing,
                                              const uint8_t id[REGRSA_KEY_ID_SIZE]);

#endif
