// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Puts a vault file on the disk, whole or not at all. */
#ifndef RR_VAULT_WRITE_H
#define RR_VAULT_WRITE_H

#include "vault_file.h"

/* Finds out what it can before anyone is asked to choose a passphrase, and makes the directory. */
regrsa_status rr_vault_prepare_new_path(const regrsa_config *config);

/* Replacing a file changes only one of its names, so the old passphrases would open the others. */
regrsa_status rr_vault_check_single_name(const regrsa_config *config);

/* Replaces `old` if that is still what the file holds. With NULL, replaces nothing. */
regrsa_status rr_vault_file_write(const struct rr_vault_file *file, const struct rr_vault_file *old,
                                  const regrsa_config *config);

/* Fails unless a crash can no longer bring back the file that the vault replaced. */
regrsa_status rr_vault_file_sync(const regrsa_config *config);

#endif
