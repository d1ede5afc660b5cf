// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "signature.h"

#include <openssl/evp.h>
#include <regrsa_ec.h>

enum { WANTS_SHA256 = 2, WANTS_SHA512 = 4 };

struct algorithm {
    const char *name;
    regrsa_hash hash; /* 0 for Ed25519 */
};

static struct algorithm choose_algorithm(regrsa_key_type type, uint32_t flags)
{
    switch (type) {
    case REGRSA_KEY_P256:
        return (struct algorithm){"ecdsa-sha2-nistp256", REGRSA_HASH_SHA256};
    case REGRSA_KEY_P384:
        return (struct algorithm){"ecdsa-sha2-nistp384", REGRSA_HASH_SHA384};
    case REGRSA_KEY_ED25519:
        return (struct algorithm){"ssh-ed25519", 0};
    default:
        break;
    }
    if (flags & WANTS_SHA256)
        return (struct algorithm){"rsa-sha2-256", REGRSA_HASH_SHA256};
    if (flags & WANTS_SHA512)
        return (struct algorithm){"rsa-sha2-512", REGRSA_HASH_SHA512};
    return (struct algorithm){"ssh-rsa", REGRSA_HASH_SHA1};
}

/* Replaces r and s, at the curve's full width, with two of SSH's integers. */
static size_t encode_pair(uint8_t *signature, size_t size)
{
    uint8_t pair[REGRSA_MAX_KEY_SIZE];
    const size_t half = size / 2;

    memcpy(pair, signature, size);
    uint8_t *end = rr_wire_put_integer(signature, pair, half);
    return (size_t)(rr_wire_put_integer(end, pair + half, half) - signature);
}

static regrsa_status sign(uint8_t signature[REGRSA_MAX_KEY_SIZE], size_t *size,
                          const regrsa_key *key, struct rr_wire data, regrsa_hash hash)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    size_t digest_size = 0; /* the library refuses that, should libcrypto fail */

    *size = regrsa_key_size(key);
    if (!hash)
        return regrsa_sign_ed25519(key, signature, REGRSA_MAX_KEY_SIZE, data.data, data.size);
    if (!EVP_Q_digest(NULL, regrsa_hash_name(hash), NULL, data.data, data.size, digest,
                      &digest_size))
        digest_size = 0;
    if (regrsa_public_key_type(regrsa_key_public(key)) == REGRSA_KEY_RSA)
        return regrsa_sign_pkcs1(key, signature, REGRSA_MAX_KEY_SIZE, digest, digest_size, hash);

    const regrsa_status status =
        regrsa_sign_ecdsa_raw(key, signature, REGRSA_MAX_KEY_SIZE, size, digest, digest_size);
    if (status == REGRSA_OK)
        *size = encode_pair(signature, *size);
    return status;
}

regrsa_status rr_ssh_sign(uint8_t **end, uint8_t *to, const regrsa_key *key, struct rr_wire data,
                          uint32_t flags)
{
    const struct algorithm algorithm =
        choose_algorithm(regrsa_public_key_type(regrsa_key_public(key)), flags);
    uint8_t signature[REGRSA_MAX_KEY_SIZE];
    size_t size;

    const regrsa_status status = sign(signature, &size, key, data, algorithm.hash);
    if (status == REGRSA_OK)
        *end = rr_wire_put_string(rr_wire_put_text(to, algorithm.name), signature, size);
    return status;
}
