/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The RSA private operation on a loaded key, which every scheme is built on. */
#ifndef RR_RSA_PRIVATE_H
#define RR_RSA_PRIVATE_H

#include "core/rsa/key.h"
#include "lib/base/error.h"
#include "lib/key/key.h"

/* Room for a result, and for implicit rejection's key after it. */
enum { RR_RSA_OUTPUT_BYTES = RR_MAX_MODULUS_BYTES + RR_REJECTION_KEY_BYTES };

/*
 * Sets out = in^d mod n, whatever the key's usage. Both are regrsa_key_size() long, but that the
 * rejection key, if it is asked for, follows the result.
 */
regrsa_status rr_rsa_private(const regrsa_key *key, uint8_t *out, const uint8_t *in,
                             bool with_rejection_key);

/* Refuses a key of another type. Call this before anything that reads an RSA key's fields. */
static inline regrsa_status rr_key_check_rsa(const regrsa_key *key, const char *action)
{
    const struct rr_key *sealed = &key->public_half.sealed;

    return sealed->type == RR_KEY_RSA ? REGRSA_OK : rr_refuse_key_type(sealed, action);
}

/* Refuses an RSA-PSS key. `action` completes "an RSA-PSS key cannot". */
regrsa_status rr_key_check_unrestricted(const regrsa_key *key, const char *action);

static inline regrsa_status rr_fail_input_size(const regrsa_key *key, size_t size)
{
    return rr_fail(REGRSA_ERR_INPUT,
                   "the input has the wrong length: %zu bytes, where this key takes %zu", size,
                   regrsa_key_size(key));
}

#endif
