// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What every request that carries a key shares: the vault, the log and the key's counts. */
#ifndef RR_KEY_USE_H
#define RR_KEY_USE_H

#include "vault.h"

/* Calls `use` as rr_agent_vault_use() does, then logs and counts the outcome. */
void rr_use_key(struct rr_reply *reply, const struct rr_agent_request *request, rr_vault_fn *use);

#endif
