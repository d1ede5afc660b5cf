/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/key.h"
#include "cli/io/output.h"
#include "cli/io/report.h"

static const char *const format_names[] = {"pem", "der", "ssh", NULL};
static const regrsa_public_format formats[] = {REGRSA_PUBLIC_PEM, REGRSA_PUBLIC_DER,
                                               REGRSA_PUBLIC_SSH};

static enum rr_exit run(const struct rr_call *call)
{
    uint8_t encoded[REGRSA_MAX_ENCODED_SIZE];
    struct rr_named_key key;
    unsigned int format = 0;
    size_t size = 0;

    if (!rr_option_choice(call, "format", &format, format_names))
        return RR_EXIT_USAGE;
    bool done = rr_named_key_read(&key, call->operand) && rr_output_check(call, key.path) &&
                rr_check(regrsa_public_key_encode(key.public_key, encoded, sizeof encoded, &size,
                                                  formats[format]),
                         "cannot encode \"%s\"", key.path) &&
                rr_output_write(call, encoded, size, RR_PUBLIC);
    rr_named_key_free(&key);
    return rr_exit_status(done);
}

const struct rr_command rr_command_pubkey = {
    .name = "pubkey",
    .summary = "print a sealed key's public half",
    .usage = "SEALED [--format pem|der|ssh] [-o OUT]",
    .description = "Print the public half of a sealed key. Needs no vault and no passphrase.\n",
    .example = "regrsa pubkey server.key -o server.pub",
    .operand = "SEALED",
    .operand_is_key = true,
    .options =
        (const struct rr_option[]){
            {.name = "format",
             .value = "NAME",
             .help = "pem (default) or der for SubjectPublicKeyInfo;\n"
                     "ssh for a line of authorized_keys"},
            RR_OPTION_OUTPUT,
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
