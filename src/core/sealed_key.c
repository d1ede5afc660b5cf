// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "ec/key.h"
#include "key_type.h"
#include "rsa/key.h"

const struct rr_key_type *rr_key_type_of(const struct rr_key *key)
{
    switch (key->type) {
    case RR_KEY_RSA:
        return &rr_rsa_key_type;
    case RR_KEY_P256:
        return &rr_p256_key_type;
    case RR_KEY_P384:
        return &rr_p384_key_type;
    case RR_KEY_ED25519:
        return &rr_ed25519_key_type;
    default:
        return NULL;
    }
}

enum rr_key_defect rr_key_validate(const struct rr_key *key, size_t size)
{
    const struct rr_key_type *type;

    if (size < sizeof(*key))
        return RR_KEY_BAD_LENGTH;
    if (memcmp(key->magic, RR_KEY_MAGIC, sizeof(key->magic)) != 0)
        return RR_KEY_BAD_MAGIC;
    type = rr_key_type_of(key);
    if (!type || key->version != type->version)
        return key->version == RR_KEY_VERSION ? RR_KEY_BAD_FIELD : RR_KEY_BAD_VERSION;
    return key->reserved ? RR_KEY_BAD_FIELD : type->validate(key, size);
}

size_t rr_key_public_bytes(const struct rr_key *key)
{
    const struct rr_key_type *type = rr_key_type_of(key);

    return type ? type->public_bytes(key) : sizeof(*key);
}

size_t rr_key_secret_bytes(const struct rr_key *key)
{
    const struct rr_key_type *type = rr_key_type_of(key);

    return type ? type->secret_bytes(key) : 0;
}

size_t rr_key_bytes(const struct rr_key *key)
{
    return rr_key_public_bytes(key) + rr_key_secret_bytes(key) + RR_TAG_BYTES;
}
