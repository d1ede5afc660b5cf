/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Sealing and unsealing. Call these inside rr_confine(). */
#ifndef RR_SEAL_H
#define RR_SEAL_H

#include "lib/backend/backend.h"
#include "private_type.h"

/* Fills key->content from a consistent key within its type's limits. */
regrsa_status rr_seal(regrsa_public_key *key, const EVP_PKEY *clear,
                      const struct rr_master *master);

/* The same through an unlocked module or agent, so that no C code has the master key. */
regrsa_status rr_seal_through(regrsa_public_key *key, const EVP_PKEY *clear,
                              const regrsa_vault *vault);

regrsa_status rr_unseal(const regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                        const struct rr_master *master);

/* Moves a key to another vault, under a new salt. */
regrsa_status rr_reseal(regrsa_public_key *key, const struct rr_master *from,
                        const struct rr_master *to);

#endif
