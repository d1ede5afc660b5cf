// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "server.h"

#include "cli/interruption.h"
#include "cli/io/report.h"
#include "protocol.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool receive(int client, uint8_t *bytes, size_t size)
{
    return !rr_interrupted() && recv(client, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

/* A blocking send() is cut short only by a signal, which ends the connection anyway. */
static bool answer(int client, const struct rr_ssh_keys *keys, struct rr_wire request)
{
    static uint8_t reply[RR_WIRE_LENGTH_BYTES + RR_SSH_MAX_MESSAGE_BYTES];
    const size_t size = rr_ssh_answer(reply + RR_WIRE_LENGTH_BYTES, keys, request);

    rr_wire_put_u32(reply, size);
    return send(client, reply, RR_WIRE_LENGTH_BYTES + size, 0) ==
           (ssize_t)(RR_WIRE_LENGTH_BYTES + size);
}

static bool serve_request(int client, const struct rr_ssh_keys *keys)
{
    static uint8_t request[RR_SSH_MAX_MESSAGE_BYTES];

    if (!receive(client, request, RR_WIRE_LENGTH_BYTES))
        return false;

    const size_t size = rr_wire_take_u32(&(struct rr_wire){request, RR_WIRE_LENGTH_BYTES});
    if (size == 0 || size > sizeof request)
        return rr_refuse(NULL, "closed a connection: its message has %zu bytes, not 1 to %zu", size,
                         sizeof request);

    const bool goes_on =
        receive(client, request, size) && answer(client, keys, (struct rr_wire){request, size});
    explicit_bzero(request, size); /* ssh-add sends private keys */
    return goes_on;
}

/* On the process backend the child has the master key too, so it must not outlive its parent. */
static void serve_client(int client, const struct rr_ssh_keys *keys, pid_t parent)
{
    (void)signal(SIGTERM, SIG_DFL);
    rr_catch_signals();
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent)
        while (serve_request(client, keys))
            continue;
    close(client);
}

bool rr_ssh_serve(int listener, const struct rr_ssh_keys *keys)
{
    const pid_t parent = getpid();

    (void)signal(SIGCHLD, SIG_IGN); /* so that none needs to be waited for */
    while (!rr_interrupted()) {
        const int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        const pid_t child = client >= 0 ? fork() : -1;

        if (child == 0) {
            close(listener);
            serve_client(client, keys, parent);
            return false;
        }
        /* The lack of a resource may pass, and sshd may depend on this agent. */
        if (child < 0 && errno != EINTR && errno != ECONNABORTED) {
            rr_refuse_errno("cannot serve a connection");
            sleep(1);
        }
        if (client >= 0)
            close(client);
    }
    return true;
}
