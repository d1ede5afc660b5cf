// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* RSA's signatures: PKCS#1 v1.5, PSS and raw. */
#include "signature.h"

#include "salt.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/rsa.h>

#define SETTINGS                                                                                   \
    OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, NULL, 0),                                \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),                              \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_DIGEST, NULL, 0),                         \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, NULL, 0)

static int salt_bytes(const struct rr_signature *signature, int salt, regrsa_hash hash)
{
    return rr_salt_bytes(salt, EVP_PKEY_get_bits(signature->operation.key->public_half),
                         (int)regrsa_hash_size(hash));
}

/* The twin of OpenSSL 3.0 has no "auto-digestmax", so it gets the number once the hash is known. */
static bool settle_salt(const struct rr_signature *signature)
{
    regrsa_scheme scheme;

    if (!signature->salt_follows_digest)
        return true;
    if (!rr_operation_read_scheme(&signature->operation, &scheme))
        return false;

    int salt = salt_bytes(signature, RR_SALT_AUTO_DIGEST_MAX, scheme.hash);
    const OSSL_PARAM exact[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &salt),
                                OSSL_PARAM_END};
    return scheme.padding != REGRSA_PADDING_PSS ||
           EVP_PKEY_CTX_set_params(signature->operation.twin, exact) > 0;
}

/* Not OSSL_PARAM_merge(), which in OpenSSL 3.0.13 crashes if both lists end with the same name. */
static bool forward_with_salt(struct rr_signature *signature, const OSSL_PARAM params[], int salt)
{
    const char *name = OSSL_SIGNATURE_PARAM_PSS_SALTLEN;
    int twin_salt = salt == RR_SALT_AUTO_DIGEST_MAX ? RSA_PSS_SALTLEN_AUTO : salt;
    size_t count = 0;

    while (params[count].key)
        count++;

    OSSL_PARAM *copy = OPENSSL_memdup(params, (count + 1) * sizeof(*params));
    if (!copy)
        return false;
    *OSSL_PARAM_locate(copy, name) = OSSL_PARAM_construct_int(name, &twin_salt);

    const bool accepted = EVP_PKEY_CTX_set_params(signature->operation.twin, copy) > 0;
    OPENSSL_free(copy);
    if (accepted)
        signature->salt_follows_digest = signature->signing && salt == RR_SALT_AUTO_DIGEST_MAX;
    return accepted;
}

static bool set_params(struct rr_signature *signature, const OSSL_PARAM params[])
{
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_PSS_SALTLEN);
    int salt;

    if (!param)
        return EVP_PKEY_CTX_set_params(signature->operation.twin, params) > 0;
    return rr_salt_from_param(signature->operation.provider, &salt, param) &&
           forward_with_salt(signature, params, salt);
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {
        SETTINGS,
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PROPERTIES, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_PROPERTIES, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return settable;
}

const OSSL_PARAM *rr_rsa_signature_gettable_params(void *context, void *provider)
{
    static const OSSL_PARAM gettable[] = {
        SETTINGS,
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return gettable;
}

static bool read_salt(const struct rr_signature *signature, regrsa_scheme *scheme)
{
    int salt;
    OSSL_PARAM request[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &salt),
                            OSSL_PARAM_END};

    if (!rr_signature_get_params((void *)signature, request))
        return false;
    scheme->salt_len = salt_bytes(signature, salt, scheme->hash);
    return true;
}

static bool pad_and_sign(const struct rr_signature *signature, uint8_t *out, size_t *out_len,
                         size_t capacity, const uint8_t *in, size_t in_len)
{
    const struct rr_operation *operation = &signature->operation;
    regrsa_scheme scheme;

    if (!rr_operation_read_scheme(operation, &scheme) ||
        (scheme.padding == REGRSA_PADDING_PSS && !read_salt(signature, &scheme)) ||
        !RR_CHECK(operation->provider,
                  regrsa_sign(operation->key->sealed, out, capacity, in, in_len, &scheme)))
        return false;
    *out_len = regrsa_key_size(operation->key->sealed);
    return true;
}

void *rr_rsa_signature_new(void *context, const char *properties)
{
    static const struct rr_signer signer = {set_params, settle_salt, pad_and_sign};
    struct rr_provider *provider = context;

    rr_precedence_restore(&provider->precedence, RR_RSA_MANAGERS, properties);
    return rr_signature_new(provider, &signer);
}

const OSSL_DISPATCH rr_rsa_signature_functions[] = {
    RR_DISPATCH(SIGNATURE_NEWCTX, rr_rsa_signature_new),
    RR_DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(SIGNATURE_GETTABLE_CTX_PARAMS, rr_rsa_signature_gettable_params),
    RR_DISPATCH(SIGNATURE_VERIFY_RECOVER_INIT, rr_signature_verify_recover_init),
    RR_DISPATCH(SIGNATURE_VERIFY_RECOVER, rr_signature_verify_recover),
    RR_SIGNATURE_FUNCTIONS,
    {0},
};
