// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "accept.h"

#include "admission.h"
#include "agent/log.h"
#include "message.h"

#include <signal.h>
#include <unistd.h>

static void do_nothing(int number)
{
    (void)number;
}

/*
 * The kernel closes the descriptors that are not taken, in this thread, and a TCP socket can make
 * that linger for as long as its sender likes. A signal ends the wait. It is repeated in case it
 * came too early; but seldom, or a machine that is slow to deliver signals would do nothing else.
 */
static struct rr_message receive_without_lingering(int listener, uint32_t *magic,
                                                   bool take_descriptor)
{
    const useconds_t first = 200, interval = 100000;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    ualarm(first, interval);
    const struct rr_message message =
        rr_message_receive(listener, magic, sizeof(*magic), take_descriptor, MSG_DONTWAIT);
    ualarm(0, 0);
    return message;
}

void rr_accept(int listener, bool log_operations)
{
    const char *refusal;
    uint32_t magic = 0;
    struct rr_message message =
        rr_message_receive(listener, &magic, sizeof(magic), false, MSG_PEEK | MSG_DONTWAIT);

    /* To close a descriptor may block, so one is taken only if a thread will come to close it. */
    if (message.size < 0)
        return;

    struct rr_accepted *accepted = rr_admission_reserve(&message.sender, &refusal);
    message = receive_without_lingering(listener, &magic, accepted != NULL);
    if (!accepted) {
        rr_log_refusal(&message.sender, refusal);
        return;
    }
    if (message.descriptor < 0) {
        rr_log_refusal(&message.sender, "the connection request brought no descriptor");
        rr_admission_cancel(accepted);
        return;
    }
    if (message.size != sizeof(magic) || magic != REGRSA_AGENT_KNOCK || message.had_surplus) {
        accepted->refusal_status = REGRSA_ERR_ARGUMENT;
        accepted->refusal = "the connection request is malformed";
    }
    accepted->connection =
        (struct rr_connection){message.descriptor, message.sender, log_operations};
    rr_admission_enqueue(accepted);
}
