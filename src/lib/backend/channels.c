// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "channels.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <poll.h>
#include <regrsa_agent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int64_t rr_deadline_in(int seconds)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((int64_t)now.tv_sec + seconds) * 1000 + now.tv_nsec / 1000000;
}

regrsa_status rr_fail_no_agent(const struct rr_channels *channels)
{
    const int error = errno;
    const regrsa_status status =
        rr_fail_errno("cannot reach the agent at \"%s\"", channels->address.sun_path);

    switch (error) {
    case EACCES:
    case EPERM:
        rr_set_hint("join the socket's group, which is \"regrsa\" for the packaged agent");
        return status;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return status;
    case ETIMEDOUT:
        rr_set_hint("it is starting, stopped or overloaded; see \"systemctl status regrsa-agent\"");
        return REGRSA_ERR_NO_AGENT;
    default:
        rr_set_hint("start it with \"systemctl start regrsa-agent.socket\" or \"regrsa agent\"; "
                    "a program in a chroot or a container needs the socket inside it");
        return REGRSA_ERR_NO_AGENT;
    }
}

static ino_t inode_of(int fd)
{
    struct stat about;

    return fstat(fd, &about) == 0 && S_ISSOCK(about.st_mode) ? about.st_ino : 0;
}

static bool is_still_ours(struct rr_socket socket)
{
    return socket.inode && inode_of(socket.fd) == socket.inode;
}

static void close_if_ours(struct rr_socket socket)
{
    if (is_still_ours(socket))
        close(socket.fd);
}

/* Connects the same socket again, which mends it for every process that has it through fork. */
static bool connect_to_listener(struct rr_channels *channels)
{
    if (!is_still_ours(channels->listener)) {
        const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

        if (fd < 0)
            return false;
        channels->listener = (struct rr_socket){fd, inode_of(fd)};
    }
    return connect(channels->listener.fd, (const struct sockaddr *)&channels->address,
                   sizeof(channels->address)) == 0;
}

/* Absolute where that fits, because a daemon changes its directory before the agent restarts. */
static regrsa_status set_address(struct sockaddr_un *address, const char *path)
{
    char *const name = address->sun_path;
    const size_t capacity = sizeof(address->sun_path);
    const size_t size = strlen(path) + 1;

    if (size > capacity)
        return rr_fail(REGRSA_ERR_LIMIT, "the socket's path \"%s\" is longer than %zu bytes", path,
                       capacity - 1);
    address->sun_family = AF_UNIX;
    if (*path != '/' && getcwd(name, capacity - size))
        memcpy(stpcpy(name + strlen(name), "/"), path, size);
    else
        memcpy(name, path, size);
    return REGRSA_OK;
}

regrsa_status rr_channels_open(struct rr_channels *channels, const char *path)
{
    RR_TRY(set_address(&channels->address, path));
    return connect_to_listener(channels) ? REGRSA_OK : rr_fail_no_agent(channels);
}

static void remove_channel(struct rr_channel *channel)
{
    LIST_REMOVE(channel, link);
    close_if_ours(channel->socket);
    free(channel);
}

void rr_channels_close(struct rr_channels *channels)
{
    for (struct rr_channel *channel = LIST_FIRST(&channels->all), *next; channel; channel = next) {
        next = LIST_NEXT(channel, link);
        remove_channel(channel);
    }
    close_if_ours(channels->listener);
}

struct rr_channel *rr_channel_take(struct rr_channels *channels)
{
    const uint64_t process = rr_process_identity();
    struct rr_channel *idle = NULL;

    rr_lock();
    for (struct rr_channel *channel = LIST_FIRST(&channels->all), *next; channel && !idle;
         channel = next) {
        next = LIST_NEXT(channel, link);
        if (channel->process != process || (!channel->is_taken && !is_still_ours(channel->socket)))
            remove_channel(channel);
        else if (!channel->is_taken)
            idle = channel;
    }
    if (idle)
        idle->is_taken = true;
    rr_unlock();
    return idle;
}

void rr_channel_release(struct rr_channel *channel)
{
    rr_lock();
    channel->is_taken = false;
    rr_unlock();
}

void rr_channel_discard(struct rr_channel *channel)
{
    rr_lock();
    remove_channel(channel);
    rr_unlock();
}

static bool pass_descriptor(int listener, int fd)
{
    uint32_t magic = REGRSA_AGENT_KNOCK;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = {0};
    const struct msghdr message = {.msg_iov = &(struct iovec){&magic, sizeof(magic)},
                                   .msg_iovlen = 1,
                                   .msg_control = control,
                                   .msg_controllen = sizeof(control)};
    const struct cmsghdr header = {CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};

    memcpy(control, &header, sizeof(header));
    memcpy(control + CMSG_LEN(0), &fd, sizeof(fd));
    return sendmsg(listener, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

/* The listener's queue, or this user's share of descriptors in flight, is full for now. */
static bool is_congestion(int error)
{
    return error == EAGAIN || error == ETOOMANYREFS;
}

/*
 * Returns 0 or an error number. Runs under the lock: a child that had the agent's end of the
 * channel would hide the agent's death.
 */
static int offer_channel(struct rr_channels *channels, struct rr_channel *channel)
{
    const struct timeval tick = {.tv_usec = 250000};
    int ends[2];

    if (!is_still_ours(channels->listener) && !connect_to_listener(channels))
        return errno;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;

    const bool passed = setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof(tick)) == 0 &&
                        (pass_descriptor(channels->listener.fd, ends[1]) ||
                         (!is_congestion(errno) && connect_to_listener(channels) &&
                          pass_descriptor(channels->listener.fd, ends[1])));
    const int error = passed ? 0 : errno;

    close(ends[1]);
    if (!passed) {
        close(ends[0]);
        return error;
    }
    *channel = (struct rr_channel){
        .socket = {ends[0], inode_of(ends[0])}, .process = rr_process_identity(), .is_taken = true};
    LIST_INSERT_HEAD(&channels->all, channel, link);
    return 0;
}

regrsa_status rr_channel_make(struct rr_channels *channels, struct rr_channel **channel,
                              int64_t deadline)
{
    const int pause_ms = 10;
    int error;

    *channel = malloc(sizeof(**channel));
    if (!*channel)
        return rr_fail_memory();
    for (;;) {
        rr_lock();
        error = offer_channel(channels, *channel);
        struct pollfd room = {.fd = error == EAGAIN ? channels->listener.fd : -1,
                              .events = POLLOUT};
        rr_unlock();
        if (!error)
            return REGRSA_OK;
        if (!is_congestion(error) || rr_deadline_in(0) >= deadline)
            break;
        poll(&room, 1, pause_ms);
    }
    free(*channel);
    *channel = NULL;
    errno = is_congestion(error) ? ETIMEDOUT : error;
    return rr_fail_no_agent(channels);
}

ssize_t rr_channel_receive(const struct rr_channel *channel, void *bytes, size_t capacity,
                           int64_t deadline)
{
    for (bool is_late = false;; is_late = rr_deadline_in(0) >= deadline) {
        /* One last look, in case it was this process that stood still. */
        const ssize_t size = recv(channel->socket.fd, bytes, capacity, is_late ? MSG_DONTWAIT : 0);

        if (size >= 0 || (errno != EINTR && errno != EAGAIN))
            return size;
        if (is_late) {
            errno = ETIMEDOUT;
            return -1;
        }
    }
}
