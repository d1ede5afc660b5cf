/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/report.h"
#include "lib/private/slots.h"

static enum rr_exit run(const struct rr_call *call)
{
    unsigned int kdf_mib = 0;
    regrsa_passphrase_change result;

    if (!rr_option_number(call, "kdf-memory", &kdf_mib, 1, REGRSA_MAX_KDF_MIB))
        return RR_EXIT_USAGE;
    if (!rr_check(
            regrsa_slot_change_passphrase(call->config, &result, rr_option(call, "slot"), kdf_mib),
            "cannot change the passphrase"))
        return RR_EXIT_FAILURE;
    rr_note("changed the passphrase of \"%s\", in the slot \"%s\"",
            regrsa_config_get(call->config, REGRSA_SETTING_VAULT), result.changed);
    if (*result.same_passphrase)
        rr_note("warning: the old passphrase still opens the slot \"%s\"", result.same_passphrase);
    rr_note("copies and backups of the vault still open with the old passphrase; replace them");
    return RR_EXIT_OK;
}

const struct rr_command rr_command_passwd = {
    .name = "passwd",
    .summary = "change a passphrase of the vault",
    .usage = "[OPTION]...",
    .description = "Change the passphrase that you give. Given a recovery key instead, set a new\n"
                   "passphrase in place of the forgotten one. The master key stays the same, so\n"
                   "sealed keys stay valid, and older copies of the vault still open with the old\n"
                   "passphrase; \"regrsa rotate\" ends that.\n",
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "slot",
             .value = "NAME",
             .help = "change this slot's passphrase, with that of any"},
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
