// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Gives the master key to the device or the agent, and takes it away. */
#include "lib/backend/agent.h"
#include "lib/base/error.h"
#include "lib/base/guest.h"
#include "lib/plaintext/master_key.h"
#include "lib/private/machine.h"
#include "lib/settings/config.h"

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

/* Only the caller knows which way the bytes that it lends, or a callback's, have come. */
static regrsa_status unlock_device(void *device, const regrsa_config *config)
{
    const struct rr_passphrase_source source =
        rr_config_passphrase_source(config, REGRSA_PASSPHRASE_VAULT);

    if (source.file && !source.bytes)
        RR_TRY(regrsa_require_init_on_free(config, RR_FROM_FILE));
    return rr_master_key_hand_over(config, rr_kernel_unlock, device);
}

static regrsa_status set_lock(const regrsa_config *config, bool locked)
{
    RR_GUEST;
    regrsa_status status;
    void *state;

    RR_TRY(open_holding_agent(&state, config));
    if (state) {
        status = locked ? rr_agent_lock(state) : rr_agent_unlock(state, config);
        rr_agent_backend.close(state);
    } else {
        RR_TRY(rr_kernel_open(&state));
        status = locked ? rr_kernel_lock(state) : unlock_device(state, config);
        rr_kernel_backend.close(state);
    }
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
