/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What holds the master key and runs operations. Failures are reported through error.h. */
#ifndef RR_BACKEND_H
#define RR_BACKEND_H

#include "core/operation.h"

#include <regrsa.h>

struct rr_master_source;

/*
 * `state` is an open backend, which keeps nothing for a key. Threads share it without a lock, and
 * it keeps working in a forked child after setuid, even once the parent has closed its own copy.
 * `key` is well-formed.
 */
struct rr_backend {
    /* Checks the vault id and the tag, unless the backend is locked. */
    regrsa_status (*check_key)(void *state, const struct rr_key *key);

    /* As rr_private(), which checks the request. */
    regrsa_status (*run)(void *state, const struct rr_request *request);

    /* Fills in an `info` that starts as zeros. */
    regrsa_status (*describe)(void *state, regrsa_info *info);

    /* Gets the master key only once the backend can take it. */
    regrsa_status (*unlock)(void *state, const struct rr_master_source *source);

    /*
     * As rr_seal_key(). Takes the privilege of unlocking; with NULL for both, only asks for that.
     * Call it inside rr_confine().
     */
    regrsa_status (*seal)(void *state, uint8_t *sealed, const struct rr_key *clear);

    /* NULL for the process backend, which is locked by closing it. */
    regrsa_status (*lock)(void *state);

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

/* Opens the device, locked or not. */
regrsa_status rr_kernel_open(void **state);

/* Applies the engine setting, "auto" included, to this open device. */
regrsa_status rr_kernel_choose_engine(void *state, const char *wanted);

#endif
