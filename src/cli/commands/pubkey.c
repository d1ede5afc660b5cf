/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/key.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/jwk.h"

#include <stdlib.h>
#include <string.h>

enum format { PEM, DER, SSH, JWK };

static const char *const format_names[] = {"pem", "der", "ssh", "jwk", NULL};

static bool write_jwk(const struct rr_call *call, const struct rr_named_key *key)
{
    char *line = rr_jwk_encode(key->public_key);
    const bool done = line ? rr_output_write(call, (const uint8_t *)line, strlen(line), RR_PUBLIC)
                           : rr_refuse(NULL, "cannot encode \"%s\": out of memory", key->path);

    free(line);
    return done;
}

static bool write_key(const struct rr_call *call, const struct rr_named_key *key,
                      enum format format)
{
    static const regrsa_public_format formats[] = {
        [PEM] = REGRSA_PUBLIC_PEM, [DER] = REGRSA_PUBLIC_DER, [SSH] = REGRSA_PUBLIC_SSH};
    uint8_t encoded[REGRSA_MAX_ENCODED_SIZE];
    size_t size = 0;

    if (format == JWK)
        return write_jwk(call, key);
    return rr_check(regrsa_public_key_encode(key->public_key, encoded, sizeof encoded, &size,
                                             formats[format]),
                    "cannot encode \"%s\"", key->path) &&
           rr_output_write(call, encoded, size, RR_PUBLIC);
}

static enum rr_exit run(const struct rr_call *call)
{
    struct rr_named_key key;
    unsigned int format = PEM;

    if (!rr_option_choice(call, "format", &format, format_names))
        return RR_EXIT_USAGE;
    bool done = rr_named_key_read(&key, call->operand) && rr_output_check(call, key.path) &&
                write_key(call, &key, format);
    rr_named_key_free(&key);
    return rr_exit_status(done);
}

const struct rr_command rr_command_pubkey = {
    .name = "pubkey",
    .summary = "print a sealed key's public half",
    .usage = "SEALED [--format pem|der|ssh|jwk] [-o OUT]",
    .description = "Print the public half of a sealed key. Needs no vault and no passphrase.\n",
    .example = "regrsa pubkey server.key -o server.pub",
    .operand = "SEALED",
    .operand_is_key = true,
    .options =
        (const struct rr_option[]){
            {.name = "format",
             .value = "NAME",
             .help = "pem (default) or der for SubjectPublicKeyInfo;\n"
                     "ssh for a line of authorized_keys;\n"
                     "jwk for a JSON Web Key"},
            RR_OPTION_OUTPUT,
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
