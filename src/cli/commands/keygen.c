/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"
#include "cli/rsa/new_key.h"

static enum rr_exit run(const struct rr_call *call)
{
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    unsigned int bits = RR_RSA_DEFAULT_BITS;
    size_t size = 0;

    if (!rr_option_bits(call, &bits))
        return RR_EXIT_USAGE;
    if (!rr_output_check(call, NULL))
        return RR_EXIT_FAILURE;
    const regrsa_status status = rr_generate_rsa(call->config, sealed, &size, bits);
    return rr_exit_status(rr_check(status, "cannot generate a key") &&
                          rr_save_sealed_key(call, sealed, size));
}

const struct rr_command rr_command_keygen = {
    .name = "keygen",
    .summary = "generate a sealed key",
    .usage = "[--bits N] -o SEALED",
    .description =
        "Generate an RSA key with e = 65537 and seal it, so that it never is on disk in\n"
        "clear. Needs the vault's passphrase.\n",
    .example = "regrsa keygen --bits 3072 -o release.key",
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            RR_OPTION_SEALED_OUTPUT,
            {.name = "bits", .value = "N", .help = "the size: even, 1024 to 4096; default 2048"},
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
