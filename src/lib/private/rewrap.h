/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Moves sealed keys one file at a time, while the library holds the master keys. */
#ifndef RR_PRIVATE_REWRAP_H
#define RR_PRIVATE_REWRAP_H

#include <regrsa_operator.h>

/* Lasts as long as the call of the regrsa_use_mover_fn that receives it. */
typedef struct regrsa_key_mover regrsa_key_mover;

typedef regrsa_status regrsa_use_mover_fn(void *user, const regrsa_key_mover *mover);

/*
 * Moves every sealed key in one file's bytes, even one that is commented out. After a failure,
 * discard the data. REGRSA_ERR_LOCKED means that the file is in order, and has a key to move, but
 * that this mover has no master keys.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_move_keys_in(const regrsa_key_mover *mover,
                                                               regrsa_rewrap_file *file);

/*
 * Calls `use` with a mover from the vault of `config` to `new_vault` that has no master keys. If
 * that returns REGRSA_ERR_LOCKED, opens both vaults, and calls it again with one that has them.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_rewrap_with(const regrsa_config *config,
                                                              const char *new_vault,
                                                              regrsa_use_mover_fn *use, void *user);

#endif
