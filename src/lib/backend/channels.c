// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "channels.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SPARE_CHANNEL_MS = 1000 };

struct rr_waiter {
    TAILQ_ENTRY(rr_waiter) link;
    sem_t woken;
    struct rr_channel *channel; /* handed over; or NULL, if there may be room for a new one */
    int error;
};

/* A forked child that kept the agent's end of a channel would hide the agent's death. */
static LIST_HEAD(, rr_channel) new_channels = LIST_HEAD_INITIALIZER(new_channels);

bool rr_channel_is_new(const struct rr_channel *channel)
{
    return channel->agents_end.inode != 0;
}

static void close_agents_end(struct rr_channel *channel)
{
    if (!rr_channel_is_new(channel))
        return;
    LIST_REMOVE(channel, new_link);
    rr_socket_close(&channel->agents_end);
}

static void start_child(void)
{
    while (!LIST_EMPTY(&new_channels))
        close_agents_end(LIST_FIRST(&new_channels));
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

/* Two for each CPU keep the agent busy. The program's descriptors are mostly its own to use. */
static unsigned int channel_limit(void)
{
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    const rlim_t wanted = cpus > 1 ? 2 * (rlim_t)cpus : 2;
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);

    const rlim_t share = files.rlim_cur / 8 + 1;
    return (unsigned int)(wanted < share ? wanted : share);
}

regrsa_status rr_channels_open(struct rr_channels *channels, const char *path)
{
    TAILQ_INIT(&channels->all);
    channels->limit = channel_limit();
    return rr_agent_socket_init(&channels->agent, path);
}

static void remove_channel(struct rr_channels *channels, struct rr_channel *channel)
{
    TAILQ_REMOVE(&channels->all, channel, link);
    channels->count--;
    close_agents_end(channel);
    rr_socket_close(&channel->socket);
    free(channel);
}

static void remove_all(struct rr_channels *channels)
{
    for (struct rr_channel *channel = TAILQ_FIRST(&channels->all), *next; channel; channel = next) {
        next = TAILQ_NEXT(channel, link);
        remove_channel(channels, channel);
    }
}

void rr_channels_close(struct rr_channels *channels)
{
    remove_all(channels);
    rr_socket_close(&channels->agent.socket);
}

/*
 * Makes a pair above descriptor 2. To move one there would be too late, since another thread may
 * print meanwhile; so pairs that come out too low stay open, to fill the gaps.
 */
static int make_pair(int ends[2])
{
    int fillers[2 * (STDERR_FILENO + 1)];
    size_t filled = 0;
    int error;

    for (;;) {
        error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
        if (error || (ends[0] > STDERR_FILENO && ends[1] > STDERR_FILENO) ||
            filled == sizeof(fillers) / sizeof(*fillers))
            break;
        fillers[filled++] = ends[0];
        fillers[filled++] = ends[1];
    }
    while (filled > 0)
        close(fillers[--filled]);
    return error;
}

static int add_channel(struct rr_channels *channels, struct rr_channel **added)
{
    const struct timeval tick = {.tv_sec = 5};
    struct rr_channel *channel = malloc(sizeof(*channel));
    int ends[2];
    const int error = channel ? make_pair(ends) : ENOMEM;

    if (error) {
        free(channel);
        return error;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof(tick));
    *channel = (struct rr_channel){.socket = rr_socket_adopt(ends[0]),
                                   .agents_end = rr_socket_adopt(ends[1]),
                                   .is_taken = true};
    LIST_INSERT_HEAD(&new_channels, channel, new_link);
    TAILQ_INSERT_TAIL(&channels->all, channel, link);
    channels->count++;
    *added = channel;
    return 0;
}

/* Always the first, so that those which only a burst needed stay idle, and are closed here. */
static struct rr_channel *take_idle(struct rr_channels *channels)
{
    struct rr_channel *idle = NULL;

