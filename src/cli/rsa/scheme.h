/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The options that choose a signature's scheme, which sign and verify share. */
#ifndef RR_CLI_SCHEME_H
#define RR_CLI_SCHEME_H

#include "cli/command.h"

/* clang-format off */
#define RR_OPTIONS_OF_SCHEME(salt_help)                                                            \
    {.name = "padding", .value = "NAME", .help = "RSA: pkcs1 (default) or pss"},                        \
    {.name = "hash", .value = "NAME",                                                              \
     .help = "sha256 (default), sha1, sha224, sha384, sha512,\n"                                   \
             "sha512-224, sha512-256, sha3-224, sha3-256,\nsha3-384 or sha3-512"},                 \
    {.name = "salt-length", .value = "N", .help = (salt_help)},                                    \
    {.name = "mgf1", .value = "NAME", .help = "PSS: the mask's hash; default as --hash"},          \
    {.name = "prehashed", .help = "the input is already the digest, in binary"}
/* clang-format on */

/* For a key without restrictions. */
#define RR_DEFAULT_SCHEME                                                                          \
    ((regrsa_scheme){.padding = REGRSA_PADDING_PKCS1,                                              \
                     .hash = REGRSA_HASH_SHA256,                                                   \
                     .salt_len = REGRSA_SALT_DIGEST})

/* An RSA-PSS key allows one scheme, so that is its default. */
regrsa_scheme rr_default_scheme(const regrsa_public_key *key);

/* Changes what the options name. Reports wrong usage. */
bool rr_parse_scheme(const struct rr_call *call, regrsa_scheme *scheme);

/* Reports the options that would be wrong for any key, so that no file is read first. */
bool rr_check_scheme_options(const struct rr_call *call);

#endif
