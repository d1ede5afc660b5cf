/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A loaded key. */
#ifndef RR_KEY_H
#define RR_KEY_H

#include "core/operation.h"
#include "lib/base/error.h"
#include "lib/private/key_type.h"
#include "lib/vault/vault.h"
#include "public_key.h"

struct regrsa_key {
    regrsa_public_key public_half;
    regrsa_vault *vault;
};

/* Runs a request for this key on its backend. */
regrsa_status rr_key_run(const regrsa_key *key, struct rr_request request);

/* Fails with REGRSA_ERR_KEY_USAGE. `action` completes "a key of this type cannot". */
static inline regrsa_status rr_refuse_key_type(const struct rr_key *sealed, const char *action)
{
    return rr_fail(REGRSA_ERR_KEY_USAGE, "a key of the type %s cannot %s",
                   regrsa_key_type_title(sealed->type), action);
}

#endif
