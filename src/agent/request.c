// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "request.h"

#include <string.h>

static const struct rr_request_type types[] = {
    [REGRSA_AGENT_STATUS] = {.handle = rr_handle_status},
    [REGRSA_AGENT_LOAD] = {.handle = rr_handle_load, .takes_key = true},
    [REGRSA_AGENT_PRIVATE] = {.handle = rr_handle_private,
                              .max_input_size = REGRSA_MAX_KEY_SIZE,
                              .takes_key = true},
    [REGRSA_AGENT_PRIVATE_WITH_REJECTION_KEY] = {.handle = rr_handle_private,
                                                 .max_input_size = REGRSA_MAX_KEY_SIZE,
                                                 .takes_key = true},
    [REGRSA_AGENT_LOCK] = {.handle = rr_handle_lock, .needs_operator = true},
    [REGRSA_AGENT_UNLOCK] = {.handle = rr_handle_unlock,
                             .needs_operator = true,
                             .ends_channel = true},
    [REGRSA_AGENT_KEY_COUNTS] = {.handle = rr_handle_key_counts, .takes_first = true},
    [REGRSA_AGENT_SEAL] = {.handle = rr_handle_seal,
                           .takes_descriptor = true,
                           .needs_operator = true},
    [REGRSA_AGENT_SIGN] = {.handle = rr_handle_sign,
                           .max_input_size = REGRSA_AGENT_MAX_SIGN_INPUT,
                           .takes_key = true,
                           .takes_descriptor = true},
    [REGRSA_AGENT_GENERATE] = {.handle = rr_handle_generate,
                               .takes_first = true,
                               .needs_operator = true},
};

const char *rr_request_parse(struct rr_agent_request *request, const uint8_t *message, size_t size)
{
    regrsa_agent_request *header = &request->header;

    if (size < sizeof(*header) || size > REGRSA_AGENT_MAX_MESSAGE)
        return "the request is too short or too long";
    memcpy(header, message, sizeof(*header));
    if (header->type >= sizeof(types) / sizeof(*types) || !types[header->type].handle)
        return "the request is of an unknown type";
    if ((uint64_t)header->sealed_size + header->input_size != size - sizeof(*header))
        return "the request's length is not that of its parts";

    const struct rr_request_type *type = &types[header->type];
    if ((type->takes_key ? header->sealed_size < REGRSA_AGENT_KEY_ID_SIZE : header->sealed_size) ||
        header->input_size > type->max_input_size || (header->first && !type->takes_first))
        return "the request's parts do not suit its type";
    request->type = type;
    request->sealed = message + sizeof(*header);
    request->input = request->sealed + header->sealed_size;
    return NULL;
}
