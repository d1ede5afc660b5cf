// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/log.h"
#include "agent/vault.h"
#include "lib/private/sealing.h"

static void seal(struct rr_reply *reply, const regrsa_vault *vault,
                 const struct rr_agent_request *request)
{
    size_t size = 0;

    if (rr_reply_relay(reply,
                       regrsa_agent_seal(vault, reply->result.bytes, &size, request->descriptor)))
        rr_reply_succeed(reply, size);
}

void rr_handle_seal(struct rr_reply *reply, const struct rr_agent_request *request)
{
    if (!rr_agent_vault_require_own_key(reply) || request->descriptor < 0)
        return;
    (void)rr_agent_vault_use(reply, request, seal);
    if (reply->header.status == REGRSA_OK)
        rr_log("seal", &request->connection->client, NULL, NULL);
}
