// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * A vault's id names its master key, so a rotation changes it. The new id shows its descent, so
 * that a program without the vault file can tell a retired key from another vault's.
 */
#ifndef RR_VAULT_ID_H
#define RR_VAULT_ID_H

#include "lib/backend/backend.h"
#include "lib/private/rotation.h"

/* Turns an id into that of the master key that succeeds it. */
regrsa_status rr_vault_id_advance(uint8_t id[RR_VAULT_ID_BYTES]);

/* For a key that is under none of a vault file's master keys, retired or not. */
regrsa_status rr_report_key_not_in_vault(const struct rr_key *key,
                                         const uint8_t vault_id[RR_VAULT_ID_BYTES]);

#endif
