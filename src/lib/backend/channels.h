// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * A client's connections to the agent. It connects to the agent's listening socket once and
 * while it still may. Through that it passes a new *channel* for each call that runs at the same
 * time as others, and again after a fork or a restart of the agent.
 */
#ifndef RR_CHANNELS_H
#define RR_CHANNELS_H

#include <regrsa.h>

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>
#include <sys/un.h>

/* A daemon may close every descriptor behind our back, and then use the number again. */
struct rr_socket {
    int fd;
    ino_t inode;
};

struct rr_channel {
    LIST_ENTRY(rr_channel) link;
    struct rr_socket socket;
    uint64_t process; /* the rr_process_identity() of its maker, who alone may use it */
    bool is_taken;
};

struct rr_channels {
    struct sockaddr_un address;
    struct rr_socket listener;
    LIST_HEAD(, rr_channel) all;
};

/* `channels` starts as zeros. */
regrsa_status rr_channels_open(struct rr_channels *channels, const char *path);
void rr_channels_close(struct rr_channels *channels);

/* An idle channel, or NULL. */
struct rr_channel *rr_channel_take(struct rr_channels *channels);

/* A new channel, on which the agent's greeting is due. Gives up at `deadline`. */
regrsa_status rr_channel_make(struct rr_channels *channels, struct rr_channel **channel,
                              int64_t deadline);

/* One of these two ends the use of a channel. Discard it unless every reply has been read. */
void rr_channel_release(struct rr_channel *channel);
void rr_channel_discard(struct rr_channel *channel);

/* Returns as recv() does, but waits through signals, and gives ETIMEDOUT at `deadline`. */
ssize_t rr_channel_receive(const struct rr_channel *channel, void *bytes, size_t capacity,
                           int64_t deadline);

int64_t rr_deadline_in(int seconds);

/* Says why the agent cannot be reached, by errno, and what to do about it. */
regrsa_status rr_fail_no_agent(const struct rr_channels *channels);

#endif
