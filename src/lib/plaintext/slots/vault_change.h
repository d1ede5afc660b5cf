/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The changes to a vault file that need a secret. The checksum is left to the caller. */
#ifndef RR_VAULT_CHANGE_H
#define RR_VAULT_CHANGE_H

#include "lib/vault/vault_file.h"

/* Gives a file, whose header is filled in, a new id and a new master key. */
regrsa_status rr_master_key_create(struct rr_vault_file *file, const regrsa_config *config);

/* Wraps the file's master key under REGRSA_PASSPHRASE_NEW, at the cost `kdf_kib`. */
regrsa_status rr_master_key_rewrap(struct rr_vault_file *file, const regrsa_config *config,
                                   uint32_t kdf_kib);

#endif
