/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A loaded key. */
#ifndef RR_KEY_H
#define RR_KEY_H

#include "error.h"
#include "public_key.h"
#include "vault.h"

struct regrsa_key {
    regrsa_public_key public_half;
    regrsa_vault *vault;
};

/* The private operation on regrsa_key_size(key) bytes, whatever the key's usage; see rr_private. */
regrsa_status rr_key_run(const regrsa_key *key, uint8_t *output,
                         uint8_t rejection_key[RR_REJECTION_KEY_BYTES], const uint8_t *input);

/* Refuses an RSA-PSS key. `action` completes "an RSA-PSS key cannot". */
regrsa_status rr_key_check_unrestricted(const regrsa_key *key, const char *action);

static inline regrsa_status rr_fail_input_size(const regrsa_key *key, size_t size)
{
    return rr_fail(REGRSA_ERR_INPUT,
                   "the input has the wrong length: %zu bytes, where this key takes %zu", size,
                   regrsa_key_size(key));
}

#endif
