/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"

#include <stdio.h>
#include <unistd.h>

enum { DEFAULT_BITS = 2048, CALLS_PER_REDRAW = 8 };

static int show_progress(void *user, unsigned int primes_found)
{
    static const char spinner[] = "|/-\\";
    unsigned int *calls = user;

    if (*calls % CALLS_PER_REDRAW == 0) {
        (void)fprintf(stderr, "\rSearching for primes: %u of 2 found %c", primes_found,
                      spinner[*calls / CALLS_PER_REDRAW % (sizeof spinner - 1)]);
        (void)fflush(stderr);
    }
    ++*calls;
    return 0;
}

static enum rr_exit run(const struct rr_call *call)
{
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    unsigned int bits = DEFAULT_BITS, calls = 0;
    size_t size = 0;

    if (!rr_option_bits(call, &bits))
        return RR_EXIT_USAGE;
    if (!rr_output_check(call, NULL))
        return RR_EXIT_FAILURE;
    regrsa_status status = regrsa_keygen(call->config, sealed, sizeof sealed, &size, bits,
                                         isatty(STDERR_FILENO) ? show_progress : NULL, &calls);
    if (calls > 0)
        (void)fprintf(stderr, "\r%40s\r", "");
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
