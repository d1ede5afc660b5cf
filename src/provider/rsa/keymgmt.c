// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Key management: sealed keys are loaded, compared and described, but never made or exported. */
#include "export.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

#define PUBLIC_PARAMS                                                                              \
    OSSL_PARAM_BN(OSSL_PKEY_PARAM_RSA_N, NULL, 0), OSSL_PARAM_BN(OSSL_PKEY_PARAM_RSA_E, NULL, 0),  \
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_RSA_DIGEST, NULL, 0),                               \
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, NULL, 0),                          \
        OSSL_PARAM_int(OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, NULL)

static void *new_rsa(void *provider)
{
    return rr_pkey_new(provider, "RSA");
}

static void *new_rsa_pss(void *provider)
{
    return rr_pkey_new(provider, "RSA-PSS");
}

static void free_key(void *key)
{
    rr_pkey_free(key);
}

/* The reference is the decoder's key object. */
static void *load(const void *reference, size_t size)
{
    return size == sizeof(struct rr_pkey) ? rr_pkey_share((struct rr_pkey *)reference) : NULL;
}

static void *duplicate(const void *original, int selection)
{
    struct rr_pkey *key = (struct rr_pkey *)original;

    if (key->sealed && (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return rr_pkey_share(key);

    struct rr_pkey *copy = rr_pkey_new(key->provider, key->type);
    if (copy && key->public_half && (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) &&
        EVP_PKEY_up_ref(key->public_half))
        copy->public_half = key->public_half;
    return copy;
}

static int has(const void *object, int selection)
{
    const struct rr_pkey *key = object;

    return key && (key->public_half || !(selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY)) &&
           (key->sealed || !(selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY));
}

/* The public half determines the rest. When OpenSSL compares parameters, it compares e. */
static int match(const void *one, const void *other, int selection)
{
    const EVP_PKEY *a = ((const struct rr_pkey *)one)->public_half;
    const EVP_PKEY *b = ((const struct rr_pkey *)other)->public_half;

    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return !a || !b || EVP_PKEY_parameters_eq(a, b) == 1;
    return a && b && EVP_PKEY_eq(a, b) == 1;
}

/* The private half was checked when it was sealed, and its tag vouches for it since. */
static int validate(const void *object, int selection, int check_type)
{
    const struct rr_pkey *key = object;

    (void)check_type;
    if (!has(key, selection))
        return 0;
    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return 1;

    EVP_PKEY_CTX *check = EVP_PKEY_CTX_new_from_pkey(key->provider->libctx, key->public_half, NULL);
    const int valid = check && EVP_PKEY_public_check(check) > 0;
    EVP_PKEY_CTX_free(check);
    return valid;
}

static int get_params(void *object, OSSL_PARAM params[])
{
    const struct rr_pkey *key = object;

    return key->public_half && EVP_PKEY_get_params(key->public_half, params);
}

static const OSSL_PARAM *gettable_params(void *provider)
{
    static const OSSL_PARAM gettable[] = {
        OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, NULL),
        OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, NULL),
        OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, NULL),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_DEFAULT_DIGEST, NULL, 0),
        PUBLIC_PARAMS,
        OSSL_PARAM_END,
    };

    (void)provider;
    return gettable;
}

/* OpenSSL imports a certificate's key in order to compare it with ours. */
static int import(void *object, int selection, const OSSL_PARAM params[])
{
    struct rr_pkey *key = object;

    if (key->public_half || !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return 0;
    if ((selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) &&
        OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_RSA_D))
        return RR_RAISE(key->provider, REGRSA_ERR_UNSUPPORTED,
                        "regrsa takes no clear private key; "
                        "hint: list \"default\" before \"regrsa\" in openssl.cnf");
    return rr_pkey_set_params(key, params);
}

static const OSSL_PARAM *transferable_params(int selection)
{
    static const OSSL_PARAM transferable[] = {PUBLIC_PARAMS, OSSL_PARAM_END};

    return (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) ? transferable : NULL;
}

static const char *operation_name(int operation)
{
    const bool is_ours = operation == OSSL_OP_SIGNATURE || operation == OSSL_OP_ASYM_CIPHER ||
                         operation == OSSL_OP_KEM;

    return is_ours ? RR_OPERATION_NAME : NULL;
}

#define COMMON_FUNCTIONS                                                                           \
    RR_DISPATCH(KEYMGMT_FREE, free_key), RR_DISPATCH(KEYMGMT_LOAD, load),                          \
        RR_DISPATCH(KEYMGMT_DUP, duplicate), RR_DISPATCH(KEYMGMT_HAS, has),                        \
        RR_DISPATCH(KEYMGMT_MATCH, match), RR_DISPATCH(KEYMGMT_VALIDATE, validate),                \
        RR_DISPATCH(KEYMGMT_GET_PARAMS, get_params),                                               \
        RR_DISPATCH(KEYMGMT_GETTABLE_PARAMS, gettable_params),                                     \
        RR_DISPATCH(KEYMGMT_IMPORT, import),                                                       \
        RR_DISPATCH(KEYMGMT_IMPORT_TYPES, transferable_params),                                    \
        RR_DISPATCH(KEYMGMT_EXPORT, rr_pkey_export),                                               \
        RR_DISPATCH(KEYMGMT_EXPORT_TYPES, transferable_params),                                    \
        RR_DISPATCH(KEYMGMT_QUERY_OPERATION_NAME, operation_name)

const OSSL_DISPATCH rr_rsa_keymgmt_functions[] = {
    RR_DISPATCH(KEYMGMT_NEW, new_rsa),
    COMMON_FUNCTIONS,
    {0},
};

const OSSL_DISPATCH rr_rsa_pss_keymgmt_functions[] = {
    RR_DISPATCH(KEYMGMT_NEW, new_rsa_pss),
    COMMON_FUNCTIONS,
    {0},
};
