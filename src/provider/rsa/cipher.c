// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Decryption: OAEP, PKCS#1 v1.5, TLS's premaster secret and raw. */
#include "provider/operation.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <string.h>

/* OSSL_ASYM_CIPHER_PARAM_IMPLICIT_REJECTION, which OpenSSL 3.0 lacks. */
#define IMPLICIT_REJECTION "implicit-rejection"

#define SETTINGS                                                                                   \
    OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, NULL, 0),                              \
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, NULL, 0),                       \
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST, NULL, 0),                       \
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, NULL),                          \
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION, NULL),                      \
        OSSL_PARAM_uint(IMPLICIT_REJECTION, NULL)

struct cipher {
    struct rr_operation operation;
    unsigned int implicit_rejection;
};

static void *new_context(void *provider)
{
    return rr_operation_new(provider, sizeof(struct cipher));
}

static void free_context(void *context)
{
    struct cipher *cipher = context;

    rr_operation_end(&cipher->operation);
    OPENSSL_free(cipher);
}

static void *duplicate_context(void *context)
{
    const struct cipher *original = context;
    struct cipher *copy = OPENSSL_memdup(original, sizeof(*original));

    if (!copy || rr_operation_copy(&copy->operation, &original->operation))
        return copy;
    free_context(copy);
    return NULL;
}

/* ---- Parameters ------------------------------------------------------------------------------ */

static int set_params(void *context, const OSSL_PARAM params[])
{
    struct cipher *cipher = context;
    const OSSL_PARAM *rejection = OSSL_PARAM_locate_const(params, IMPLICIT_REJECTION);

    if (!params)
        return 1;
    return cipher->operation.twin && EVP_PKEY_CTX_set_params(cipher->operation.twin, params) > 0 &&
           (!rejection || OSSL_PARAM_get_uint(rejection, &cipher->implicit_rejection));
}

static int get_params(void *context, OSSL_PARAM params[])
{
    const struct cipher *cipher = context;
    OSSL_PARAM *rejection = OSSL_PARAM_locate(params, IMPLICIT_REJECTION);

    return cipher->operation.twin && EVP_PKEY_CTX_get_params(cipher->operation.twin, params) > 0 &&
           (!rejection || OSSL_PARAM_set_uint(rejection, cipher->implicit_rejection));
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {
        SETTINGS,
        OSSL_PARAM_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST_PROPS, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST_PROPS, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return settable;
}

static const OSSL_PARAM *gettable_params(void *context, void *provider)
{
    static const OSSL_PARAM gettable[] = {
        SETTINGS,
        OSSL_PARAM_octet_ptr(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return gettable;
}

/* ---- Operations ------------------------------------------------------------------------------ */

static bool begin(struct cipher *cipher, struct rr_pkey *key, int (*begin_twin)(EVP_PKEY_CTX *))
{
    cipher->implicit_rejection = 1;
    return rr_operation_require_any_use(&cipher->operation, key) &&
           rr_operation_begin(&cipher->operation, key, begin_twin);
}

static int encrypt_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_encrypt_init) && set_params(context, params);
}

static int decrypt_init(void *context, void *key, const OSSL_PARAM params[])
{
    struct cipher *cipher = context;

    return begin(cipher, key, EVP_PKEY_decrypt_init) &&
           rr_operation_require_private(&cipher->operation) && set_params(cipher, params);
}

static int encrypt(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                   const unsigned char *in, size_t in_len)
{
    const struct cipher *cipher = context;

    *out_len = capacity;
    return EVP_PKEY_encrypt(cipher->operation.twin, out, out_len, in, in_len) > 0;
}

/* Adds what only decryption has. A label lasts as long as the twin keeps it. */
static bool complete_scheme(const struct cipher *cipher, regrsa_scheme *scheme)
{
    void *label = NULL;
    unsigned int client_version = 0;
    unsigned int negotiated_version = 0;
    OSSL_PARAM request[] = {
        OSSL_PARAM_octet_ptr(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, &label, 0),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, &client_version),
        OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION, &negotiated_version),
        OSSL_PARAM_END,
    };

    if (EVP_PKEY_CTX_get_params(cipher->operation.twin, request) <= 0)
        return false;
    scheme->hash = scheme->hash ? scheme->hash : REGRSA_HASH_SHA1;
    scheme->label = label;
    scheme->label_len = label ? request[0].return_size : 0;
    scheme->client_version = (uint16_t)client_version;
    scheme->alternate_version = (uint16_t)negotiated_version;
    scheme->flags = cipher->implicit_rejection ? 0 : REGRSA_PKCS1_EXPLICIT_REJECTION;
    return true;
}

/* A NULL `out` asks for the capacity that is needed. */
static int decrypt(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                   const unsigned char *in, size_t in_len)
{
    const struct cipher *cipher = context;
    const regrsa_key *key = cipher->operation.key->sealed;
    const size_t size = regrsa_key_size(key);
    uint8_t whole[REGRSA_MAX_KEY_SIZE];
    regrsa_scheme scheme;

    if (!rr_operation_read_scheme(&cipher->operation, &scheme))
        return 0;
    if (!out) {
        *out_len = scheme.padding == REGRSA_PADDING_TLS_PREMASTER ? REGRSA_PREMASTER_SIZE : size;
        return 1;
    }
    /* As in OpenSSL, a raw ciphertext may lack its leading zero bytes. */
    if (scheme.padding == REGRSA_PADDING_NONE && in_len > 0 && in_len < size) {
        memset(whole, 0, size - in_len);
        memcpy(whole + size - in_len, in, in_len);
        in = whole;
        in_len = size;
    }
    return complete_scheme(cipher, &scheme) &&
           RR_CHECK(cipher->operation.provider,
                    regrsa_decrypt(key, out, capacity, out_len, in, in_len, &scheme));
}

const OSSL_DISPATCH rr_cipher_functions[] = {
    RR_DISPATCH(ASYM_CIPHER_NEWCTX, new_context),
    RR_DISPATCH(ASYM_CIPHER_FREECTX, free_context),
    RR_DISPATCH(ASYM_CIPHER_DUPCTX, duplicate_context),
    RR_DISPATCH(ASYM_CIPHER_SET_CTX_PARAMS, set_params),
    RR_DISPATCH(ASYM_CIPHER_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(ASYM_CIPHER_GET_CTX_PARAMS, get_params),
    RR_DISPATCH(ASYM_CIPHER_GETTABLE_CTX_PARAMS, gettable_params),
    RR_DISPATCH(ASYM_CIPHER_ENCRYPT_INIT, encrypt_init),
    RR_DISPATCH(ASYM_CIPHER_ENCRYPT, encrypt),
    RR_DISPATCH(ASYM_CIPHER_DECRYPT_INIT, decrypt_init),
    RR_DISPATCH(ASYM_CIPHER_DECRYPT, decrypt),
    {0},
};
