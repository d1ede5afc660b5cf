// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "dispatch.h"

#include "log.h"

#include <unistd.h>

/* A sender that the kernel cannot name has pid 0, and the uid of "nobody", which may be ours. */
bool rr_is_operator(const struct ucred *client)
{
    return client->uid == 0 || (client->uid == geteuid() && client->pid != 0);
}

bool rr_dispatch(struct rr_reply *reply, const struct rr_connection *connection,
                 const uint8_t *message, size_t size, int descriptor)
{
    struct rr_agent_request request = {.connection = connection, .descriptor = descriptor};
    const char *defect = rr_request_parse(&request, message, size);

    if (!defect && descriptor >= 0 && !request.type->takes_descriptor)
        defect = "the request came with a descriptor";
    if (defect) {
        rr_reply_fail(reply, REGRSA_ERR_ARGUMENT, "upgrade the agent, and restart it", defect);
        rr_log_refusal(&connection->client, defect);
        return false;
    }
    if (request.type->needs_operator && !rr_is_operator(&connection->client))
        rr_reply_fail(reply, REGRSA_ERR_PERMISSION, "run as root",
                      "only root and the agent's own user may unlock or lock it");
    else
        request.type->handle(reply, &request);
    if (reply->header.status != REGRSA_OK && !request.type->takes_key)
        rr_log_refusal(&connection->client, reply->result.text);
    return !request.type->ends_channel;
}
