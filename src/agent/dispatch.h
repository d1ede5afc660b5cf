// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Checks one request, and hands it to its type's handler. */
#ifndef RR_DISPATCH_H
#define RR_DISPATCH_H

#include "request.h"

/* Fills in `reply`. Returns whether the channel may be read again after that is sent. */
bool rr_dispatch(struct rr_reply *reply, const struct rr_connection *connection,
                 const uint8_t *message, size_t size);

#endif
