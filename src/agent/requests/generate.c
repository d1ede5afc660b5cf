// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A new key on a curve, made in registers. */
#include "agent/log.h"
#include "agent/vault.h"
#include "lib/private/curve_serving.h"

static void generate(struct rr_reply *reply, const regrsa_vault *vault,
                     const struct rr_agent_request *request)
{
    size_t size = 0;

    if (rr_reply_relay(
            reply, regrsa_agent_generate(vault, reply->result.bytes, &size, request->header.first)))
        rr_reply_succeed(reply, size);
}

void rr_handle_generate(struct rr_reply *reply, const struct rr_agent_request *request)
{
    const struct rr_key_outcome outcome = rr_agent_vault_use(reply, request, generate);
    const struct ucred *client = &request->connection->client;

    for (uint64_t i = 0; i < outcome.new_faults; i++)
        rr_log("fault", client, NULL, "a result failed its check, and was withheld");
    if (outcome.locked_by_faults)
        rr_log("lock", client, NULL, regrsa_lock_reason_message(REGRSA_LOCKED_BY_FAULTS));
    if (reply->header.status == REGRSA_OK)
        rr_log("generate", client, NULL, regrsa_key_type_name(request->header.first));
}
