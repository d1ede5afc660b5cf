// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Checks one request, and hands it to its type's handler. */
#ifndef RR_DISPATCH_H
#define RR_DISPATCH_H

#include "request.h"

/* Root, or the agent's own user. */
bool rr_is_operator(const struct ucred *client);

/*
 * Fills in `reply`. `descriptor` came with the message, or is -1. Returns whether the channel may
 * be read again after the reply is sent.
 */
bool rr_dispatch(struct rr_reply *reply, const struct rr_connection *connection,
                 const uint8_t *message, size_t size, int descriptor);

#endif
