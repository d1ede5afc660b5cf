// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/log.h"
#include "agent/vault.h"

void rr_handle_lock(struct rr_reply *reply, const struct rr_agent_request *request)
{
    if (!rr_agent_vault_require_own_key(reply))
        return;
    rr_agent_vault_lock();
    rr_log("lock", &request->connection->client, NULL, NULL);
}
