// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault.h"

#include "lib/backend/agent.h"
#include "lib/backend/process.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/plaintext/master_key.h"
#include "lib/private/sealing.h"
#include "lib/settings/config.h"
#include "lib/settings/core_dumps.h"
#include "lib/settings/table.h"
#include "unlock.h"

#include <stdlib.h>

static regrsa_status check_memfd_secret(void *state, const regrsa_config *config)
{
    const char *wanted = regrsa_config_get(config, REGRSA_SETTING_MEMFD_SECRET);
    regrsa_info info = {0};

    RR_TRY(rr_setting_check(REGRSA_SETTING_MEMFD_SECRET, wanted));
    RR_TRY(rr_process_backend.describe(state, &info));
    if (info.flags & REGRSA_INFO_MEMFD_SECRET || strcmp(wanted, "required") != 0)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_UNSUPPORTED,
                        "it needs secretmem.enable=1 before Linux 6.5, a seccomp filter that "
                        "allows it, and a limit on file sizes of at least 4 KiB",
                        "the settings require memfd_secret, which this process cannot use");
}

/* Whatever is wrong with the page shows before anyone is asked for a passphrase. */
static regrsa_status open_process(regrsa_vault *vault, const regrsa_config *config,
                                  const struct rr_master_source *source)
{
    const struct rr_engine *engine;

    vault->backend = &rr_process_backend;
    vault->flags = rr_device_is_hidden() ? REGRSA_INFO_DEVICE_HIDDEN : 0;
    RR_TRY(rr_config_engine(config, &engine));
    if (source)
        RR_TRY(rr_forbid_core_dumps(config));
    RR_TRY(rr_process_open(&vault->state, engine, NULL));

    regrsa_status status = check_memfd_secret(vault->state, config);
    if (status == REGRSA_OK && source)
        status = rr_process_backend.unlock(vault->state, source);
    if (status != REGRSA_OK)
        rr_process_backend.close(vault->state);
    return status;
}

static regrsa_status open_agent(regrsa_vault *vault, const regrsa_config *config)
{
    const char *wanted = regrsa_config_get(config, REGRSA_SETTING_ENGINE);
    regrsa_info info = {0};

    vault->backend = &rr_agent_backend;
    RR_TRY(rr_agent_open(&vault->state, regrsa_config_get(config, REGRSA_SETTING_SOCKET), &info));
    if (strcmp(wanted, "auto") == 0 || strcmp(wanted, info.engine) == 0)
        return REGRSA_OK;
    rr_agent_backend.close(vault->state);
    return rr_fail_hint(REGRSA_ERR_ARGUMENT,
                        "leave the engine at \"auto\", or start the agent with that one",
                        "the agent runs the %s engine, not \"%s\"", info.engine, wanted);
}

static regrsa_status open_kernel(regrsa_vault *vault, const regrsa_config *config)
{
    vault->backend = &rr_kernel_backend;
    RR_TRY(rr_kernel_open(&vault->state));

    const regrsa_status status =
        rr_kernel_choose_engine(vault->state, regrsa_config_get(config, REGRSA_SETTING_ENGINE));
    if (status != REGRSA_OK)
        rr_kernel_backend.close(vault->state);
    return status;
}

/* Only the process backend uses `source`, and stays locked if that is NULL. */
static regrsa_status open_backend(regrsa_vault *vault, const regrsa_config *config,
                                  const struct rr_master_source *source)
{
    regrsa_backend backend = REGRSA_BACKEND_PROCESS;

    if (!source || source->kind != RR_FROM_CHANNEL)
        RR_TRY(regrsa_config_backend(config, &backend));
    if (backend == REGRSA_BACKEND_PROCESS)
        return open_process(vault, config, source);
    return backend == REGRSA_BACKEND_AGENT ? open_agent(vault, config) : open_kernel(vault, config);
}

static regrsa_status open_vault(regrsa_vault **vault, const regrsa_config *config,
                                const struct rr_master_source *source)
{
    RR_KEEP_HOST_STATE;

    *vault = NULL;
    RR_TRY(rr_crypto_start());

    regrsa_vault *opened = calloc(1, sizeof(*opened));
    if (!opened)
        return rr_fail_memory();

    const regrsa_status status = open_backend(opened, config, source);
    if (status != REGRSA_OK) {
        free(opened);
        return status;
    }
    atomic_init(&opened->users, 1);
    *vault = opened;
    return REGRSA_OK;
}

regrsa_status regrsa_vault_open(regrsa_vault **vault, const regrsa_config *config)
{
    return vault ? open_vault(vault, config, &(struct rr_master_source){.config = config})
                 : rr_fail_null();
}

