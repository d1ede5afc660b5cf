/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/in_place/in_place.h"
#include "cli/io/key.h"
#include "cli/io/output.h"
#include "cli/io/report.h"

#include <string.h>

static enum rr_exit run(const struct rr_call *call)
{
    bool unencrypted = rr_option(call, "unencrypted") != NULL;
    uint8_t pem[REGRSA_MAX_ENCODED_SIZE];
    struct rr_named_key key;
    size_t size = 0;

    if (unencrypted && rr_option(call, "export-passphrase-file")) {
        rr_refuse_usage(call, "--unencrypted and --export-passphrase-file contradict each other");
        return RR_EXIT_USAGE;
    }
    if (!rr_check_in_place_usage(call) || !rr_reserve_input(call, call->operand))
        return RR_EXIT_USAGE;
    if (rr_option(call, "in-place"))
        return rr_export_in_place(call);
    if (unencrypted && !rr_may_use_key_file(call))
        return RR_EXIT_FAILURE;
    bool done = rr_named_key_read(&key, call->operand) && rr_output_check(call, key.path) &&
                rr_require_vault_file(call->config) &&
                rr_check(regrsa_export(call->config, pem, sizeof pem, &size, key.file.data,
                                       key.file.size, unencrypted ? REGRSA_EXPORT_UNENCRYPTED : 0),
                         "cannot export \"%s\"", key.path) &&
                rr_output_write(call, pem, size, unencrypted ? RR_CLEAR_KEY : RR_SECRET);
    explicit_bzero(pem, sizeof pem);
    rr_named_key_free(&key);

    if (done && unencrypted) {
        rr_note("warning: the exported key is in clear; whoever reads it has the key");
        rr_warn_of_freed_key();
    }
    return rr_exit_status(done);
}

const struct rr_command rr_command_export = {
    .name = "export",
    .summary = "unseal a key, for other software",
    .usage = "SEALED [OPTION]...\n"
             "       regrsa export --in-place [OPTION]... SEALED...",
    .description =
        "Write a sealed key as PKCS#8 PEM, for other software or another vault,\n"
        "encrypted under a passphrase that you choose. Needs the vault's passphrase,\n"
        "but neither the module nor a particular CPU.\n\n"
        "With --in-place, undo \"import --in-place\": put each file's key back in clear,\n"
        "and keep all else. An OpenSSH key or a DER file gets its format back.\n",
    .example = "regrsa export server.key -o server.pem",
    .operand = "SEALED",
    .operand_repeats = true,
    .operand_is_key = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "export-passphrase-file",
             .value = "FILE",
             .help = "read the passphrase to encrypt with from FILE"},
            {.name = "unencrypted", .help = "write the key in clear"},
            {.name = "in-place", .help = "unseal each SEALED's key where it is"},
            RR_OPTION_OUTPUT,
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
