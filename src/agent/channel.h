// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Each channel has a thread of its own. Whatever a client makes that thread wait for, be it a
 * request, the log or the close of an odd descriptor, only that client waits.
 */
#ifndef RR_CHANNEL_H
#define RR_CHANNEL_H

#include "clients.h"
#include "dispatch.h"

struct rr_accepted {
    struct rr_connection connection; /* its channel may be any descriptor at all */
    struct rr_client *client;
    regrsa_status refusal_status;
    const char *refusal; /* NULL, or why the client is only to be turned away */
};

/* Takes over the descriptor and the client's count. */
void rr_channel_start(const struct rr_accepted *accepted);

#endif
