/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A sealed key's file, and its public half. */
#ifndef RR_PUBLIC_KEY_H
#define RR_PUBLIC_KEY_H

#include "core/sealed_key.h"

#include <regrsa.h>

#include <openssl/types.h>

struct regrsa_public_key {
    union {
        struct rr_key sealed; /* well-formed */
        uint8_t content[RR_KEY_MAX_BYTES];
    };
    uint8_t modulus[RR_MAX_MODULUS_BYTES]; /* big-endian, as is the exponent */
    uint8_t exponent[RR_EXPONENT_BYTES];
};

regrsa_status rr_public_key_parse(regrsa_public_key *key, const uint8_t *text, size_t size);

/* The key as libcrypto's. `secrets` is NULL, or the plaintext of the key's sealed part. */
regrsa_status rr_public_key_to_libcrypto(const regrsa_public_key *key, EVP_PKEY **converted,
                                         const uint8_t *secrets);

/* Encodes PKCS#8, or else a SubjectPublicKeyInfo. */
regrsa_status rr_encode_der(const EVP_PKEY *converted, uint8_t der[REGRSA_MAX_ENCODED_SIZE],
                            size_t *size, bool with_private_half);

static inline size_t rr_secret_offset(const struct rr_key *key, enum rr_secret secret)
{
    return RR_D_HASH_BYTES + (size_t)secret * key->prime_bytes;
}

static inline size_t rr_secret_bytes(const struct rr_key *key, enum rr_secret secret)
{
    return (size_t)key->prime_bytes * (secret == RR_SECRET_D ? 2 : 1);
}

/* libcrypto's name for each secret; NULL for those that only regrsa has. */
extern const char *const rr_secret_names[RR_SECRET_D + 1];

#endif
