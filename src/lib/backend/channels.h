/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A client's connections to the agent: one channel for each call that runs at the same time as
 * others, up to a limit. Further calls wait, in their order.
 */
#ifndef RR_CHANNELS_H
#define RR_CHANNELS_H

#include "agent_socket.h"

#include <sys/queue.h>

struct rr_channel {
    TAILQ_ENTRY(rr_channel) link;
    LIST_ENTRY(rr_channel) new_link;
    struct rr_socket socket;
    struct rr_socket agents_end; /* until it has been passed */
    bool is_taken;
    int64_t released_at;
};

struct rr_channels {
    struct rr_agent_socket agent;
    uint64_t process; /* the rr_process_identity() that the rest belongs to */
    unsigned int count, limit;
    TAILQ_HEAD(, rr_channel) all;
    TAILQ_HEAD(, rr_waiter) waiters;
};

/* `channels` starts as zeros. */
regrsa_status rr_channels_open(struct rr_channels *channels, const char *path);
void rr_channels_close(struct rr_channels *channels);

/*
 * Takes an idle channel or a new one, after any wait. A channel that is already in *channel is
 * discarded, and the call keeps its turn. Returns 0, or an error number with *channel NULL.
 */
int rr_channel_take(struct rr_channels *channels, struct rr_channel **channel);

/* A new channel must be passed to the agent, whose greeting is then due. */
bool rr_channel_is_new(const struct rr_channel *channel);
int rr_channel_pass(struct rr_channels *channels, struct rr_channel *channel, int64_t deadline);

/* One of these two ends the use of a channel. Discard it unless every reply has been read. */
void rr_channel_release(struct rr_channels *channels, struct rr_channel *channel);
void rr_channel_discard(struct rr_channels *channels, struct rr_channel *channel);

/* Fails the waiting calls with ETIMEDOUT, or each would sit out its own timeout in turn. */
void rr_channels_time_out(struct rr_channels *channels);

/* Returns as recv() does, but waits through signals, for as long as rr_check_deadline() allows. */
ssize_t rr_channel_receive(const struct rr_channel *channel, void *bytes, size_t capacity,
                           int64_t deadline);

#endif
