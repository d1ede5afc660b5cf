/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* ECDSA and Ed25519 in the token. */
#ifndef RR_PKCS11_EC_H
#define RR_PKCS11_EC_H

#include "pkcs11/operation.h"

#include <regrsa_ec.h>

extern const struct rr_token_key_type rr_ecdsa_token_key_type, rr_ed25519_token_key_type;

rr_begin_fn rr_curve_begin;
rr_sign_fn rr_ecdsa_sign, rr_ed25519_sign;
rr_verify_fn rr_ecdsa_verify, rr_ed25519_verify;

/*
 * Java's default key manager reads every private key that has a certificate, and gives up on all of
 * them at the first of a type that it does not know.
 */
bool rr_key_would_break_java(const regrsa_public_key *key);

#endif
