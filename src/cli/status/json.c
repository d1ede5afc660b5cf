// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "status.h"

#include "lib/private/machine.h"

/* What only the backend can say is null while it is out of reach. */
static json_t *flag(const struct rr_state *state, uint32_t mask)
{
    return *state->error ? json_null() : json_boolean(state->info.flags & mask);
}

static json_t *count(const struct rr_state *state, uint64_t value)
{
    return *state->error ? json_null() : json_integer((json_int_t)value);
}

bool rr_print_state_json(const struct rr_state *state, const regrsa_config *config)
{
    const regrsa_info *info = &state->info;
    const bool needs_console =
        (info->backend == REGRSA_BACKEND_KERNEL || info->flags & REGRSA_INFO_AGENT_ON_KERNEL) &&
        regrsa_require_init_on_free(config, RR_FROM_FILE) != REGRSA_OK;
    const struct rr_json_field fields[] = {
        {"version", rr_json_text(regrsa_version())},
        {"backend", rr_json_text(info->backend ? regrsa_backend_name(info->backend) : NULL)},
        {"reachable", json_boolean(!*state->error)},
        {"error", rr_json_text(state->error)},
        {"engine", rr_json_text(info->engine)},
        {"ready", json_boolean(state->is_ready)},
        {"locked",
         *state->error ? json_null() : json_boolean(info->lock_reason != REGRSA_UNLOCKED)},
        {"lock_reason", rr_json_text(rr_lock_reason_name(info->lock_reason))},
        {"unlocked_vault_id", rr_json_text(state->unlocked_id)},
        {"cpus_without_key", flag(state, REGRSA_INFO_CPUS_WITHOUT_KEY)},
        {"vault", rr_json_text(state->vault_path)},
        {"vault_id", rr_json_text(state->vault_id)},
        {"vault_error", rr_json_text(state->vault_error)},
        {"memfd_secret", flag(state, REGRSA_INFO_MEMFD_SECRET)},
        {"protection_key", flag(state, REGRSA_INFO_PROTECTION_KEY)},
        {"operations", count(state, info->operations)},
        {"restarts", count(state, info->restarts)},
        {"faults", count(state, info->faults)},
        {"device_hidden", flag(state, REGRSA_INFO_DEVICE_HIDDEN)},
        {"socket", rr_json_text(state->socket_path)},
        {"agent_on_kernel", flag(state, REGRSA_INFO_AGENT_ON_KERNEL)},
        {"init_on_free", json_boolean(regrsa_kernel_wipes_freed_memory())},
        {"needs_console", json_boolean(needs_console)},
        {"keys", state->socket_path && !*state->error ? json_incref(state->keys) : json_null()},
        {0},
    };

    return rr_json_print(rr_json_object(fields));
}
