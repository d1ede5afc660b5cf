/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_THROWAWAY_H
#define RR_CLI_THROWAWAY_H

#include "cli/command.h"

#include <openssl/types.h>
#include <regrsa_ec.h>

/*
 * Generates a key that protects nothing, and loads it both into OpenSSL and, through a temporary
 * vault, into the process backend. Points `config` at that vault, which is gone on return. The
 * caller frees both outputs, even after a failure, which has been reported.
 */
bool rr_throwaway_key(EVP_PKEY **clear, regrsa_key **sealed, regrsa_config *config,
                      regrsa_key_type type, unsigned int bits);

#endif
