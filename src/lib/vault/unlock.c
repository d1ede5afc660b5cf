// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "unlock.h"

#include "lib/backend/agent.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"

regrsa_status rr_open_holder(const struct rr_backend **backend, void **state,
                             const regrsa_config *config)
{
    regrsa_backend holder;
    regrsa_info info = {0};

    RR_TRY(regrsa_config_holder(config, &holder));
    if (holder == REGRSA_BACKEND_AGENT) {
        *backend = &rr_agent_backend;
        RR_TRY(rr_agent_open(state, regrsa_config_get(config, REGRSA_SETTING_SOCKET), &info));
        if (!(info.flags & REGRSA_INFO_AGENT_ON_KERNEL))
            return REGRSA_OK;
        rr_agent_backend.close(*state);
    }
    *backend = &rr_kernel_backend;
    return rr_kernel_open(state);
}

regrsa_status rr_holder_info(const regrsa_config *config, regrsa_info *info)
{
    const struct rr_backend *backend;
    void *state;

    *info = (regrsa_info){0};
    RR_TRY(rr_open_holder(&backend, &state, config));

    const regrsa_status status = backend->describe(state, info);
    backend->close(state);
    return status;
}

/* Locks if `source` is NULL. */
static regrsa_status set_lock(const regrsa_config *config, const struct rr_master_source *source)
{
    RR_KEEP_HOST_STATE;
    const struct rr_backend *backend;
    void *state;

    RR_TRY(rr_open_holder(&backend, &state, config));

    const regrsa_status status = source ? backend->unlock(state, source) : backend->lock(state);
    backend->close(state);
    return status;
}

regrsa_status rr_unlock_holder(const struct rr_master_source *source)
{
    return set_lock(source->config, source);
}

regrsa_status regrsa_unlock(const regrsa_config *config)
{
    return rr_unlock_holder(&(struct rr_master_source){.config = config});
}

regrsa_status regrsa_unlock_with_tpm(const regrsa_config *config, const regrsa_tpm *tpm)
{
    return rr_unlock_holder(&(struct rr_master_source){.config = config, .tpm = tpm});
}

regrsa_status regrsa_unlock_from_sender(const regrsa_config *config, regrsa_exchange_fn *exchange,
                                        void *user)
{
    return rr_unlock_holder(&(struct rr_master_source){
        .kind = RR_FROM_SENDER, .config = config, .exchange = exchange, .user = user});
}

regrsa_status regrsa_lock(const regrsa_config *config)
{
    return set_lock(config, NULL);
}
