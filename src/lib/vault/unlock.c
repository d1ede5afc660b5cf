// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Gives the master key to the device or the agent, and takes it away. */
#include "lib/backend/agent.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/plaintext/master_key.h"

/* Sets *agent to NULL if it is the device that holds the key, for clients of an agent too. */
static regrsa_status open_holding_agent(void **agent, const regrsa_config *config)
{
    regrsa_backend holder;
    regrsa_info info = {0};

    *agent = NULL;
    RR_TRY(regrsa_config_holder(config, &holder));
    if (holder != REGRSA_BACKEND_AGENT)
        return REGRSA_OK;
    RR_TRY(rr_agent_open(agent, regrsa_config_get(config, REGRSA_SETTING_SOCKET), &info));
    if (info.flags & REGRSA_INFO_AGENT_ON_KERNEL) {
        rr_agent_backend.close(*agent);
        *agent = NULL;
    }
    return REGRSA_OK;
}

static regrsa_status set_lock(const regrsa_config *config, bool locked)
{
    RR_KEEP_HOST_STATE;
    const struct rr_backend *backend = &rr_agent_backend;
    void *state;

    RR_TRY(open_holding_agent(&state, config));
    if (!state) {
        backend = &rr_kernel_backend;
        RR_TRY(rr_kernel_open(&state));
    }

    const regrsa_status status =
        locked ? backend->lock(state)
               : backend->unlock(state, &(struct rr_master_source){.config = config});
    backend->close(state);
    return status;
}

regrsa_status regrsa_unlock(const regrsa_config *config)
{
    return set_lock(config, false);
}

regrsa_status regrsa_lock(const regrsa_config *config)
{
    return set_lock(config, true);
}
