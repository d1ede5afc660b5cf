// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* An open vault: a backend, and a count of those who use it. */
#ifndef RR_VAULT_H
#define RR_VAULT_H

#include "lib/backend/backend.h"

#include <stdatomic.h>

struct regrsa_vault {
    const struct rr_backend *backend;
    void *state;
    uint32_t flags;                  /* REGRSA_INFO_* that the backend cannot know of */
    atomic_size_t users;             /* each handle, and each loaded key */
    struct rr_cached_vault *listing; /* its entry in the cache, or NULL */
};

/* Another reference, which regrsa_vault_close() gives up. */
regrsa_vault *rr_vault_share(const regrsa_vault *vault);

/*
 * The module or the agent, if new keys are to be made through it: no passphrase was given, the
 * caller could unlock it, and it is unlocked with the vault of these settings, or they name none
 * and there is none. Otherwise *vault is NULL.
 */
regrsa_status rr_open_sealing_backend(regrsa_vault **vault, const regrsa_config *config);

/* Removes an entry from the cache, and frees it. */
void rr_vault_cache_remove(struct rr_cached_vault *entry);

#endif
