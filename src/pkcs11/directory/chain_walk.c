// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "chain_walk.h"

/* The certificate whose issuer will be sought next. */
static _Thread_local struct {
    bool is_active;
    size_t key, position;
} walk;

void rr_chain_walk_start(void)
{
    walk.is_active = true;
    walk.key = walk.position = 0;
}

bool rr_chain_walk_is_active(void)
{
    return walk.is_active;
}

static size_t path_count(struct rr_key_files *files)
{
    return rr_key_files_certificate_count(files) ? regrsa_chain_get_order(files->chain)->path_count
                                                 : 0;
}

static bool needs_issuer(struct rr_key_files *files, size_t position)
{
    return position < path_count(files) &&
           !rr_bytes_equal(rr_key_files_certificate(files, position, REGRSA_CERTIFICATE_SUBJECT),
                           rr_key_files_certificate(files, position, REGRSA_CERTIFICATE_ISSUER));
}

const struct rr_key_files *rr_chain_walk_step(struct rr_bytes *issuer,
                                              const struct rr_listing *listing,
                                              struct rr_bytes subject)
{
    while (walk.key < listing->count && !needs_issuer(listing->by_name[walk.key], walk.position)) {
        walk.key++;
        walk.position = 0;
    }
    walk.is_active = walk.key < listing->count;
    if (!walk.is_active)
        return NULL;

    struct rr_key_files *files = listing->by_name[walk.key];
    if (!rr_bytes_equal(subject,
                        rr_key_files_certificate(files, walk.position, REGRSA_CERTIFICATE_ISSUER)))
        return NULL;
    if (++walk.position < path_count(files))
        *issuer = rr_key_files_certificate(files, walk.position, REGRSA_CERTIFICATE_WHOLE);
    return files;
}
