// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "provider/signature.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <regrsa_ec.h>

#define NONCE_TYPE "nonce-type" /* of OpenSSL 3.2 and later; 0 is random */

static bool set_params(struct rr_signature *signature, const OSSL_PARAM params[])
{
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, NONCE_TYPE);
    unsigned int nonce_type;

    if (param && signature->signing && (!OSSL_PARAM_get_uint(param, &nonce_type) || nonce_type))
        return RR_RAISE(signature->operation.provider, REGRSA_ERR_UNSUPPORTED,
                        "a sealed key signs only with random nonces, not with RFC 6979's");
    return !params->key || EVP_PKEY_CTX_set_params(signature->operation.twin, params) > 0;
}

/* A digest that the caller brings must be of the hash that it has named, if any. */
static bool check_digest(const struct rr_operation *operation, size_t digest_len)
{
    size_t expected = 0;
    OSSL_PARAM request[] = {OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &expected),
                            OSSL_PARAM_END};

    return EVP_PKEY_CTX_get_params(operation->twin, request) > 0 &&
           (expected == 0 || digest_len == expected ||
            RR_RAISE(operation->provider, REGRSA_ERR_INPUT,
                     "the digest has the wrong length: %zu bytes, where the hash has %zu",
                     digest_len, expected));
}

static bool sign(const struct rr_signature *signature, uint8_t *out, size_t *out_len,
                 size_t capacity, const uint8_t *digest, size_t digest_len)
{
    const struct rr_operation *operation = &signature->operation;

    return (signature->message || check_digest(operation, digest_len)) &&
           RR_CHECK(operation->provider, regrsa_sign_ecdsa(operation->key->sealed, out, capacity,
                                                           out_len, digest, digest_len));
}

static void *new_context(void *context, const char *properties)
{
    static const struct rr_signer signer = {.set_params = set_params, .sign = sign};
    struct rr_provider *provider = context;

    rr_precedence_restore(&provider->precedence, RR_CURVE_MANAGERS, properties);
    return rr_signature_new(provider, &signer);
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),
        OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, NULL),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PROPERTIES, NULL, 0),
        OSSL_PARAM_uint(NONCE_TYPE, NULL),
        OSSL_PARAM_END,
    };

    (void)context, (void)provider;
    return settable;
}

static const OSSL_PARAM *gettable_params(void *context, void *provider)
{
    static const OSSL_PARAM gettable[] = {
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),
        OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, NULL),
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context, (void)provider;
    return gettable;
}

const OSSL_DISPATCH rr_ecdsa_functions[] = {
    RR_DISPATCH(SIGNATURE_NEWCTX, new_context),
    RR_DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(SIGNATURE_GETTABLE_CTX_PARAMS, gettable_params),
    RR_SIGNATURE_FUNCTIONS,
    {0},
};
