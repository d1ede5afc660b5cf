// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/vault.h"

#include <string.h>

void rr_handle_status(struct rr_reply *reply, const struct rr_agent_request *request)
{
    regrsa_info info;

    (void)request;
    if (!rr_reply_relay(reply, rr_agent_vault_describe(&info)))
        return;
    memcpy(reply->result.bytes, &info, sizeof(info));
    rr_reply_succeed(reply, sizeof(info));
}
