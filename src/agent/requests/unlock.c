// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/log.h"
#include "agent/vault.h"

void rr_handle_unlock(struct rr_reply *reply, const struct rr_agent_request *request)
{
    const struct rr_connection *connection = request->connection;

    if (!rr_agent_vault_require_own_key(reply))
        return;
    (void)rr_reply_send(reply, connection->channel); /* if it fails, so does the wait */
    rr_agent_vault_receive(reply, connection->channel);
    if (reply->header.status == REGRSA_OK)
        rr_log("unlock", &connection->client, NULL, NULL);
}
