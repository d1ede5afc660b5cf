/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A sealed key named on the command line. Each function reports its own failure. */
#ifndef RR_CLI_KEY_H
#define RR_CLI_KEY_H

#include "input.h"

#define RR_OPTION_KEY                                                                              \
    {                                                                                              \
        .name = "key", .letter = 'k', .value = "SEALED", .help = "the sealed key's file or name",  \
        .required = true                                                                           \
    }

/* Members of a command that applies a sealed key to one file, or to standard input. */
#define RR_APPLIES_KEY_TO_FILE                                                                     \
    .usage = "-k SEALED [OPTION]... [FILE]", .operand = "FILE", .operand_is_optional = true,       \
    .handles_secrets = true, .vault_use = RR_VAULT_FOR_BACKEND

struct rr_named_key {
    const char *path;
    struct rr_contents file;
    regrsa_public_key *public_key;
    regrsa_key *loaded; /* after rr_named_key_load() */
};

/* Reads a key's file of any kind. If there is none, the hint is about keys' names. */
bool rr_read_key_file(struct rr_contents *file, const char *path);

/* Refuses if the vault is missing, with the advice that suits someone who has a sealed key. */
bool rr_require_vault_file(const regrsa_config *config);

/* Reads the file and its public half, which takes no passphrase. */
bool rr_named_key_read(struct rr_named_key *key, const char *path);

/* Opens the vault, and loads the key that was read. */
bool rr_named_key_load(struct rr_named_key *key, const regrsa_config *config);

/* May follow a failure of either. */
void rr_named_key_free(struct rr_named_key *key);

#endif
