/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_PUBLIC_KEY_H
#define RR_CLI_PUBLIC_KEY_H

#include <openssl/types.h>

#include <stdbool.h>

/*
 * Reads the RSA public key in a sealed key, a public key's file (PEM, DER or OpenSSH's line) or a
 * certificate. A file with several keys is refused, unless they are one certificate's chain.
 * Returns NULL after reporting a failure.
 */
EVP_PKEY *rr_read_public_key(const char *path);

/* Whether the file has a public key or a certificate in it, usable or not. */
bool rr_holds_public_key(const char *path);

#endif
