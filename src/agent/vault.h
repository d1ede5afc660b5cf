// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The agent's one vault: on the device, or on the process backend between an unlock and a lock. */
#ifndef RR_AGENT_VAULT_H
#define RR_AGENT_VAULT_H

#include "reply.h"
#include "request.h"

/* What became of a request that carried a key. */
struct rr_key_outcome {
    bool is_authentic;     /* the master key vouched for the key */
    uint64_t new_faults;   /* its results that failed their check */
    bool locked_by_faults; /* they reached the limit */
};

/*
 * Picks the backend, and sets it in `config`, which must last. Starts locked, unless the device is
 * unlocked.
 */
regrsa_status rr_agent_vault_start(regrsa_config *config);

/* Unlocks with the vault and the passphrase that the settings name. */
regrsa_status rr_agent_vault_open(void);

/* Unlocks with the master key that arrives on `channel`. */
void rr_agent_vault_receive(struct rr_reply *reply, int channel);

/* Once it returns, no operation is running and the master key is gone. Not for the device. */
void rr_agent_vault_lock(void);

/* The same, for good. The device stays as it is. */
void rr_agent_vault_stop(void);

bool rr_agent_vault_is_on_device(void);

regrsa_status rr_agent_vault_describe(regrsa_info *info);

/* Fills in `reply` with success, or with a refusal if the master key is the device's. */
bool rr_agent_vault_require_own_key(struct rr_reply *reply);

/* Fills in `reply`. It holds off a lock while it runs, so it must not wait for the client. */
typedef void rr_vault_fn(struct rr_reply *reply, const regrsa_vault *vault,
                         const struct rr_agent_request *request);

/* Calls `use`, or refuses because the agent is locked. A load then gets a NULL vault instead. */
struct rr_key_outcome rr_agent_vault_use(struct rr_reply *reply,
                                         const struct rr_agent_request *request, rr_vault_fn *use);

#endif
