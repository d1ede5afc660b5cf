// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent_socket.h"

#include "lib/base/descriptor.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/interruption.h"
#include "lib/private/agent.h"

#include <poll.h>
#include <regrsa_agent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

int64_t rr_now_ms(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int rr_check_deadline(int64_t deadline)
{
    if (rr_check_interruption() != REGRSA_OK)
        return ECANCELED;
    return rr_now_ms() >= deadline ? ETIMEDOUT : 0;
}

void rr_back_off(unsigned int tries)
{
    const long least_ms = 4L << (tries < 7 ? tries : 7);
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    poll(NULL, 0, (int)(least_ms + now.tv_nsec / 1000 % least_ms));
}

regrsa_status rr_fail_no_agent(const struct rr_agent_socket *agent)
{
    const int error = errno;
    const regrsa_status status =
        rr_fail_errno("cannot reach the agent at \"%s\"", agent->address.sun_path);

    switch (error) {
    case EACCES:
    case EPERM:
        rr_set_hint("join the socket's group, which is \"regrsa\" for the packaged agent");
        return status;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return status;
    case ECANCELED:
        return REGRSA_ERR_CANCELLED;
    case ETIMEDOUT:
        rr_set_hint("it is stopped, failing to start, or overloaded; see \"systemctl status "
                    "regrsa-agent\"");
        return REGRSA_ERR_NO_AGENT;
    default:
        rr_set_hint("start it with \"systemctl start regrsa-agent.socket\" or \"regrsa agent\"; "
                    "a program in a chroot or a container needs the socket inside it");
        return REGRSA_ERR_NO_AGENT;
    }
}

struct rr_socket rr_socket_adopt(int fd)
{
    struct stat about;

    return (struct rr_socket){fd,
                              fstat(fd, &about) == 0 && S_ISSOCK(about.st_mode) ? about.st_ino : 0};
}

bool rr_socket_is_ours(struct rr_socket socket)
{
    return socket.inode && rr_socket_adopt(socket.fd).inode == socket.inode;
}

void rr_socket_close(struct rr_socket *socket)
{
    if (rr_socket_is_ours(*socket))
        close(socket->fd);
    socket->inode = 0;
}

bool rr_socket_send(int socket, struct iovec *parts, size_t count, int descriptor, int flags)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(descriptor))] = {0};
    const struct cmsghdr header = {CMSG_LEN(sizeof(descriptor)), SOL_SOCKET, SCM_RIGHTS};
    const struct msghdr message = {.msg_iov = parts,
                                   .msg_iovlen = count,
                                   .msg_control = control,
                                   .msg_controllen = descriptor < 0 ? 0 : sizeof(control)};

    memcpy(control, &header, sizeof(header));
    memcpy(control + CMSG_LEN(0), &descriptor, sizeof(descriptor));
    return sendmsg(socket, &message, flags | MSG_NOSIGNAL) >= 0;
}

/* Absolute where that fits, because a daemon changes its directory before the agent restarts. */
regrsa_status rr_agent_socket_init(struct rr_agent_socket *agent, const char *path)
{
    struct sockaddr_un *address = &agent->address;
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

static int new_socket(void)
{
    return rr_above_stdio(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
}

/* Connects the same socket again, which mends it for every process that has it through fork. */
static bool reconnect(struct rr_agent_socket *agent)
{
    const struct timeval tick = {.tv_sec = 10};

    if (!rr_socket_is_ours(agent->socket)) {
        const int fd = new_socket();

        if (fd < 0)
            return false;
        agent->socket = rr_socket_adopt(fd);
    }
    return setsockopt(agent->socket.fd, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof(tick)) == 0 &&
           connect(agent->socket.fd, (const struct sockaddr *)&agent->address,
                   sizeof(agent->address)) == 0;
}

/* The send blocks while the agent's queue is full, and the kernel wakes senders in their order. */
static int send_channel(struct rr_agent_socket *agent, int fd, bool must_reconnect)
{
    uint32_t magic = REGRSA_AGENT_KNOCK;

    rr_lock();
    const bool is_connected =
        (!must_reconnect && rr_socket_is_ours(agent->socket)) || reconnect(agent);
    const int error = errno;
    const int listener = agent->socket.fd;
    rr_unlock();
    if (!is_connected)
        return error;
    return rr_socket_send(listener, &(struct iovec){&magic, sizeof(magic)}, 1, fd, 0) ? 0 : errno;
}

/* ETOOMANYREFS: this user has as many descriptors in flight as one process may have open. */
static bool is_congestion(int error)
{
    return error == EAGAIN || error == EINTR || error == ETOOMANYREFS;
}

static bool is_starting(const struct rr_agent_socket *agent)
{
    struct sockaddr_un marker = {.sun_family = AF_UNIX};

    if (snprintf(marker.sun_path, sizeof(marker.sun_path), "%s" RR_AGENT_STARTING_SUFFIX,
                 agent->address.sun_path) >= (int)sizeof(marker.sun_path))
        return false;

    const int probe = new_socket();
    if (probe < 0)
        return false;

    const bool is_held = connect(probe, (const struct sockaddr *)&marker, sizeof(marker)) == 0;
    close(probe);
    return is_held;
}

int rr_agent_socket_pass(struct rr_agent_socket *agent, int fd, int64_t deadline)
{
    for (unsigned int tries = 0;; tries++) {
        int error = send_channel(agent, fd, false);
        bool awaits_start = false;

        if (error && !is_congestion(error)) {
            /* In this order, since the agent gives up that socket only once it has its own. */
            awaits_start = is_starting(agent);
            error = send_channel(agent, fd, true);
            awaits_start &= error == ENOENT || error == ECONNREFUSED;
        }
        if (!awaits_start && !is_congestion(error))
            return error;

        const int late = rr_check_deadline(deadline);
        if (late)
            return late;
        if (error != EAGAIN && error != EINTR)
            rr_back_off(awaits_start ? 3 : tries);
    }
}
