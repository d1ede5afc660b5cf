// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/key_use.h"

static void check(struct rr_reply *reply, const regrsa_vault *vault,
                  const struct rr_agent_request *request)
{
    rr_reply_relay(reply, regrsa_agent_check(vault, request->sealed, request->header.sealed_size));
}

void rr_handle_load(struct rr_reply *reply, const struct rr_agent_request *request)
{
    rr_use_key(reply, request, check);
}
