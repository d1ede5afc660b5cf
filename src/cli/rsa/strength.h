/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_RSA_STRENGTH_H
#define RR_CLI_RSA_STRENGTH_H

#include <openssl/types.h>

#include <stdbool.h>

/* Refuses a public key for which anyone could sign. `path` is for the message. */
bool rr_check_rsa_strength(const EVP_PKEY *key, const char *path);

#endif
