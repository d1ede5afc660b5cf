/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/ec/commands.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"
#include "cli/rsa/new_key.h"

static enum rr_exit run(const struct rr_call *call)
{
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    unsigned int bits = RR_RSA_DEFAULT_BITS;
    regrsa_key_type type = REGRSA_KEY_RSA;
    size_t size = 0;

    if (!rr_option_key_type(call, &type) || !rr_option_bits(call, &bits))
        return RR_EXIT_USAGE;
    if (!rr_output_check(call, NULL))
        return RR_EXIT_FAILURE;
    const regrsa_status status =
        type == REGRSA_KEY_RSA ? rr_generate_rsa(call->config, sealed, &size, bits)
                               : regrsa_keygen_ec(call->config, sealed, sizeof sealed, &size, type);
    return rr_exit_status(rr_check(status, "cannot generate a key") &&
                          rr_save_sealed_key(call, sealed, size));
}

const struct rr_command rr_command_keygen = {
    .name = "keygen",
    .summary = "generate a sealed key",
    .usage = "[--type TYPE] [--bits N] -o SEALED",
    .description =
        "Generate a key and seal it, so that it never is on disk in clear. An RSA key has\n"
        "e = 65537. A key on a curve is made in registers, and never is in RAM either.\n"
        "Needs the vault's passphrase, unless the module or the agent is unlocked and you\n"
        "could unlock it.\n",
    .example = "regrsa keygen --bits 3072 -o release.key",
    .handles_secrets = true,
    .vault_use = RR_VAULT_FOR_SEALING,
    .options =
        (const struct rr_option[]){
            RR_OPTION_SEALED_OUTPUT,
            {.name = "type", .value = "TYPE", .help = "rsa (default), p256, p384 or ed25519"},
            {.name = "bits", .value = "N", .help = "for rsa: even, 1024 to 4096; default 2048"},
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
