/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the commands do with a key on a curve. Each function reports its own failure. */
#ifndef RR_CLI_EC_COMMANDS_H
#define RR_CLI_EC_COMMANDS_H

#include "cli/io/key.h"

#include <openssl/types.h>
#include <regrsa_ec.h>

/* Reads --type, and refuses --bits beside a curve. Leaves *type alone without the option. */
bool rr_option_key_type(const struct rr_call *call, regrsa_key_type *type);

enum rr_exit rr_sign_with_curve(const struct rr_call *call, struct rr_named_key *key);
enum rr_exit rr_verify_with_curve(const struct rr_call *call, EVP_PKEY *key);

#endif
