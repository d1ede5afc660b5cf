// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A request as a client sent it, and the table of the types of request. */
#ifndef RR_AGENT_REQUEST_H
#define RR_AGENT_REQUEST_H

#include "reply.h"

#include <sys/socket.h>

struct rr_connection {
    int channel;
    struct ucred client; /* the sender of the latest message, who may have changed uid since */
    bool log_operations;
};

struct rr_agent_request {
    regrsa_agent_request header;
    const struct rr_request_type *type;
    const struct rr_connection *connection;
    const uint8_t *sealed; /* these point into the message */
    const uint8_t *input;
    int descriptor; /* or -1; any kind at all, and closed once the reply is sent */
};

/* Fills in `reply`, which the caller sends. */
typedef void rr_handler_fn(struct rr_reply *reply, const struct rr_agent_request *request);

rr_handler_fn rr_handle_generate;
rr_handler_fn rr_handle_key_counts;
rr_handler_fn rr_handle_load;
rr_handler_fn rr_handle_lock;
rr_handler_fn rr_handle_private;
rr_handler_fn rr_handle_seal;
rr_handler_fn rr_handle_sign;
rr_handler_fn rr_handle_status;
rr_handler_fn rr_handle_unlock;

/* A new type of request is a row in request.c, and a handler in requests/. */
struct rr_request_type {
    rr_handler_fn *handle;
    uint32_t max_input_size;
    bool takes_key;        /* its handler calls rr_use_key(), which logs and counts it */
    bool takes_first;      /* the header's `first` may be other than 0 */
    bool takes_descriptor; /* it may carry one */
    bool needs_operator;   /* only root and the agent's own user may send it */
    bool ends_channel;     /* its handler reads more, and may leave a secret unread */
};

/* Returns NULL, or what is wrong. The library judges the sealed key. */
const char *rr_request_parse(struct rr_agent_request *request, const uint8_t *message, size_t size);

#endif
