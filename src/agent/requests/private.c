// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* RSA's private operation, with or without implicit rejection's key. */
#include "agent/key_use.h"

static void operate(struct rr_reply *reply, const regrsa_vault *vault,
                    const struct rr_agent_request *request)
{
    const size_t size = request->header.input_size;
    const size_t extra =
        request->header.type == REGRSA_AGENT_PRIVATE ? 0 : REGRSA_AGENT_REJECTION_KEY_SIZE;
    uint8_t *out = reply->result.bytes;

    if (rr_reply_relay(reply,
                       regrsa_agent_private(vault, out, extra ? out + size : NULL, request->sealed,
                                            request->header.sealed_size, request->input, size)))
        rr_reply_succeed(reply, size + extra);
}

void rr_handle_private(struct rr_reply *reply, const struct rr_agent_request *request)
{
    rr_use_key(reply, request, operate);
}
