/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What holds the master key and runs operations. Failures are reported through error.h. */
#ifndef RR_BACKEND_H
#define RR_BACKEND_H

#include "core/operation.h"

#include <regrsa.h>

/*
 * `state` is an open backend, and `loaded` is whatever it keeps for one key. Threads share both
 * without a lock. Both must keep working in a forked child after setuid, even once the parent has
 * called unload and close on its own copies.
 */
struct rr_backend {
    /*
     * `key` is well-formed, RR_KEY_BYTES(key->prime_bytes) long, and outlives `loaded`. Checks the
     * vault id and the tag, unless the backend is locked.
     */
    regrsa_status (*load)(void *state, void **loaded, const struct rr_key *key);
    void (*unload)(void *state, void *loaded);

    /* As rr_private(); the caller has checked that the input is below n. */
    regrsa_status (*run)(void *state, void *loaded, const struct rr_key *key, uint8_t *output,
                         uint8_t rejection_key[RR_REJECTION_KEY_BYTES], const uint8_t *input);

    /* Fills in an `info` that starts as zeros. */
    regrsa_status (*describe)(void *state, regrsa_info *info);

    /* Called after the last unload. */
    void (*close)(void *state);
};

/* A vault's master key, as unwrapping yields it. */
struct rr_master {
    const uint8_t *key; /* RR_MASTER_KEY_BYTES */
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
};

/* The library's status, detail and hint for one of core's; both backends say the same things. */
regrsa_status rr_report(enum rr_status status);
regrsa_status rr_report_wrong_vault(const struct rr_key *key,
                                    const uint8_t vault_id[RR_VAULT_ID_BYTES]);

extern const struct rr_backend rr_kernel_backend;

/* Opens the device, locked or not. The caller compares the engine setting with describe's. */
regrsa_status rr_kernel_open(void **state);

/*
 * Runs with all signals blocked, on a stack that is wiped afterwards along with the registers, so
 * it may copy master->key into a local variable. The page of master->key may be memfd_secret's.
 */
regrsa_status rr_kernel_unlock(void *state, const struct rr_master *master);

regrsa_status rr_kernel_lock(void *state);

#endif