    for (struct rr_channel *channel = TAILQ_FIRST(&channels->all), *next; channel; channel = next) {
        next = TAILQ_NEXT(channel, link);
        if (channel->is_taken)
            continue;
        if (idle ? rr_now_ms() - channel->released_at > SPARE_CHANNEL_MS
                 : !rr_socket_is_ours(channel->socket))
            remove_channel(channels, channel);
        else if (!idle)
            idle = channel;
    }
    if (idle)
        idle->is_taken = true;
    return idle;
}

static bool wake_first(struct rr_channels *channels, struct rr_channel *channel, int error)
{
    struct rr_waiter *waiter = TAILQ_FIRST(&channels->waiters);

    if (!waiter)
        return false;
    TAILQ_REMOVE(&channels->waiters, waiter, link);
    waiter->channel = channel;
    waiter->error = error;
    sem_post(&waiter->woken);
    return true;
}

/* Gives up the lock meanwhile. Needs no deadline, since those who have the channels have one. */
static int wait_for_channel(struct rr_channels *channels, struct rr_channel **channel, bool is_next)
{
    struct rr_waiter waiter = {0};

    sem_init(&waiter.woken, 0, 0);
    if (is_next)
        TAILQ_INSERT_HEAD(&channels->waiters, &waiter, link);
    else
        TAILQ_INSERT_TAIL(&channels->waiters, &waiter, link);
    rr_unlock();
    while (sem_wait(&waiter.woken) != 0)
        continue;
    rr_lock();
    sem_destroy(&waiter.woken);
    *channel = waiter.channel;
    return waiter.error;
}

static int take(struct rr_channels *channels, struct rr_channel **channel, bool is_next)
{
    for (;; is_next = true) {
        *channel = take_idle(channels);

        int error =
            !*channel && channels->count < channels->limit ? add_channel(channels, channel) : 0;
        if (*channel)
            return 0;

        /* A program that is out of descriptors makes do with the channels that it has. */
        if (channels->count == 0) {
            wake_first(channels, NULL, 0);
            return error;
        }
        error = wait_for_channel(channels, channel, is_next);
        if (error || *channel)
            return error;
    }
}

int rr_channel_take(struct rr_channels *channels, struct rr_channel **channel)
{
    const uint64_t process = rr_process_identity();
    const bool has_turn = *channel != NULL;

    rr_lock();
    if (has_turn)
        remove_channel(channels, *channel);
    if (channels->process != process) {
        remove_all(channels);
        TAILQ_INIT(&channels->waiters);
        channels->process = process;
    }

    const int error = take(channels, channel, has_turn);
    rr_unlock();
    return error;
}

int rr_channel_pass(struct rr_channels *channels, struct rr_channel *channel, int64_t deadline)
{
    const int error = rr_agent_socket_pass(&channels->agent, channel->agents_end.fd, deadline);

    rr_lock();
    close_agents_end(channel);
    rr_unlock();
    return error;
}

void rr_channel_release(struct rr_channels *channels, struct rr_channel *channel)
{
    channel->released_at = rr_now_ms();
    rr_lock();
    channel->is_taken = wake_first(channels, channel, 0);
    rr_unlock();
}

void rr_channel_discard(struct rr_channels *channels, struct rr_channel *channel)
{
    rr_lock();
    remove_channel(channels, channel);
    wake_first(channels, NULL, 0);
    rr_unlock();
}

void rr_channels_time_out(struct rr_channels *channels)
{
    rr_lock();
    while (wake_first(channels, NULL, ETIMEDOUT))
        continue;
    rr_unlock();
}

ssize_t rr_channel_receive(const struct rr_channel *channel, void *bytes, size_t capacity,
                           int64_t deadline)
{
    for (int late = 0;; late = rr_check_deadline(deadline)) {
        /* One last look, in case it was this process that stood still. */
        const ssize_t size = recv(channel->socket.fd, bytes, capacity, late ? MSG_DONTWAIT : 0);

        if (size >= 0 || (errno != EINTR && errno != EAGAIN))
            return size;
        if (late) {
            errno = late;
            return -1;
        }
    }
}
