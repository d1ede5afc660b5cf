// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "status.h"

#include "cli/io/report.h"
#include "lib/private/rotation.h"

#include <regrsa_agent.h>

#include <string.h>
#include <unistd.h>

const char *rr_lock_reason_name(uint32_t reason)
{
    static const char *const names[] = {
        [REGRSA_UNLOCKED] = "",
        [REGRSA_LOCKED_AT_START] = "start",
        [REGRSA_LOCKED_BY_REQUEST] = "request",
        [REGRSA_LOCKED_BY_SUSPEND] = "suspend",
        [REGRSA_LOCKED_KEY_LOST] = "key-lost",
        [REGRSA_LOCKED_OTHER] = "other",
        [REGRSA_LOCKED_BY_FAULTS] = "faults",
    };

    return reason < sizeof names / sizeof *names ? names[reason] : "other";
}

/* Without a file, the passphrase is asked for. */
static bool can_get_passphrase(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE);

    return !path || strcmp(path, "-") == 0 || eaccess(path, R_OK) == 0;
}

static json_t *describe_key(const regrsa_key_counts *counts)
{
    const struct rr_json_field fields[] = {
        {"fingerprint", rr_json_text(counts->fingerprint)},
        {"loads", json_integer((json_int_t)counts->loads)},
        {"operations", json_integer((json_int_t)counts->operations)},
        {"refusals", json_integer((json_int_t)counts->refusals)},
        {"faults", json_integer((json_int_t)counts->faults)},
        {0},
    };

    return rr_json_object(fields);
}

/* If memory runs out, *keys becomes NULL. */
static regrsa_status list_keys(json_t **keys, const regrsa_config *config)
{
    regrsa_key_counts batch[32];
    regrsa_vault *vault;
    regrsa_status status = regrsa_vault_open(&vault, config);
    bool has_memory = true;

    *keys = json_array();
    for (size_t count = 1; status == REGRSA_OK && has_memory && count;) {
        status = regrsa_agent_key_counts(vault, batch, sizeof batch / sizeof *batch, &count,
                                         (uint32_t)json_array_size(*keys));
        for (size_t i = 0; status == REGRSA_OK && i < count; i++)
            has_memory &= json_array_append_new(*keys, describe_key(&batch[i])) == 0;
    }
    regrsa_vault_close(vault);
    if (status != REGRSA_OK || !has_memory) {
        json_decref(*keys);
        *keys = NULL;
    }
    return status;
}

static bool read_backend(struct rr_state *state, const regrsa_config *config, bool with_keys)
{
    regrsa_backend backend = 0;
    regrsa_status status = regrsa_config_backend(config, &backend);

    if (status == REGRSA_OK)
        status = regrsa_backend_info(config, &state->info, sizeof state->info);
    if (status == REGRSA_OK && with_keys && state->info.backend == REGRSA_BACKEND_AGENT)
        status = list_keys(&state->keys, config);
    if (status != REGRSA_OK) {
        state->info = (regrsa_info){.backend = backend};
        regrsa_clean_text(state->error, sizeof state->error, regrsa_error_detail());
    }
    return rr_check(status, "cannot get the status");
}

bool rr_read_state(struct rr_state *state, const regrsa_config *config, bool with_keys)
{
    const regrsa_info *info = &state->info;
    const bool is_reachable = read_backend(state, config, with_keys);
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    if (info->flags & REGRSA_INFO_VAULT_ID)
        regrsa_vault_id_text(state->unlocked_id, info->vault_id);
    if (info->backend == REGRSA_BACKEND_AGENT)
        state->socket_path = regrsa_config_get(config, REGRSA_SETTING_SOCKET);

    /* Those who use the device or the agent often may not read the vault, and need not. */
    state->vault_path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    if (regrsa_vault_read_id(config, id) == REGRSA_OK)
        regrsa_vault_id_text(state->vault_id, id);
    else
        regrsa_clean_text(state->vault_error, sizeof state->vault_error, regrsa_error_detail());
    if (*state->vault_id && *state->unlocked_id && strcmp(state->vault_id, state->unlocked_id) != 0)
        state->mismatch = regrsa_explain_mismatch(info->vault_id, id).cause;
    state->is_ready = is_reachable && (info->backend == REGRSA_BACKEND_PROCESS
                                           ? *state->vault_id && can_get_passphrase(config)
                                           : info->lock_reason == REGRSA_UNLOCKED);
    return is_reachable;
}
