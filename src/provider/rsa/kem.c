// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Key encapsulation: RSASVE (NIST SP 800-56B), whose private operation is raw RSA. */
#include "provider/operation.h"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

static void *new_context(void *provider)
{
    return rr_operation_new(provider, sizeof(struct rr_operation));
}

static void free_context(void *operation)
{
    rr_operation_end(operation);
    OPENSSL_free(operation);
}

static void *duplicate_context(void *original)
{
    struct rr_operation *copy = OPENSSL_zalloc(sizeof(*copy));

    if (!copy || rr_operation_copy(copy, original))
        return copy;
    free_context(copy);
    return NULL;
}

static int set_params(void *context, const OSSL_PARAM params[])
{
    const struct rr_operation *operation = context;

    return !params || (operation->twin && EVP_PKEY_CTX_set_params(operation->twin, params) > 0);
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {OSSL_PARAM_utf8_string(OSSL_KEM_PARAM_OPERATION, NULL, 0),
                                          OSSL_PARAM_END};

    (void)context;
    (void)provider;
    return settable;
}

static int begin_encapsulation(EVP_PKEY_CTX *twin)
{
    return EVP_PKEY_encapsulate_init(twin, NULL);
}

static int begin_decapsulation(EVP_PKEY_CTX *twin)
{
    return EVP_PKEY_decapsulate_init(twin, NULL);
}

static int encapsulate_init(void *operation, void *key, const OSSL_PARAM params[])
{
    return rr_operation_require_any_use(operation, key) &&
           rr_operation_begin(operation, key, begin_encapsulation) && set_params(operation, params);
}

static int decapsulate_init(void *operation, void *key, const OSSL_PARAM params[])
{
    return rr_operation_require_any_use(operation, key) &&
           rr_operation_begin(operation, key, begin_decapsulation) &&
           rr_operation_require_private(operation) && set_params(operation, params);
}

static int encapsulate(void *context, unsigned char *out, size_t *out_len, unsigned char *secret,
                       size_t *secret_len)
{
    const struct rr_operation *operation = context;

    return EVP_PKEY_encapsulate(operation->twin, out, out_len, secret, secret_len);
}

/* SP 800-56B, 7.1.2: 1 < c < n - 1. Outside that range, everyone knows the secret. */
static bool is_in_range(const struct rr_operation *operation, const unsigned char *in, size_t size)
{
    BIGNUM *ciphertext = size <= REGRSA_MAX_KEY_SIZE ? BN_bin2bn(in, (int)size, NULL) : NULL;
    BIGNUM *limit = NULL;
    const bool in_range =
        ciphertext && BN_cmp(ciphertext, BN_value_one()) > 0 &&
        EVP_PKEY_get_bn_param(operation->key->public_half, OSSL_PKEY_PARAM_RSA_N, &limit) &&
        BN_sub_word(limit, 1) && BN_cmp(ciphertext, limit) < 0;

    BN_free(ciphertext);
    BN_free(limit);
    return in_range ||
           RR_RAISE(operation->provider, REGRSA_ERR_ARGUMENT, "the ciphertext is out of range");
}

/* The twin gives the length, if it accepts the settings. Callers need not state a capacity. */
static int decapsulate(void *context, unsigned char *out, size_t *out_len, const unsigned char *in,
                       size_t in_len)
{
    const struct rr_operation *operation = context;
    const bool states_capacity = out && out_len && *out_len > 0;
    size_t size = 0;
    const int accepted = EVP_PKEY_decapsulate(operation->twin, NULL, &size, in, in_len);

    if (accepted <= 0)
        return accepted;
    if (out && !is_in_range(operation, in, in_len))
        return 0;
    if (out && !RR_CHECK(operation->provider,
                         regrsa_private_raw(operation->key->sealed, out,
                                            states_capacity ? *out_len : size, in, in_len)))
        return 0;
    if (out_len)
        *out_len = size;
    return 1;
}

const OSSL_DISPATCH rr_kem_functions[] = {
    RR_DISPATCH(KEM_NEWCTX, new_context),
    RR_DISPATCH(KEM_FREECTX, free_context),
    RR_DISPATCH(KEM_DUPCTX, duplicate_context),
    RR_DISPATCH(KEM_SET_CTX_PARAMS, set_params),
    RR_DISPATCH(KEM_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(KEM_ENCAPSULATE_INIT, encapsulate_init),
    RR_DISPATCH(KEM_ENCAPSULATE, encapsulate),
    RR_DISPATCH(KEM_DECAPSULATE_INIT, decapsulate_init),
    RR_DISPATCH(KEM_DECAPSULATE, decapsulate),
    {0},
};
