/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the commands need in order to make an RSA key. */
#ifndef RR_CLI_RSA_NEW_KEY_H
#define RR_CLI_RSA_NEW_KEY_H

#include "cli/command.h"

enum { RR_RSA_DEFAULT_BITS = 2048 };

/* Reads --bits, and leaves *bits alone without it. */
bool rr_option_bits(const struct rr_call *call, unsigned int *bits);

/* regrsa_keygen(), showing its progress at a terminal. */
regrsa_status rr_generate_rsa(const regrsa_config *config, uint8_t sealed[REGRSA_MAX_ENCODED_SIZE],
                              size_t *size, unsigned int bits);

void rr_warn_if_rsa_is_weak(unsigned int bits);

#endif
