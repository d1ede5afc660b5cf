/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sealed keys on the curves. The header has no parameters, and integers are little-endian.
 *
 *              public half                secrets
 *   ECDSA      x, y                       d, with 0 < d < n
 *   Ed25519    A, as RFC 8032 encodes it  SHA-512 of the seed, not clamped; then the seed
 *
 * Whoever seals a key must have checked that its halves belong together.
 */
#ifndef RR_EC_KEY_H
#define RR_EC_KEY_H

#include "../key_type.h"

enum { RR_EC_KEY_MAX_BYTES = 224, RR_EC_MAX_SIGNATURE_BYTES = 96 };

struct rr_curve {
    size_t number_bytes; /* of a coordinate, a scalar, or half of a signature */
    size_t public_bytes; /* without the header */
    size_t secret_bytes;
    enum rr_operation signing;
};

union rr_ec_key {
    struct rr_key header;
    uint8_t bytes[RR_EC_KEY_MAX_BYTES];
};

extern const struct rr_key_type rr_p256_key_type, rr_p384_key_type, rr_ed25519_key_type;

/* NULL if the key is of another type. */
const struct rr_curve *rr_curve_of(const struct rr_key *key);

static inline const uint8_t *rr_ec_public_half(const struct rr_key *key)
{
    return (const uint8_t *)(key + 1);
}

/* Writes a header without a salt, and zeros after it. The key is well-formed, but fails its tag. */
void rr_ec_blank_key(union rr_ec_key *key, enum rr_key_type_id type,
                     const uint8_t vault_id[RR_VAULT_ID_BYTES]);

#endif
