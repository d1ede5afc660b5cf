/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a command is, and what it is called with. */
#ifndef RR_CLI_COMMAND_H
#define RR_CLI_COMMAND_H

#include <regrsa.h>

#include <stdbool.h>

enum rr_exit { RR_EXIT_OK = 0, RR_EXIT_FAILURE = 1, RR_EXIT_USAGE = 2 };

struct rr_option {
    const char *name;  /* without its dashes; NULL ends a list */
    const char *value; /* what --help calls the value; NULL for a switch */
    const char *help;  /* lines of at most 50 columns */
    char letter;       /* or 0 */
    bool required;
    bool repeats; /* its values are the operands of a command that has none of its own */
};

struct rr_call;

struct rr_command {
    const char *name;
    const char *summary;     /* one line of "regrsa --help" */
    const char *usage;       /* what follows the name */
    const char *description; /* lines of at most 80 columns, each ended */
    const char *example;     /* or NULL */
    const char *operand;     /* the name of its operand, or NULL if it takes none */
    bool operand_is_optional;
    bool operand_repeats;
    bool operand_is_key;    /* so it may be a key's name, as --key always may */
    bool key_may_be_public; /* --key also takes a public key or a certificate */
    bool handles_secrets;   /* libcrypto must wipe all that it frees */
    enum {
        RR_VAULT_UNUSED,
        RR_VAULT_OPENED,      /* it takes the vault's passphrase */
        RR_VAULT_FOR_BACKEND, /* it does so on the process backend */
        RR_VAULT_FOR_SEALING, /* it does so unless the module or the agent can seal */
    } vault_use;
    const struct rr_option *options; /* besides rr_common_options(); or NULL */
    enum rr_exit (*run)(const struct rr_call *call);
};

enum { RR_MAX_OPTIONS = REGRSA_MAX_SETTINGS + 16 };

struct rr_call {
    const struct rr_command *command;
    const char *operand;   /* the first, or NULL */
    const char **operands; /* all of them, ended by NULL */
    size_t operand_count;
    regrsa_config *config; /* has the common options, and asks for passphrases */
    size_t given_count;
    struct {
        const struct rr_option *option;
        const char *value;
    } given[RR_MAX_OPTIONS];
};

/* Every command, in the order of "regrsa --help", ended by NULL. */
extern const struct rr_command *const rr_commands[];

#endif
