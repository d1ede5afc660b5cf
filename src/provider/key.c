// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key.h"

#include <openssl/evp.h>
#include <regrsa_ec.h>

const struct rr_pkey_type *rr_pkey_type_of(const regrsa_public_key *public_key)
{
    switch (regrsa_public_key_type(public_key)) {
    case REGRSA_KEY_P256:
    case REGRSA_KEY_P384:
        return &rr_pkey_ec;
    case REGRSA_KEY_ED25519:
        return &rr_pkey_ed25519;
    default:
        return regrsa_public_key_usage(public_key, NULL, NULL, NULL) == REGRSA_USAGE_ANY
                   ? &rr_pkey_rsa
                   : &rr_pkey_rsa_pss;
    }
}

struct rr_pkey *rr_pkey_new(struct rr_provider *provider, const struct rr_pkey_type *type)
{
    struct rr_pkey *key = OPENSSL_zalloc(sizeof(*key));

    if (key) {
        key->provider = provider;
        key->type = type;
        atomic_init(&key->references, 1);
        provider->precedence.is_at_stake = true;
    }
    return key;
}

struct rr_pkey *rr_pkey_share(struct rr_pkey *key)
{
    if (key)
        atomic_fetch_add(&key->references, 1);
    return key;
}

void rr_pkey_free(struct rr_pkey *key)
{
    if (!key || atomic_fetch_sub(&key->references, 1) > 1)
        return;
    regrsa_key_free(key->sealed);
    EVP_PKEY_CTX_free(key->begun_signature);
    EVP_PKEY_free(key->public_half);
    OPENSSL_free(key);
}

bool rr_pkey_set_params(struct rr_pkey *key, const OSSL_PARAM params[])
{
    EVP_PKEY_CTX *maker =
        EVP_PKEY_CTX_new_from_name(key->provider->libctx, key->type->name, key->type->theirs);

    if (!maker)
        return RR_RAISE(key->provider, REGRSA_ERR_SYSTEM,
                        "no other provider offers %s; hint: activate \"default\" in openssl.cnf",
                        key->type->name);

    const bool made =
        EVP_PKEY_fromdata_init(maker) > 0 &&
        EVP_PKEY_fromdata(maker, &key->public_half, EVP_PKEY_PUBLIC_KEY, (OSSL_PARAM *)params) > 0;
    EVP_PKEY_CTX_free(maker);
    return made;
}

bool rr_pkey_begin_signature(struct rr_pkey *key)
{
    if (!key->type->signs_digests)
        return true;
    key->begun_signature =
        EVP_PKEY_CTX_new_from_pkey(key->provider->libctx, key->public_half, NULL);
    return key->begun_signature && EVP_PKEY_sign_init(key->begun_signature) > 0;
}
