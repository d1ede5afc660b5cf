// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Ed25519 takes a whole message and has no settings, so it needs no twin. */
#include "provider/operation.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <regrsa_ec.h>
#include <strings.h>

/* With these, OpenSSL 3.2 and later choose Ed25519ph or Ed25519ctx. */
#define INSTANCE "instance"
#define CONTEXT_STRING "context-string"

static void *new_context(void *context, const char *properties)
{
    struct rr_provider *provider = context;

    rr_precedence_restore(&provider->precedence, RR_CURVE_MANAGERS, properties);
    return rr_operation_new(provider, sizeof(struct rr_operation));
}

static void free_context(void *context)
{
    rr_operation_end(context);
    OPENSSL_free(context);
}

static void *duplicate_context(void *context)
{
    struct rr_operation *copy = OPENSSL_memdup(context, sizeof(*copy));

    if (copy)
        rr_pkey_share(copy->key);
    return copy;
}

static int set_params(void *context, const OSSL_PARAM params[])
{
    const struct rr_operation *operation = context;
    const OSSL_PARAM *instance = OSSL_PARAM_locate_const(params, INSTANCE);
    const OSSL_PARAM *context_string = OSSL_PARAM_locate_const(params, CONTEXT_STRING);
    const char *name = "Ed25519";

    if ((!instance || OSSL_PARAM_get_utf8_string_ptr(instance, &name)) &&
        strcasecmp(name, "Ed25519") == 0 && (!context_string || context_string->data_size == 0))
        return 1;
    return RR_RAISE(operation->provider, REGRSA_ERR_UNSUPPORTED,
                    "a sealed key does only plain Ed25519, with no context and no prehash");
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {OSSL_PARAM_utf8_string(INSTANCE, NULL, 0),
                                          OSSL_PARAM_octet_string(CONTEXT_STRING, NULL, 0),
                                          OSSL_PARAM_END};

    (void)context, (void)provider;
    return settable;
}

static int get_params(void *context, OSSL_PARAM params[])
{
    static const uint8_t id_ed25519[] = {0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70}; /* RFC 8410 */
    OSSL_PARAM *param = OSSL_PARAM_locate(params, OSSL_SIGNATURE_PARAM_ALGORITHM_ID);

    (void)context;
    return !param || OSSL_PARAM_set_octet_string(param, id_ed25519, sizeof(id_ed25519));
}

static const OSSL_PARAM *gettable_params(void *context, void *provider)
{
    static const OSSL_PARAM gettable[] = {
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0), OSSL_PARAM_END};

    (void)context, (void)provider;
    return gettable;
}

static int verify_init(void *context, const char *hash, void *key, const OSSL_PARAM params[])
{
    struct rr_operation *operation = context;

    if (hash && *hash)
        return RR_RAISE(operation->provider, REGRSA_ERR_ARGUMENT,
                        "Ed25519 hashes the message itself, and takes no other hash");
    return rr_operation_set_key(operation, key) && set_params(operation, params);
}

static int sign_init(void *context, const char *hash, void *key, const OSSL_PARAM params[])
{
    return verify_init(context, hash, key, params) && rr_operation_require_private(context);
}

/* A NULL `out` asks for the length alone. */
static int sign(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                const unsigned char *message, size_t message_len)
{
    const struct rr_operation *operation = context;

    if (out && !RR_CHECK(operation->provider, regrsa_sign_ed25519(operation->key->sealed, out,
                                                                  capacity, message, message_len)))
        return 0;
    *out_len = REGRSA_ED25519_SIGNATURE_SIZE;
    return 1;
}

static int verify(void *context, const unsigned char *sig, size_t sig_len,
                  const unsigned char *message, size_t message_len)
{
    const struct rr_operation *operation = context;
    EVP_MD_CTX *verifier = EVP_MD_CTX_new();
    const int valid = verifier &&
                      EVP_DigestVerifyInit_ex(verifier, NULL, NULL, operation->provider->libctx,
                                              NULL, operation->key->public_half, NULL) > 0 &&
                      EVP_DigestVerify(verifier, sig, sig_len, message, message_len) > 0;

    EVP_MD_CTX_free(verifier);
    return valid;
}

const OSSL_DISPATCH rr_ed25519_functions[] = {
    RR_DISPATCH(SIGNATURE_NEWCTX, new_context),
    RR_DISPATCH(SIGNATURE_FREECTX, free_context),
    RR_DISPATCH(SIGNATURE_DUPCTX, duplicate_context),
    RR_DISPATCH(SIGNATURE_SET_CTX_PARAMS, set_params),
    RR_DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(SIGNATURE_GET_CTX_PARAMS, get_params),
    RR_DISPATCH(SIGNATURE_GETTABLE_CTX_PARAMS, gettable_params),
    RR_DISPATCH(SIGNATURE_DIGEST_SIGN_INIT, sign_init),
    RR_DISPATCH(SIGNATURE_DIGEST_SIGN, sign),
    RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_INIT, verify_init),
    RR_DISPATCH(SIGNATURE_DIGEST_VERIFY, verify),
    {0},
};
