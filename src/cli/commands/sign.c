/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/ec/commands.h"
#include "cli/io/digest.h"
#include "cli/io/key.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/rsa/scheme.h"

static enum rr_exit sign_with(const struct rr_call *call, struct rr_named_key *key)
{
    regrsa_scheme scheme = rr_default_scheme(key->public_key);
    uint8_t digest[RR_DIGEST_ROOM], signature[REGRSA_MAX_KEY_SIZE];
    struct rr_input input;

    if (regrsa_public_key_type(key->public_key) != REGRSA_KEY_RSA)
        return rr_sign_with_curve(call, key);
    if (!rr_parse_scheme(call, &scheme))
        return RR_EXIT_USAGE;
    if (!rr_output_check(call, key->path) || !rr_input_open(&input, call->operand))
        return RR_EXIT_FAILURE;
    bool done = rr_named_key_load(key, call->config) &&
                rr_digest_input(call, digest, &input, scheme.hash) &&
                rr_check(regrsa_sign(key->loaded, signature, sizeof signature, digest,
                                     regrsa_hash_size(scheme.hash), &scheme),
                         "cannot sign with \"%s\"", key->path) &&
                rr_output_write(call, signature, regrsa_key_size(key->loaded), RR_PUBLIC);
    rr_input_close(&input);
    return rr_exit_status(done);
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *key_path = rr_option(call, "key");
    struct rr_named_key key;

    if (!rr_check_scheme_options(call) || !rr_reserve_input(call, key_path) ||
        !rr_reserve_input(call, call->operand))
        return RR_EXIT_USAGE;
    enum rr_exit status =
        rr_named_key_read(&key, key_path) ? sign_with(call, &key) : RR_EXIT_FAILURE;
    rr_named_key_free(&key);
    return status;
}

const struct rr_command rr_command_sign = {
    .name = "sign",
    .summary = "sign a file",
    .description =
        "Hash FILE, or standard input, which may be of any size, and write the\n"
        "signature in binary. An RSA-PSS key's own parameters replace the defaults.\n"
        "An ECDSA signature is DER. Ed25519 signs the input itself, of at most 16 MiB.\n",
    .example = "regrsa sign -k release.key -o app.sig app.tar\n"
               "  regrsa verify -k release.pub -s app.sig app.tar",
    RR_APPLIES_KEY_TO_FILE,
    .options =
        (const struct rr_option[]){
            RR_OPTION_KEY,
            RR_OPTIONS_OF_SCHEME("PSS: a number of bytes, digest (default) or max"),
            RR_OPTION_OUTPUT,
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};
