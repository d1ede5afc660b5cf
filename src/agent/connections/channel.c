// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "channel.h"

#include "agent/dispatch.h"
#include "agent/log.h"
#include "agent/thread.h"
#include "message.h"

#include <string.h>
#include <unistd.h>

static bool has_option(int socket, int option, int expected)
{
    int value = 0;

    return getsockopt(socket, SOL_SOCKET, option, &value, &(socklen_t){sizeof(value)}) == 0 &&
           value == expected;
}

static bool greet(struct rr_reply *reply, const struct rr_accepted *accepted)
{
    const struct rr_connection *connection = &accepted->connection;
    const int channel = connection->channel;

    if (!has_option(channel, SO_DOMAIN, AF_UNIX) || !has_option(channel, SO_TYPE, SOCK_SEQPACKET) ||
        setsockopt(channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0) {
        rr_log_refusal(&connection->client, "the descriptor is no Unix SOCK_SEQPACKET socket");
        return false;
    }
    if (accepted->refusal) {
        rr_log_refusal(&connection->client, accepted->refusal);
        rr_reply_fail(reply, accepted->refusal_status,
                      accepted->refusal_status == REGRSA_ERR_LIMIT
                          ? "raise the agent's --max-clients"
                          : "upgrade the agent",
                      accepted->refusal);
    } else {
        rr_reply_succeed(reply, 0);
    }
    return rr_reply_send(reply, channel) && !accepted->refusal;
}

/* Such a request needs a second message, which a channel that has been shut cannot carry. */
static bool needs_open_channel(const uint8_t *bytes, size_t size)
{
    struct rr_agent_request request;

    return !rr_request_parse(&request, bytes, size) && request.type->ends_channel;
}

/* Returns whether the channel goes on. */
static bool answer(struct rr_reply *reply, struct rr_accepted *accepted, const uint8_t *bytes,
                   const struct rr_message *message)
{
    struct rr_connection *connection = &accepted->connection;
    const bool is_shut = !rr_admission_set_busy(accepted);

    connection->client = message->sender;
    if (message->had_surplus) {
        rr_log_refusal(&message->sender, "the request came with too many descriptors");
        return false;
    }
    if (is_shut && needs_open_channel(bytes, (size_t)message->size))
        return false; /* the client repeats it on a new one */
    rr_client_begin_turn(accepted->client);
    const bool goes_on =
        rr_dispatch(reply, connection, bytes, (size_t)message->size, message->descriptor);
    rr_client_end_turn(accepted->client);

    /* Before the reply, so that the client's next request fails as it is sent, and is repeated. */
    const bool yields = is_shut || rr_admission_is_wanted(accepted);
    if (yields)
        shutdown(connection->channel, SHUT_RD);
    return rr_reply_send(reply, connection->channel) && goes_on && !yields;
}

static bool serve_request(struct rr_reply *reply, struct rr_accepted *accepted)
{
    uint8_t bytes[REGRSA_AGENT_MAX_MESSAGE];
    const struct rr_message message =
        rr_message_receive(accepted->connection.channel, bytes, sizeof(bytes), true, 0);
    const bool goes_on = message.size > 0 && answer(reply, accepted, bytes, &message);

    explicit_bzero(bytes, sizeof(bytes));
    if (message.descriptor >= 0)
        close(message.descriptor);
    return goes_on;
}

static void *serve(void *accepted)
{
    struct rr_reply reply;
    bool is_open = greet(&reply, accepted);

    for (bool is_new = true; is_open; is_new = false) {
        rr_admission_set_idle(accepted, is_new);
        is_open = serve_request(&reply, accepted);
    }
    rr_admission_end(accepted);
    return NULL;
}

bool rr_channel_start(struct rr_accepted *accepted)
{
    return rr_thread_start(serve, accepted);
}
