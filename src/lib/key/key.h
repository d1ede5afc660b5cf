/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A loaded key. */
#ifndef RR_KEY_H
#define RR_KEY_H

#include "core/operation.h"
#include "lib/vault/vault.h"
#include "public_key.h"

struct regrsa_key {
    regrsa_public_key public_half;
    regrsa_vault *vault;
};

/* Runs a request for this key on its backend. */
regrsa_status rr_key_run(const regrsa_key *key, struct rr_request request);

#endif
