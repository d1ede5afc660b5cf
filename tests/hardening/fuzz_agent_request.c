// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Any message to an unlocked agent gets a well-formed reply, and only an intact key gets a result.
 */
#include "fuzz.h"

#include "agent/dispatch.h"
#include "agent/vault.h"

#include <string.h>

/* The fuzzer cannot forge a tag, so what succeeds must be a sealed key as the library reads it. */
static void check_result(const struct rr_reply *reply, const struct rr_agent_request *request)
{
    const size_t extra =
        request->header.type == REGRSA_AGENT_PRIVATE ? 0 : REGRSA_AGENT_REJECTION_KEY_SIZE;
    regrsa_public_key *key;

    REQUIRE(regrsa_public_key_parse(&key, request->sealed, request->header.sealed_size) ==
            REGRSA_OK);
    if (request->header.type == REGRSA_AGENT_LOAD)
        REQUIRE(reply->result_size == 0);
    else
        REQUIRE(reply->result_size == (regrsa_public_key_bits(key) + 7) / 8 + extra);
    regrsa_public_key_free(key);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static regrsa_config *config;
    const struct rr_connection unprivileged = {.channel = -1, .client.uid = (uid_t)-1};
    struct rr_agent_request request;
    struct rr_reply reply;
    regrsa_info info;

    if (!config) {
        REQUIRE(regrsa_config_new(&config) == REGRSA_OK &&
                rr_agent_vault_start(config) == REGRSA_OK);
        REQUIRE(rr_agent_vault_open() == REGRSA_OK);
    }
    rr_dispatch(&reply, &unprivileged, data, size, -1);
    REQUIRE(reply.result_size <= sizeof(reply.result));
    REQUIRE(rr_agent_vault_describe(&info) == REGRSA_OK && !info.lock_reason && !info.faults);
    if (reply.header.status != REGRSA_OK) {
        REQUIRE(strlen(reply.result.text) + 2 <= reply.result_size);
        REQUIRE(!strchr(reply.result.text, '\n') && !reply.result.text[reply.result_size - 1]);
        return 0;
    }
    REQUIRE(!rr_request_parse(&request, data, size));
    REQUIRE(request.input + request.header.input_size == data + size);
    if (request.header.sealed_size)
        check_result(&reply, &request);
    return 0;
}