regrsa_status regrsa_agent_receive_vault(regrsa_vault **vault, const regrsa_config *config,
                                         int channel)
{
    return vault
               ? open_vault(vault, config,
                            &(struct rr_master_source){.kind = RR_FROM_CHANNEL, .channel = channel})
               : rr_fail_null();
}

static bool holds_configured_vault(const regrsa_vault *vault, const regrsa_config *config)
{
    uint8_t id[RR_VAULT_ID_BYTES];
    regrsa_info info = {0};

    if (vault->backend->describe(vault->state, &info) != REGRSA_OK || info.lock_reason)
        return false;

    const regrsa_status status = regrsa_vault_read_id(config, id);
    if (status == REGRSA_OK)
        return memcmp(id, info.vault_id, sizeof(id)) == 0;

    /* A host that is unlocked from afar names no vault. An agent's user may not read the host's. */
    const regrsa_source named_by = regrsa_config_source(config, REGRSA_SETTING_VAULT);
    return (status == REGRSA_ERR_NOT_FOUND && named_by == REGRSA_SOURCE_DEFAULT) ||
           (status == REGRSA_ERR_PERMISSION && named_by <= REGRSA_SOURCE_FILE);
}

regrsa_status rr_open_sealing_backend(regrsa_vault **vault, const regrsa_config *config)
{
    const struct rr_passphrase_source passphrase =
        rr_config_passphrase_source(config, REGRSA_PASSPHRASE_VAULT);
    regrsa_backend backend;

    *vault = NULL;
    RR_TRY(rr_crypto_start());
    if (passphrase.bytes || passphrase.file ||
        regrsa_config_backend(config, &backend) != REGRSA_OK || backend == REGRSA_BACKEND_PROCESS)
        return REGRSA_OK;

    regrsa_vault *opened = calloc(1, sizeof(*opened));
    if (!opened)
        return rr_fail_memory();
    if (rr_open_holder(&opened->backend, &opened->state, config) != REGRSA_OK) {
        free(opened);
        return REGRSA_OK;
    }
    atomic_init(&opened->users, 1);
    if (holds_configured_vault(opened, config) &&
        opened->backend->seal(opened->state, NULL, NULL) == REGRSA_OK)
        *vault = opened;
    else
        regrsa_vault_close(opened);
    return REGRSA_OK;
}

bool regrsa_seals_through_backend(const regrsa_config *config)
{
    RR_KEEP_HOST_STATE;
    regrsa_vault *vault;
    const bool does = rr_open_sealing_backend(&vault, config) == REGRSA_OK && vault;

    regrsa_vault_close(vault);
    return does;
}

regrsa_vault *rr_vault_share(const regrsa_vault *vault)
{
    regrsa_vault *shared = (regrsa_vault *)vault; /* the count is no part of what const promises */

    atomic_fetch_add(&shared->users, 1);
    return shared;
}

void regrsa_vault_close(regrsa_vault *vault)
{
    if (vault && atomic_fetch_sub(&vault->users, 1) == 1) {
        RR_KEEP_HOST_STATE;

        if (vault->listing)
            rr_vault_cache_remove(vault->listing);
        vault->backend->close(vault->state);
        free(vault);
    }
}

regrsa_status regrsa_vault_info(const regrsa_vault *vault, regrsa_info *info, size_t info_size)
{
    RR_KEEP_HOST_STATE;
    const size_t first_version_size = offsetof(regrsa_info, restarts) + sizeof(info->restarts);
    regrsa_info known = {0};

    if (!vault || !info)
        return rr_fail_null();
    RR_TRY(rr_check_capacity(info_size, first_version_size));
    RR_TRY(vault->backend->describe(vault->state, &known));
    known.flags |= vault->flags;
    memset(info, 0, info_size);
    memcpy(info, &known, info_size < sizeof(known) ? info_size : sizeof(known));
    return REGRSA_OK;
}

regrsa_status regrsa_backend_info(const regrsa_config *config, regrsa_info *info, size_t info_size)
{
    RR_KEEP_HOST_STATE;
    regrsa_vault vault = {0};

    RR_TRY(open_backend(&vault, config, NULL));

    const regrsa_status status = regrsa_vault_info(&vault, info, info_size);
    vault.backend->close(vault.state);
    return status;
}

regrsa_status regrsa_agent_key_counts(const regrsa_vault *vault, regrsa_key_counts *counts,
                                      size_t counts_cap, size_t *count, uint32_t first)
{
    RR_KEEP_HOST_STATE;

    if (!vault || !counts || !count)
        return rr_fail_null();
    if (vault->backend != &rr_agent_backend)
        return rr_fail(REGRSA_ERR_UNSUPPORTED, "only the agent keeps counts for each key");
    return rr_agent_key_counts(vault->state, counts, counts_cap, count, first);
}
