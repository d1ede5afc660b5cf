// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/key_stats.h"
#include "agent/request.h"

void rr_handle_key_counts(struct rr_reply *reply, const struct rr_agent_request *request)
{
    rr_reply_succeed(reply, rr_key_stats_list(reply->result.bytes, sizeof(reply->result),
                                              request->header.first));
}
