/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A master key under a key that Argon2id derives from a passphrase. Call inside rr_confine(). */
#ifndef RR_PASSPHRASE_SLOT_H
#define RR_PASSPHRASE_SLOT_H

#include "lib/vault/vault_file.h"

/* Gets the vault's passphrase, and unwraps the master key into `key`. */
regrsa_status rr_passphrase_slot_open(const struct rr_vault_file *file,
                                      uint8_t key[RR_MASTER_KEY_BYTES],
                                      const regrsa_config *config);

/* Gets a new passphrase in this role, and wraps `key` under it, with a new salt. */
regrsa_status rr_passphrase_slot_fill(struct rr_vault_file *file,
                                      const uint8_t key[RR_MASTER_KEY_BYTES],
                                      const regrsa_config *config, regrsa_passphrase_role role);

#endif
