/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A sealed RSA key. asm/rsa/layout.inc mirrors this header.
 *
 * With k = prime_bytes, and every integer little-endian and zero-padded, the associated data is
 * struct rr_rsa_key and n (2k). The secrets are SHA-256(d), then each enum rr_secret in order.
 */
#ifndef RR_RSA_KEY_H
#define RR_RSA_KEY_H

#include "../key_type.h"

enum {
    RR_MIN_MODULUS_BITS = 1024,
    RR_MAX_MODULUS_BITS = 4096,
    RR_MAX_MODULUS_BYTES = RR_MAX_MODULUS_BITS / 8,
    RR_MAX_PRIME_BYTES = 256,
    RR_EXPONENT_BYTES = 32,
    RR_D_HASH_BYTES = 32,
    RR_REJECTION_KEY_BYTES = 32,
    RR_SHA256_BLOCK_BYTES = 64,
};

/* Secret i starts RR_D_HASH_BYTES + i * k bytes into the ciphertext. */
enum rr_secret {
    RR_SECRET_P,
    RR_SECRET_Q,
    RR_SECRET_DP,
    RR_SECRET_DQ,
    RR_SECRET_QINV, /* 1/q mod p */
    RR_SECRET_RR_P, /* 2^(16k) mod p */
    RR_SECRET_RR_Q, /* 2^(16k) mod q */
    RR_SECRET_D,    /* as imported; 2k bytes */
    RR_SECRET_END = RR_SECRET_D + 2,
};

enum rr_key_usage {
    RR_USAGE_ANY,
    RR_USAGE_PSS,            /* an RSA-PSS key without parameters */
    RR_USAGE_PSS_RESTRICTED, /* an RSA-PSS key bound to the pss_* fields */
};

struct __attribute__((may_alias)) rr_rsa_key {
    uint8_t magic_and_version[offsetof(struct rr_key, parameters)];
    uint16_t prime_bytes; /* the size class: 128, 192 or 256 */
    uint16_t modulus_bits;
    uint8_t usage;    /* enum rr_key_usage */
    uint8_t pss_hash; /* a regrsa_hash; the pss_* fields are 0 unless the usage is restricted */
    uint8_t pss_mgf1_hash;
    uint8_t reserved0;
    uint16_t pss_min_salt_bytes;
    uint8_t reserved1[11];
    uint8_t type_vault_and_salt[sizeof(struct rr_key) - offsetof(struct rr_key, type)];
    uint8_t e[RR_EXPONENT_BYTES];
};

static_assert(offsetof(struct rr_rsa_key, e) == sizeof(struct rr_key), "the headers overlay");

#define RR_RSA_PUBLIC_BYTES(k) (sizeof(struct rr_rsa_key) + 2 * (size_t)(k))
#define RR_RSA_SECRET_BYTES(k) (RR_D_HASH_BYTES + (size_t)RR_SECRET_END * (k))
#define RR_RSA_KEY_BYTES(k) (RR_RSA_PUBLIC_BYTES(k) + RR_RSA_SECRET_BYTES(k) + RR_TAG_BYTES)

extern const struct rr_key_type rr_rsa_key_type;

static inline const struct rr_rsa_key *rr_rsa(const struct rr_key *key)
{
    return (const struct rr_rsa_key *)key;
}

size_t rr_key_exponent_bits(const struct rr_key *key);

static inline const uint8_t *rr_key_modulus(const struct rr_key *key)
{
    return (const uint8_t *)(rr_rsa(key) + 1);
}

static inline size_t rr_key_modulus_bytes(const struct rr_key *key)
{
    return ((size_t)rr_rsa(key)->modulus_bits + 7) / 8;
}

#endif
