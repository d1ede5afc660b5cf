// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_type.h"

#include "ec/ec.h"
#include "rsa/rsa.h"

static const struct rr_token_key_type *const key_types[] = {
    &rr_rsa_token_key_type, &rr_ecdsa_token_key_type, &rr_ed25519_token_key_type, NULL};

/* Java offers PSS only if the token has the digests. */
static const struct rr_mechanism digests[] = {
    {.type = CKM_SHA256, .uses = CKF_DIGEST, .hash = REGRSA_HASH_SHA256},
    {.type = CKM_SHA384, .uses = CKF_DIGEST, .hash = REGRSA_HASH_SHA384},
    {.type = CKM_SHA512, .uses = CKF_DIGEST, .hash = REGRSA_HASH_SHA512},
    {.type = CKM_SHA224, .uses = CKF_DIGEST, .hash = REGRSA_HASH_SHA224},
    {.type = CKM_SHA_1, .uses = CKF_DIGEST, .hash = REGRSA_HASH_SHA1},
};

const struct rr_token_key_type *rr_key_type_of(const regrsa_public_key *key)
{
    switch (regrsa_public_key_type(key)) {
    case REGRSA_KEY_RSA:
        return &rr_rsa_token_key_type;
    case REGRSA_KEY_ED25519:
        return &rr_ed25519_token_key_type;
    default:
        return &rr_ecdsa_token_key_type;
    }
}

const struct rr_token_key_type *rr_key_type_find(CK_KEY_TYPE type)
{
    for (size_t i = 0; key_types[i]; i++)
        if (key_types[i]->type == type)
            return key_types[i];
    return NULL;
}

/* The token's mechanisms in order: each key type's, and then the digests. NULL past the last. */
static const struct rr_mechanism *mechanism_at(const struct rr_token_key_type **key_type,
                                               size_t index)
{
    for (size_t i = 0; key_types[i]; index -= key_types[i++]->mechanism_count) {
        *key_type = key_types[i];
        if (index < key_types[i]->mechanism_count)
            return &key_types[i]->mechanisms[index];
    }
    *key_type = NULL;
    return index < RR_COUNT(digests) ? &digests[index] : NULL;
}

const struct rr_mechanism *rr_mechanism_find(const struct rr_token_key_type **key_type,
                                             CK_MECHANISM_TYPE type)
{
    for (size_t i = 0;; i++) {
        const struct rr_mechanism *mechanism = mechanism_at(key_type, i);

        if (!mechanism || mechanism->type == type)
            return mechanism;
    }
}

size_t rr_mechanisms_list(CK_MECHANISM_TYPE types[RR_MAX_MECHANISMS])
{
    const struct rr_token_key_type *key_type;
    const struct rr_mechanism *mechanism;
    size_t count = 0;

    while (count < RR_MAX_MECHANISMS && (mechanism = mechanism_at(&key_type, count)))
        types[count++] = mechanism->type;
    return count;
}

size_t rr_mechanisms_allowed(CK_MECHANISM_TYPE types[RR_MAX_MECHANISMS],
                             const regrsa_public_key *key)
{
    const struct rr_token_key_type *key_type = rr_key_type_of(key);
    size_t count = 0;

    for (size_t i = 0; i < key_type->mechanism_count; i++)
        if (key_type->allows(key, &key_type->mechanisms[i]))
            types[count++] = key_type->mechanisms[i].type;
    return count;
}

bool rr_key_has_use(const regrsa_public_key *key, CK_FLAGS use)
{
    const struct rr_token_key_type *key_type = rr_key_type_of(key);

    for (size_t i = 0; i < key_type->mechanism_count; i++)
        if (key_type->mechanisms[i].uses & use && key_type->allows(key, &key_type->mechanisms[i]))
            return true;
    return false;
}
