// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "channel.h"

#include "log.h"
#include "message.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_BYTES = 128 * 1024 };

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

static bool serve_request(struct rr_reply *reply, struct rr_accepted *accepted)
{
    struct rr_connection *connection = &accepted->connection;
    uint8_t bytes[REGRSA_AGENT_MAX_MESSAGE];
    const struct rr_message message =
        rr_message_receive(connection->channel, bytes, sizeof(bytes), false, 0);

    if (message.size <= 0)
        return false;
    connection->client = message.sender;
    if (message.had_surplus) {
        rr_log_refusal(&message.sender, "the request came with descriptors");
        return false;
    }
    rr_client_begin_turn(accepted->client);
    const bool goes_on = rr_dispatch(reply, connection, bytes, (size_t)message.size);
    rr_client_end_turn(accepted->client);
    explicit_bzero(bytes, sizeof(bytes));
    return rr_reply_send(reply, connection->channel) && goes_on;
}

static void end(const struct rr_accepted *accepted)
{
    close(accepted->connection.channel);
    rr_client_leave(accepted->client);
}

static void *serve(void *accepted)
{
    struct rr_reply reply;

    for (bool is_open = greet(&reply, accepted); is_open;)
        is_open = serve_request(&reply, accepted);
    end(accepted);
    free(accepted);
    return NULL;
}

void rr_channel_start(const struct rr_accepted *accepted)
{
    struct rr_accepted *copy = malloc(sizeof(*copy));
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!copy || pthread_attr_setsigmask_np(&attributes, &all) != 0 ||
        pthread_create(&thread, &attributes, serve, memcpy(copy, accepted, sizeof(*copy))) != 0) {
        rr_log_refusal(&accepted->connection.client, "the system allows no more threads");
        end(accepted);
        free(copy);
    }
    pthread_attr_destroy(&attributes);
}
