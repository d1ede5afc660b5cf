/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/report.h"

static enum rr_exit run(const struct rr_call *call)
{
    unsigned int kdf_mib = REGRSA_DEFAULT_KDF_MIB;

    if (!rr_option_number(call, "kdf-memory", &kdf_mib, 1, REGRSA_MAX_KDF_MIB))
        return RR_EXIT_USAGE;
    if (!rr_check(regrsa_vault_create(call->config, kdf_mib), "cannot create the vault"))
        return RR_EXIT_FAILURE;
    rr_note("created the vault \"%s\"", regrsa_config_get(call->config, REGRSA_SETTING_VAULT));
    rr_note("back it up: if you lose this file or its passphrase, you lose every key sealed "
            "under it");
    rr_note("in case the passphrase is forgotten, make a recovery key: "
            "regrsa slot add recovery --recovery");
    return RR_EXIT_OK;
}

const struct rr_command rr_command_init = {
    .name = "init",
    .summary = "create a vault",
    .usage = "[--kdf-memory MIB]",
    .description = "Create the vault: one small file that holds a new master key under a\n"
                   "passphrase. If you lose the file or the passphrase, you lose every key sealed\n"
                   "under it. An existing vault is never replaced.\n",
    .example = "regrsa init --vault ~/.regrsa/vault",
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "kdf-memory",
             .value = "MIB",
             .help = "memory that each try of a passphrase takes,\n1 to 4096 MiB; default 256"},
            {0},
        },
    .run = run,
};
