/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Makes libcrypto's key from the secret that a file gives, in the calling thread's default context.
 * The public half is always computed: one that did not belong would make signatures that fail, or
 * with Ed25519 give the key away.
 */
#ifndef RR_EC_CLEAR_KEY_H
#define RR_EC_CLEAR_KEY_H

#include "lib/base/crypto.h"

/* `curve` is a NID. Any but P-256 and P-384 is refused by name. `scalar` is big-endian. */
regrsa_status rr_ecdsa_from_scalar(EVP_PKEY **key, int curve, struct rr_bytes scalar);

regrsa_status rr_ed25519_from_seed(EVP_PKEY **key, struct rr_bytes seed);

/* Refuses a file's own copy of the public half, in any of SEC 1's forms, unless it is the key's. */
regrsa_status rr_check_point(const EVP_PKEY *key, struct rr_bytes point);

#endif
