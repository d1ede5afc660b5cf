// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_use.h"

#include "key_stats.h"
#include "log.h"

static void log_key_event(const char *event, const struct rr_agent_request *request,
                          const char *detail)
{
    char text[REGRSA_FINGERPRINT_SIZE];

    rr_log(event, &request->connection->client,
           rr_key_stats_fingerprint(text, request->sealed, request->header.sealed_size), detail);
}

void rr_use_key(struct rr_reply *reply, const struct rr_agent_request *request, rr_vault_fn *use)
{
    const struct rr_key_outcome outcome = rr_agent_vault_use(reply, request, use);
    const bool succeeded = reply->header.status == REGRSA_OK;
    const bool is_load = request->header.type == REGRSA_AGENT_LOAD;
    const regrsa_key_counts counts = {
        .loads = succeeded && is_load,
        .operations = succeeded && !is_load,
        .refusals = !succeeded,
        .faults = outcome.new_faults,
    };

    /* A result comes to be checked only after the key's tag has been. */
    rr_key_stats_add(request->sealed, request->header.sealed_size, &counts,
                     outcome.is_authentic || outcome.new_faults);
    for (uint64_t i = 0; i < outcome.new_faults; i++)
        log_key_event("fault", request, "a result failed its check, and was withheld");
    if (outcome.locked_by_faults)
        log_key_event("lock", request, regrsa_lock_reason_message(REGRSA_LOCKED_BY_FAULTS));
    if (!succeeded && rr_log_admits_refusal())
        log_key_event("refusal", request, reply->result.text);
    if (counts.loads)
        log_key_event("load", request, outcome.is_authentic ? NULL : "unchecked while locked");
    if (counts.operations && request->connection->log_operations)
        log_key_event("operation", request, NULL);
}
