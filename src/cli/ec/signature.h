/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * One signature with a key on a curve. `input` is a digest for ECDSA, and the whole message for
 * Ed25519. An ECDSA signature is DER.
 */
#ifndef RR_CLI_EC_SIGNATURE_H
#define RR_CLI_EC_SIGNATURE_H

#include <openssl/types.h>
#include <regrsa_ec.h>

#include <stdbool.h>

struct rr_signature {
    uint8_t bytes[REGRSA_MAX_KEY_SIZE];
    size_t size;
};

regrsa_status rr_curve_sign(const regrsa_key *key, struct rr_signature *signature,
                            const uint8_t *input, size_t input_size);

bool rr_curve_verifies(EVP_PKEY *key, const uint8_t *signature, size_t signature_size,
                       const uint8_t *input, size_t input_size);

/* REGRSA_KEY_RSA for any key that is on none of our curves. */
regrsa_key_type rr_curve_type_of(const EVP_PKEY *key);

#endif
