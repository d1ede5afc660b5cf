/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sealed keys on elliptic curves: ECDSA on P-256 and P-384, and Ed25519.
 *
 * They are imported, exported, parsed, encoded and loaded as RSA keys are, with the functions of
 * regrsa.h, whose rules hold here too. regrsa_key_size() gives their longest signature, and
 * regrsa_public_key_bits() gives 256 or 384. Their modulus and exponent are empty, and RSA's
 * operations refuse them with REGRSA_ERR_KEY_USAGE.
 */
#ifndef REGRSA_EC_H
#define REGRSA_EC_H

#include "regrsa.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REGRSA_ECDSA_MAX_DIGEST_SIZE 512
#define REGRSA_ED25519_SIGNATURE_SIZE 64
#define REGRSA_ED25519_MAX_MESSAGE_SIZE 16777216

typedef enum regrsa_key_type {
    REGRSA_KEY_RSA = 0, /* RSA-PSS too */
    REGRSA_KEY_P256 = 1,
    REGRSA_KEY_P384 = 2,
    REGRSA_KEY_ED25519 = 3
} regrsa_key_type;

/** "rsa", "p256", "p384" or "ed25519"; NULL for an unknown type. */
REGRSA_API const char *regrsa_key_type_name(regrsa_key_type type);

REGRSA_API regrsa_key_type regrsa_public_key_type(const regrsa_public_key *public_key);

/**
 * The public point: SEC 1's uncompressed form, or the 32 bytes of RFC 8032. It is empty for an RSA
 * key. The bytes last as long as `public_key`.
 */
REGRSA_API const uint8_t *regrsa_public_key_point(const regrsa_public_key *public_key,
                                                  size_t *length);

/**
 * Generate a sealed key in registers, so that it is never in memory. Writes PEM text with no
 * terminator; REGRSA_MAX_ENCODED_SIZE bytes are always enough.
 *
 * If no passphrase is set, the module or the agent makes the key, provided that it is unlocked with
 * this vault and that the caller may unlock it. Otherwise the call opens the vault file.
 *
 * Returns REGRSA_OK, the errors of regrsa_vault_open(), or:
 *   REGRSA_ERR_ARGUMENT  `type` is no curve.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_keygen_ec(const regrsa_config *config,
                                                            uint8_t *sealed, size_t sealed_cap,
                                                            size_t *sealed_len,
                                                            regrsa_key_type type);

/*
 * For each function below, regrsa_key_size(key) bytes hold the signature. They return what the
 * signing functions of regrsa.h do, with REGRSA_ERR_KEY_USAGE for a key of another type.
 */

/**
 * Sign a digest using ECDSA with a random nonce, and encode the signature in DER, as X.509 and TLS
 * do. The digest has 1 to REGRSA_ECDSA_MAX_DIGEST_SIZE bytes, of which the curve's width counts.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_ecdsa(const regrsa_key *key, uint8_t *sig,
                                                             size_t sig_cap, size_t *sig_len,
                                                             const uint8_t *digest,
                                                             size_t digest_len);

/** The same, but give r and then s at the curve's full width, as JWS and PKCS#11 do. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_ecdsa_raw(const regrsa_key *key,
                                                                 uint8_t *sig, size_t sig_cap,
                                                                 size_t *sig_len,
                                                                 const uint8_t *digest,
                                                                 size_t digest_len);

/**
 * Sign a whole message using Ed25519, exactly as RFC 8032 does. `sig` receives
 * REGRSA_ED25519_SIGNATURE_SIZE bytes. The message must not change during the call. One that is
 * longer than REGRSA_ED25519_MAX_MESSAGE_SIZE gives REGRSA_ERR_LIMIT.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_ed25519(const regrsa_key *key, uint8_t *sig,
                                                               size_t sig_cap,
                                                               const uint8_t *message,
                                                               size_t message_len);

#ifdef __cplusplus
}
#endif

#endif
