// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "accept.h"

#include "channel.h"
#include "log.h"
#include "message.h"

#include <signal.h>
#include <unistd.h>

static void do_nothing(int number)
{
    (void)number;
}

/*
 * The kernel closes the descriptors that are not taken, in this thread, and a TCP socket can make
 * that linger for as long as its sender likes. A signal ends the wait.
 */
static struct rr_message receive_without_lingering(int listener, uint32_t *magic,
                                                   bool take_descriptor)
{
    const useconds_t interval = 200;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    ualarm(interval, interval);
    const struct rr_message message =
        rr_message_receive(listener, magic, sizeof(*magic), take_descriptor, MSG_DONTWAIT);
    ualarm(0, 0);
    return message;
}

void rr_accept(int listener, bool log_operations)
{
    struct rr_accepted accepted = {.refusal_status = REGRSA_ERR_LIMIT};
    uint32_t magic = 0;
    struct rr_message message =
        rr_message_receive(listener, &magic, sizeof(magic), false, MSG_PEEK | MSG_DONTWAIT);

    /* To close a descriptor may block, so one is taken only if there is a thread to give it to. */
    if (message.size < 0)
        return;
    accepted.client = rr_client_enter(&message.sender, &accepted.refusal);
    message = receive_without_lingering(listener, &magic, accepted.client != NULL);
    if (!accepted.client) {
        rr_log_refusal(&message.sender, accepted.refusal ? accepted.refusal : "out of memory");
        return;
    }
    if (message.descriptor < 0) {
        rr_log_refusal(&message.sender, "the connection request brought no descriptor");
        rr_client_leave(accepted.client);
        return;
    }
    if (message.size != sizeof(magic) || magic != REGRSA_AGENT_KNOCK || message.had_surplus) {
        accepted.refusal_status = REGRSA_ERR_ARGUMENT;
        accepted.refusal = "the connection request is malformed";
    }
    accepted.connection =
        (struct rr_connection){message.descriptor, message.sender, log_operations};
    rr_channel_start(&accepted);
}
