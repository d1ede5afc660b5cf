/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/report.h"

static enum rr_exit run(const struct rr_call *call)
{
    unsigned int kdf_mib = 0;

    if (!rr_option_number(call, "kdf-memory", &kdf_mib, 1, REGRSA_MAX_KDF_MIB))
        return RR_EXIT_USAGE;
    if (!rr_check(regrsa_vault_change_passphrase(call->config, kdf_mib),
                  "cannot change the passphrase"))
        return RR_EXIT_FAILURE;
    rr_note("changed the passphrase of \"%s\"",
            regrsa_config_get(call->config, REGRSA_SETTING_VAULT));
    rr_note("copies and backups of the vault still open with the old passphrase; replace them");
    return RR_EXIT_OK;
}

const struct rr_command rr_command_passwd = {
    .name = "passwd",
    .summary = "change the vault's passphrase",
    .usage = "[--new-passphrase-file FILE] [--kdf-memory MIB]",
    .description =
        "Change the vault's passphrase. The master key stays the same, so sealed keys\n"
        "stay valid, and older copies of the vault still open with the old passphrase.\n",
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "new-passphrase-file",
             .value = "FILE",
             .help = "read the new passphrase from FILE"},
            {.name = "kdf-memory",
             .value = "MIB",
             .help = "memory that each try of a passphrase takes,\n"
                     "1 to 4096 MiB; default unchanged"},
            {0},
        },
    .run = run,
};
