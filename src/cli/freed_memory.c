// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "freed_memory.h"

#include "cli/io/passphrase.h"
#include "cli/io/report.h"
#include "lib/private/machine.h"
#include "lib/private/rotation.h"

static bool judge(const struct rr_call *call, bool must_be_clean, const char *override)
{
    const char *origin = rr_passphrase_copied_from(call);

    if (!origin || regrsa_kernel_wipes_freed_memory())
        return true;
    if (must_be_clean && regrsa_require_init_on_free(call->config, origin) != REGRSA_OK) {
        rr_note("cannot %s: %s", call->command->name, regrsa_error_detail());
        rr_hint("boot with init_on_free=1 and without page_poison, or type it at the console, "
                "logged in as root; %s accepts the leak",
                override);
        return false;
    }
    rr_note("warning: this kernel does not wipe freed memory, so a passphrase from %s may stay in "
            "RAM until it boots with init_on_free=1",
            origin);
    return true;
}

bool rr_may_unlock_module(const struct rr_call *call)
{
    return judge(call, true, "--force");
}

static bool describe_module(regrsa_info *info)
{
    regrsa_config *config;

    if (regrsa_config_new(&config) != REGRSA_OK)
        return false;

    const bool described =
        regrsa_config_set(config, REGRSA_SETTING_BACKEND, "kernel") == REGRSA_OK &&
        regrsa_config_set(config, REGRSA_SETTING_ENGINE, "auto") == REGRSA_OK &&
        regrsa_backend_info(config, info, sizeof *info) == REGRSA_OK;
    regrsa_config_free(config);
    return described;
}

static bool module_holds_vault(const regrsa_config *config)
{
    uint8_t id[REGRSA_VAULT_ID_SIZE];
    regrsa_info module;

    return describe_module(&module) && (module.flags & REGRSA_INFO_VAULT_ID) &&
           regrsa_vault_read_id(config, id) == REGRSA_OK &&
           regrsa_vault_ids_are_related(id, module.vault_id);
}

bool rr_may_open_vault(const struct rr_call *call)
{
    return !regrsa_is_set_up_for_module() ||
           judge(call, module_holds_vault(call->config), "--init-on-free optional");
}

bool rr_may_use_key_file(const struct rr_call *call)
{
    return regrsa_require_init_on_free(call->config, RR_FROM_FILE) == REGRSA_OK ||
           !module_holds_vault(call->config) ||
           rr_refuse("boot with init_on_free=1, or do this on another machine; "
                     "--init-on-free optional accepts the leak",
                     "cannot %s: this kernel does not wipe freed memory (init_on_free), so the key "
                     "would stay in RAM",
                     call->command->name);
}

void rr_warn_of_freed_key(void)
{
    if (regrsa_is_set_up_for_module() && !regrsa_kernel_wipes_freed_memory())
        rr_note("warning: this kernel does not wipe freed memory (init_on_free), so the key may "
                "stay in RAM until the next boot");
}
